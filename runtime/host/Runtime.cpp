// The runtime's contexts, from their opening to the end of the process.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Runtime.h"

#include "Diagnosis.h"
#include "Symbolizer.h"

#include <fmt/format.h>
#include <future>
#include <sys/syscall.h>
#include <thread>
#include <utility>

namespace cudasan {
namespace {

/// A kernel may be meant to run until the process ends, and CUDA has no wait
/// with a time limit.
bool synchronizeWithin(std::chrono::seconds Limit,
                       const std::vector<std::shared_ptr<Device>> &Busy) {
  std::packaged_task<void()> Wait([Busy] {
    for (const std::shared_ptr<Device> &Gpu : Busy)
      Gpu->synchronize();
  });
  const std::future<void> Done = Wait.get_future();
  std::thread(std::move(Wait)).detach();
  return Done.wait_for(Limit) == std::future_status::ready;
}

} // namespace

Runtime::Runtime(RuntimeOptions Options, std::unique_ptr<Platform> Devices,
                 ProcessHooks Hooks)
    : RuntimeState(std::move(Options), std::move(Devices)),
      Hooks(std::move(Hooks)) {
  Memory.OnGone = [this](const Allocation &A) {
    Carved.allocationGone(A);
    Replays.allocationGone(A);
  };
  Memory.OnAdded = [this](const Allocation &A) { Carved.allocationAdded(A); };
}

Context *Runtime::currentContext() {
  const std::optional<ContextId> Id = Devices->currentContext();
  if (!Id)
    return nullptr;
  if (const auto Found = Contexts.find(*Id); Found != Contexts.end())
    return &Found->second;

  dropDeadContexts();
  Leaked = {};
  Context &New =
      Contexts.try_emplace(*Id, *Id, Devices->openCurrentContext(), Options)
          .first->second;
  if (!New.isComplete())
    Output.warn(
        fmt::format("device {} has no room for the sanitizer's tables, so "
                    "errors there may be missed or go unexplained",
                    New.Gpu->ordinal()));
  Memory.contextOpened(New);
  Carved.contextOpened(New);
  Remains.contextOpened(New);
  if (Hooks.OnFirstContext)
    std::exchange(Hooks.OnFirstContext, nullptr)();
  return &New;
}

void Runtime::dropDeadContexts() {
  if (IsForkedChild)
    return;
  for (auto Next = Contexts.begin(); Next != Contexts.end();) {
    if (Next->second.Gpu->isAlive()) {
      ++Next;
      continue;
    }
    reportFaults();
    noteLeaks(Next->second);
    Carved.contextDestroyed(Next->second);
    Memory.contextDestroyed(Next->second);
    Queues.contextDestroyed(Next->first);
    forgetHandles([&](const Exposed &E) { return E.In == Next->first; });
    Next = Contexts.erase(Next);
  }
}

void Runtime::noteLeaks(const Context &Of) {
  if (Options.DetectLeaks)
    for (const auto &[Begin, A] : Memory.allocations())
      if (A.Owner == Of.Id && A.isProgramsToFree() && !A.FreedBy)
        Leaked.insert(A);
}

void Runtime::forgetUnseenFrees() {
  const Lock Held(Mutex);
  if (!Options.DetectLeaks || IsForkedChild)
    return;
  std::vector<uint64_t> Live;
  for (const auto &[Begin, A] : Memory.allocations())
    if (!A.FreedBy && Contexts.at(A.Owner).Gpu->isAlive())
      Live.push_back(Begin);
  for (const uint64_t Begin : Live)
    Memory.forgetIfReplaced(Begin);
}

void Runtime::explainFault(const abi::FaultRecord &Fault, Report &R) {
  Carved.explain(Fault, R);
}

void Runtime::errorSeen() {
  const Lock Held(Mutex);
  reportFaults();
}

void Runtime::interrupted() {
  const Lock Held(Mutex);
  reportFaults(Moment::Ending);
}

void Runtime::awaitKernels(std::optional<int> Ordinal) {
  if (IsForkedChild)
    return;
  Lock Held(Mutex);
  reportFaults();
  std::vector<std::shared_ptr<Device>> Busy;
  for (auto &[Id, C] : Contexts)
    if (Ordinal.value_or(C.Gpu->ordinal()) == C.Gpu->ordinal() &&
        C.Gpu->isAlive())
      Busy.push_back(C.Gpu);
  if (Busy.empty())
    return;
  Held.unlock();
  // A wait that nobody stays for would only race with the context's end.
  const bool GaveUp =
      Options.ExitWaitSeconds &&
      !synchronizeWithin(std::chrono::seconds(Options.ExitWaitSeconds), Busy);
  Held.lock();
  reportFaults(Moment::Ending);
  if (GaveUp)
    Output.warn(
        fmt::format("kernels are still running after exit_wait_seconds={}; "
                    "their errors from here on are not reported",
                    Options.ExitWaitSeconds));
  for (auto &[Id, C] : Contexts) {
    if (const std::optional<uint64_t> Count = C.readUnknownChecks())
      Stats.UnknownChecks[Id] = *Count;
    if (const std::optional<uint64_t> Count = C.Checkers.readExcused())
      Stats.ExcusedConflicts[Id] = *Count;
  }
}

void Runtime::resetting(int Ordinal) {
  awaitKernels(Ordinal);
  forgetUnseenFrees();
  // Stream-ordered memory would outlast the reset.
  Queues.poolInspected();
}

void Runtime::wasReset(const HostCall &Call) {
  const Lock Held(Mutex);
  if (Options.QuarantineSizeMB && !IsForkedChild)
    for (const auto &[Id, C] : Contexts)
      if (!C.Gpu->isAlive())
        Remains.hold(C, Calls.intern(Call));
  dropDeadContexts();
}

void Runtime::cudaShuttingDown() {
  awaitKernels();
  forgetUnseenFrees();
  IsShuttingDown = true;
}

int Runtime::exitStatus(int Status) const {
  const bool WouldSucceed = (Status & 0xFF) == 0;
  return WouldSucceed && Output.hasReported() ? Options.ExitCode : Status;
}

int Runtime::exiting(int Status) {
  const Lock Held(Mutex);
  reportFaults();
  if (!IsForkedChild) {
    warnOfUnmatchedFilters();
    warnIfNothingWasChecked();
    for (const auto &[Id, C] : Contexts)
      noteLeaks(C);
    // A program that met an error has good reason not to clean up.
    if (!Output.hasReported() && !Output.hasStoppedKernel())
      for (const Report &Leak : diagnoseLeaks(Leaked))
        Output.report(Leak);
    Stats.UnjudgedOrders = Queues.Checker.unjudged();
    if (Options.PrintStats)
      Output.print(Stats.render());
    Output.finish();
  }
  return exitStatus(Status);
}

int Runtime::exitingAbruptly(int Status) {
  if (getpid() != Process)
    return Status;
  Hooks.AwaitKernelsSafely();
  return exitStatus(Status);
}

void Runtime::endProcess(const std::function<void()> &SayWhy, int Status) {
  // Never released, so that no other thread adds to the last words.
  Mutex.lock();
  reportFaults(Moment::Ending);
  fflush(stdout);
  SayWhy();
  // Past the wrapper of _exit, which would wait for a kernel that calls this.
  syscall(SYS_exit_group, Status);
  __builtin_unreachable();
}

void Runtime::unsupported(const HostCall &Where, const std::string &Feature) {
  endProcess([&] { Output.refuse(Feature, symbolize(Where)); },
             Options.ExitCode ? Options.ExitCode : 1);
}

void Runtime::hostErred(const HostCall &Where, Report R) {
  endProcess(
      [&] {
        R.Where = symbolize(Where);
        R.Ended = Report::Ending::Process;
        Output.report(R);
      },
      Options.ExitCode);
}

void Runtime::afterForkInChild() {
  Process = getpid();
  IsForkedChild = !Contexts.empty();
  Output.startAfresh();
  Mutex.unlock();
}

} // namespace cudasan
