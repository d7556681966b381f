// The layouts of NVTX's memory extension, whose header only CUDA 13 ships.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_INTERCEPT_NVTXTYPES_H
#define CUDASAN_RUNTIME_HOST_INTERCEPT_NVTXTYPES_H

#include <cstddef>
#include <cstdint>

namespace cudasan::nvtx {

constexpr uint16_t MemoryModule = 1, MemoryCompatibility = 0x0102;
constexpr uint32_t VirtualAddresses = 1, SubAllocatorUsage = 1;
constexpr uint32_t ByPointer = 1, ByHandle = 2;
constexpr uint32_t AsciiText = 1, WideText = 2;

struct Segment {
  size_t Id, SlotCount;
  intptr_t *Slots;
};

struct Module {
  uint16_t Version, Size, Id, Compatibility;
  size_t SegmentCount;
  Segment *Segments;
};

struct Range {
  size_t Size;
  uint64_t Begin;
};

struct Heap {
  uint16_t Compatibility, Size;
  uint32_t Reserved, Usage, Type;
  size_t RangeSize;
  const Range *Bytes;
  uint32_t Category, NameType;
  const void *Name;
};

template <class T> struct Array {
  size_t Count, Stride;
  const char *Elements;

  size_t size() const { return Elements ? Count : 0; }
  /// Programs that pass one element often leave the stride out.
  const T &operator[](size_t I) const {
    return *reinterpret_cast<const T *>(Elements +
                                        I * (Stride ? Stride : sizeof(T)));
  }
};

template <class T> struct Batch {
  uint16_t Compatibility, Size;
  uint32_t Type;
  Array<T> Items;
};

struct RegisterBatch {
  uint16_t Compatibility, Size;
  uint32_t Type;
  uint64_t Heap;
  Array<Range> Items;
  uint64_t *HandlesOut;
};

struct Naming {
  uint32_t ReferenceType, NameType;
  uint64_t Region;
  const void *Name;
  uint32_t Category, Reserved;
};

} // namespace cudasan::nvtx

#endif
