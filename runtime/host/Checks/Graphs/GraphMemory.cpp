// Works out what a graph's allocation and free nodes do at each launch.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "GraphMemory.h"

namespace cudasan {

GraphMemory::GraphMemory(const GraphShape &Graph, const GraphHistory &History,
                         const HostCall *Unknown)
    : Order(Graph) {
  std::map<std::pair<uint64_t, uint64_t>, size_t> Nodes;
  for (const GraphLifetime &L : Order.lifetimes())
    ++Nodes[{L.Begin, L.Size}];

  for (const GraphLifetime &L : Order.lifetimes()) {
    Allocation &A = Blocks.emplace_back(Allocation{L.Begin, L.Size});
    A.From = Source::Graph;
    const auto Padded = History.Allocations.find({L.Begin, L.Size});
    A.IsPadded = Padded != History.Allocations.end() &&
                 Padded->second.Nodes >= Nodes[Padded->first];
    if (A.IsPadded) {
      A.Size = Padded->second.Size;
      A.AllocatedBy = Padded->second.By;
      A.IsOfLibrary = Padded->second.IsOfLibrary;
    }
    if (const auto Free = History.Frees.find(L.Begin); L.Free)
      A.FreedBy = Free != History.Frees.end() ? Free->second : Unknown;
  }
}

std::vector<GraphMemory::Extent> GraphMemory::extents() const {
  std::vector<Extent> All;
  uint64_t PaddedEnd = 0;
  for (const Allocation &A : Blocks) {
    if (!A.Size)
      continue;
    if (A.Begin >= PaddedEnd) {
      All.push_back({A, A.IsPadded});
    } else {
      auto &[Whole, IsTracked, Entered] = All.back();
      // A later cudaFree ends the whole extent. So at most one of its blocks
      // may outlive the graph's launch, and that one must start the extent.
      IsTracked &= A.IsPadded &&
                   (A.FreedBy || (Whole.FreedBy && A.Begin == Whole.Begin));
      if (A.end() > Whole.end()) {
        Whole.Size = A.end() - Whole.Begin;
        Whole.AllocatedBy = A.AllocatedBy;
      }
      if (!A.FreedBy)
        Whole.FreedBy = nullptr;
    }
    PaddedEnd = std::max(PaddedEnd, A.paddedEnd());
  }
  return All;
}

std::vector<std::pair<uint64_t, const HostCall *>>
GraphMemory::foreignFrees() const {
  std::vector<std::pair<uint64_t, const HostCall *>> Frees;
  for (const Allocation &A : Blocks)
    if (!A.Size)
      Frees.emplace_back(A.Begin, A.FreedBy);
  return Frees;
}

std::optional<Misuse> GraphMemory::judge(size_t Node, const Use &U) const {
  if (!U.IsCertain || Blocks.size() > GraphOrder::MostLifetimes)
    return std::nullopt;
  std::optional<Misuse> Found;
  for (size_t L = 0; L < Blocks.size() && Blocks[L].Begin <= U.Address; ++L) {
    const Allocation &A = Blocks[L];
    if (U.Address >= A.end() && U.Address != A.Begin)
      continue;
    const bool IsBorn = Order.followsAllocation(Node, L);
    if (IsBorn && Order.precedesFree(Node, L))
      return std::nullopt;
    // A kernel's pointer into the middle may be biased from another block.
    if (A.AllocatedBy && (!U.By.Kernel || U.Address == A.Begin) &&
        (IsBorn || !Found))
      Found = {!IsBorn                      ? Misuse::BeforeAllocation
               : Order.followsFree(Node, L) ? Misuse::AfterFree
                                            : Misuse::UnorderedFree,
               U, A};
  }
  if (Found && Found->What == Misuse::BeforeAllocation)
    Found->Block.FreedBy = nullptr;
  return Found;
}

} // namespace cudasan
