// What the runtime keeps for one CUDA context.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Context.h"

#include "Faults/HeapTracking.h"

#include <utility>

namespace cudasan {

Context::Context(ContextId Id, std::shared_ptr<Device> OwnDevice,
                 const RuntimeOptions &Options)
    : Id(Id), Gpu(std::move(OwnDevice)), Shadow(*Gpu), Faults(*Gpu),
      Checkers(*Gpu, Options), Stacks(*Gpu) {
  Shadow.describe(ForModules);
  ForModules.Faults = Faults.address();
  ForModules.State =
      ForModules.Faults ? Gpu->allocate(sizeof(abi::DeviceState)) : 0;
  ForModules.StrictMask = Options.StrictOrigins ? ~uint64_t{0} : 0;
  ForModules.CountUnknown = Options.PrintStats && ForModules.State;
  static constexpr abi::DeviceState Initial = {};
  if (ForModules.State)
    Gpu->write(ForModules.State, &Initial, sizeof Initial);
}

std::optional<CheckedKernel> Context::attach(void *Function,
                                             const std::string &Name) {
  for (const char *Variable :
       {abi::ConstantContextName, abi::GlobalContextName})
    if (const uint64_t Address = Gpu->findVariable(Function, Variable)) {
      // Without a shadow, the module keeps its own empty one.
      const size_t Kept = ForModules.Shadow ? 0 : sizeof ForModules.Shadow;
      Gpu->write(Address + Kept, reinterpret_cast<char *>(&ForModules) + Kept,
                 sizeof ForModules - Kept);
    }
  if (ForModules.State && Gpu->findVariable(Function, abi::RecoveryName))
    Faults.enableRecovery(ForModules.State +
                          offsetof(abi::DeviceState, Recovery));
  if (ForModules.State)
    Checkers.prepareFor(Function, ForModules.State);
  // Such code would free a block, and hand its bytes out again, unseen.
  if (ForModules.State && Gpu->findVariable(Function, abi::UncheckedHeapName)) {
    stopHeapTracking(*Gpu, heapState());
    IsHeapSettled = true;
  }
  Gpu->finishWrites();

  size_t Size = 0;
  const uint64_t Address = Gpu->findVariable(
      Function, (abi::KernelInfoPrefix + Name).c_str(), &Size);
  std::string Bytes(Size, '\0');
  if (!Address || !Gpu->read(Bytes.data(), Address, Size))
    return std::nullopt;
  std::optional<KernelDescription> Info = KernelDescription::read(Bytes, Name);
  if (!Info)
    return std::nullopt;
  if (Gpu->findVariable(Function, abi::HeapName))
    Info->Flags |= abi::KernelInfo::UsesHeap;
  return CheckedKernel{*Info, Function, stackGrowthOf(Function, Name, *Info)};
}

unsigned Context::stackGrowthOf(void *Function, const std::string &Name,
                                const abi::KernelInfo &Info) {
  if (!(Info.Flags & abi::KernelInfo::Recurses) &&
      !Gpu->findVariable(Function, abi::RecursionName) &&
      !recursesAcrossFiles(Name, [&](const std::string &Symbol) {
        return readText(Function, abi::CallsPrefix + Symbol);
      }))
    return 0;
  for (unsigned Growth = abi::MostStackGrowth; Growth; --Growth)
    if (Gpu->findVariable(
            Function,
            (abi::StackGrowthPrefix + std::to_string(Growth)).c_str()))
      return Growth;
  // The compiler could not measure the frames.
  constexpr unsigned UsualGrowth = 8;
  return UsualGrowth;
}

std::string Context::readText(void *Function, const std::string &Variable) {
  const uint64_t Address = Gpu->findVariable(Function, Variable.c_str());
  uint32_t Length = 0;
  if (!Address || !Gpu->read(&Length, Address, sizeof Length))
    return "";
  std::string Text(Length, '\0');
  return Gpu->read(Text.data(), Address + sizeof Length, Length) ? Text : "";
}

void Context::prepareFor(const CheckedKernel &Kernel) {
  Stacks.grow(Kernel.StackGrowth);
  if (Kernel.Flags & abi::KernelInfo::UsesHeap && ForModules.State &&
      !std::exchange(IsHeapSettled, true))
    startHeapTracking(*Gpu, heapState());
}

void Context::markAsBiased(const std::vector<uint64_t> &Starts) {
  if (Starts.empty() || !ForModules.State || !Gpu->isAlive())
    return;
  static constexpr uint8_t Yes = 1;
  for (const uint64_t Start : Starts)
    Gpu->write(ForModules.State + offsetof(abi::DeviceState, MayBeBiased) +
                   abi::biasSlot(Start),
               &Yes, sizeof Yes);
  Gpu->finishWrites();
}

std::optional<uint64_t> Context::readUnknownChecks() {
  uint64_t Count = 0;
  if (ForModules.CountUnknown && Gpu->isAlive() &&
      Gpu->read(&Count,
                ForModules.State + offsetof(abi::DeviceState, UnknownChecks),
                sizeof Count))
    return Count;
  return std::nullopt;
}

} // namespace cudasan
