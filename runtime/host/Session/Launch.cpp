// A launch of a kernel or a graph, as one transaction around CUDA's call.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LockedSession.h"

namespace cudasan {

/// What beginLaunch leaves for the real call and for endLaunch.
struct LockedSession::OpenLaunch {
  bool readsShadow() const { return !Faster || Faster->ReadsShadow; }

  bool MayBeBounded = true;
  std::optional<BoundedLaunch> Faster;
  /// Set if it has a stand-in to launch.
  std::shared_ptr<Kernel> Lifted;
  std::shared_ptr<Device> Gpu;
  bool MayRecurse = false;
  /// Null if there is nothing to end: the launch was captured, or has not
  /// begun.
  std::shared_ptr<Stream> Queue;
  /// 0 if it runs no checks.
  uint64_t Number = 0;
  std::vector<Use> Uses;
  RaceCheck::Findings Found;
  /// The device and the stream to put a marker in, if the launch is followed.
  std::shared_ptr<Device> Follower;
  void *Handle = nullptr;
};

/// Brings what the devices know of the memory up to date for a checked kernel.
LaunchRecord LockedSession::announce(const CallSite &Site, Context &In,
                                     Kernel &K,
                                     const LaunchArguments &Arguments) {
  const LaunchRecord Record = Arguments.record(Process.Calls.capture(Site));
  const std::vector<uint64_t> &Pointers = Arguments.pointers();
  Unseen.verify();
  for (const uint64_t Pointer : Pointers)
    Unseen.consider(Pointer, In, *Record.LaunchedBy);
  Bounds.markAnnounced();
  Bounds.markAmong(K, Arguments);
  Covered.coverForRaces(In, K, Pointers);
  return Record;
}

/// For any work that is not being captured.
void LockedSession::beginQueueing(const StreamRef &Stream, OpenLaunch &Open) {
  Open.Queue = Stream.Queue;
  Process.Streams.beginQueueing(*Stream.Queue);
  Entries.awaitIdleLoad();
}

/// For work that may run checked code.
void LockedSession::beginInStream(const StreamRef &Stream,
                                  const LaunchRecord *Record,
                                  OpenLaunch &Open) {
  TensorMaps.launching(Stream.In);
  // Updating the shadow takes longer than a launch. It can wait for a kernel
  // that reads it, unless one is running: this launch may hand that a pointer.
  if (Open.readsShadow() || !Streams.progress(Stream.In.Id).isIdle())
    Stream.In.Shadow.flush();
  Process.Work.finishWrites(Stream.In.Gpu);
  if (Stream.Capture)
    return Stream.In.Pools.launchCaptured();
  Open.Number =
      Process.Streams.beginLaunch(Stream.Queue, Record, Open.readsShadow());
  if (!Open.readsShadow())
    return;
  Process.Objects.pools().writeBefore(Stream.In, *Stream.Queue, Stream.Handle,
                                      Open.Number);
  Open.Handle = Stream.Handle;
  if (Streams.followsLaunches())
    Open.Follower = Stream.In.Gpu;
}

LockedSession::Start LockedSession::beginLaunch(const CallSite &Site,
                                                const KernelLaunch &Launch,
                                                void *Handle,
                                                OpenLaunch &Open) {
  const std::optional<StreamRef> Stream = streamOf(Handle);
  const std::shared_ptr<Kernel> K =
      Stream ? Stream->In.Code.find(Launch.Kernel) : nullptr;
  if (!K)
    return Start::NeedsKernel;
  Context &In = Stream->In;
  Values.launching(*K, In);
  Covered.count(*K);
  prepare(In, *K);
  Open.MayRecurse = K->Needs.StackGrowth;
  const LaunchArguments Arguments(*K, Launch, *In.Gpu);
  std::optional<LaunchRecord> Record;
  if (K->Checks)
    Record = announce(Site, In, *K, Arguments);
  if (ChecksRaces)
    Relayed.launching(*Stream, *K, Launch.MayOverlap);

  if (!Stream->Capture) {
    if (Record && (Streams.tracksLifetimes() || Process.Freed.remembersAny()))
      Open.Uses = Arguments.uses(*Record, Process.Objects.allocations());
    const OrderCheck::Flags Polling = Order.flagsOf(*K, Arguments, *In.Gpu);
    if (Record && Open.MayBeBounded)
      Open.Faster = Bounds.choose(
          *K, Launch, Arguments, *Record, In, [&](const Allocation &A) {
            Mutex.assertHeld();
            return !Polling.Waits &&
                   Order.willJudge(A, *Stream->Queue, Open.Uses);
          });
    if (Entries.loadWanted(In, K))
      return Start::LoadsEntry;
    if (K->StandIn) {
      Open.Lifted = K;
      Open.Gpu = In.Gpu;
    }
    Order.queue(*Stream, Open.Uses, Polling);
    if (Races.isOn())
      Open.Found = Races.launching(*Stream, *K, Arguments, Launch,
                                   Record ? &*Record : nullptr);
    beginQueueing(*Stream, Open);
  } else if (Record) {
    Entries.loadAllIfFirstUse(In, K);
    // The program's graph gets the kernel itself: see BoundedGraphs.
    Process.Streams.addToGraph(In.Id, *Record);
    Races.nodeAdded(*Record);
    // Race checks have to tell a graph's replays apart. A framework may replay
    // this one unseen, so capture a kernel that counts the replays too.
    if (K->In->NeedsCheckers && In.Checkers.replayCounter() &&
        Process.mayMissCalls())
      Process.Work.add(
          [Handle, Gpu = In.Gpu, Counter = In.Checkers.replayCounter()] {
            Gpu->countInOrder(Handle, Counter);
          });
  }
  if (K->In->GfortranFaults)
    Record = {K->Name,     K->NameHash,  0,
              Launch.Grid, Launch.Block, Process.Calls.capture(Site)};
  // An excluded kernel may call checked functions, or launch checked kernels.
  else if (!K->In->hasChecks())
    return Start::Begun;
  // A framework's tensors change between any two launches, and each refresh
  // takes longer than a launch.
  if (Open.readsShadow())
    Process.Objects.pools().refresh();
  beginInStream(*Stream, Record ? &*Record : nullptr, Open);
  return Start::Begun;
}

/// Like makingRoom, but a recursion keeps the stack that its checks need.
Status LockedSession::launchMakingRoom(RealCall Real, bool MayRecurse) {
  Status Result = Real();
  for (const Shortage Level : {Shortage::Quarantine, Shortage::Stacks})
    if (Result == OutOfMemory && !(Level == Shortage::Stacks && MayRecurse) &&
        giveMemoryBack(Level))
      Result = Real();
  if (Result != OutOfMemory || !giveMemoryBack(Shortage::RaceShadow))
    return Result;
  Result = Real();
  if (const Locked Held(*this); Result == Success)
    Process.Output.warnOnce(
        "launch without shadow",
        "a launch needed the race shadow's memory, and so ran "
        "without race checks");
  return Result;
}

bool LockedSession::launchStandIn(const OpenLaunch &Open,
                                  const KernelLaunch &Launch,
                                  const LaunchCalls &Calls) {
  Kernel &K = *Open.Lifted;
  // beginLaunch has read whatever this needs of K.
  const LaunchArguments Arguments(K, Launch, *Open.Gpu);
  return Open.Gpu->copyAttributes(K.Function, K.StandIn) &&
         !launchMakingRoom(
             [&] {
               return Calls.Instead(K.StandIn,
                                    const_cast<void **>(Arguments.data()),
                                    Launch.SharedBytes);
             },
             Open.MayRecurse);
}

void LockedSession::endLaunch(OpenLaunch &Open, Status Result) {
  if (!Open.Queue)
    return;
  std::shared_ptr<Marker> After =
      Open.Follower ? Open.Follower->mark(Open.Handle) : nullptr;
  const Locked Held(*this);
  const std::shared_ptr<Stream> Queue = std::move(Open.Queue);
  Process.Streams.endQueueing(*Queue);
  if (!Open.Number)
    return;
  Process.Streams.endLaunch(*Queue, Open.Number, Result == Success,
                            std::move(After), Open.readsShadow());
  if (Result != Success)
    Order.retract(*Queue, Open.Uses);
  Races.launched(Open.Found, Result == Success);
}

Status LockedSession::launch(const CallSite &Site, const KernelLaunch &Launch,
                             void *Stream, const LaunchCalls &Calls) {
  OpenLaunch Open;
  auto TryToBegin = [&] {
    const Locked Held(*this);
    return beginLaunch(Site, Launch, Stream, Open);
  };
  auto Begin = [&] {
    for (Start Now; (Now = TryToBegin()) != Start::Begun;) {
      Open.Faster.reset();
      if (Now == Start::NeedsKernel && !load(Launch.Kernel, Stream, Calls.Find))
        return false;
    }
    return true;
  };
  const bool IsKnown = Begin();

  // If the bounded entry fails, launch the kernel itself, and return that
  // launch's error. It can run out of memory, since CUDA may have to load the
  // kernel or to enlarge the threads' stacks.
  bool IsQueued = Open.Faster && !Calls.Instead(Open.Faster->Function,
                                                Open.Faster->Arguments.data(),
                                                Open.Faster->SharedBytes);
  // It may lack an attribute that was set unseen, as under RTLD_DEEPBIND.
  if (Open.Faster && !IsQueued)
    attributeWasSet();
  if (!IsQueued && !Open.readsShadow()) {
    endLaunch(Open, InvalidValue);
    Open = {};
    Open.MayBeBounded = false;
    Begin();
  }
  IsQueued = IsQueued || (Open.Lifted && launchStandIn(Open, Launch, Calls));
  const Status Result =
      IsQueued ? Success : launchMakingRoom(Calls.AsAsked, Open.MayRecurse);
  endLaunch(Open, Result);
  if (Open.Lifted && !IsQueued && Result == Success)
    ranUnchecked(*Open.Lifted, "its checked copy could not be launched");
  if (Result != Success)
    noteFailure(Site, Launch, Stream, Result, Calls);
  else if (!IsKnown)
    ordered(OrderEvent::MayHaveWaited);
  return Result;
}

void LockedSession::noteFailure(const CallSite &Site,
                                const KernelLaunch &Launch, void *Stream,
                                Status Error, const LaunchCalls &Calls) {
  constexpr Status Unloading = 4, FirstOfCaptures = 900, LastOfCaptures = 908;
  const char *Name = Calls.NameOf(Error);
  const Locked Held(*this);
  // A launch into a stream that does not exist is still the current context's.
  Context *In = contextOf(Stream);
  if (!In)
    In = contextOf();
  // These errors cannot go unnoticed: every later call returns a kernel's
  // fault, and cudaStreamEndCapture returns a capture's error.
  if (!In || In->Gpu->hasFailed() || Error == Unloading ||
      (Error >= FirstOfCaptures && Error <= LastOfCaptures))
    return Failures.failed(std::nullopt);

  const std::shared_ptr<Kernel> K = In->Code.find(Launch.Kernel);
  const auto Stub = StubNames.find(Launch.Kernel);
  FailedLaunches::Failure New = {Process.Calls.capture(Site),
                                 K ? K->Name
                                 : Stub != StubNames.end()
                                     ? Stub->second
                                     : &*KernelNames.insert("??").first,
                                 Launch, Name, std::nullopt};
  if (K)
    New.Limits = In->Gpu->launchLimits(K->Function, Launch);
  Failures.failed(std::move(New));
}

void LockedSession::launchResultDropped() {
  const Locked Held(*this);
  Failures.resultDropped();
}

void LockedSession::lastErrorRead() {
  const Locked Held(*this);
  Failures.errorRead();
}

void LockedSession::kernelInGraph(const CallSite &Site,
                                  const KernelLaunch &Launch,
                                  FunctionFinder Find) {
  kernelLoaded(Launch.Kernel, Find, /*IsExposed=*/false);
  const Locked Held(*this);
  Context *In = contextOf();
  const std::shared_ptr<Kernel> K = In ? In->Code.find(Launch.Kernel) : nullptr;
  if (!K)
    return;
  Values.launching(*K, *In);
  Covered.count(*K);
  if (ChecksRaces)
    Relayed.addedToGraph(*In, *K);
  if (K->Checks) {
    const LaunchRecord Record =
        announce(Site, *In, *K, LaunchArguments(*K, Launch, *In->Gpu));
    Process.Streams.addToGraph(In->Id, Record);
    Races.nodeAdded(Record);
  }
  In->flush(Process.Work);
}

Status LockedSession::launchGraph(const CallSite &Site, const void *Executable,
                                  void *Handle, RealCall Real) {
  OpenLaunch Open;
  std::shared_ptr<BoundedGraphs::Copy> Faster;
  if (const Locked Held(*this); const auto Stream = streamOf(Handle)) {
    Context &In = Stream->In;
    Unseen.verify();
    Values.mayBeWritten();
    Bounds.markAnnounced();
    Process.Work.add([Limits = In.Limits] { Limits->meet({}); });
    Covered.prepareTables(In);
    Process.Objects.pools().refresh();
    if (!Stream->Capture) {
      Faster = GraphCopies.copyToLaunch(Executable, In);
      In.Checkers.launchingGraph(Handle, Process.Work);
      if (ChecksRaces)
        Relayed.launchingGraph(*Stream->Queue);
      const HostCall *By = Process.Calls.capture(Site);
      const GraphCheck::Start Begun = Graphs.launching(By, Executable, *Stream);
      for (const Misuse &Found : Begun.Misuses)
        Order.report(Found);
      Order.queue(*Stream, Begun.Uses, {});
      Graphs.revive(Executable, *Stream);
      if (Races.isOn())
        Open.Found = Races.launchingGraph(By, Executable, *Stream);
      beginQueueing(*Stream, Open);
    }
    beginInStream(*Stream, nullptr, Open);
    // A graph may have kernels in any context.
    Process.Objects.flush();
  }

  const Status Result = Faster && Faster->launch(Handle)
                            ? Success
                            : launchMakingRoom(Real, /*MayRecurse=*/true);
  endLaunch(Open, Result);
  if (!Streams.tracksOrder())
    return Result;
  const Locked Held(*this);
  if (Result != Success) {
    // Its memory has been given life in a stream that nobody will wait for.
    Process.Streams.allMayHaveFinished();
    return Result;
  }
  if (const auto Stream = streamOf(Handle); Stream && !Stream->Capture) {
    const GraphCheck::Frees Ended = Graphs.freesOf(Executable);
    for (const auto &[A, Free] : Ended)
      Order.checkFree(*A, Free, Stream->Queue.get());
    Graphs.launched(Executable, *Stream, Ended);
  }
  return Success;
}

} // namespace cudasan
