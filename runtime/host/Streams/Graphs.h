// Keeps the memory of executable graphs, and checks their pointers at launch.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_STREAMS_GRAPHS_H
#define CUDASAN_RUNTIME_HOST_STREAMS_GRAPHS_H

#include "GraphMemory.h"
#include "Streams.h"

namespace cudasan {

/// Never changes a graph's nodes or edges, which the program can see. Its
/// events are virtual, as those of Events are.
class Graphs {
public:
  /// Gives the uses of a launch of a checked kernel.
  using UseFinder = std::function<std::vector<Use>(const LaunchRequest &)>;

  Graphs(RuntimeState &State, Streams &Queues, UseFinder FindUses)
      : State(State), Queues(Queues), FindUses(std::move(FindUses)) {}
  virtual ~Graphs() = default;

  /// The node has room for the padding, which \p Size does not count.
  virtual void allocationAdded(const HostCall &Call, const void *Graph,
                               uint64_t Begin, uint64_t Size);
  virtual void freeAdded(const HostCall &Call, const void *Graph,
                         uint64_t Begin);
  /// What the program asked of the node that has this address and size.
  virtual uint64_t unpaddedSize(uint64_t Begin, uint64_t Size);
  virtual void graphDestroyed(const void *Graph);

  /// Also for an update of the whole.
  virtual void instantiated(const void *Executable, const GraphShape &Graph);
  /// Some node has other parameters now.
  virtual void changed(const void *Executable);
  /// Some node may be disabled now, and stays so through updates.
  virtual void switched(const void *Executable);
  virtual void destroyed(const void *Executable);
  virtual void launched(const void *Executable, void *Stream);

  // The runtime calls these with its lock held.
  void addAllocation(const HostCall *Call, const void *Graph, uint64_t Begin,
                     uint64_t Size);
  void addFree(const HostCall *Call, const void *Graph, uint64_t Begin) {
    Histories[Graph].Frees[Begin] = Call;
  }
  void launching(const HostCall *By, const void *Executable, void *Stream,
                 Lock &Held);
  void allocationGone(const Allocation &Gone);

private:
  /// A use of memory from outside the graph.
  struct Reference {
    Use By;
    /// The block as it was at instantiation, but for its FreedBy. Null for
    /// memory that another graph may give life anew.
    std::shared_ptr<Allocation> Block;
  };
  struct Executable {
    bool HasGate = false;
    std::vector<GraphMemory::Extent> Extents;
    std::vector<std::pair<uint64_t, const HostCall *>> ForeignFrees;
    std::vector<Reference> References;
    std::vector<GraphMemory::Finding> Findings;
  };

  void addReferences(Executable &To, const std::vector<Use> &Uses);
  std::shared_ptr<Allocation> watch(const Allocation &A);
  std::vector<Use> checkReferences(const Executable &E, const HostCall *Call,
                                   Device &Gpu);
  /// The table's entry for the extent, if it has the graph's own.
  Allocation *entryOf(const GraphMemory::Extent &E);
  void revive(GraphMemory::Extent &E, const StreamRef &In, CellWrites &Writes);
  void discard(const void *Handle);

  RuntimeState &State;
  Streams &Queues;
  UseFinder FindUses;
  std::unordered_map<const void *, GraphHistory> Histories;
  std::unordered_map<const void *, Executable> Executables;
  /// The blocks of references, by address, until they are freed.
  std::unordered_map<uint64_t, std::weak_ptr<Allocation>> Watched;
  std::set<const void *> Switched;
  bool HasAllocationNodes = false;
};

} // namespace cudasan

#endif
