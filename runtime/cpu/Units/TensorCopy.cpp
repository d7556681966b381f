// Moves one box of a tensor between global and shared memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "TensorCopy.h"

#include "Reductions.h"

#include <algorithm>
#include <cassert>
#include <cstring>

namespace cudasan::cpu {
namespace {

/// To nearest, and ties to even.
uint32_t roundToTF32(uint32_t Bits) {
  constexpr uint32_t Exponent = 0x7f800000, Unit = 1 << 13;
  if ((Bits & Exponent) == Exponent)
    return Bits;
  return (Bits + Unit / 2 - 1 + (Bits / Unit & 1)) & -Unit;
}

} // namespace

TensorCopy::TensorCopy(const TensorMap &Map, const Coordinates &Start,
                       uint64_t Offsets)
    : Map(Map), Start(Start), RowBytes(Map.boxSize(0) * Map.stride(0)) {
  assert(!Map.isInterleaved() && Start[0] * Map.stride(0) % ChunkBytes == 0);
  if (Map.isIm2col()) {
    Rows = Map.column().Pixels;
    for (uint32_t D = 1; D + 1 < Map.rank(); ++D)
      Shift[D] = static_cast<uint16_t>(Offsets >> 16 * (D - 1));
    return;
  }
  for (uint32_t D = 1; D < Map.rank(); ++D)
    Rows *= (Map.boxSize(D) + Map.elementStride(D) - 1) / Map.elementStride(D);
}

void TensorCopy::advance(Coordinates &Row) const {
  for (uint32_t D = 1; D < Map.rank(); ++D) {
    Row[D] += Map.elementStride(D);
    if (Row[D] < Start[D] + Map.boxSize(D))
      return;
    Row[D] = Start[D];
  }
}

void TensorCopy::advancePixel(Coordinates &Pixel) const {
  const uint32_t Image = Map.rank() - 1;
  for (uint32_t D = 1; D < Image; ++D) {
    Pixel[D] += Map.elementStride(D);
    if (Pixel[D] < Map.size(D) + Map.column().Upper[D - 1])
      return;
    Pixel[D] = Map.column().Lower[D - 1];
  }
  ++Pixel[Image];
}

/// Gives \p Visit each chunk's places in shared and in global memory, and how
/// many of its first bytes are within the tensor.
template <class Visitor>
void TensorCopy::forEachChunk(char *Shared, Visitor Visit) const {
  const uint32_t Span = Map.swizzleSpan();
  const auto ElementBytes = static_cast<int64_t>(Map.stride(0));
  auto InShared = reinterpret_cast<uintptr_t>(Shared);
  Coordinates Row = Start;
  for (uint64_t Left = Rows; Left; --Left) {
    uintptr_t InGlobal = Map.address();
    int64_t End = Map.size(0) * ElementBytes;
    for (uint32_t D = 1; D < Map.rank(); ++D) {
      const int64_t Index = Row[D] + Shift[D];
      InGlobal += Index * Map.stride(D);
      if (Index < 0 || Index >= Map.size(D))
        End = 0;
    }
    for (uint32_t Done = 0; Done < RowBytes; Done += ChunkBytes) {
      const int64_t Offset = Start[0] * ElementBytes + Done;
      Visit(reinterpret_cast<char *>(swizzle(InShared + Done, Span)),
            reinterpret_cast<char *>(InGlobal + Offset),
            Offset < 0 ? 0 : std::clamp<int64_t>(End - Offset, 0, ChunkBytes));
    }
    InShared += std::max(RowBytes, Span);
    if (Map.isIm2col())
      advancePixel(Row);
    else
      advance(Row);
  }
}

void TensorCopy::load(char *Shared) const {
  // What GPUs fill with. It is a NaN in every floating-point type.
  constexpr uint32_t NaNFill = 0x7ff77ff7;
  forEachChunk(Shared, [&](char *To, const char *From, size_t Inside) {
    std::array<uint32_t, ChunkBytes / sizeof(uint32_t)> Chunk;
    Chunk.fill(Map.fillsWithNaN() ? NaNFill : 0);
    if (Inside)
      std::memcpy(Chunk.data(), From, Inside);
    if (Map.roundsToTF32())
      std::transform(Chunk.begin(), Chunk.end(), Chunk.begin(), roundToTF32);
    std::memcpy(To, Chunk.data(), ChunkBytes);
  });
}

void TensorCopy::store(char *Shared, abi::cpu::Reduction How) const {
  forEachChunk(Shared, [&](const char *From, char *To, size_t Inside) {
    // A GPU writes all of the chunk in which a row of the tensor ends.
    if (Inside)
      reduce(To, From, ChunkBytes, How, Map.type());
  });
}

} // namespace cudasan::cpu
