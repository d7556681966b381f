// A process's one runtime, which passes events to its parts under one lock.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_RUNTIME_H
#define CUDASAN_RUNTIME_HOST_RUNTIME_H

#include "Adoption.h"
#include "BiasedPointers.h"
#include "Events.h"
#include "Heap.h"
#include "Ranges/RangeChecker.h"
#include "ResetQuarantine.h"
#include "RuntimeState.h"
#include "Statistics.h"
#include "Streams/Graphs.h"

#include <functional>
#include <unistd.h>

namespace cudasan {

struct ProcessHooks {
  /// Called once CUDA is running.
  std::function<void()> OnFirstContext;
  /// Runtime::awaitKernels, in a form that a signal handler may call.
  std::function<void()> AwaitKernelsSafely;
};

class Runtime final : public Events, RuntimeState {
public:
  Runtime(RuntimeOptions Options, std::unique_ptr<Platform> Devices,
          ProcessHooks Hooks);

  void filtersLinked(const abi::FilterRecord *Begin,
                     const abi::FilterRecord *End) override;
  void programStarted() override;
  void poisonRequested() override { Poisons = true; }
  Pools &pools() override { return Carved; }
  RangeChecker &ranges() override { return Ranges; }
  Streams &streams() override { return Queues; }
  Graphs &graphs() override { return Replays; }
  void kernelRegistered(void *Module, const void *Stub,
                        const char *Name) override;
  void moduleUnregistered(void *Module) override;
  void allocated(const HostCall &Call, uint64_t Begin, uint64_t Size,
                 MemoryKind Kind) override;
  void allocatedWithoutPadding(const HostCall &Call, uint64_t Begin,
                               uint64_t Size, MemoryKind Kind) override;
  void allocatedInOrder(const HostCall &Call, uint64_t Begin, uint64_t Size,
                        bool IsPadded, void *Stream) override;
  void attached(const HostCall &Call, uint64_t Address, Source From) override;
  void detached(const HostCall &Call, uint64_t Address) override;
  FreeOutcome freeing(const HostCall &Call, uint64_t Address,
                      FreeFamily Family) override;
  FreeOutcome freeingInOrder(const HostCall &Call, uint64_t Address,
                             void *Stream) override;
  void freeRejected(const HostCall &Call, uint64_t Address) override;
  void memoryRanShort(std::optional<void *> Stream) override;
  void memoryQueried() override;
  void peerAccessEnabled() override;
  void pointerSteppedBack(uint64_t Address) override {
    Biases.steppedBack(Address);
  }
  std::optional<BoundedLaunch> launching(const HostCall &Call,
                                         const LaunchRequest &Launch,
                                         FunctionFinder Find) override;
  void kernelLoaded(const void *Stub, FunctionFinder Find) override;
  void kernelExposed(const void *Stub, const void *Handle, HandleScope Scope,
                     FunctionFinder Find) override;
  void launchingGraph(const HostCall &Call, const void *Executable,
                      void *Stream) override;
  void graphsMayLoop() override { GraphsMayLoop = true; }
  void transferred(const Transfer &Done) override;
  uint64_t latestLaunch() override { return LatestLaunch; }
  void launchesCompleted(uint64_t Latest,
                         std::optional<void *> Stream) override;
  void eventCompleted(const void *Event) override;
  void errorSeen() override;
  void blockStuck(const StuckBlock &Block) override;
  [[noreturn]] void unsupported(const HostCall &Where,
                                const std::string &Feature) override;
  [[noreturn]] void hostErred(const HostCall &Where, Report R) override;
  void resetting(int Ordinal) override;
  void wasReset(const HostCall &Call) override;
  int exitingAbruptly(int Status) override;

  /// Lets running kernels finish, within the option's time, and reports.
  void awaitKernels(std::optional<int> Ordinal = std::nullopt);
  /// Reports what kernels have recorded so far, for a process that may be
  /// killed.
  void interrupted();
  /// Awaits the kernels. Contexts that die from here on have not been reset.
  void cudaShuttingDown();
  /// The last words of a normal exit. Returns the status to end with.
  int exiting(int Status);

  void beforeFork() { Mutex.lock(); }
  void afterForkInParent() { Mutex.unlock(); }
  void afterForkInChild();

  const RuntimeOptions &options() const { return Options; }
  Reporter &output() { return Output; }

private:
  struct Kernel {
    const std::string *Name = nullptr;
    uint32_t NameHash = 0;
    /// Modules that instantiate the same template share its stub.
    unsigned Registrations = 0;
    BiasedPointers::StrayWords Strays;
  };

  struct Exposed {
    const void *Stub;
    /// None if the handle outlasts contexts.
    std::optional<ContextId> In;
  };

  Context *currentContext() override;
  /// CUDA may give the values of handles that have ended to other kernels.
  void forgetHandles(const std::function<bool(const Exposed &)> &HasEnded);
  Context *attach(const void *Stub, FunctionFinder Find, Lock &Held);
  void countAsUsed(const void *Stub, const Context &In);
  const void *stubOf(const void *StubOrHandle) const;
  LaunchRecord describe(const LaunchRequest &Launch, const CheckedKernel &Info);
  std::vector<Use> usesOfNode(const LaunchRequest &Launch);
  /// Brings what is known of the memory that \p Pointers point into up to date.
  /// Returns whether any of it may be stream-ordered.
  bool refresh(const std::vector<uint64_t> &Pointers, Context &In,
               const HostCall &Launch);
  void markAsBiased(const std::vector<uint64_t> &Starts);
  std::optional<GivenBounds> boundsOf(uint64_t Pointer, const StreamRef &Stream,
                                      const std::vector<Use> &Uses);
  std::optional<BoundedLaunch> bound(const CheckedKernel &Kernel,
                                     const LaunchRequest &Launch,
                                     const LaunchRecord &Record, Context &In,
                                     const std::vector<Use> &Uses);
  void add(const HostCall &Call, Allocation A);
  /// Given no stream, it is done on return.
  void poison(const Allocation &A, Device &Gpu, void *Stream) const;
  void warnOfRaceShadow(const Context &In, const std::string &Kernel,
                        const CheckedKernel &Info, void *const *Arguments);
  void giveMemoryBack(Lock &Held);
  void launchesEnded(Context &In, uint64_t Latest,
                     std::optional<void *> Stream);
  void dropDeadContexts();
  void flushForUnseenLaunches();
  void reportFaults(Moment When = Moment::Running);
  /// Adds what only the runtime's other parts know of a fault.
  void explainFault(const abi::FaultRecord &Fault, Report &R);
  void warnOfUnmatchedFilters();
  void warnIfNothingWasChecked();
  FreeOutcome judgeFree(const HostCall &Call, uint64_t Address,
                        FreeFamily Family);
  FreeOutcome freeInStream(const HostCall &Call, Allocation &A, void *Stream,
                           Lock &Held);
  void reportBadFree(const HostCall &Call, uint64_t Address);
  /// What unchecked code has freed is no leak. Only a live context can tell.
  void forgetUnseenFrees();
  void noteLeaks(const Context &Of);
  [[noreturn]] void endProcess(const std::function<void()> &SayWhy, int Status);
  int exitStatus(int Status) const;

  ProcessHooks Hooks;
  /// The child of a vfork shares this memory, and runs no fork handlers.
  pid_t Process = getpid();

  std::atomic<bool> IsShuttingDown = false, Poisons = false,
                    GraphsMayLoop = false;

  Pools Carved{*this};
  RangeChecker Ranges{*this, Carved};
  Streams Queues{*this};
  Graphs Replays{*this, Queues, [this](const LaunchRequest &Launch) {
                   return usesOfNode(Launch);
                 }};
  Adoption Foreign{*this};
  BiasedPointers Biases;
  ResetQuarantine Remains{Memory};
  std::set<const HostCall *> BadFrees;
  /// What was live at a reset, if the program has not used a device since.
  AllocationTable Leaked;

  std::unordered_map<const void *, Kernel> Kernels;
  /// By the handles that the program has taken, with which it can launch a
  /// checked kernel without our knowing.
  std::unordered_map<const void *, Exposed> ExposedStubs;
  std::unordered_map<void *, std::vector<const void *>> StubsByModule;
  /// Launch records refer to these after their library is unloaded.
  std::set<std::string> KernelNames;
  /// Whether each filter has matched, or has had its warning.
  std::map<std::string, bool> Filters;
  /// The kernels for which the race shadow was found too small.
  std::set<std::string> Uncovered;
  bool HasWarnedOfShadow = false;
  /// The first kernel that ran without checks, and whether any ran with them.
  const std::string *FirstUnchecked = nullptr;
  bool HasRunChecked = false;
  Statistics Stats;
};

} // namespace cudasan

#endif
