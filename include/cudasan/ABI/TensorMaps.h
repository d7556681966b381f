// What the host tells kernels of the tensor maps that it has seen encoded.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A CUtensorMap is opaque, and programs copy it freely. So a kernel hashes the
// map's bytes, and looks the hash up in a table. A map that was made or changed
// in any other way is not found, and its copies go unchecked.

#ifndef CUDASAN_ABI_TENSORMAPS_H
#define CUDASAN_ABI_TENSORMAPS_H

#include "cudasan/ABI/Core.h"

namespace cudasan::abi {

constexpr unsigned TensorMapWords = 16, MostTensorRank = 5;

/// The Field::Argument of a tensor copy's access of global memory.
constexpr char TensorMapArgument[] = "[tensor map]";

/// A map's parameters. All zeros stand for a map that is not known.
struct alignas(16) TensorShape {
  /// See sealOf.
  uint64_t Seal;
  /// 0 where the global bytes of a copy are not modelled.
  uint64_t Address;
  struct Dimension {
    /// In bytes. It may wrap round, as the addresses then do.
    uint64_t Stride;
    /// The highest index of the tensor, and the number of elements of a box.
    uint32_t Last, Box;
  } Dimensions[MostTensorRank];
  /// From Address to the end of the last element; at most INT64_MAX.
  uint64_t TensorBytes;
  /// What a copy moves to or from shared memory.
  uint32_t BoxBytes;
  /// The same if those bytes are sure to have no gaps, or else 0.
  uint32_t DenseBytes;
};
static_assert(sizeof(TensorShape) == 112);
constexpr unsigned TensorShapeWords = sizeof(TensorShape) / sizeof(uint64_t);

/// The elements of the vector that tells a kernel what a copy with a map needs.
enum TensorSummaryPart : uint8_t {
  BytesOfBox,
  /// 0 if the whole tensor is within one live object, so that any box is too.
  MayOverrun,
  TensorSummaryParts,
};

/// The elements of the vector that describes the global side of one copy.
enum TensorExtentPart : uint8_t {
  AddressOfTensor,
  /// The offset of the first byte that it touches, and the bytes up to its
  /// last.
  FirstTouched,
  BytesTouched,
  TensorExtentParts,
};

/// The entries of the table, in which a later map takes an earlier one's place.
constexpr uint32_t TensorShapeCount = 1 << 13;

constexpr uint64_t addToHash(uint64_t Hash, uint64_t Word) {
  Hash = (Hash ^ Word) * 0x9E3779B97F4A7C15;
  return Hash ^ Hash >> 29;
}

constexpr uint64_t hashOfTensorMap(const uint64_t (&Words)[TensorMapWords]) {
  // CUTLASS clears this bit of a small tensor's map after the driver has
  // encoded it. The shape stays the same.
  constexpr uint64_t PatchedBit = 1U << 21;
  uint64_t Hash = 1;
  for (unsigned I = 0; I < TensorMapWords; ++I)
    Hash = addToHash(Hash, I == 1 ? Words[I] & ~PatchedBit : Words[I]);
  return Hash;
}

/// Ties an entry, given as its words, to the map with that \p Hash. A kernel
/// that reads the entry while the host replaces it finds the seal broken.
constexpr uint64_t sealOf(uint64_t Hash,
                          const uint64_t (&Shape)[TensorShapeWords]) {
  for (unsigned I = 1; I < TensorShapeWords; ++I)
    Hash = addToHash(Hash, Shape[I]);
  return Hash;
}

} // namespace cudasan::abi

#endif
