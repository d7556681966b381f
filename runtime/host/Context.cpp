// What the runtime keeps for one CUDA context.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Context.h"

#include <algorithm>
#include <numeric>

namespace cudasan {

Context::Context(ContextId Id, std::shared_ptr<Device> OwnDevice,
                 const RuntimeOptions &Options)
    : Id(Id), Gpu(std::move(OwnDevice)), Shadow(*Gpu) {
  Shadow.describe(ForModules);
  ForModules.Fault = Gpu->mapHostMemory(Fault.get(), sizeof *Fault);
  ForModules.State =
      ForModules.Fault ? Gpu->allocate(sizeof(abi::DeviceState)) : 0;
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
  Gpu->finishWrites();

  abi::KernelInfo Info;
  const uint64_t Address =
      Gpu->findVariable(Function, (abi::KernelInfoPrefix + Name).c_str());
  if (!Address || !Gpu->read(&Info, Address, sizeof Info) ||
      Info.Version != abi::Version)
    return std::nullopt;
  Info.IsRecursive |= Gpu->findVariable(Function, abi::RecursionName) != 0;
  return CheckedKernel{Info, {}};
}

void Context::prepareFor(const abi::KernelInfo &Kernel) {
  if (Kernel.IsRecursive)
    makeRoomForRecursion();
}

void Context::makeRoomForRecursion() {
  // Every resident thread gets the limit, so the increase is bounded.
  constexpr size_t Growth = 3, MostAdded = 8192;
  const size_t Limit = Gpu->limit(DeviceLimit::Stack);
  if (Limit == RaisedStackLimit)
    return;
  Gpu->setLimit(DeviceLimit::Stack,
                Limit + std::min(Growth * Limit, MostAdded));
  RaisedStackLimit = Gpu->limit(DeviceLimit::Stack);
}

const abi::FaultRecord *Context::takeFault() {
  if (FaultTaken || !__atomic_load_n(&Fault->Complete, __ATOMIC_ACQUIRE))
    return nullptr;
  FaultTaken = true;
  return Fault.get();
}

std::optional<uint64_t> Context::readUnknownChecks() {
  abi::DeviceState State;
  if (ForModules.CountUnknown && Gpu->isAlive() &&
      Gpu->read(&State, ForModules.State, sizeof State))
    return std::accumulate(std::begin(State.UnknownChecks),
                           std::end(State.UnknownChecks), uint64_t{0});
  return std::nullopt;
}

} // namespace cudasan
