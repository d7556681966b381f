// The memory that one launch, copy or set accesses.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_RACES_OPERATION_H
#define CUDASAN_RUNTIME_HOST_CHECKS_RACES_OPERATION_H

#include "Region.h"
#include "host/Core/ProcessState.h"
#include "host/Core/Uses.h"

namespace cudasan {

/// The memory that a root of a kernel, or a side of a copy, points into. An
/// address alone would not do: a pool gives it to one allocation after another.
struct Target {
  /// The allocation or the mapping at \p Address, if there is one.
  static Target at(uint64_t Address, const ObjectMap &Objects);

  bool isKnown() const { return Bytes.Size; }
  bool holds(uint64_t Address) const {
    return Address - Bytes.Begin < Bytes.Size;
  }
  bool isSameMemory(const Target &Other) const;
  /// The same for all targets that are the same memory.
  uint64_t hashBit() const;

  ByteRange Bytes = {};
  AllocationRef Owner = nullptr;
  /// Without an owner: the context of a variable, or a number that stands for a
  /// graph's own memory.
  uint64_t Scope = 0;
  MemoryKind Kind = MemoryKind::Device;
  /// The bytes of the tensor or other block of a pool, or else Bytes.
  ByteRange Innermost = {};
};

class Operation {
public:
  /// \p Of has a footprint, and its arguments are known.
  Operation(const Kernel &Of, const LaunchArguments &Arguments,
            const KernelLaunch &Launch, const Context &In,
            const ObjectMap &Objects);
  Operation(const Copy &Made, const Context &In, const ObjectMap &Objects);

  /// In a graph, memory with no allocation is that of the graph's own nodes.
  void placeInGraph(uint64_t Graph);

  size_t accessCount() const {
    return Accesses ? Accesses->Accesses.size() : std::size(Sides);
  }
  const abi::AccessRecord &record(size_t Access) const {
    return Accesses ? Accesses->Accesses[Access] : Sides[Access];
  }
  /// Whether its index comes from memory, so that it may be anywhere in its
  /// target. Its region is then all of that.
  bool isScattered(size_t Access) const;
  /// Whether it is sure to stay within that region.
  bool isAnchored(size_t Access) const;
  /// Where the accesses through \p Root may lie. A kernel is held to its tensor
  /// or other block, whose neighbours then need no search.
  ByteRange reachOf(size_t Root) const {
    const Target &Of = Targets[Root];
    return Accesses && Of.Innermost.Size ? Of.Innermost : Of.Bytes;
  }
  uint64_t pointerOf(size_t Root) const;
  const Region &region(size_t Access) const;
  /// Its lowest byte and the one after its highest, with those that the region
  /// lacks.
  Interval::Ends extentOf(size_t Access) const;
  /// The size that a report gives for \p One access of that region.
  uint64_t sizeOf(size_t Access, const Patch &One) const;
  bool mayWrite(size_t Root) const {
    return (Accesses ? Accesses->WrittenRoots : Sides[0].Roots) >> Root & 1;
  }
  struct Extent {
    uint64_t Low, High;
    bool Writes;
  };
  /// For each root, from the first to the last byte that it reads, and the same
  /// for those that it writes.
  std::vector<Extent> extents() const;
  /// Whether all that it accesses through \p Root could be one flag.
  bool mayUseAsFlag(size_t Root) const;
  /// See abi::AccessRecord::MayStoreFlag.
  bool mayStoreUnrootedFlag() const {
    return Accesses && Accesses->MayStoreUnrootedFlag;
  }
  /// Null for a copy or a set.
  const Frame *sourceOf(size_t Access) const {
    return Accesses ? &Accesses->Accesses[Access].Where : nullptr;
  }
  /// See Footprint::Unrooted.
  const Frame *unrooted() const {
    return Accesses && Accesses->Unrooted ? &*Accesses->Unrooted : nullptr;
  }
  /// Of the variable that is the root numbered \p Root, or null.
  const std::string *symbolOf(size_t Root) const;

  /// Two operations with the same key access the same bytes.
  void writeKey(std::vector<uint64_t> &Key) const;

  /// By root. A copy's first is its destination.
  std::vector<Target> Targets;
  /// The hash bits of the targets that it may read, and may write.
  uint64_t Reads = 0, Writes = 0;
  /// Its Kernel is null for a copy or a set. The rest is only set in a graph,
  /// where LaunchedBy made the node: equal launches share one Operation.
  LaunchRecord Launch = {};
  Copy Transfer = {};
  int Device;

private:
  std::optional<uint64_t> valueOf(size_t Step) const;
  void hashTargets();

  std::shared_ptr<const Footprint> Accesses;
  /// One for each of the footprint's ArgumentSteps.
  std::vector<uint64_t> Arguments;
  abi::AccessRecord Sides[2] = {};
  /// Most operations never meet another, and need none.
  mutable std::vector<std::shared_ptr<const Region>> Regions;
};

inline bool writes(const abi::AccessRecord &Access) {
  return Access.Role >= abi::AccessRole::Atomic;
}

/// If \p Other lies beside \p Bytes, has \p Gap, which is around \p Bytes, end
/// before it. Returns false if the two meet.
inline bool narrowGap(Interval::Ends &Gap, ByteRange Bytes,
                      Interval::Ends Other) {
  if (Other.High <= Bytes.Begin)
    Gap.Low = std::max(Gap.Low, Other.High);
  else if (Other.Low >= Wide{Bytes.Begin} + Bytes.Size)
    Gap.High = std::min(Gap.High, Other.Low);
  else
    return false;
  return true;
}

/// What a stream is given at once: an operation, or those of a graph.
struct Work {
  explicit Work(std::vector<Operation> Operations);

  /// False only if the bytes that one writes lie far from all of the other's.
  bool mayConflictWith(const Work &Other) const;
  /// True only if a host access of \p Bytes lies far from all that it could
  /// race with. \p Gap is then narrowed to the bytes around those of which that
  /// holds.
  bool leavesToHost(ByteRange Bytes, bool HostWrites,
                    Interval::Ends &Gap) const;

  const std::vector<Operation> Operations;
  uint64_t Reads = 0, Writes = 0;
  /// The targets that host code can access too.
  std::vector<ByteRange> VisibleToHost;
  /// It has unrooted accesses, of which the user is not yet to be warned.
  mutable bool HasUntoldUnrooted = false;

private:
  const std::vector<Operation::Extent> &extents() const;
  /// Of all its operations. Most work never meets other work, and needs none.
  mutable std::optional<std::vector<Operation::Extent>> Extents;
};

} // namespace cudasan

#endif
