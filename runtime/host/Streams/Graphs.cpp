// Takes note of graphs as they are built and instantiated.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Graphs.h"

namespace cudasan {

void Graphs::addAllocation(const HostCall *Call, const void *Graph,
                           uint64_t Begin, uint64_t Size) {
  HasAllocationNodes = true;
  GraphHistory::Padded &Known =
      Histories[Graph].Allocations[{Begin, abi::paddedEnd(Size)}];
  ++Known.Nodes;
  if (Size > Known.Size)
    Known = {Size, Call, Known.Nodes};
}

void Graphs::allocationAdded(const HostCall &Call, const void *Graph,
                             uint64_t Begin, uint64_t Size) {
  const Lock Held(State.Mutex);
  addAllocation(State.Calls.intern(Call), Graph, Begin, Size);
}

void Graphs::freeAdded(const HostCall &Call, const void *Graph,
                       uint64_t Begin) {
  const Lock Held(State.Mutex);
  addFree(State.Calls.intern(Call), Graph, Begin);
}

uint64_t Graphs::unpaddedSize(uint64_t Begin, uint64_t Size) {
  const Lock Held(State.Mutex);
  for (const auto &[Graph, History] : Histories)
    if (const auto Found = History.Allocations.find({Begin, Size});
        Found != History.Allocations.end())
      return Found->second.Size;
  return Size;
}

void Graphs::graphDestroyed(const void *Graph) {
  const Lock Held(State.Mutex);
  Histories.erase(Graph);
}

std::shared_ptr<Allocation> Graphs::watch(const Allocation &A) {
  if (A.FreedBy)
    return std::make_shared<Allocation>(A);
  std::shared_ptr<Allocation> Copy = Watched[A.Begin].lock();
  if (!Copy)
    Watched[A.Begin] = Copy = std::make_shared<Allocation>(A);
  return Copy;
}

void Graphs::allocationGone(const Allocation &Gone) {
  if (const auto Entry = Watched.extract(Gone.Begin))
    if (const std::shared_ptr<Allocation> Copy = Entry.mapped().lock())
      *Copy = Gone;
}

/// A launch takes time for each block, and not for each node.
void Graphs::addReferences(Executable &To, const std::vector<Use> &Uses) {
  AllocationTable Own;
  for (const GraphMemory::Extent &E : To.Extents)
    Own.insert(E.Block);
  std::map<std::pair<uint64_t, bool>, Reference> Distinct;
  for (const Use &U : Uses) {
    State.Memory.forgetIfReplaced(U.Address);
    const Allocation *A = State.Memory.allocations().containing(U.Address);
    const bool IsLasting = A && A->From != Source::Graph;
    if (Own.containing(U.Address) || !(IsLasting || HasAllocationNodes))
      continue;
    const std::pair Key(IsLasting ? A->Begin : U.Address,
                        U.By.Kernel != nullptr);
    if (const auto Found = Distinct.find(Key);
        Found == Distinct.end() || U.IsCertain > Found->second.By.IsCertain)
      Distinct.insert_or_assign(Key,
                                Reference{U, IsLasting ? watch(*A) : nullptr});
  }
  for (auto &[Key, R] : Distinct)
    To.References.push_back(std::move(R));
}

void Graphs::instantiated(const void *Handle, const GraphShape &Graph) {
  const Lock Held = State.lockWithPlatform();
  discard(Handle);
  const GraphMemory Memory(Graph, Histories[Graph.Handle],
                           State.Calls.intern({"a node of a graph", {}}));
  Executable &New = Executables[Handle] = {
      Graph.HasGate, Memory.extents(), Memory.foreignFrees(), {}, {}};
  if (Switched.count(Handle))
    return;

  std::vector<Use> All;
  for (size_t I = 0; I < Graph.Nodes.size(); ++I) {
    const size_t First = All.size();
    for (const LaunchRequest &Launch : Graph.Nodes[I].Launches)
      for (Use &U : FindUses(Launch))
        All.push_back(std::move(U));
    for (const uint64_t Address : Graph.Nodes[I].Transfers)
      All.push_back(transferAt(Address, nullptr));
    for (size_t U = First; U < All.size(); ++U)
      if (const auto Found = Memory.judge(I, All[U]);
          Found && (Found->What == Misuse::AfterFree ||
                    (State.Options.CheckStreamOrder && !Graph.HasGate)))
        New.Findings.push_back(*Found);
  }
  addReferences(New, All);
}

void Graphs::changed(const void *Handle) {
  const Lock Held(State.Mutex);
  if (const auto Found = Executables.find(Handle); Found != Executables.end()) {
    Found->second.References.clear();
    Found->second.Findings.clear();
  }
}

void Graphs::switched(const void *Handle) {
  changed(Handle);
  const Lock Held(State.Mutex);
  Switched.insert(Handle);
}

void Graphs::discard(const void *Handle) {
  const auto Old = Executables.extract(Handle);
  if (!Old)
    return;
  for (const GraphMemory::Extent &E : Old.mapped().Extents)
    if (Allocation *A = entryOf(E)) {
      A->Life->HasGraph = false;
      if (A->FreedBy && A->Life->Freed)
        Queues.Memory.handBack(*A, nullptr);
    }
}

void Graphs::destroyed(const void *Handle) {
  const Lock Held(State.Mutex);
  discard(Handle);
  Switched.erase(Handle);
  Queues.Order.eventDestroyed(Handle);
}

} // namespace cudasan
