// Gives an executable graph the parameters of another graph of its shape.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "GraphUpdate.h"

namespace cudasan::cpu {
namespace {

using Result = cudaGraphExecUpdateResultInfo;

struct NodePair {
  cudaGraphNode_t Old, New;
};

Nodes exitsOf(const CUgraph_st &Graph) {
  Nodes Exits;
  for (cudaGraphNode_t Node : Graph.nodes())
    if (Node->Before.empty())
      Exits.push_back(Node);
  return Exits;
}

Result topologyChanged(cudaGraphNode_t Node = nullptr,
                       cudaGraphNode_t Dependency = nullptr) {
  return {cudaGraphExecUpdateErrorTopologyChanged, Node, Dependency};
}

/// Pairs nodes as CUDA does: the exit nodes in the order of their creation, and
/// then each pair's dependencies in the order of their edges. So two captures
/// match however the calls of their streams were interleaved.
Result pairByShape(const CUgraph_st &Old, const CUgraph_st &New,
                   std::vector<NodePair> &Pairs) {
  if (Old.size() != New.size())
    return topologyChanged();
  const Nodes OldExits = exitsOf(Old), NewExits = exitsOf(New);
  if (NewExits.size() != OldExits.size())
    return topologyChanged(NewExits.size() > OldExits.size() ? NewExits.back()
                                                             : nullptr);

  Nodes PartnerOfOld(Old.size()), PartnerOfNew(New.size());
  auto Pair = [&](cudaGraphNode_t OfOld, cudaGraphNode_t OfNew) {
    if (PartnerOfOld[OfOld->Index] || PartnerOfNew[OfNew->Index])
      return PartnerOfOld[OfOld->Index] == OfNew;
    PartnerOfOld[OfOld->Index] = OfNew;
    PartnerOfNew[OfNew->Index] = OfOld;
    Pairs.push_back({OfOld, OfNew});
    return true;
  };
  for (size_t I = 0; I < OldExits.size(); ++I)
    Pair(OldExits[I], NewExits[I]);
  // The loop adds pairs as it goes.
  for (size_t Next = 0; Next != Pairs.size();) {
    auto [OfOld, OfNew] = Pairs[Next++];
    if (OfOld->After.size() != OfNew->After.size())
      return topologyChanged(OfNew);
    for (size_t I = 0; I < OfNew->After.size(); ++I)
      if (!Pair(OfOld->After[I], OfNew->After[I]))
        return topologyChanged(OfNew, OfNew->After[I]);
  }
  return {};
}

/// Adds the pairs whose work is to be replaced to \p Changes.
Result planUpdate(const CUgraph_st &Old, const CUgraph_st &New,
                  std::vector<NodePair> &Changes) {
  std::vector<NodePair> Pairs;
  if (const Result Shape = pairByShape(Old, New, Pairs); Shape.result)
    return Shape;
  for (auto [OfOld, OfNew] : Pairs) {
    if (OfOld->Does.index() != OfNew->Does.index())
      return {cudaGraphExecUpdateErrorNodeTypeChanged, OfNew, nullptr};
    if (const auto *Launch = std::get_if<KernelWork>(&OfNew->Does);
        Launch && Launch->IsCooperative !=
                      std::get<KernelWork>(OfOld->Does).IsCooperative)
      return {cudaGraphExecUpdateErrorAttributesChanged, OfNew, nullptr};
    const auto *Child = std::get_if<ChildWork>(&OfNew->Does);
    if (!Child)
      Changes.push_back({OfOld, OfNew});
    else if (const Result Inner =
                 planUpdate(std::get<ChildWork>(OfOld->Does).graph(),
                            Child->graph(), Changes);
             Inner.result)
      return Inner;
  }
  return {};
}

} // namespace

Result update(CUgraph_st &Old, const CUgraph_st &New) {
  std::vector<NodePair> Changes;
  const Result Outcome = planUpdate(Old, New, Changes);
  if (Outcome.result == cudaGraphExecUpdateSuccess)
    for (auto [OfOld, OfNew] : Changes)
      OfOld->Does = OfNew->Does;
  return Outcome;
}

} // namespace cudasan::cpu
