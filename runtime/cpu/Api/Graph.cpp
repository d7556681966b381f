// Graphs: work, and the order that it has to be done in.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Graph.h"

using namespace cudasan::cpu;

ChildWork::ChildWork(const CUgraph_st &Original)
    : Graph(std::make_shared<CUgraph_st>(Original)) {}

static bool erase(Nodes &List, cudaGraphNode_t Node) {
  const auto Found = std::find(List.begin(), List.end(), Node);
  if (Found == List.end())
    return false;
  List.erase(Found);
  return true;
}

CUgraph_st::CUgraph_st(const CUgraph_st &Other) {
  for (const auto &Original : Other.All)
    All.push_back(std::make_unique<Node>(*Original));
  for (const auto &Copy : All) {
    Copy->Owner = this;
    Copy->Original = &Other[Copy->Index];
    for (Nodes *Neighbours : {&Copy->After, &Copy->Before})
      for (Node *&Neighbour : *Neighbours)
        Neighbour = All[Neighbour->Index].get();
  }
}

Nodes CUgraph_st::nodes() const {
  Nodes Result;
  for (const auto &Each : All)
    Result.push_back(Each.get());
  return Result;
}

Nodes CUgraph_st::inOrder() const {
  Nodes Order;
  for (const auto &Each : All)
    if (Each->After.empty())
      Order.push_back(Each.get());
  std::vector<size_t> Met(size());
  for (size_t I = 0; I < Order.size(); ++I)
    for (Node *Next : Order[I]->Before)
      if (++Met[Next->Index] == Next->After.size())
        Order.push_back(Next);
  return Order;
}

CUgraphNode_st *CUgraph_st::findCopyOf(const Node &Original) const {
  if (Original.Index < size() && All[Original.Index]->Original == &Original)
    return All[Original.Index].get();
  for (const auto &Each : All) {
    if (Each->Original == &Original)
      return Each.get();
    if (const auto *Child = std::get_if<ChildWork>(&Each->Does))
      if (Node *Found = Child->graph().findCopyOf(Original))
        return Found;
  }
  return nullptr;
}

bool CUgraph_st::anyWork(const std::function<bool(const Work &)> &Test) const {
  return std::any_of(All.begin(), All.end(), [&](const auto &Each) {
    const auto *Child = std::get_if<ChildWork>(&Each->Does);
    return Child ? Child->graph().anyWork(Test) : Test(Each->Does);
  });
}

bool CUgraph_st::ownsMemory() const {
  return anyWork([](const Work &W) {
    return std::holds_alternative<AllocateWork>(W) ||
           std::holds_alternative<FreeWork>(W);
  });
}

Nodes CUgraph_st::distinctNodes(const cudaGraphNode_t *First,
                                size_t Count) const {
  require(First || !Count);
  std::unordered_set<Node *> Seen;
  for (size_t I = 0; I < Count; ++I)
    require(at(First[I]).Owner == this && Seen.insert(First[I]).second);
  return {First, First + Count};
}

void CUgraph_st::connect(Node *From, Node *To) {
  require(at(From).Owner == this && at(To).Owner == this && From != To &&
          !std::count(To->After.begin(), To->After.end(), From));
  From->Before.push_back(To);
  To->After.push_back(From);
}

void CUgraph_st::disconnect(Node *From, Node *To) {
  require(at(From).Owner == this && erase(at(To).After, From));
  erase(From->Before, To);
}

CUgraphNode_st &CUgraph_st::add(Work Does, const Nodes &After) {
  Node &New = *All.emplace_back(
      std::make_unique<Node>(Node{std::move(Does), this, size(), After}));
  for (Node *Earlier : After)
    Earlier->Before.push_back(&New);
  return New;
}

void CUgraph_st::remove(Node &Gone) {
  for (Node *Earlier : Gone.After)
    erase(Earlier->Before, &Gone);
  for (Node *Later : Gone.Before)
    erase(Later->After, &Gone);
  for (auto Next = All.erase(All.begin() + Gone.Index); Next != All.end();
       ++Next)
    --(*Next)->Index;
}
