// The memory behind malloc and free in device code.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_CPU_THREADS_DEVICEHEAP_H
#define CUDASAN_RUNTIME_CPU_THREADS_DEVICEHEAP_H

#include "GuardedMemory.h"
#include "cpu/RangeAllocator.h"

#include <mutex>
#include <optional>
#include <unordered_map>

namespace cudasan::cpu {

class DeviceHeap {
public:
  /// Null if it does not fit.
  void *allocate(size_t Size, size_t Alignment);
  /// False if \p Pointer is not a live allocation.
  bool release(void *Pointer);

  bool holds(uint64_t Address);

  size_t limit();
  /// Fails once the heap is in use.
  bool setLimit(size_t Bytes);

private:
  std::mutex Mutex;
  size_t Limit = 8 << 20;
  std::optional<GuardedMemory> Memory;
  RangeAllocator Free;
  std::unordered_map<void *, size_t> Sizes;
};

} // namespace cudasan::cpu

#endif
