// Fills in the bounds that a kernel's bounded entries take.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "BoundedEntries.h"

namespace cudasan {
namespace {

bool areApart(const std::vector<GivenBounds> &Given, uint32_t WrittenRoots) {
  for (size_t I = 0; I < Given.size(); ++I) {
    if (!Given[I].Pointer)
      continue;
    if (!Given[I].IsInObject)
      return false;
    for (size_t J = 0; J < I; ++J)
      if (Given[I].Object.Begin == Given[J].Object.Begin &&
          WrittenRoots & (1U << I | 1U << J))
        return false;
  }
  return true;
}

} // namespace

bool BoundedEntry::isWellFormed(uint32_t KernelArguments) const {
  const auto IsValidRoot = [&](const abi::RootPlace &Root) {
    return Root.Alignment &&
           abi::isWithinArguments(Root.Argument, Root.Offset, sizeof(void *),
                                  ArgumentCount);
  };
  const auto IsValidRange = [&](const abi::RangeRequest &Asked) {
    return Asked.Root < RootCount && Asked.Of <= abi::Operand::UnsignedIndex &&
           Asked.Scale > 0;
  };
  return ArgumentCount == KernelArguments && RootCount <= abi::MostRoots &&
         RangeCount <= abi::MostRanges &&
         // The proof may read the slots, which are one more argument.
         cudasan::isWellFormed(Proof, ArgumentCount + 1) &&
         std::all_of(Roots.begin(), Roots.end(), IsValidRoot) &&
         std::all_of(Ranges.begin(), Ranges.end(), IsValidRange);
}

std::optional<BoundedLaunch>
BoundedEntry::prepare(void *const *Arguments, uint64_t LaunchKey,
                      const std::vector<GivenBounds> &Given) const {
  for (size_t I = 0; I < RootCount; ++I)
    if (Given[I].Pointer % Roots[I].Alignment ||
        (Kind == abi::EntryKind::Whole && !Given[I].IsWhole))
      return std::nullopt;
  if (Kind >= abi::EntryKind::Apart && !areApart(Given, WrittenRoots))
    return std::nullopt;

  BoundedLaunch Launch;
  Launch.Function = Function;
  Launch.ReadsShadow = !(Flags & IsSelfContained);
  Launch.Slots.reserve(1 + RootCount + RangeCount);
  Launch.Slots.push_back({static_cast<int64_t>(LaunchKey), 0});
  for (const GivenBounds &Root : Given)
    Launch.Slots.push_back({Root.Object.Begin, Root.Object.End});
  for (const abi::RangeRequest &Asked : Ranges) {
    const GivenBounds &Root = Given[Asked.Root];
    const bool IsIndex = Asked.Of != abi::Operand::Address;
    const abi::Range Allowed =
        abi::rangeOf(Asked, IsIndex ? Root.Pointer : 0, Root.Object);
    // Where every index is allowed, their count does not fit.
    if (IsIndex && Allowed.Count > UINT32_MAX)
      return std::nullopt;
    Launch.Slots.push_back({Allowed.First, Allowed.Count});
  }
  Launch.Arguments.reserve(ArgumentCount + 1);
  Launch.Arguments.assign(Arguments, Arguments + ArgumentCount);
  Launch.Arguments.push_back(Launch.Slots.data());
  return Launch;
}

} // namespace cudasan
