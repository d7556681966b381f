// The runtime's answers to the registration and launch of kernels.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Runtime.h"

#include "Diagnosis.h"
#include "Symbolizer.h"
#include "report/Names.h"

#include <fmt/format.h>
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

void Runtime::warnIfNothingWasChecked() {
  if (!FirstUnchecked || HasRunChecked)
    return;
  Output.warn(fmt::format(
      "kernels ran, but none was checked: {} and any others were {}",
      FunctionName(demangle(*FirstUnchecked)).bare(),
      Filters.empty() ? "compiled by NVIDIA's nvcc or without the sanitizer"
                      : "left out by the kernel filters, or compiled without "
                        "the sanitizer"));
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
  forgetHandles([&](const Exposed &E) { return !Kernels.count(E.Stub); });
}

void Runtime::forgetHandles(
    const std::function<bool(const Exposed &)> &HasEnded) {
  for (auto Next = ExposedStubs.begin(); Next != ExposedStubs.end();)
    Next = HasEnded(Next->second) ? ExposedStubs.erase(Next) : std::next(Next);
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
  std::optional<CheckedKernel> Checked = Current->attach(Function, Name);
  if (Checked && !Checked->Entries.empty()) {
    const std::shared_ptr<Device> Gpu = Current->Gpu;
    Held.unlock();
    for (BoundedEntry &Entry : Checked->Entries)
      Entry.Function = Gpu->loadKernel(Function, Entry.Name.c_str());
    Held.lock();
    Current =
        Kernels.count(Stub) && Gpu->isAlive() ? currentContext() : nullptr;
    if (!Current)
      return nullptr;
  }
  Current->Kernels.try_emplace(Stub, std::move(Checked));
  return Current;
}

void Runtime::countAsUsed(const void *Stub, const Context &In) {
  HasRunChecked |= In.Kernels.at(Stub).has_value();
  if (!FirstUnchecked && !In.Kernels.at(Stub))
    FirstUnchecked = Kernels.at(Stub).Name;
  if (Options.PrintStats)
    Stats.Kernels[*Kernels.at(Stub).Name] = In.Kernels.at(Stub);
}

void Runtime::kernelLoaded(const void *Stub, FunctionFinder Find) {
  Lock Held = lockWithPlatform();
  attach(stubOf(Stub), Find, Held);
}

const void *Runtime::stubOf(const void *StubOrHandle) const {
  const auto Found = ExposedStubs.find(StubOrHandle);
  return Found == ExposedStubs.end() ? StubOrHandle : Found->second.Stub;
}

LaunchRecord Runtime::describe(const LaunchRequest &Launch,
                               const CheckedKernel &Info) {
  const Kernel &Launched = Kernels.at(stubOf(Launch.Stub));
  return {
      Launched.Name, Launched.NameHash, hashArguments(Info, Launch.Arguments),
      Launch.Grid,   Launch.Block,      nullptr};
}

std::vector<Use> Runtime::usesOfNode(const LaunchRequest &Launch) {
  for (const auto &[Id, C] : Contexts)
    if (const auto Found = C.Kernels.find(stubOf(Launch.Stub));
        Found != C.Kernels.end() && Found->second)
      return usesOf(*Found->second, Launch.Arguments,
                    describe(Launch, *Found->second), Memory.allocations());
  return {};
}

bool Runtime::refresh(const std::vector<uint64_t> &Pointers, Context &In,
                      const HostCall &Launch) {
  Foreign.verify();
  bool MayBeOrdered = false;
  for (const uint64_t Pointer : Pointers) {
    Memory.forgetIfReplaced(Pointer);
    if (!Carved.covers(Pointer))
      Foreign.consider(Pointer, In, Launch);
    const Allocation *A = Memory.allocations().containing(Pointer);
    MayBeOrdered |= !A || A->Life;
  }
  return MayBeOrdered;
}

std::optional<BoundedLaunch> Runtime::launching(const HostCall &Call,
                                                const LaunchRequest &Launch,
                                                FunctionFinder Find) {
  Lock Held = lockWithPlatform();
  const void *Stub = stubOf(Launch.Stub);
  Context *Current = attach(Stub, Find, Held);
  const CheckedKernel *Info = Current && Current->Kernels.at(Stub)
                                  ? &*Current->Kernels.at(Stub)
                                  : nullptr;
  if (Current)
    countAsUsed(Stub, *Current);
  if (!Info) {
    if (Current)
      Current->Shadow.flush();
    if (Launch.Stream)
      Queues.workQueued(*Launch.Stream);
    return std::nullopt;
  }

  Current->prepareFor(*Info);

  const bool MayUseOrderedMemory =
      refresh(pointersAmong(*Info, Launch.Arguments), *Current, Call);
  markAsBiased(Biases.markAnnounced(Memory.allocations()));
  markAsBiased(
      Biases.markAmong(argumentWords(*Info, Launch.Arguments),
                       Kernels.at(Stub).Strays, Memory.allocations(),
                       [&](uint64_t Word) { return Carved.covers(Word); }));
  Current->Shadow.flush();

  LaunchRecord Record = describe(Launch, *Info);
  warnOfRaceShadow(*Current, *Record.Kernel, *Info, Launch.Arguments);
  Record.LaunchedBy = Calls.intern(Call);
  Record.Sequence = ++LatestLaunch;
  // A graph outlasts the bounds of its arguments.
  if (!Launch.Stream || Current->Gpu->isCapturing(*Launch.Stream)) {
    Current->Launches.addToGraph(Record);
    return std::nullopt;
  }
  Current->Launches.add(*Launch.Stream, Record);
  const bool FollowsOrder = Queues.Order.isInUse() || Memory.remembersAny();
  const std::vector<Use> Uses =
      FollowsOrder && MayUseOrderedMemory
          ? usesOf(*Info, Launch.Arguments, Record, Memory.allocations())
          : std::vector<Use>();
  std::optional<BoundedLaunch> Faster =
      bound(*Info, Launch, Record, *Current, Uses);
  if (FollowsOrder)
    Queues.launching(*Current, *Launch.Stream, Uses, Held);
  return Faster;
}

void Runtime::kernelExposed(const void *Stub, const void *Handle,
                            HandleScope Scope, FunctionFinder Find) {
  Lock Held = lockWithPlatform();
  Context *In = attach(Stub, Find, Held);
  if (!In)
    return;
  if (const std::optional<CheckedKernel> &Checked = In->Kernels.at(Stub))
    In->Stacks.grow(Checked->StackGrowth);
  countAsUsed(Stub, *In);
  ExposedStubs[Handle] = {Stub, Scope == HandleScope::Context
                                    ? std::optional(In->Id)
                                    : std::nullopt};
  Carved.kernelsExposed();
  Memory.flushShadows();
}

void Runtime::launchingGraph(const HostCall &Call, const void *Executable,
                             void *Stream) {
  Lock Held = lockWithPlatform();
  if (IsForkedChild)
    return;
  Foreign.verify();
  markAsBiased(Biases.markAnnounced(Memory.allocations()));
  if (Context *In = Queues.contextOf(Stream)) {
    In->Stacks.regrow();
    In->Checkers.launchingGraph(Stream);
  }
  Replays.launching(Calls.intern(Call), Executable, Stream, Held);
  Memory.flushShadows();
}

void Runtime::transferred(const Transfer &Done) {
  if (!Queues.Order.isInUse())
    return;
  const Lock Held = lockWithPlatform();
  Queues.transferred(Done);
}

void Runtime::launchesCompleted(uint64_t Latest, std::optional<void *> Stream) {
  const Lock Held = lockWithPlatform();
  reportFaults(Moment::AfterWait);
  Queues.waited(Latest, Stream);
  // That handle means another stream in each thread.
  if (Stream == perThreadStream())
    return;
  if (const std::optional<ContextId> Id = Devices->currentContext())
    if (const auto Found = Contexts.find(*Id); Found != Contexts.end())
      launchesEnded(Found->second, Latest, Stream);
}

void Runtime::launchesEnded(Context &In, uint64_t Latest,
                            std::optional<void *> Stream) {
  In.Launches.completed(Latest, Stream);
  Carved.waited(In, Stream);
}

void Runtime::eventCompleted(const void *Event) {
  const Lock Held(Mutex);
  reportFaults(Moment::AfterWait);
  Queues.Order.eventFinished(Event);
  Queues.Memory.collect();
}

void Runtime::blockStuck(const StuckBlock &Block) {
  const Lock Held(Mutex);
  // The CPU device has one context.
  const LaunchLog None;
  Output.report(diagnoseStuckBlock(
      Block, Contexts.empty() ? None : Contexts.rbegin()->second.Launches));
}

} // namespace cudasan
