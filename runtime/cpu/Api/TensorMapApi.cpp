// The calls that make tensor maps, with the checks that cuda.h lists.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DriverEntry.h"
#include "cpu/Units/TensorMap.h"

#include <cstring>

using namespace cudasan::cpu;
using cudasan::abi::cpu::Element;
using Field = cudasan::abi::cpu::TensorMapField;

namespace {

/// CUDA 12.8 added three types and three swizzles, for Blackwell.
constexpr unsigned BlackwellChoices = CUDA_VERSION >= 12080 ? 3 : 0;

Element elementOf(CUtensorMapDataType Type) {
  constexpr Element InOrder[] = {
      Element::U8,         Element::U16,  Element::U32,        Element::S32,
      Element::U64,        Element::S64,  Element::F16,        Element::F32,
      Element::F64,        Element::BF16, Element::F32Flushed, Element::TF32,
      Element::TF32Flushed};
  const auto Index = static_cast<unsigned>(Type);
  require(Index < std::size(InOrder) + BlackwellChoices);
  if (Index >= std::size(InOrder))
    refuse("tensor maps of 4-bit and 6-bit elements");
  return InOrder[Index];
}

/// What describes the tensor, and not the part of it that a copy moves.
TensorMap describeTensor(CUtensorMapDataType Type, cuuint32_t Rank,
                         void *Address, const cuuint64_t *Sizes,
                         const cuuint64_t *Strides, unsigned Interleave) {
  constexpr uint64_t LargestSize = uint64_t{1} << 32,
                     StrideLimit = uint64_t{1} << 40;
  const uint64_t Alignment =
      Interleave == CU_TENSOR_MAP_INTERLEAVE_32B ? 32 : 16;
  require(Interleave <= CU_TENSOR_MAP_INTERLEAVE_32B &&
          Rank >= (Interleave ? 3 : 1) &&
          Rank <= cudasan::abi::cpu::MostTensorDimensions && Sizes &&
          (Strides || Rank == 1) &&
          reinterpret_cast<uintptr_t>(Address) % Alignment == 0);
  TensorMap Map = {};
  Map.set(Field::GlobalAddress, reinterpret_cast<uintptr_t>(Address));
  Map.set(Field::Rank, Rank - 1);
  Map.set(Field::ElementType, static_cast<uint64_t>(elementOf(Type)));
  Map.set(Field::Interleave, Interleave);
  for (uint32_t D = 0; D < Rank; ++D) {
    require(Sizes[D] && Sizes[D] <= LargestSize);
    Map.set(Field::GlobalSize, Sizes[D], D);
  }
  // Rows may overlap, although cuda.h says otherwise: CUTLASS broadcasts with
  // a stride of 0.
  for (uint32_t D = 0; D + 1 < Rank; ++D) {
    require(Strides[D] % Alignment == 0 && Strides[D] < StrideLimit);
    Map.set(Field::GlobalStride, Strides[D], D);
  }
  return Map;
}

void setElementStrides(TensorMap &Map, const cuuint32_t *Strides) {
  constexpr uint32_t LargestStride = 8;
  require(Strides);
  for (uint32_t D = 0; D < Map.rank(); ++D) {
    require(Strides[D] && Strides[D] <= LargestStride);
    Map.set(Field::ElementStride, Strides[D], D);
  }
}

void setSharedLayout(TensorMap &Map, unsigned Interleave, unsigned Swizzle) {
  // cuda.h asks for a 32-byte swizzle with a 32-byte interleave, but NVIDIA's
  // driver takes such a map without.
  require(Swizzle <= CU_TENSOR_MAP_SWIZZLE_128B + BlackwellChoices);
  if (Swizzle > CU_TENSOR_MAP_SWIZZLE_128B)
    refuse("tensor maps that swizzle 32 or 64 bytes at a time");
  Map.set(Field::Swizzle, Swizzle);
  const uint64_t RowBytes = Map.boxSize(0) * Map.stride(0);
  require(Interleave || (RowBytes % ChunkBytes == 0 &&
                         (!Swizzle || RowBytes <= Map.swizzleSpan())));
}

void setFill(TensorMap &Map, unsigned Fill) {
  require(Fill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE ||
          (Fill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA &&
           isFloat(Map.type())));
  Map.set(Field::Fill, Fill);
}

void setBoxSize(TensorMap &Map, uint32_t Dimension, uint32_t Size) {
  constexpr uint32_t Largest = 256;
  require(Size && Size <= Largest);
  Map.set(Field::BoxSize, Size, Dimension);
}

/// Takes the last arguments of both calls, for a map that has its box.
void finishMap(CUtensorMap *Out, TensorMap Map,
               const cuuint32_t *ElementStrides, unsigned Interleave,
               unsigned Swizzle, unsigned Promotion, unsigned Fill) {
  require(Out);
  require(Promotion <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B);
  setElementStrides(Map, ElementStrides);
  setSharedLayout(Map, Interleave, Swizzle);
  setFill(Map, Fill);
  std::memcpy(Out, &Map, sizeof Map);
}

void encodeTiled(Call &, CUtensorMap *Out, CUtensorMapDataType Type,
                 cuuint32_t Rank, void *Address, const cuuint64_t *Sizes,
                 const cuuint64_t *Strides, const cuuint32_t *Box,
                 const cuuint32_t *ElementStrides, unsigned Interleave,
                 unsigned Swizzle, unsigned Promotion, unsigned Fill) {
  require(Box);
  TensorMap Map =
      describeTensor(Type, Rank, Address, Sizes, Strides, Interleave);
  for (uint32_t D = 0; D < Rank; ++D)
    setBoxSize(Map, D, Box[D]);
  finishMap(Out, Map, ElementStrides, Interleave, Swizzle, Promotion, Fill);
}

void encodeIm2col(Call &, CUtensorMap *Out, CUtensorMapDataType Type,
                  cuuint32_t Rank, void *Address, const cuuint64_t *Sizes,
                  const cuuint64_t *Strides, const int *Lower, const int *Upper,
                  cuuint32_t Channels, cuuint32_t Pixels,
                  const cuuint32_t *ElementStrides, unsigned Interleave,
                  unsigned Swizzle, unsigned Promotion, unsigned Fill) {
  constexpr uint32_t MostPixels = 1024;
  require(Rank >= 3 && Lower && Upper && Pixels && Pixels <= MostPixels);
  TensorMap Map =
      describeTensor(Type, Rank, Address, Sizes, Strides, Interleave);
  setBoxSize(Map, 0, Channels);
  // A corner's offsets share 16 bits.
  const int Limit = 1 << (16 / (Rank - 2) - 1);
  TensorMap::Column Column = {static_cast<uint16_t>(Pixels), {}, {}};
  for (uint32_t D = 0; D < Rank - 2; ++D) {
    require(std::min(Lower[D], Upper[D]) >= -Limit &&
            std::max(Lower[D], Upper[D]) < Limit &&
            Lower[D] < Map.size(D + 1) + Upper[D]);
    Column.Lower[D] = static_cast<int16_t>(Lower[D]);
    Column.Upper[D] = static_cast<int16_t>(Upper[D]);
  }
  Map.setColumn(Column);
  finishMap(Out, Map, ElementStrides, Interleave, Swizzle, Promotion, Fill);
}

void replaceAddress(Call &, CUtensorMap *Edited, void *Address) {
  require(Edited && reinterpret_cast<uintptr_t>(Address) % ChunkBytes == 0);
  TensorMap Map = TensorMap::at(Edited);
  Map.set(Field::GlobalAddress, reinterpret_cast<uintptr_t>(Address));
  std::memcpy(Edited, &Map, sizeof Map);
}

} // namespace

CUDASAN_CU(cuTensorMapEncodeTiled, , 12000, encodeTiled);
CUDASAN_CU(cuTensorMapEncodeIm2col, , 12000, encodeIm2col);
CUDASAN_CU(cuTensorMapReplaceAddress, , 12000, replaceAddress);
