// Holds copies and sets to the objects that they start in.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "RangeChecker.h"

#include "../Symbolizer.h"
#include "HostObjects.h"

#include <fmt/format.h>

namespace cudasan {
namespace {

const char *spaceOf(MemoryKind Kind) {
  return Kind == MemoryKind::Pinned ? "host" : "global";
}

Place placeOf(const Allocation &A) {
  Place P = {A.Begin, A.end(), "allocation", A.AllocatedBy, A.FreedBy};
  P.Space = spaceOf(A.Kind);
  return P;
}

Report describe(const Span &S, const Place &Near) {
  Report R;
  R.Kind = Near.FreedBy ? ErrorKind::UseAfterFree : ErrorKind::ApiRange;
  R.BadAccess = {"", Near.Space, S.Size};
  const bool StartsWell = !Near.FreedBy && !Near.IsOffLimits &&
                          Near.Begin <= S.Begin && S.Begin < Near.End;
  const uint64_t FirstBad = StartsWell ? Near.End : S.Begin;
  if (!S.Symbol)
    R.Address = FirstBad;
  if (StartsWell && S.Begin != Near.Begin)
    R.Notes.push_back({fmt::format("the range starts {} bytes inside it",
                                   S.Begin - Near.Begin)});
  if (S.RowSize < S.Size)
    R.Notes.push_back({fmt::format(
        "the range is rows of {} bytes at a pitch of {}", S.RowSize, S.Pitch)});
  Near.describe(FirstBad, R);
  return R;
}

} // namespace

void RangeChecker::variableRegistered(const void *Symbol, const char *Name,
                                      bool IsConstant) {
  const Lock Held(State.Mutex);
  Variables[Symbol] = {Name, IsConstant};
}

bool RangeChecker::permits(const CopyCall &Call, const Copies &Asked) {
  return check(Call, Asked, Phase::Before);
}

void RangeChecker::rejected(const CopyCall &Call, const Copies &Asked) {
  check(Call, Asked, Phase::AfterRejection);
}

bool RangeChecker::check(const CopyCall &Call, const Copies &Asked,
                         Phase When) {
  if (State.IsForkedChild)
    return true;
  const Lock Held = State.lockWithPlatform();
  // A new context brings in what a reset has freed.
  if (When == Phase::AfterRejection)
    State.currentContext();
  for (const Copy &C : Asked)
    for (const Span *S : {&C.To, &C.From}) {
      const std::optional<Place> Near = judge(Call, *S, When);
      if (!Near)
        continue;
      const HostCall Where = HostCall::capture(Call.Api, Call.ReturnAddress);
      if (ReportedCalls.emplace(Where, Near->FreedBy != nullptr).second) {
        Report R = describe(*S, *Near);
        R.BadAccess->Operation = S == &C.To ? "WRITE" : "READ";
        R.Api = Call.Api;
        R.Where = symbolize(Where);
        State.reportOnce(R);
      }
      return false;
    }
  return true;
}

std::optional<Place> RangeChecker::judge(const CopyCall &Call, const Span &S,
                                         Phase When) {
  if (!S.Size)
    return std::nullopt;
  if (S.Symbol)
    return judgeSymbol(S);
  if (std::optional<Place> InPool = Carved.offendedBy(S))
    return InPool;
  if (When == Phase::Before && !offendedAllocation(S))
    return knowsHostObjects() && !identify(S.Begin) ? offendedHostObject(S)
                                                    : std::nullopt;

  // Only a bad call is worth asking the driver about.
  for (const uint64_t Address : {S.Begin, S.end() - 1})
    State.Memory.forgetIfReplaced(Address);
  const Allocation *A = offendedAllocation(S);
  if (!A)
    return When == Phase::Before ? std::nullopt : judgeByDriver(Call, S);
  // A registered range may be part of a larger buffer of the program's.
  if (A->From == Source::Registered && When == Phase::Before)
    return std::nullopt;
  // Each launch of a graph gives its memory life anew.
  if (A->From == Source::Graph && isForGraph(Call))
    return std::nullopt;
  return placeOf(*A);
}

std::optional<Place> RangeChecker::judgeSymbol(const Span &S) const {
  if (S.end() <= S.SymbolSize)
    return std::nullopt;
  Place P = {0, S.SymbolSize, "variable"};
  if (const auto Found = Variables.find(S.Symbol); Found != Variables.end()) {
    const auto &[Name, IsConstant] = Found->second;
    P.Space = IsConstant ? "constant" : "global";
    P.Description = fmt::format(
        "{} variable '{}'", IsConstant ? "constant" : "device", demangle(Name));
  }
  return P;
}

std::optional<DriverRange> RangeChecker::identify(uint64_t Address) {
  const Context *Current = State.currentContext();
  return Current ? Current->Gpu->identify(Address) : std::nullopt;
}

/// For memory that we never saw allocated: a library's, or a variable's. And
/// for memory that a pool has back.
std::optional<Place> RangeChecker::judgeByDriver(const CopyCall &Call,
                                                 const Span &S) {
  const std::optional<DriverRange> Range = identify(S.Begin);
  if (const Allocation *Gone = State.Memory.rememberedAt(S.Begin);
      !Range && Gone && Gone->IsHandedBack && !isForGraph(Call))
    return placeOf(*Gone);
  if (!Range || S.end() <= Range->Begin + Range->Size)
    return std::nullopt;
  Place P = {Range->Begin, Range->Begin + Range->Size, "object"};
  P.Space = spaceOf(Range->Kind);
  return P;
}

const Allocation *RangeChecker::offendedAllocation(const Span &S) const {
  const AllocationTable &Known = State.Memory.allocations();
  const Allocation *First = Known.containing(S.Begin);
  if (First && S.Begin < First->end())
    return First->FreedBy || S.end() > First->end() ? First : nullptr;
  // The range starts too early, or else in padding.
  const Allocation *Last = Known.containing(S.end() - 1);
  return Last ? Last : First;
}

bool RangeChecker::isForGraph(const CopyCall &Call) {
  const Context *Current = State.currentContext();
  return !Call.Stream || (Current && Current->Gpu->isCapturing(*Call.Stream));
}

} // namespace cudasan
