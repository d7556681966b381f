// The memory behind malloc and free in device code.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DeviceHeap.h"

namespace cudasan::cpu {

void *DeviceHeap::allocate(size_t Size, size_t Alignment) {
  constexpr size_t Granule = 16;
  const std::lock_guard Held(Mutex);
  if (!Memory) {
    Memory.emplace(Limit);
    Free.give(reinterpret_cast<uint64_t>(Memory->begin()), Limit);
  }
  if (Size > Limit || Alignment > Limit || (Alignment & (Alignment - 1)))
    return nullptr;
  Size = std::max((Size + Granule - 1) & -Granule, Granule);
  auto *Pointer =
      reinterpret_cast<void *>(Free.take(Size, std::max(Alignment, Granule)));
  if (Pointer)
    Sizes.emplace(Pointer, Size);
  return Pointer;
}

bool DeviceHeap::release(void *Pointer) {
  const std::lock_guard Held(Mutex);
  const auto Live = Sizes.extract(Pointer);
  if (Live)
    Free.give(reinterpret_cast<uint64_t>(Pointer), Live.mapped());
  return !Live.empty();
}

bool DeviceHeap::holds(uint64_t Address) {
  const std::lock_guard Held(Mutex);
  return Memory &&
         Address - reinterpret_cast<uint64_t>(Memory->begin()) < Limit;
}

size_t DeviceHeap::limit() {
  const std::lock_guard Held(Mutex);
  return Limit;
}

bool DeviceHeap::setLimit(size_t Bytes) {
  const std::lock_guard Held(Mutex);
  if (!Memory)
    Limit = Bytes;
  return !Memory;
}

} // namespace cudasan::cpu
