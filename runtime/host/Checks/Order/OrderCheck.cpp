// Finds uses that are not ordered within the life of their memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "OrderCheck.h"

#include "host/Core/Diagnosis.h"
#include "report/Names.h"

#include <sys/mman.h>

namespace cudasan {

static const char *explanationOf(Misuse::Kind What) {
  switch (What) {
  case Misuse::BeforeAllocation:
    return "nothing orders this use after the allocation: no event, wait or "
           "dependency lies between them";
  case Misuse::UnorderedFree:
    return "nothing orders the free after this use: no event, wait or "
           "dependency lies between them";
  case Misuse::AfterFree:
    return "this use was queued after the free";
  case Misuse::StaleInGraph:
    return "the graph still holds this address from before the free";
  }
  __builtin_unreachable();
}

/// A kernel's pointer into the middle may be biased from another block. A copy
/// may be of ordinary host memory, which never lies at a pool's addresses.
static bool isMeantFor(const Use &U, const Allocation &Gone) {
  return U.By.Kernel ? U.Address == Gone.Begin : Gone.isOfPool();
}

void OrderCheck::report(const Misuse &Found) {
  if (Process.hasFailedContext())
    return;
  const LaunchRecord &By = Found.Bad.By;
  const Allocation &A = Found.Block;
  Process.Output.reportOnce(
      {ErrorKind::UseAfterFree, By.LaunchedBy, A.AllocatedBy, A.FreedBy}, [&] {
        Report R = diagnoseCall(ErrorKind::UseAfterFree, *By.LaunchedBy,
                                Found.Bad.Address, &A);
        R.Notes.push_back({explanationOf(Found.What)});
        if (By.Kernel) {
          R.Api = "a kernel";
          R.Kernel = demangle(*By.Kernel);
          R.Where = {Found.Bad.Where};
          R.Launches = {
              {By.Grid, By.Block, launchStack(*By.Kernel, *By.LaunchedBy)}};
        }
        return R;
      });
}

bool OrderCheck::isVisibleToHost(uint64_t Address, Device &Gpu) const {
  // A pool may be one of pinned or managed memory.
  if (const Allocation *A = Process.Objects.lookup(Address).Allocated;
      A && !A->Pool)
    return A->Kind != MemoryKind::Device;
  const std::optional<DriverRange> Range = Gpu.identify(Address);
  if (Range)
    return Range->Kind != MemoryKind::Device;
  // An argument such as 1 << 24 is no pointer, unless the host has memory
  // there.
  return Gpu.readsPageableMemory() &&
         !msync(reinterpret_cast<void *>(Address & -uint64_t{4096}), 1,
                MS_ASYNC);
}

OrderCheck::Flags OrderCheck::flagsOf(const Kernel &K,
                                      const LaunchArguments &Arguments,
                                      Device &Gpu, bool IsInGraph) const {
  Flags Of;
  Of.TellsOfEnd = K.maySignal();
  Of.Waits = K.mayWait();
  // These libraries' kernels wait for each other through flags.
  if (!K.flags())
    for (const char *Library : {"nccl", "nvshmem"})
      Of.Waits |= K.Name->find(Library) != std::string::npos;
  const StreamTable &Streams = Process.Streams;
  if (!IsInGraph &&
      !(K.Checks ? Streams.tracksLifetimes() : Streams.tracksOrder()))
    return Of;
  // Even a plain store to such memory shows that the kernel has begun.
  for (const uint64_t Pointer : Arguments.pointers())
    Of.TellsOfStart = Of.TellsOfStart || isVisibleToHost(Pointer, Gpu);
  Of.Waits |= Of.TellsOfStart && !K.Checks;
  return Of;
}

void OrderCheck::queue(const StreamRef &Stream, const std::vector<Use> &Uses,
                       Flags Of) {
  StreamTable &Streams = Process.Streams;
  if (Of.Waits)
    Streams.gate(*Stream.Queue);
  if (!Streams.tracksLifetimes() && Uses.empty())
    return;
  if (Of.TellsOfStart)
    Streams.mayBePolled(*Stream.Queue);
  checkUses(Stream, Uses);
  if (Of.TellsOfEnd)
    Streams.mayBePolled(*Stream.Queue);
}

bool OrderCheck::willJudge(const Allocation &A, Stream &In,
                           const std::vector<Use> &Uses) {
  auto IsCertainOfA = [&](const Use &U) {
    return U.IsCertain && U.Address - A.Begin < A.Size;
  };
  if (A.From != Source::Pool || A.Owner != In.In ||
      std::none_of(Uses.begin(), Uses.end(), IsCertainOfA) ||
      !Process.seesAllOrder())
    return false;
  const Clock &Seen = Process.Streams.enqueue(In);
  return Seen.isAfter(A.Life->Born) && !Process.Streams.mayBeGated(Seen);
}

template <class Predicate>
static void dropUses(StreamLife &Life, Predicate Goes) {
  Life.Uses.erase(
      std::remove_if(Life.Uses.begin(), Life.Uses.end(),
                     [&](const auto &Use) { return Goes(Use.first); }),
      Life.Uses.end());
}

void OrderCheck::checkUses(const StreamRef &Stream,
                           const std::vector<Use> &Uses) {
  StreamTable &Streams = Process.Streams;
  const Clock &Seen = Streams.enqueue(*Stream.Queue);
  Point Now;
  for (const Use &U : Uses) {
    const Allocation *A = Process.Objects.lookup(U.Address).Allocated;
    if (!A && U.IsCertain)
      if (const Allocation *Gone = Process.Freed.rememberedAt(U.Address);
          Gone && isMeantFor(U, *Gone) &&
          Stream.In.Gpu->isOutOfReach(U.Address))
        report({Misuse::AfterFree, U, *Gone});
    if (!A || !A->Life)
      continue;

    StreamLife &Life = *A->Life;
    if (!A->isLive()) {
      if (!U.By.Kernel || !Life.Freed || Seen.isAfter(Life.Died) ||
          !Process.Options.CheckStreamOrder)
        continue;
      // Make the launch wait for the free, so that the kernel finds the block
      // dead. But a gated free may itself be waiting for this launch, which
      // would deadlock, so then report from the host.
      if (!Life.IsFreeGated && (U.IsCertain || Process.mayAccuseOfDisorder()))
        Process.Work.add([Freed = Life.Freed, Handle = Stream.Handle] {
          Freed->holdBack(Handle);
        });
      else if (U.IsCertain)
        report({Misuse::AfterFree, U, *A});
    } else if (U.IsCertain) {
      if (!Seen.isAfter(Life.Born) && !Streams.mayBeGated(Seen) &&
          Process.mayAccuseOfDisorder())
        report({Misuse::BeforeAllocation, U, *A});
      if (!Now.On)
        Now = Streams.tick(*Stream.Queue);
      dropUses(Life, [&](const Point &At) { return Seen.isAfter(At); });
      Life.Uses.emplace_back(Now, U);
    }
  }
}

void OrderCheck::retract(const Stream &From, const std::vector<Use> &Uses) {
  for (const Use &U : Uses)
    if (const Allocation *A = Process.Objects.lookup(U.Address).Allocated;
        A && A->Life)
      dropUses(*A->Life, [&](const Point &At) { return At.On == From.Line; });
}

void OrderCheck::copied(const CallSite &Site, const StreamRef &Stream,
                        const Copy &Done, bool IsAsync) {
  const bool IsSynchronous = !IsAsync && !Done.IsSet;
  std::vector<Use> Uses;
  // Any call may wait if a side is pageable, or if none is the device's.
  bool MayHaveWaited = IsSynchronous, HasDeviceSide = false;
  bool HasPeerSide = false, MayBeFlag = false;
  for (const Span *Side : {&Done.To, &Done.From}) {
    if (Side->Symbol || !Side->Size)
      continue;
    const Allocation *A = Process.Objects.lookup(Side->Begin).Allocated;
    const bool IsOnDevice = A && A->Kind == MemoryKind::Device;
    MayHaveWaited |= !A;
    HasDeviceSide |= IsOnDevice;
    HasPeerSide |= IsOnDevice && A->Owner != Stream.In.Id;
    MayBeFlag |= Side == &Done.To && !IsOnDevice && Done.mayBeOfFlag();
    if (A && A->Life)
      Uses.push_back(Use::ofTransfer(Side->Begin, Process.Calls.capture(Site)));
  }
  // Such a copy takes turns with the work of both devices.
  const bool JoinsDevices =
      HasPeerSide && (IsSynchronous || Stream.Queue->IsLegacy);
  if (JoinsDevices)
    Process.Streams.allMayHaveFinished();
  Flags Of;
  // The host may poll a flag on the device with copies in another stream.
  Of.TellsOfStart =
      Done.IsSet && Done.To.Size <= sizeof(uint64_t) && Uses.empty();
  Of.TellsOfEnd = MayHaveWaited || !HasDeviceSide || JoinsDevices || MayBeFlag;
  queue(Stream, Uses, Of);
}

bool OrderCheck::checkFree(const Allocation &A, const HostCall *Free,
                           Stream *In) {
  StreamLife &Life = *A.Life;
  const Clock OfHost;
  const Clock &Seen = In ? Process.Streams.enqueue(*In) : OfHost;
  Life.IsFreeGated = Process.Streams.mayBeGated(Seen);
  Life.Bounds->IsSettled = Seen.isAfter(Life.Born);
  Life.Died = In ? Process.Streams.tick(*In) : Point();

  bool IsOrdered = true;
  for (const auto &[At, U] : std::exchange(Life.Uses, {}))
    if (!Seen.isAfter(At) && !Life.IsFreeGated &&
        Process.mayAccuseOfDisorder()) {
      Misuse Found = {Misuse::UnorderedFree, U, A};
      Found.Block.FreedBy = Free;
      report(Found);
      IsOrdered = false;
    }
  return IsOrdered;
}

} // namespace cudasan
