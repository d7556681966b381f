// The runtime's answers to the registration and launch of kernels.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Runtime.h"

#include "Diagnosis.h"

#include <utility>

namespace cudasan {

void Runtime::filtersLinked(const abi::FilterRecord *Begin,
                            const abi::FilterRecord *End) {
  const Lock Held(Mutex);
  for (const abi::FilterRecord *Record = Begin; Record != End; ++Record)
    Filters[Record->Flag] |= Record->Matched != 0;
}

void Runtime::programStarted() {
  const Lock Held(Mutex);
  warnOfUnmatchedFilters();
}

void Runtime::warnOfUnmatchedFilters() {
  for (auto &[Flag, Settled] : Filters)
    if (!std::exchange(Settled, true))
      Output.warn(Flag + " matches no kernel of this program");
}

void Runtime::kernelRegistered(void *Module, const void *Stub,
                               const char *Name) {
  const Lock Held(Mutex);
  const std::string &Kept = *KernelNames.insert(Name).first;
  StubsByModule[Module].push_back(Stub);
  Kernel &Registered = Kernels[Stub];
  Registered.Name = &Kept;
  Registered.NameHash = abi::hashName(Kept.data(), Kept.size());
  ++Registered.Registrations;
}

void Runtime::moduleUnregistered(void *Module) {
  const Lock Held(Mutex);
  for (const void *Stub : StubsByModule[Module]) {
    for (auto &[Id, C] : Contexts)
      C.Kernels.erase(Stub);
    if (--Kernels.at(Stub).Registrations == 0)
      Kernels.erase(Stub);
  }
  StubsByModule.erase(Module);
}

/// Returns the current context, in which the kernel is then ready to run.
Context *Runtime::attach(const void *Stub, FunctionFinder Find, Lock &Held) {
  if (IsForkedChild || !Kernels.count(Stub))
    return nullptr;
  if (Context *Current = currentContext();
      Current && Current->Kernels.count(Stub))
    return Current;

  // Loading a kernel may wait for those that are running.
  const std::string &Name = *Kernels.at(Stub).Name;
  Held.unlock();
  void *Function = Find(Stub);
  Held.lock();
  // Another thread may have begun to exit, which unregisters every kernel.
  Context *Current =
      Function && Kernels.count(Stub) ? currentContext() : nullptr;
  if (!Current)
    return nullptr;
  warnOfUnmatchedFilters();
  Stats.Kernels[Name] = Current->Kernels[Stub] =
      Current->attach(Function, Name);
  return Current;
}

void Runtime::launching(const HostCall &Call, const LaunchRequest &Launch,
                        FunctionFinder Find) {
  Lock Held = lockWithPlatform();
  Context *Current = attach(Launch.Stub, Find, Held);
  if (!Current)
    return;
  Current->Shadow.flush();
  const std::optional<CheckedKernel> &Info = Current->Kernels.at(Launch.Stub);
  if (!Info)
    return;
  Current->prepareFor(*Info);

  for (const uint64_t Address : argumentWords(*Info, Launch.Arguments))
    Memory.forgetIfReplaced(Address);

  const Kernel &Launched = Kernels.at(Launch.Stub);
  const LaunchRecord Record = {
      Launched.Name, Launched.NameHash, hashArguments(*Info, Launch.Arguments),
      Launch.Grid,   Launch.Block,      Calls.intern(Call),
      ++LatestLaunch};
  if (!Launch.Stream || Current->Gpu->isCapturing(*Launch.Stream))
    Current->Launches.addToGraph(Record);
  else
    Current->Launches.add(*Launch.Stream, Record);
}

void Runtime::kernelExposed(const void *Stub, FunctionFinder Find) {
  Lock Held = lockWithPlatform();
  if (!attach(Stub, Find, Held))
    return;
  HasExposedKernels = true;
  Memory.flushShadows();
}

void Runtime::launchingGraph() {
  const Lock Held(Mutex);
  if (!IsForkedChild)
    Memory.flushShadows();
}

void Runtime::launchesCompleted(uint64_t Latest, std::optional<void *> Stream) {
  const Lock Held = lockWithPlatform();
  reportFaults(Moment::AfterWait);
  if (const std::optional<ContextId> Id = Devices->currentContext())
    if (const auto Found = Contexts.find(*Id); Found != Contexts.end())
      Found->second.Launches.completed(Latest, Stream);
}

void Runtime::blockStuck(const StuckBlock &Block) {
  const Lock Held(Mutex);
  // The CPU device has one context.
  const LaunchLog None;
  Output.report(diagnoseStuckBlock(
      Block, Contexts.empty() ? None : Contexts.rbegin()->second.Launches));
}

} // namespace cudasan
