// Finds uses that are not ordered within the life of their memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "OrderChecker.h"

#include "../Diagnosis.h"
#include "../Symbolizer.h"
#include "UncheckedLibraries.h"

#include <utility>

namespace cudasan {

static const char *explanationOf(Misuse What) {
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
  return U.By.Kernel ? U.Address == Gone.Begin : Gone.IsHandedBack;
}

void OrderChecker::report(Misuse What, const Use &Bad, const Allocation &A) {
  const HostCall &Call = *Bad.By.LaunchedBy;
  if (!Reported.emplace(&Call, A.AllocatedBy, A.FreedBy).second)
    return;
  // The program's waits fail there, and so do our questions about captures.
  for (const auto &[Id, C] : State.Contexts)
    if (C.Gpu->isAlive() && C.Gpu->hasFailed())
      return;
  Report R = diagnoseBadFree(Call, Bad.Address, &A);
  R.Kind = ErrorKind::UseAfterFree;
  R.Notes.push_back({explanationOf(What)});
  if (Bad.By.Kernel) {
    R.Api = "a kernel";
    R.Kernel = demangle(*Bad.By.Kernel);
    R.Where = {Bad.Where};
    R.Launches = {{Bad.By.Grid, Bad.By.Block, launchStack(Bad.By)}};
  }
  State.reportOnce(R);
}

bool OrderChecker::hasFullView() {
  if (State.Options.CheckStreamOrder != 1)
    return State.Options.CheckStreamOrder;
  IsOrderHidden = IsOrderHidden || hasUncheckedCudaLibrary();
  return !IsOrderHidden;
}

bool OrderChecker::seesAllOrder() {
  const bool Sees = hasFullView();
  Unjudged += !Sees && State.Options.CheckStreamOrder;
  return Sees;
}

bool OrderChecker::willJudge(const Allocation &A, const StreamRef &Stream,
                             const std::vector<Use> &Uses) {
  auto IsCertainOfA = [&](const Use &U) {
    return U.IsCertain && U.Address - A.Begin < A.Size;
  };
  if (A.From != Source::Pool || A.Owner != Stream.In ||
      std::none_of(Uses.begin(), Uses.end(), IsCertainOfA) || !hasFullView())
    return false;
  const Clock &Seen = Order.enqueue(Stream);
  return Seen.isAfter(A.Life->Born) && !Order.mayBeGated(Seen);
}

void OrderChecker::checkUses(const StreamRef &Stream,
                             const std::vector<Use> &Uses, CellWrites &Before) {
  const Clock &Seen = Order.enqueue(Stream);
  Point Now;
  for (const Use &U : Uses) {
    const Allocation *A = State.Memory.allocations().containing(U.Address);
    if (!A && U.IsCertain)
      if (const Allocation *Gone = State.Memory.rememberedAt(U.Address);
          Gone && isMeantFor(U, *Gone) && Stream.Gpu.isOutOfReach(U.Address))
        report(Misuse::AfterFree, U, *Gone);
    if (!A || !A->Life)
      continue;

    StreamLife &Life = *A->Life;
    if (A->FreedBy) {
      if (!U.By.Kernel || !Life.Freed || Seen.isAfter(Life.Died) ||
          !State.Options.CheckStreamOrder)
        continue;
      // Waiting for a gated free could be waiting for this very launch.
      if (!Life.IsFreeGated && (U.IsCertain || seesAllOrder()))
        Before.After.push_back(Life.Freed);
      else if (U.IsCertain)
        report(Misuse::AfterFree, U, *A);
    } else if (U.IsCertain) {
      if (!Seen.isAfter(Life.Born) && !Order.mayBeGated(Seen) && seesAllOrder())
        report(Misuse::BeforeAllocation, U, *A);
      if (!Now.On)
        Now = Order.tick(Stream);
      Life.Uses.erase(std::remove_if(Life.Uses.begin(), Life.Uses.end(),
                                     [&](const auto &Earlier) {
                                       return Seen.isAfter(Earlier.first);
                                     }),
                      Life.Uses.end());
      Life.Uses.emplace_back(Now, U);
    }
  }
}

bool OrderChecker::checkFree(const Allocation &A, const HostCall *Free,
                             const StreamRef *Stream) {
  StreamLife &Life = *A.Life;
  const Clock OfHost;
  const Clock &Seen = Stream ? Order.enqueue(*Stream) : OfHost;
  Life.IsFreeGated = Order.mayBeGated(Seen);
  Life.Bounds->IsSettled = Seen.isAfter(Life.Born);
  Life.Died = Stream ? Order.tick(*Stream) : Point();

  bool IsOrdered = true;
  for (const auto &[At, U] : std::exchange(Life.Uses, {}))
    if (!Seen.isAfter(At) && !Life.IsFreeGated && seesAllOrder()) {
      Allocation Freed = A;
      Freed.FreedBy = Free;
      report(Misuse::UnorderedFree, U, Freed);
      IsOrdered = false;
    }
  return IsOrdered;
}

} // namespace cudasan
