// What the runtime keeps for one CUDA context.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Context.h"

namespace cudasan {

Context::Context(ContextId Id, std::shared_ptr<Device> OwnDevice,
                 const RuntimeOptions &Options)
    : Id(Id), Gpu(std::move(OwnDevice)),
      Budget(Options.MemoryBudgetMB ? uint64_t{Options.MemoryBudgetMB} << 20
                                    : MemoryBudget::defaultFor(TotalMemory)),
      Checkers(Gpu, Options) {
  Shadow.describe(ForModules);
  ForModules.Faults = Faults.address();
  ForModules.State =
      ForModules.Faults ? Gpu->allocate(sizeof(abi::DeviceState)) : 0;
  ForModules.StrictMask = Options.StrictOrigins ? ~uint64_t{0} : 0;
  ForModules.CountUnknown = Options.PrintStats && ForModules.State;
  if (ForModules.State)
    Gpu->fill(ForModules.State, sizeof(abi::DeviceState), 0);
  Limits = std::make_shared<DeviceLimits>(
      Gpu, ForModules.State
               ? ForModules.State + offsetof(abi::DeviceState, Heap)
               : 0);
}

void Context::attach(const Module &New, DeviceWork &Work) {
  if (New.FollowsValues && ForModules.State)
    ForModules.ValueFlags = ForModules.Values = Values.prepare();
  // Without a shadow, the module keeps its own empty one. So with its flags.
  const size_t Kept = ForModules.Shadow ? 0 : sizeof ForModules.Shadow;
  const size_t End =
      ForModules.Values ? sizeof ForModules : offsetof(abi::Context, Values);
  for (const uint64_t Address : New.Contexts)
    Gpu->write(Address + Kept, reinterpret_cast<char *>(&ForModules) + Kept,
               End - Kept);
  if (New.GfortranFaults) {
    static_assert(offsetof(abi::FaultRecords, Fatal) == 0);
    Gpu->write(New.GfortranFaults, &ForModules.Faults,
               sizeof ForModules.Faults);
  }
  if (ForModules.State && New.Recovers)
    Faults.enableRecovery(ForModules.State +
                          offsetof(abi::DeviceState, Recovery));
  NeedsCheckers |= New.NeedsCheckers;
  NeedsRaceShadow |= New.NeedsRaceShadow;
  if (New.HasUncheckedHeap)
    Work.add([Limits = Limits] { Limits->stopTrackingHeap(); });
  if (New.NeedsAtOnce)
    Work.add(
        [Limits = Limits, Needs = New.NeedsAtOnce] { Limits->meet(Needs); });
}

bool Context::prepareCheckers() {
  return !NeedsCheckers || Checkers.prepare(ForModules.State, NeedsRaceShadow);
}

void Context::markAsBiased(uint64_t Start) {
  static constexpr uint8_t Yes = 1;
  if (ForModules.State)
    Gpu->write(ForModules.State + offsetof(abi::DeviceState, MayBeBiased) +
                   abi::biasSlot(Start),
               &Yes, sizeof Yes);
}

bool Context::markAllAsBiased() {
  if (!ForModules.State || std::exchange(AreAllBiased, true))
    return false;
  Gpu->fill(ForModules.State + offsetof(abi::DeviceState, MayBeBiased),
            sizeof abi::DeviceState::MayBeBiased, 0x01010101);
  return true;
}

uint64_t Context::unknownCounter() const {
  return ForModules.CountUnknown
             ? ForModules.State + offsetof(abi::DeviceState, UnknownChecks)
             : 0;
}

} // namespace cudasan
