// Which pool or block each byte belongs to, as the program has described it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_POOLMAP_H
#define CUDASAN_RUNTIME_HOST_CORE_POOLMAP_H

#include "cudasan/ABI/Core.h"
#include "host/Support/HostCall.h"
#include "host/Support/IntervalMap.h"

#include <deque>
#include <functional>
#include <memory>

namespace cudasan {

struct Part;
using PartRef = std::shared_ptr<Part>;

/// A block, or a pool. The bytes that a pool has itself are its gaps.
struct Part {
  uint64_t Begin, End;
  bool IsPool;
  /// A block's pool, or whatever a pool was made in. Null for neither.
  PartRef Parent;
  const HostCall *AllocatedBy;
  const HostCall *FreedBy = nullptr;
  std::string Name = {};
  /// For an outermost part of memory that may be freed unseen, its
  /// Device::allocationId.
  uint64_t DriverId = 0;
  /// For a block of a framework: "tensor", "array" or "mapped array".
  const char *Noun = nullptr;
  /// For such a block: the number of the latest launch before its allocation.
  uint64_t FollowsLaunch = 0;

  bool isLive() const { return !IsPool && !FreedBy; }
  bool holds(uint64_t From, uint64_t To) const {
    return Begin <= From && To <= End;
  }
  bool isWithin(const Part &Outer) const {
    return this == &Outer || (Parent && Parent->isWithin(Outer));
  }
  /// What stands for its bytes in a shadow.
  abi::Bounds entry() const;
};

class PoolMap {
public:
  using Listener = std::function<void(uint64_t Begin, uint64_t End)>;
  explicit PoolMap(Listener OnChange) : OnChange(std::move(OnChange)) {}

  const IntervalMap<PartRef> &bytes() const { return Bytes; }

  /// Takes all but the live blocks that lie in the range already.
  PartRef addPool(uint64_t Begin, uint64_t End, const HostCall *By);
  /// Its bytes go back to whatever it was made in.
  void removePool(const Part &Pool);

  /// Takes the range, whatever had it.
  PartRef addBlock(uint64_t Begin, uint64_t End, const HostCall *By);
  void resize(const PartRef &Block, uint64_t End);
  /// Pools that were made in the block go with it.
  void release(const PartRef &Block, const HostCall *By);
  /// Releases every live byte of the range. A block that lies partly outside
  /// is cut.
  void releaseRange(uint64_t Begin, uint64_t End, const HostCall *By);
  void forget(uint64_t Begin, uint64_t End);

  /// The block with these bounds, if it was among the latest to be released.
  PartRef findReleased(uint64_t Begin, uint64_t End) const;
  /// The last of those to be released that holds \p Address.
  PartRef releasedAround(uint64_t Address) const;
  /// For an address in a gap: the closer of the blocks on its two sides.
  PartRef nearestBlock(uint64_t Address) const;

private:
  void give(uint64_t Begin, uint64_t End, const PartRef &To);
  /// Gives \p To the bytes of the range whose present owner \p MayTake.
  template <class Predicate>
  void giveWhere(uint64_t Begin, uint64_t End, const PartRef &To,
                 Predicate MayTake);
  PartRef cut(const PartRef &Block, uint64_t Begin, uint64_t End);

  const Listener OnChange;
  IntervalMap<PartRef> Bytes;
  /// A kernel's fault may come to light after the host has reused the block.
  std::deque<PartRef> Released;
};

} // namespace cudasan

#endif
