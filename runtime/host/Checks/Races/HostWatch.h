// Keeps the table by which host code knows when to tell of an access.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_RACES_HOSTWATCH_H
#define CUDASAN_RUNTIME_HOST_CHECKS_RACES_HOSTWATCH_H

#include "cudasan/ABI/HostWatch.h"
#include "host/Device/Device.h"

#include <atomic>

namespace cudasan {

/// See cudasan/ABI/HostWatch.h. Host code reads the table without the session's
/// lock. A stale byte costs a needless call, or hides an access that itself
/// races with the call that queued the work.
class HostWatch {
public:
  const void *table() const { return Table; }

  // With the lock.
  void mayHoldFlag(ByteRange Bytes) {
    mark(Bytes, abi::MayHoldFlag);
    MayHoldAnyFlag = true;
  }
  /// Whether the program has had memory that both host and device can access.
  bool mayHoldAnyFlag() const { return MayHoldAnyFlag; }
  void isInUse(ByteRange Bytes);
  void nothingIsInUse();
  void setHasPendingWork(bool Has) {
    HasPendingWork.store(Has, std::memory_order_relaxed);
  }
  /// The calling thread need not tell of such accesses of \p Bytes again, until
  /// more memory is in use.
  void noteHarmless(ByteRange Bytes, abi::HostAccess Kind) const;

  /// Needs no lock.
  bool isHarmless(ByteRange Bytes, abi::HostAccess Kind) const;

private:
  void mark(ByteRange Bytes, abi::WatchBit Bit);

  std::atomic<uint8_t> Table[abi::WatchTableSize] = {};
  /// The entries that have abi::IsInUse.
  std::vector<uint16_t> InUse;
  /// What threads have noted as harmless holds until this changes.
  std::atomic<uint64_t> Generation = 1;
  std::atomic<bool> HasPendingWork = false;
  bool MayHoldAnyFlag = false;
};

} // namespace cudasan

#endif
