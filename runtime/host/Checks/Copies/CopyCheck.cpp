// Holds copies and sets to the objects that they start in.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CopyCheck.h"

#include "HostObjects.h"
#include "host/Support/Symbolizer.h"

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

bool startsWell(const Span &S, const Place &Near) {
  return !Near.FreedBy && !Near.IsOffLimits && Near.Begin <= S.Begin &&
         S.Begin < Near.End;
}

Report diagnose(ErrorKind Kind, const Span &S, const Place &Near) {
  Report R;
  R.Kind = Kind;
  R.BadAccess = {"", Near.Space, S.Size};
  const uint64_t FirstBad = startsWell(S, Near) ? Near.End : S.Begin;
  if (!S.Symbol)
    R.Address = FirstBad;
  if (startsWell(S, Near) && S.Begin != Near.Begin)
    R.Notes.push_back({fmt::format("the range starts {} bytes inside it",
                                   S.Begin - Near.Begin)});
  if (S.RowSize < S.Size)
    R.Notes.push_back({fmt::format(
        "the range is rows of {} bytes at a pitch of {}", S.RowSize, S.Pitch)});
  Near.describe(FirstBad, R);
  return R;
}

} // namespace

bool CopyCheck::permits(const CallSite &Site, const Copies &Asked,
                        Circumstances When) {
  for (const Copy &C : Asked)
    for (const Span *S : {&C.To, &C.From}) {
      const std::optional<Place> Near = judge(*S, When);
      if (!Near)
        continue;
      const HostCall *Call = Process.Calls.capture(Site);
      const ErrorKind Kind =
          Near->FreedBy ? ErrorKind::UseAfterFree : ErrorKind::ApiRange;
      Process.Output.reportOnce({Kind, Call, nullptr, nullptr}, [&] {
        Report R = diagnose(Kind, *S, *Near);
        R.BadAccess->Operation = S == &C.To ? "WRITE" : "READ";
        R.Api = Call->Api;
        R.Where = symbolize(*Call);
        return R;
      });
      return false;
    }
  return true;
}

std::optional<Place> CopyCheck::judge(const Span &S, Circumstances When) {
  if (!S.Size)
    return std::nullopt;
  if (S.Symbol)
    return judgeSymbol(S);
  Pools &Layers = Process.Objects.pools();
  if (!When.WasRejected && !Layers.offendedBy(S) && !offendedAllocation(S))
    return knowsHostObjects() && !(When.Gpu && When.Gpu->identify(S.Begin))
               ? offendedHostObject(S)
               : std::nullopt;

  // Only a bad call is worth asking the driver about.
  for (const uint64_t Address : {S.Begin, S.end() - 1})
    Process.forgetIfReplaced(Address);
  if (When.Gpu)
    Layers.forgetIfReplaced(S.Begin, *When.Gpu);
  if (std::optional<Place> InPool = Layers.offendedBy(S))
    return InPool;
  const Allocation *A = offendedAllocation(S);
  if (!A)
    return When.WasRejected && When.Gpu ? judgeByDriver(S, When) : std::nullopt;
  // A registered range may be part of a larger buffer of the program's.
  if (A->From == Source::Registered && !When.WasRejected)
    return std::nullopt;
  // Each launch of a graph gives its memory life anew.
  if (A->From == Source::Graph && When.IsForGraph)
    return std::nullopt;
  return placeOf(*A);
}

std::optional<Place> CopyCheck::judgeSymbol(const Span &S) const {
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

/// For memory that we never saw allocated: a library's, or a variable's. And
/// for memory that a pool has back.
std::optional<Place> CopyCheck::judgeByDriver(const Span &S,
                                              Circumstances When) const {
  const std::optional<DriverRange> Range = When.Gpu->identify(S.Begin);
  if (const Allocation *Gone = Process.Freed.rememberedAt(S.Begin);
      !Range && Gone && Gone->isOfPool() && !When.IsForGraph)
    return placeOf(*Gone);
  if (!Range || S.end() <= Range->Begin + Range->Size)
    return std::nullopt;
  Place P = {Range->Begin, Range->Begin + Range->Size, "object"};
  P.Space = spaceOf(Range->Kind);
  return P;
}

const Allocation *CopyCheck::offendedAllocation(const Span &S) const {
  const AllocationTable &Known = Process.Objects.allocations();
  const Allocation *First = Known.containing(S.Begin);
  if (First && S.Begin < First->end())
    return !First->isLive() || S.end() > First->end() ? First : nullptr;
  // The range starts too early, or else in padding.
  const Allocation *Last = Known.containing(S.end() - 1);
  return Last ? Last : First;
}

} // namespace cudasan
