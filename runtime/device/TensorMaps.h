// Finds what the host has told of a tensor map.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_TENSORMAPS_H
#define CUDASAN_RUNTIME_DEVICE_TENSORMAPS_H

#include "Cells.h"
#include "Shadow.h"
#include "cudasan/ABI/TensorMaps.h"

namespace cudasan::device {

using TensorSummary =
    uint32_t __attribute__((ext_vector_type(abi::TensorSummaryParts)));
using TensorExtent =
    uint64_t __attribute__((ext_vector_type(abi::TensorExtentParts)));

/// Another block may have changed the map, and the host the table, so neither
/// is read through the L1 cache.
template <unsigned Count>
void loadWords(uint64_t (&Words)[Count], uint64_t Address) {
#pragma unroll
  for (unsigned I = 0; I < Count; I += 2) {
    const abi::Cell Two =
        loadCell(reinterpret_cast<abi::Cell *>(Address) + I / 2);
    Words[I] = Two.Key;
    Words[I + 1] = Two.Contents;
  }
}

/// All zeros for a map that is not known.
inline abi::TensorShape findTensorShape(const void *Map) {
  abi::TensorShape Found = {};
  if (!deviceState())
    return Found;
  if (const uint64_t Table = deviceState()->TensorShapes) {
    uint64_t Opaque[abi::TensorMapWords], Shape[abi::TensorShapeWords];
    loadWords(Opaque, reinterpret_cast<uint64_t>(Map));
    const uint64_t Hash = abi::hashOfTensorMap(Opaque);
    loadWords(Shape,
              Table + Hash % abi::TensorShapeCount * sizeof(abi::TensorShape));
    if (Shape[0] == abi::sealOf(Hash, Shape))
      Found = __builtin_bit_cast(abi::TensorShape, Shape);
  }
  if (!Found.Address && __cudasan_context.CountUnknown)
    add(deviceState()->UnknownChecks, 1);
  return Found;
}

inline TensorSummary summarizeTensor(const void *Map) {
  const abi::TensorShape Shape = findTensorShape(Map);
  const auto Start = static_cast<int64_t>(Shape.Address);
  const abi::Bounds Object = lookUp<ShadowMemory>(__cudasan_context, Start);
  const bool Fits =
      Start >= Object.Begin &&
      Start <= Object.End - static_cast<int64_t>(Shape.TensorBytes);
  return {Shape.BoxBytes, Shape.Address && !Fits};
}

/// From the first element of the box at \p Corner that lies within the tensor,
/// to the last. The hardware leaves the others alone.
inline TensorExtent
measureTensorCopy(const void *Map,
                  const int32_t (&Corner)[abi::MostTensorRank]) {
  const abi::TensorShape Shape = findTensorShape(Map);
  // The first stride is the size of an element.
  uint64_t First = 0, Size = Shape.Dimensions[0].Stride;
  bool HasAny = Shape.Address;
#pragma unroll
  for (unsigned I = 0; I < abi::MostTensorRank; ++I) {
    const auto [Stride, Last, Box] = Shape.Dimensions[I];
    const int64_t Start = Corner[I];
    const int64_t Low = __builtin_elementwise_max(Start, int64_t{0});
    const int64_t High =
        __builtin_elementwise_min(Start + Box - 1, int64_t{Last});
    // Beyond the map's rank, the box's side and the stride are 0.
    HasAny &= Low <= High || !Box;
    First += Low * Stride;
    Size += (High - Low) * Stride;
  }
  return {Shape.Address, First, HasAny ? Size : 0};
}

/// The shared memory that a copy is sure to cover, or abi::UnknownCopySize.
inline uint32_t denseBytesOf(const void *Map) {
  const uint32_t Bytes = findTensorShape(Map).DenseBytes;
  return Bytes ? Bytes : abi::UnknownCopySize;
}

} // namespace cudasan::device

#endif
