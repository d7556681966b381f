// The session: it owns the one lock, and hands each event to the checks.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_SESSION_LOCKEDSESSION_H
#define CUDASAN_RUNTIME_HOST_SESSION_LOCKEDSESSION_H

#include "Session.h"
#include "host/Checks/Allocations/AllocationCheck.h"
#include "host/Checks/Copies/CopyCheck.h"
#include "host/Checks/Coverage/Coverage.h"
#include "host/Checks/Faults/FaultCheck.h"
#include "host/Checks/Graphs/GraphCheck.h"
#include "host/Checks/Graphs/GraphRounds.h"
#include "host/Checks/Launches/BoundedGraphs.h"
#include "host/Checks/Launches/EntryLoader.h"
#include "host/Checks/Launches/FailedLaunches.h"
#include "host/Checks/Launches/LaunchBounds.h"
#include "host/Checks/Launches/Relays.h"
#include "host/Checks/Leaks/LeakCheck.h"
#include "host/Checks/Order/OrderCheck.h"
#include "host/Checks/Races/RaceCheck.h"
#include "host/Checks/Unseen/Adoption.h"
#include "host/Checks/Values/ValueCheck.h"
#include "host/Core/ImageTable.h"

#include <mutex>
#include <unistd.h>

#define CUDASAN_GUARDED CUDASAN_LOCKING(guarded_by(Mutex))
#define CUDASAN_NEEDS_LOCK CUDASAN_LOCKING(requires_capability(Mutex))

namespace cudasan {

class CUDASAN_LOCKING(capability("mutex")) SessionMutex {
public:
  // A signal handler reads HoldsSessionLock, so set it before taking the mutex,
  // and clear it only after releasing that.
  void lock() CUDASAN_LOCKING(acquire_capability(), no_thread_safety_analysis) {
    CUDASAN_CHECK(!HoldsSessionLock);
    HoldsSessionLock = true;
    Inner.lock();
  }
  void unlock()
      CUDASAN_LOCKING(release_capability(), no_thread_safety_analysis) {
    Inner.unlock();
    HoldsSessionLock = false;
  }
  /// For a callback that runs under the lock.
  void assertHeld() const CUDASAN_LOCKING(assert_capability()) {
    CUDASAN_CHECK(HoldsSessionLock);
  }

private:
  std::mutex Inner;
};

/// What ties a session to its process. Tests leave these out.
struct ProcessHooks {
  /// CUDA is running. It is called again when the first checks are loaded.
  std::function<void()> OnCudaStarted = [] {};
  /// Gets pending reports out before _exit. A signal handler may call it.
  std::function<void()> BeforeAbruptExit = [] {};
};

class LockedSession final : public Session {
public:
  LockedSession(RuntimeOptions Options, std::unique_ptr<Platform> Devices,
                ProcessHooks Hooks = {});

  // LockedSession.cpp: the lock and the contexts.
  void codeLinked(const LinkedCode &Code) override;
  const CallSite **callUnderWay() override;
  Status reset(const CallSite &Site, ContextId Which, RealCall Real) override;

  // Memory.cpp
  void callEnded() override;
  Status allocate(const CallSite &Site, const AllocationRequest &Asked,
                  Allocator Allocate) override;
  Status makingRoom(RealCall Real) override;
  Status free(const CallSite &Site, uint64_t Address, FreeFamily Family,
              void *Stream, RealCall Real) override;
  void attached(const CallSite &Site, uint64_t Address, Source From) override;
  void detached(const CallSite &Site, uint64_t Address) override;
  void peerAccessEnabled() override;
  uint64_t poolChanged(const CallSite &Site, const PoolEvent &Event) override;
  void blockAllocated(const CallSite &Site, const char *Noun, ByteRange Bytes,
                      void *Stream) override;
  void tensorMapEncoded(const CallSite &Site, const TensorMap &Map,
                        const TensorLayout &Layout) override;
  void tensorMapMoved(const CallSite &Site, const TensorMap &Old,
                      const TensorMap &New, uint64_t Address) override;
  void poisonRead(const CallSite &Site, uint64_t Address) override;
  void poisonWritten(ByteRange Bytes) override;
  void pointerSteppedBack(uint64_t Address) override {
    Biases.steppedBack(Address);
  }
  void anyPointerMayBeBiased() override { Biases.suspectAll(); }

  // Queries.cpp
  Status queryMemory(size_t *Free, RealCall Real) override;
  Status queryPool(const void *Pool, PoolQuery What, uint64_t *Bytes,
                   RealCall Real) override;
  uint64_t sizeAsAsked(ByteRange Padded) override;
  size_t limitAsSet(DeviceLimit Which, size_t Actual) override;
  void limitWasSet(DeviceLimit Which) override;

  // Streams.cpp
  void variableRegistered(const void *Symbol, const char *Name,
                          bool IsConstant) override;
  Status copy(const CallSite &Site, const Copies &Asked, void *Stream,
              bool IsAsync, RealCall Real) override;
  Status wait(void *Stream, RealCall Real) override;
  Status waitForEvent(const void *Event, RealCall Real) override;
  void ordered(OrderEvent What, void *Stream = nullptr,
               const void *Event = nullptr) override;
  void hostAccessed(void *ReturnAddress, ByteRange Bytes,
                    abi::HostAccess Kind) override;
  bool isFreeForHost(ByteRange Bytes, abi::HostAccess Kind) override;

  // Loading.cpp
  void stubRegistered(const void *Stub, const char *Name) override;
  void codeUnloaded(const void *Handle) override;
  void kernelLoaded(const void *Kernel, FunctionFinder Find,
                    bool IsExposed) override;
  void attributeWasSet() override;

  // StandIns.cpp
  void imageLoaded(const CallSite &Site, const void *Handle,
                   const void *Image) override;
  void handleDerived(const void *New, const void *From) override;
  void nodeUpdated(void *Executable, void *Node,
                   const KernelLaunch &Launch) override;

  // Launch.cpp
  Status launch(const CallSite &Site, const KernelLaunch &Launch, void *Stream,
                const LaunchCalls &Calls) override;
  void launchResultDropped() override;
  void lastErrorRead() override;
  void kernelInGraph(const CallSite &Site, const KernelLaunch &Launch,
                     FunctionFinder Find) override;
  Status launchGraph(const CallSite &Site, const void *Executable, void *Stream,
                     RealCall Real) override;

  // Graphs.cpp
  void conditionalAdded(const void *Node, std::vector<void *> Bodies,
                        bool IsLoop) override;
  void graphChanged(const CallSite &Site, GraphEvent What, const void *Graph,
                    ByteRange Block = {}) override;
  Status instantiate(void *const *Executable, void *Graph,
                     std::optional<bool> IsLaunchedOnDevice,
                     RealCall Real) override;

  // Exit.cpp
  void errorSeen() override;
  unsigned countReports() override;
  void gpuIsMissing() override;
  void blockStuck(const StuckBlock &Block) override;
  [[noreturn]] void unsupported(const HostCall &Where,
                                const std::string &Feature) override;
  [[noreturn]] void hostErred(const HostCall &Where, Report R) override;
  int exitingAbruptly(int Status) override;

  /// Reads the suppressions and opens the logs. Returns what is wrong, if
  /// anything.
  std::optional<std::string> start();
  /// Lets running kernels finish, within the option's time, and reports.
  void awaitKernels(std::optional<ContextId> Which = std::nullopt);
  /// Reports what is known so far, for a process that may be killed. If it
  /// \p IsEnding, the program can no longer ask about its launches.
  void interrupted(bool IsEnding);
  /// Awaits the kernels. Contexts that die from here on have not been reset.
  void cudaShuttingDown();
  /// Makes the final reports of a normal exit. Returns the status to end with.
  int exiting(int Status);

  void beforeFork();
  void afterFork(bool IsChild);

  const RuntimeOptions &options() const { return Options; }
  /// Needs no lock.
  bool isReporting() const { return IsReporting; }

private:
  /// Holds the lock. At its end, it runs the DeviceWork that was asked for.
  class CUDASAN_LOCKING(scoped_lockable) Locked {
  public:
    explicit Locked(LockedSession &Owner)
        CUDASAN_LOCKING(acquire_capability(Owner.Mutex));
    Locked(const Locked &) = delete;
    ~Locked() CUDASAN_LOCKING(release_capability());

  private:
    LockedSession &Owner;
  };
  struct OpenLaunch;
  /// Unless a launch has Begun, beginLaunch has to be called again after a
  /// load.
  enum class Start : uint8_t { Begun, NeedsKernel, LoadsEntry };

  /// Whether such an access of the host can go by without the lock.
  bool needsNoLook(ByteRange Bytes, abi::HostAccess Kind) const;
  struct NodeSwap {
    std::shared_ptr<Device> Gpu;
    void *Node = nullptr;
    std::shared_ptr<Kernel> Of;
  };
  /// How much the runtime gives up for a call that has run out of memory.
  enum class Shortage : uint8_t { InStream, Quarantine, Stacks, RaceShadow };

  /// Opens the context of \p Stream if it is new. Null if there is none.
  Context *contextOf(void *Stream = legacyStream()) CUDASAN_NEEDS_LOCK;
  Context &open(ContextId Id, void *Stream) CUDASAN_NEEDS_LOCK;
  std::optional<StreamRef> streamOf(void *Handle) CUDASAN_NEEDS_LOCK;
  void dropDeadContexts() CUDASAN_NEEDS_LOCK;
  void contextFinished(ContextId Id, uint64_t Began) CUDASAN_NEEDS_LOCK;
  /// For a program that may launch checked kernels by calls that we miss.
  void flushForUnseenLaunches() CUDASAN_NEEDS_LOCK;

  bool shouldPad(const AllocationRequest &Asked, bool &IsHopeless);
  /// Returns whether that may have helped.
  bool giveMemoryBack(Shortage Level, void *Stream = nullptr);
  AllocationRef beginFree(const CallSite &Site, uint64_t Address,
                          FreeFamily Family, void *Stream,
                          FreeOutcome &Outcome) CUDASAN_NEEDS_LOCK;
  std::shared_ptr<DeviceLimits> currentLimits();

  /// Enters the kernel in the table of \p Stream's context. Returns false if it
  /// cannot be loaded.
  bool load(const void *Handle, void *Stream, FunctionFinder Find);
  std::shared_ptr<const Module> readModule(ContextId Id, Device &Gpu,
                                           void *Handle);
  /// The module with the checked copy of \p Original. If it is null, \p Given
  /// says why.
  void *findStandIn(ContextId Id, Device &Gpu, const void *Handle,
                    const LoadedFunction &Original, Answer &Given);
  void unloadStandIns(const void *Handle) CUDASAN_NEEDS_LOCK;
  std::vector<NodeSwap> swapsFor(const GraphShape &Shape) CUDASAN_NEEDS_LOCK;
  /// A graph's nodes have the checked copies only during \p Real, which
  /// instantiates it. So the program finds its own kernels there.
  Status withStandIns(const std::vector<NodeSwap> &Swaps, RealCall Real);
  void ranUnchecked(const Kernel &K, const char *Why);
  void prepare(Context &In, Kernel &K) CUDASAN_NEEDS_LOCK;
  LaunchRecord announce(const CallSite &Site, Context &In, Kernel &K,
                        const LaunchArguments &Arguments) CUDASAN_NEEDS_LOCK;
  Start beginLaunch(const CallSite &Site, const KernelLaunch &Launch,
                    void *Stream, OpenLaunch &Open) CUDASAN_NEEDS_LOCK;
  void beginQueueing(const StreamRef &Stream,
                     OpenLaunch &Open) CUDASAN_NEEDS_LOCK;
  void beginInStream(const StreamRef &Stream, const LaunchRecord *Record,
                     OpenLaunch &Open) CUDASAN_NEEDS_LOCK;
  Status launchMakingRoom(RealCall Real, bool MayRecurse);
  bool launchStandIn(const OpenLaunch &Open, const KernelLaunch &Launch,
                     const LaunchCalls &Calls);
  void endLaunch(OpenLaunch &Open, Status Result);
  void noteFailure(const CallSite &Site, const KernelLaunch &Launch,
                   void *Stream, Status Error, const LaunchCalls &Calls);
  /// Also fills in \p ForRaces, if that is given.
  GraphCheck::Kernels kernelsOf(
      const GraphShape &Shape,
      std::vector<RaceCheck::Node> *ForRaces = nullptr) CUDASAN_NEEDS_LOCK;

  /// Whether an exit comes from a signal handler that has interrupted a call of
  /// CUDA, and so perhaps code that holds our lock or the driver's.
  static bool isInterrupted();
  [[noreturn]] void endProcess(FunctionRef<void(Reporter &)> SayWhy,
                               int Status);
  int exitStatus(int Status) const;

  const RuntimeOptions Options;
  const std::unique_ptr<Platform> Devices;
  const ProcessHooks Hooks;
  /// The child of a vfork shares this memory, and runs no fork handlers.
  pid_t Pid = getpid();
  /// CUDA does not survive a fork, so the child leaves its parent's state
  /// alone.
  std::atomic<bool> IsForkedChild = false;
  std::atomic<bool> IsShuttingDown = false, IsReporting = false,
                    HasHinted = false;
  BiasedPointers Biases;
  HostWatch Watch;

  SessionMutex Mutex;
  ProcessState Process CUDASAN_GUARDED{Options};
  /// For use without the lock, and only for members that are safe so, such as
  /// StreamTable::latest and Reporter::hasReported.
  const StreamTable &Streams = Process.Streams;
  const Reporter &Output = Process.Output;

  ImageTable Images CUDASAN_GUARDED;
  AllocationCheck Allocations CUDASAN_GUARDED{Process};
  FreeCheck Frees CUDASAN_GUARDED{Process};
  LeakCheck Leaks CUDASAN_GUARDED{Process};
  CopyCheck Ranges CUDASAN_GUARDED{Process};
  ValueCheck Values CUDASAN_GUARDED{Process};
  PoolCheck Pools CUDASAN_GUARDED{Process};
  TensorMapCheck TensorMaps CUDASAN_GUARDED{Process};
  OrderCheck Order CUDASAN_GUARDED{Process};
  RaceCheck Races CUDASAN_GUARDED{Process, Watch};
  GraphCheck Graphs CUDASAN_GUARDED{Process};
  GraphRounds Rounds CUDASAN_GUARDED{Process};
  LaunchBounds Bounds CUDASAN_GUARDED{Process, Biases};
  EntryLoader Entries CUDASAN_GUARDED{Process};
  Relays Relayed CUDASAN_GUARDED{Process};
  BoundedGraphs GraphCopies CUDASAN_GUARDED{Process, Bounds};
  FailedLaunches Failures CUDASAN_GUARDED{Process};
  FaultCheck Faults CUDASAN_GUARDED{Process, IsReporting};
  Adoption Unseen CUDASAN_GUARDED{Process};
  Coverage Covered CUDASAN_GUARDED{Process};

  bool ChecksRaces CUDASAN_GUARDED = false,
                   HasLoadedChecks CUDASAN_GUARDED = false;
  /// How many calls have ended that may have queued work, and what that count
  /// was when a free last waited for the only context.
  std::atomic<uint64_t> BusyCalls = 0;
  std::optional<uint64_t> IdleAt CUDASAN_GUARDED;
  /// Some pool has a maxSize, which padding must not use up.
  bool HasLimitedPool CUDASAN_GUARDED = false;
  /// StreamTable::latest() when CUDA began to shut down.
  uint64_t LatestAtShutdown CUDASAN_GUARDED = 0;
  /// Launch records refer to these after their library is unloaded.
  std::set<std::string> KernelNames CUDASAN_GUARDED;
  /// Each host stub's kernel name. It serves where a kernel cannot be loaded,
  /// or the driver is too old to give a function's name.
  std::unordered_map<const void *, const std::string *> StubNames
      CUDASAN_GUARDED;
};

} // namespace cudasan

#endif
