// Enters new memory, and keeps its padding from the program's sight.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_ALLOCATIONS_ALLOCATIONCHECK_H
#define CUDASAN_RUNTIME_HOST_CHECKS_ALLOCATIONS_ALLOCATIONCHECK_H

#include "host/Core/ProcessState.h"

namespace cudasan {

class AllocationCheck {
public:
  explicit AllocationCheck(ProcessState &Process) : Process(Process) {}

  /// \p A has its extent, kind and source, and is given the rest.
  void allocated(const CallSite &Site, Allocation &A, Context &Owner);
  void allocatedInOrder(const CallSite &Site, Allocation &A,
                        const StreamRef &Stream);
  /// The memory at \p Address has been registered or imported.
  void attached(const CallSite &Site, uint64_t Address, Source From,
                Context &Owner);

  /// What the program asked for, where the driver says that \p Size bytes start
  /// at \p Begin.
  uint64_t sizeAsAsked(uint64_t Begin, uint64_t Size) const;
  /// The same for the bytes that a pool has in use now, or has had at most.
  uint64_t poolUseAsAsked(const void *Pool, uint64_t Bytes, bool IsPeak);
  /// The program has reset the pool's peak, or destroyed it.
  void poolPeakReset(const void *Pool) { Pools[Pool].Peak = 0; }
  void poolDestroyed(const void *Pool) { Pools.erase(Pool); }
  /// \p A, which is live, is about to be freed.
  void freeing(const Allocation &A);

private:
  struct PoolUse {
    /// The live blocks, as the program asked for them.
    uint64_t Bytes = 0, Peak = 0;
  };

  void complete(const CallSite &Site, Allocation &A, const Context &Owner);

  ProcessState &Process;
  std::unordered_map<const void *, PoolUse> Pools;
};

} // namespace cudasan

#endif
