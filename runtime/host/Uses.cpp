// The pointers that a launch, a copy or a set is given.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Uses.h"

#include <algorithm>

namespace cudasan {
namespace {

/// Code that indexes from a lower bound passes pointers that lie before their
/// objects, and so perhaps in others. One that is not at the start of \p Holder
/// is taken for such if it could be all that the launch has of a close
/// neighbour.
bool mayBeBiased(uint64_t Pointer, const Allocation &Holder,
                 const std::vector<uint64_t> &Pointers,
                 const AllocationTable &Allocations) {
  constexpr uint64_t LargestBias = 1 << 20;
  if (Pointer == Holder.Begin)
    return false;
  for (const Allocation *Next = &Holder;
       (Next = Allocations.after(Next->Begin)) &&
       Next->Begin - Pointer <= LargestBias;)
    if (!Next->FreedBy &&
        std::none_of(Pointers.begin(), Pointers.end(), [&](uint64_t Other) {
          return Other - Next->Begin < Next->Size;
        }))
      return true;
  return Pointer >= Holder.end();
}

} // namespace

std::vector<uint64_t> pointersAmong(const CheckedKernel &Kernel,
                                    void *const *Arguments) {
  std::vector<uint64_t> Words = argumentWords(Kernel, Arguments);
  for (const ArgumentUse &Access : Kernel.Uses)
    Words.push_back(pointerAt(Access, Arguments));
  if (!Kernel.Entries.empty())
    for (const abi::RootPlace &Root : Kernel.Entries.front().Roots)
      Words.push_back(pointerAt(Root, Arguments));
  std::sort(Words.begin(), Words.end());
  Words.erase(std::unique(Words.begin(), Words.end()), Words.end());
  Words.erase(std::remove_if(Words.begin(), Words.end(),
                             [](uint64_t Word) {
                               return Word < abi::NullLimit || Word >> 48;
                             }),
              Words.end());
  return Words;
}

std::vector<Use> usesOf(const CheckedKernel &Kernel, void *const *Arguments,
                        const LaunchRecord &Launch,
                        const AllocationTable &Allocations) {
  const std::vector<uint64_t> Pointers = pointersAmong(Kernel, Arguments);
  std::vector<Use> Uses;
  for (const abi::Dim3 Size : {Launch.Grid, Launch.Block})
    if (!Size.X || !Size.Y || !Size.Z)
      return Uses;
  for (const uint64_t Pointer : Pointers) {
    Use &New = Uses.emplace_back(Use{Pointer, Launch});
    const auto Access =
        std::find_if(Kernel.Uses.begin(), Kernel.Uses.end(), [&](auto &Each) {
          return pointerAt(Each, Arguments) == Pointer &&
                 Each.isReached(Launch.Grid, Launch.Block, Arguments);
        });
    const Allocation *Holder = Allocations.containing(Pointer);
    New.IsCertain =
        Access != Kernel.Uses.end() &&
        !(Holder && mayBeBiased(Pointer, *Holder, Pointers, Allocations));
    if (New.IsCertain)
      New.Where = Access->Where;
  }
  return Uses;
}

} // namespace cudasan
