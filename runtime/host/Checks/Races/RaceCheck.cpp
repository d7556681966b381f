// Finds races between the work of different streams.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "RaceCheck.h"

#include <algorithm>

namespace cudasan {
namespace {

/// What the host knows to have ended once a copy's call has returned.
enum class Awaited : uint8_t { Nothing, EarlierWork, CopyItself };

/// By "API synchronization behavior" in CUDA's runtime API manual. A side with
/// no target is pageable, and one with no size is an array.
Awaited awaitedBy(const Operation &Done, bool IsAsync) {
  const Target &To = Done.Targets[0], &From = Done.Targets[1];
  const bool IsToPageable = Done.Transfer.To.Size && !To.isKnown(),
             IsFromPageable = Done.Transfer.From.Size && !From.isKnown();
  if (IsToPageable || (To.Kind == MemoryKind::Pinned &&
                       (IsFromPageable || From.Kind == MemoryKind::Pinned)))
    return Awaited::CopyItself;
  if (IsAsync)
    return Awaited::Nothing;
  if (To.Kind != MemoryKind::Device || From.Kind != MemoryKind::Device)
    return Awaited::CopyItself;
  return IsFromPageable ? Awaited::EarlierWork : Awaited::Nothing;
}

/// Such a copy takes turns with all the work of both devices.
bool joinsDevices(const CallSite &Site, const Operation &Done,
                  const StreamRef &Stream, bool IsAsync) {
  if (!IsAsync && Site.Api.find("Peer") != std::string_view::npos)
    return true;
  return (!IsAsync || Stream.Queue->IsLegacy) &&
         std::any_of(Done.Targets.begin(), Done.Targets.end(), [&](auto &Side) {
           return Side.Owner && Side.Kind == MemoryKind::Device &&
                  Side.Owner->Owner != Stream.In.Id;
         });
}

bool isToHost(const Operation &Copied) {
  const Target &To = Copied.Targets[0];
  return !To.isKnown() || To.Kind != MemoryKind::Device;
}

/// The host may watch a flag on the device by copying it in another stream.
/// The flag's writer is a small copy or set, or a kernel that does nothing
/// else.
bool isPollOfFlag(const StreamRace &Race) {
  const auto &[Set, Poll, Address] = Race.Bytes;
  const bool MaySetFlag = Set.Of->Launch.Kernel
                              ? Race.Earlier.FollowsWork &&
                                    Set.Of->accessCount() == 1 &&
                                    Set.Of->mayUseAsFlag(Set.Root)
                              : Set.Of->Transfer.mayBeOfFlag();
  return MaySetFlag && Poll.Of->Transfer.mayBeOfFlag() && Poll.Access == 1 &&
         isToHost(*Poll.Of);
}

/// Two launches of one kernel, with the same sizes and arguments.
bool areTwins(const QueuedWork &A, const QueuedWork &B) {
  if (!A.ArgumentHash || A.ArgumentHash != B.ArgumentHash)
    return false;
  std::vector<uint64_t> First, Second;
  A.Does->Operations[0].writeKey(First);
  B.Does->Operations[0].writeKey(Second);
  return First == Second;
}

} // namespace

std::shared_ptr<const Work> RaceCheck::intern(Operation Only) {
  constexpr size_t Slots = 2048;
  Interned.resize(Slots);
  Only.writeKey(LatestKey);
  const std::string_view Bytes(reinterpret_cast<char *>(LatestKey.data()),
                               LatestKey.size() * sizeof LatestKey[0]);
  auto &[Key, Known] = Interned[std::hash<std::string_view>()(Bytes) % Slots];
  if (Key != LatestKey) {
    Key.swap(LatestKey);
    std::vector<Operation> All;
    All.push_back(std::move(Only));
    Known = std::make_shared<Work>(std::move(All));
  }
  return Known;
}

std::optional<Conflict> RaceCheck::conflictOf(const QueuedWork &Earlier,
                                              const QueuedWork &Later,
                                              Concurrency How) {
  constexpr size_t MostVerdicts = 1 << 14;
  const auto Search = [&]() -> std::optional<Conflict> {
    for (const Operation &Second : Later.Does->Operations)
      for (const Operation &First : Earlier.Does->Operations)
        if (auto Found = Finder.between(First, Second, How))
          return Found;
    return std::nullopt;
  };
  if (Verdicts.size() == MostVerdicts)
    Verdicts.clear();
  const auto [Entry, IsNew] =
      Verdicts.try_emplace({Earlier.Does, Later.Does, How});
  if (IsNew)
    Entry->second = Search();
  return Entry->second;
}

std::vector<StreamRace> RaceCheck::queue(QueuedWork New, Stream &In) {
  dropFinished();
  std::vector<StreamRace> Races;
  // It may be waiting for any work of another stream, or of the host.
  if (Process.Streams.mayBeGated(In.Seen))
    return Races;
  Finder.refill();
  Pending.forEachUnordered(In.Seen, [&](const QueuedWork &Old) {
    Finder.leaveUnrooted(*Old.Does);
    Finder.leaveUnrooted(*New.Does);
    if (Old.MayBeFlag || !Old.Does->mayConflictWith(*New.Does))
      return;
    if (auto Found = conflictOf(Old, New,
                                areTwins(Old, New) ? Concurrency::UnorderedTwins
                                                   : Concurrency::Unordered))
      Races.push_back({StreamRace::Between::Streams, *Found, Old, New});
  });
  for (const ByteRange Each : New.Does->VisibleToHost)
    Watch.isInUse(Each);
  Watch.setHasPendingWork(true);
  HostSearchesLeft = 256;
  Pending.add(std::move(New));
  return Races;
}

void RaceCheck::dropFinished() {
  if (Pending.dropFinished()) {
    Watch.nothingIsInUse();
    Pending.forEachUnordered({}, [&](const QueuedWork &Each) {
      for (const ByteRange Bytes : Each.Does->VisibleToHost)
        Watch.isInUse(Bytes);
    });
  }
  Watch.setHasPendingWork(!Pending.empty());
}

/// Two unchecked kernels that are given one pointer may pass a flag through it.
void RaceCheck::followUnchecked(const StreamRef &Stream,
                                const LaunchArguments &Arguments) {
  constexpr size_t MostPointers = 4096;
  cudasan::Stream &In = *Stream.Queue;
  const auto Now = std::make_shared<UncheckedLaunch>();
  Now->At = Process.Streams.stamp(In);
  if (GivenToUnchecked.size() >= MostPointers)
    GivenToUnchecked.clear();
  for (const uint64_t Pointer : Arguments.pointers()) {
    if (!Target::at(Pointer, Process.Objects).isKnown())
      continue;
    if (const auto Earlier = std::exchange(GivenToUnchecked[Pointer], Now);
        Earlier && !Earlier->comesBefore(In))
      Process.Streams.follow(In, Earlier->Reached);
  }
  Now->Reached = In.Seen;
}

bool RaceCheck::isGivenToUnchecked(const Target &Memory,
                                   const Stream &In) const {
  const auto [Begin, Size] = Memory.Innermost;
  return std::any_of(
      GivenToUnchecked.lower_bound(Begin),
      GivenToUnchecked.lower_bound(Begin + Size),
      [&](const auto &Each) { return !Each.second->comesBefore(In); });
}

bool RaceCheck::mayShareFlag(const Operation *Does,
                             const LaunchArguments &Arguments,
                             const Stream &In) const {
  if (GivenToUnchecked.empty())
    return false;
  // A footprint has no volatile accesses, so a flag may have no root in it.
  const auto MayBeFlag = [&](const Target &Memory) {
    for (size_t Root = 0; Does && Root < Does->Targets.size(); ++Root)
      if (Does->Targets[Root].Innermost.Begin == Memory.Innermost.Begin &&
          !Does->mayUseAsFlag(Root))
        return false;
    return true;
  };
  const std::vector<uint64_t> &Pointers = Arguments.pointers();
  return std::any_of(Pointers.begin(), Pointers.end(), [&](uint64_t Pointer) {
    const Target Memory = Target::at(Pointer, Process.Objects);
    return isGivenToUnchecked(Memory, In) && MayBeFlag(Memory);
  });
}

RaceCheck::Findings RaceCheck::launching(const StreamRef &Stream,
                                         const Kernel &K,
                                         const LaunchArguments &Arguments,
                                         const KernelLaunch &Launch,
                                         const LaunchRecord *Record) {
  StreamTable &Streams = Process.Streams;
  cudasan::Stream &In = *Stream.Queue;
  if (!Record) {
    if (!K.flags())
      Streams.mayHaveReadSignals();
    followUnchecked(Stream, Arguments);
    if (K.maySignal())
      signal(In);
    return {};
  }
  Node Described = nodeFor(K, Arguments, Launch, Stream.In);
  const Point Previous = {In.Line, In.LatestOperation};
  const bool FollowsWork = !Streams.enqueue(In).isKnown();
  Findings Found = {Streams.stamp(In), {}};
  if (mayShareFlag(Described.Does ? &*Described.Does : nullptr, Arguments, In))
    Streams.allMayHaveFinished();
  if (Described.Does) {
    QueuedWork New = {Found.At, intern(std::move(*Described.Does)),
                      Record->LaunchedBy, Stream.Handle, Record->ArgumentHash};
    New.FollowsWork = FollowsWork;
    std::optional<QueuedWork> Overlapped;
    if (const QueuedWork *Old =
            Launch.MayOverlap ? Pending.find(Previous) : nullptr;
        Old && Old->ArgumentHash)
      Overlapped = *Old;
    Found.Races = queue(New, In);
    if (Overlapped && Overlapped->Does->mayConflictWith(*New.Does))
      if (auto Early = conflictOf(*Overlapped, New, Concurrency::Programmatic))
        Found.Races.push_back(
            {StreamRace::Between::DependentLaunches, *Early, *Overlapped, New});
    // A plain store can tell the host that the kernel has begun.
    if (isPolledUnseen(New.Does->Operations[0], *Stream.In.Gpu))
      In.Seen.markKnownBefore(Found.At);
  }
  if (Described.Signals)
    signal(In);
  return Found;
}

void RaceCheck::signal(Stream &In) {
  Process.Streams.signal(In);
  if (Watched != HostCode::All)
    Process.Streams.mayHaveReadSignals();
}

void RaceCheck::launched(const Findings &Found, bool WasQueued) {
  if (!WasQueued)
    return Pending.retract(Found.At);
  for (const StreamRace &Each : Found.Races)
    if (Process.mayAccuseOfDisorder())
      Reporter.report(Each);
}

/// A few bytes of host memory are likely to be a flag, which a file that was
/// built without the checks may poll. If no host code is watched, any store of
/// a kernel to host memory counts as such a flag.
bool RaceCheck::isPolledUnseen(const Operation &Of, Device &Gpu) const {
  if (Watched != HostCode::All && Of.mayStoreUnrootedFlag() &&
      Watch.mayHoldAnyFlag())
    return true;
  for (size_t Root = 0; Root < Of.Targets.size(); ++Root) {
    const Target &Each = Of.Targets[Root];
    if (!Of.mayWrite(Root) ||
        (Each.isKnown() && Each.Kind == MemoryKind::Device))
      continue;
    if (!Each.isKnown()
            ? Of.Launch.Kernel && Gpu.readsPageableMemory()
            : (Of.Launch.Kernel && Watched == HostCode::None) ||
                  (Watched != HostCode::All && Of.mayUseAsFlag(Root)))
      return true;
  }
  return false;
}

void RaceCheck::copied(const CallSite &Site, const StreamRef &Stream,
                       const Copy &Done, bool IsAsync) {
  StreamTable &Streams = Process.Streams;
  cudasan::Stream &In = *Stream.Queue;
  const Operation Made(Done, Stream.In, Process.Objects);
  Awaited Ended = awaitedBy(Made, IsAsync);
  if (joinsDevices(Site, Made, Stream, IsAsync)) {
    Streams.allMayHaveFinished();
    Ended = Awaited::CopyItself;
  }
  if (isToHost(Made))
    Streams.mayHaveReadSignals();
  const bool MayBeFlag =
      Done.mayBeOfFlag() && isPolledUnseen(Made, *Stream.In.Gpu);
  if (MayBeFlag)
    Ended = std::max(Ended, Awaited::EarlierWork);
  const Point At = Streams.stamp(In);
  // It may set a flag for an unchecked kernel, or poll one that it sets.
  if (Done.mayBeOfFlag() && (isGivenToUnchecked(Made.Targets[0], In) ||
                             isGivenToUnchecked(Made.Targets[1], In)))
    Streams.allMayHaveFinished();
  // A library may order its copies in ways of its own.
  if (Site.isProgramsOwn() && (Made.Reads || Made.Writes)) {
    const std::vector<StreamRace> Races =
        queue({At, intern(Made), Process.Calls.capture(Site), Stream.Handle,
               std::nullopt, MayBeFlag, !IsAsync},
              In);
    const auto Poll = std::find_if(Races.begin(), Races.end(), isPollOfFlag);
    if (Poll == Races.end()) {
      launched({At, Races}, /*WasQueued=*/true);
    } else {
      // What a kernel has stored may as well be a result.
      if (const Conflict::Side &Set = Poll->Bytes.Earlier;
          Set.Of->Launch.Kernel)
        Finder.leaveUndecided(*Set.Of, Set.Access);
      Streams.allMayHaveFinished();
    }
  }
  if (Ended == Awaited::CopyItself)
    In.Seen.markKnown();
  else if (Ended == Awaited::EarlierWork)
    In.Seen.markKnownBefore(At);
  dropFinished();
}

} // namespace cudasan
