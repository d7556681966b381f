// Allocations and frees, from the program's call to its result.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LockedSession.h"

namespace cudasan {

/// The thread's call is a plain allocation or free, which queues no work.
static thread_local bool IsQuietCall = false;

void LockedSession::callEnded() {
  if (!std::exchange(IsQuietCall, false))
    ++BusyCalls;
}

/// Sets \p IsHopeless if the whole device would be too small.
bool LockedSession::shouldPad(const AllocationRequest &Asked,
                              bool &IsHopeless) {
  // A pitch is a whole number of granules, so one more row holds the padding.
  constexpr size_t WidestPaddedRow = 1 << 20;
  if (Asked.Width > WidestPaddedRow)
    return false;
  Allocation A = {0, times(Asked.Size, Asked.Pitch ? Asked.Width : 1),
                  Asked.Kind};
  A.From = Asked.Stream ? Source::Pool : Source::Plain;
  const Locked Held(*this);
  const Context *In = contextOf(Asked.Stream ? Asked.Stream : legacyStream());
  if (!In)
    return true;
  IsHopeless = A.Kind == MemoryKind::Device && A.Size > In->TotalMemory;
  // A graph's memory is tracked only with its padding.
  if (Asked.Stream && In->Gpu->capturedGraph(Asked.Stream))
    return true;
  return In->Budget.allowsPadding(A,
                                  /*MayCost=*/!Asked.Stream || !HasLimitedPool);
}

bool LockedSession::giveMemoryBack(Shortage Level, void *Stream) {
  const Locked Held(*this);
  if (Level == Shortage::InStream) {
    if (const std::optional<StreamRef> In = streamOf(Stream);
        In && !In->Capture)
      Process.Freed.releasePending(In->In, *In->Queue, Stream);
    Process.Freed.releaseOrdered();
    return true;
  }
  Context *Current = contextOf();
  if (Level == Shortage::RaceShadow)
    return Current && Current->Checkers.giveMemoryBack(Process.Work);
  if (Level == Shortage::Stacks) {
    if (Current)
      Process.Work.add(
          [Limits = Current->Limits] { Limits->giveMemoryBack(); });
    return Current;
  }
  Process.Freed.awaitPending();
  Process.Work.then([this] {
    Mutex.assertHeld();
    Process.Freed.releaseAll();
  });
  // Retry even if the quarantine was empty: another thread may just have
  // emptied it.
  return true;
}

Status LockedSession::makingRoom(RealCall Real) {
  Status Result = Real();
  for (const Shortage Level :
       {Shortage::Quarantine, Shortage::Stacks, Shortage::RaceShadow})
    if (Result == OutOfMemory && giveMemoryBack(Level))
      Result = Real();
  return Result;
}

Status LockedSession::allocate(const CallSite &Site,
                               const AllocationRequest &Asked,
                               Allocator Allocate) {
  IsQuietCall = !Asked.Stream;
  Devices->memoryOrderedIn(Asked.Stream);
  Allocation A = {0, Asked.Size, Asked.Kind};
  if (!canBePadded(Asked.Size) || (Asked.Pitch && !Asked.Width))
    return Allocate(Asked.Size, A.Begin);

  bool IsHopeless = false;
  const bool Pads = shouldPad(Asked, IsHopeless);
  auto Attempt = [&](bool IsPadded) {
    A.IsPadded = IsPadded;
    return Allocate(!IsPadded     ? Asked.Size
                    : Asked.Pitch ? Asked.Size + 1
                                  : abi::paddedEnd(Asked.Size),
                    A.Begin);
  };
  Status Result = Attempt(Pads);
  // A stream-ordered call waits only as a last resort: its stream may be
  // waiting for the caller.
  for (const Shortage Level : {Shortage::InStream, Shortage::Quarantine,
                               Shortage::Stacks, Shortage::RaceShadow})
    if (Result == OutOfMemory && !IsHopeless &&
        (Asked.Stream || Level != Shortage::InStream) &&
        giveMemoryBack(Level, Asked.Stream)) {
      Result = Attempt(Pads);
      if (Result == OutOfMemory && Pads)
        Result = Attempt(false);
    }
  if (Result != Success)
    return Result;

  if (Asked.Pitch)
    A.Size *= *Asked.Pitch;
  const Locked Held(*this);
  if (A.Kind != MemoryKind::Device)
    Watch.mayHoldFlag({A.Begin, A.Size});
  // The allocation enters every context's shadow. Drop dead contexts first,
  // since the driver may have given their shadows' addresses to the program.
  dropDeadContexts();
  if (!Asked.Stream) {
    Races.allocated();
    if (Context *Owner = contextOf()) {
      Allocations.allocated(Site, A, *Owner);
      Values.allocated(A, *Owner, nullptr);
    }
  } else if (const auto In = streamOf(Asked.Stream); In && !In->Capture) {
    A.From = Source::Pool;
    Allocations.allocatedInOrder(Site, A, *In);
    Values.allocated(A, In->In, In->Handle);
  } else if (In && A.IsPadded) {
    Graphs.allocationAdded(Site, In->Capture, {A.Begin, A.Size});
    Values.allocationCaptured(A, *In);
  } else {
    Process.Objects.forget(A.Begin, A.end());
  }
  flushForUnseenLaunches();
  return Success;
}

/// Returns the allocation if its free has yet to wait for the kernels.
AllocationRef LockedSession::beginFree(const CallSite &Site, uint64_t Address,
                                       FreeFamily Family, void *Stream,
                                       FreeOutcome &Outcome) {
  dropDeadContexts();
  const std::optional<StreamRef> In = Stream ? streamOf(Stream) : std::nullopt;
  if (In && In->Capture) {
    Graphs.freeAdded(Site, In->Capture, Address);
    return nullptr;
  }
  Faults.report(Moment::Running);
  Leaks.freed(Address);
  const Allocation *A = Frees.judge(Site, Address, Family, Outcome);
  // CUDA refuses a stream that has no context.
  if (!A || (Stream && !In))
    return nullptr;

  const HostCall *Free = Process.Calls.capture(Site);
  Allocations.freeing(*A);
  Values.freeing(*A);
  if (!Stream && A->From == Source::Plain) {
    // NCCL frees on one device while its kernels on another wait for that
    // thread. Only CUDA knows just what such a free has to wait for.
    if (Site.IsOfLibrary && Frees.usersOf(*A).size() > 1) {
      Frees.leaveToCuda(*A, Free);
      return nullptr;
    }
    Process.Objects.change(*A, State::Freeing, Free);
    return A->share();
  }
  if (const StreamRef *Freeing = In ? &*In : nullptr;
      Frees.canFreeInOrder(*A, Freeing)) {
    // After a report, the device is not to report the same use again.
    const bool IsOrdered =
        Order.checkFree(*A, Free, In ? In->Queue.get() : nullptr);
    Frees.freeInOrder(*A, Free, Freeing, /*MayHold=*/IsOrdered, Outcome);
  }
  return nullptr;
}

Status LockedSession::free(const CallSite &Site, uint64_t Address,
                           FreeFamily Family, void *Stream, RealCall Real) {
  if (!Address)
    return Real();
  FreeOutcome Outcome = FreeOutcome::Forward;
  IsQuietCall = !Stream;
  Devices->memoryOrderedIn(Stream);
  const uint64_t Began = Streams.latest(), Busy = BusyCalls;
  AllocationRef Block;
  std::vector<std::shared_ptr<Device>> Users;
  {
    const Locked Held(*this);
    Block = beginFree(Site, Address, Family, Stream, Outcome);
    // The wait costs as much as an allocation and a free. In a run of frees,
    // only the first has anything to wait for.
    if (Block && !(IdleAt == Busy && Process.Contexts.size() == 1))
      Users = Frees.usersOf(*Block);
  }

  if (Block) {
    const bool IsIdle =
        std::all_of(Users.begin(), Users.end(),
                    [](const auto &Gpu) { return Gpu->waitAsFreeDoes(); });
    Outcome = IsIdle ? FreeOutcome::Done : FreeOutcome::Forward;
    const Locked Held(*this);
    // If the wait failed, a fault is the likely cause, and its report needs the
    // allocation and the launch.
    Faults.report(IsIdle ? Moment::AfterWait : Moment::Running);
    Process.Work.then([&, IsIdle] {
      Mutex.assertHeld();
      // A reset may have taken it meanwhile.
      if (Block->Now != State::Freeing)
        return;
      if (!IsIdle)
        return Process.Objects.forget(*Block);
      if (Process.SeesWholeProcess && Process.Contexts.size() == 1)
        IdleAt = Busy;
      contextFinished(Block->Owner, Began);
      Process.Freed.hold(*Block);
      flushForUnseenLaunches();
    });
  }
  if (Outcome != FreeOutcome::Forward)
    return Outcome == FreeOutcome::Done ? Success : InvalidValue;

  const Status Result = Real();
  const Locked Held(*this);
  if (Result == Success && !Stream)
    Process.Streams.allMayHaveFinished();
  // Opening a context enters the blocks that a reset has freed, so that the
  // report can name them.
  if (Result == InvalidValue && !(IsShuttingDown && Site.IsOfLibrary)) {
    contextOf();
    Frees.rejected(Site, Address);
  }
  return Result;
}

void LockedSession::attached(const CallSite &Site, uint64_t Address,
                             Source From) {
  const Locked Held(*this);
  dropDeadContexts();
  if (Context *Owner = contextOf())
    Allocations.attached(Site, Address, From, *Owner);
  if (const Allocation *A = Process.Objects.lookup(Address).Allocated)
    Watch.mayHoldFlag({A->Begin, A->Size});
  Values.unseenWriterAppeared();
  flushForUnseenLaunches();
}

void LockedSession::detached(const CallSite &Site, uint64_t Address) {
  const Locked Held(*this);
  Faults.report(Moment::Running);
  // Imported memory stays until it has been closed as often as it was opened.
  Process.forgetIfReplaced(Address, Process.Calls.capture(Site));
  Process.Streams.allMayHaveFinished();
}

void LockedSession::peerAccessEnabled() {
  const Locked Held(*this);
  Frees.peersEnabled();
}

void LockedSession::blockAllocated(const CallSite &Site, const char *Noun,
                                   ByteRange Bytes, void *Stream) {
  poolChanged(Site, {PoolEvent::MarkedLive, Bytes, {}, {}, Noun});
  if (!callUnderWay())
    return;
  const Locked Held(*this);
  if (const auto In = Values.isOn() ? streamOf(Stream ? Stream : legacyStream())
                                    : std::nullopt)
    Values.blockAllocated(Bytes, *In);
}

void LockedSession::tensorMapEncoded(const CallSite &Site, const TensorMap &Map,
                                     const TensorLayout &Layout) {
  const Locked Held(*this);
  TensorMaps.encoded(Site, Map, Layout);
}

void LockedSession::tensorMapMoved(const CallSite &Site, const TensorMap &Old,
                                   const TensorMap &New, uint64_t Address) {
  const Locked Held(*this);
  TensorMaps.moved(Site, Old, New, Address);
}

void LockedSession::poisonRead(const CallSite &Site, uint64_t Address) {
  if (HoldsSessionLock || IsForkedChild || IsShuttingDown || !callUnderWay())
    return;
  const Locked Held(*this);
  Values.ToHost.poisonRead(Site, Address);
}

void LockedSession::poisonWritten(ByteRange Bytes) {
  if (HoldsSessionLock || IsForkedChild || IsShuttingDown || !callUnderWay())
    return;
  const Locked Held(*this);
  Values.hostWrote(Bytes);
}

uint64_t LockedSession::poolChanged(const CallSite &Site,
                                    const PoolEvent &Event) {
  if (!callUnderWay())
    return Event.Bytes.Begin;
  const Locked Held(*this);
  dropDeadContexts();
  contextOf();
  return Pools.take(Process.Calls.capture(Site), Event);
}

} // namespace cudasan
