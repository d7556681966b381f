// Tensor copies move the elements that a plain loop over the box does.
//
// REQUIRES: sm_90
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags --no-offload-arch=sm_90 --offload-arch=sm_90a \
// RUN:   %s -o %t -L%cuda_root/lib64/stubs -lcuda
// RUN: %run --silent %t

#include "Inputs/TensorCopies.h"

#include <algorithm>

using Bytes = std::vector<uint8_t>;

constexpr int TileBytes = 16 << 10, Untouched = 0x5a;

/// \p Out gets all of shared memory, into which the box is loaded at \p Offset.
__device__ void loadAndDump(const CUtensorMap *Map, int Rank, Corner Start,
                            int BoxBytes, int Offset, uint8_t *Out) {
  __shared__ alignas(1024) uint8_t Tile[TileBytes];
  __shared__ Barrier Full;
  for (int I = threadIdx.x; I < TileBytes; I += blockDim.x)
    Tile[I] = Untouched;
  if (threadIdx.x == 0)
    Full.init(1);
  fenceProxy();
  __syncthreads();
  if (threadIdx.x == 0) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(Map));
    Full.arriveAndExpect(BoxBytes);
    loadBox(Tile + Offset, Map, Rank, Start, Full);
  }
  Full.wait();
  for (int I = threadIdx.x; I < TileBytes; I += blockDim.x)
    Out[I] = Tile[I];
}

__global__ void load(const __grid_constant__ CUtensorMap Map, int Rank,
                     Corner Start, int BoxBytes, int Offset, uint8_t *Out) {
  loadAndDump(&Map, Rank, Start, BoxBytes, Offset, Out);
}

__global__ void store(const __grid_constant__ CUtensorMap Map, int Rank,
                      Corner Start, int Offset, const uint8_t *In) {
  __shared__ alignas(1024) uint8_t Tile[TileBytes];
  for (int I = threadIdx.x; I < TileBytes; I += blockDim.x)
    Tile[I] = In[I];
  fenceProxy();
  __syncthreads();
  if (threadIdx.x == 0)
    storeBox(Tile + Offset, &Map, Rank, Start);
}

static Bytes randomBytes(size_t Count) {
  Bytes All(Count);
  std::generate(All.begin(), All.end(), [] { return between(0, 255); });
  return All;
}

struct Copy {
  Tiling Shape;
  Corner Start = {};
  int ElementBytes = 4, Offset = 0;
  size_t TensorBytes = 0;

  /// Gives \p Visit each byte's offset in shared memory, and in the tensor or
  /// -1. Returns how many bytes there are.
  /// A row of the tensor counts as a multiple of \p Unit bytes long.
  template <class Visitor> int forEachByte(int Unit, Visitor Visit) const {
    const int Span = 16 << Shape.Swizzle;
    const int RowBytes = Shape.Box[0] * ElementBytes;
    int Counts[5], Rows = 1;
    for (unsigned D = 1; D < Shape.Rank; ++D)
      Rows *= Counts[D] = (Shape.Box[D] - 1) / Shape.Steps[D] + 1;
    for (int Row = 0; Row < Rows; ++Row)
      for (int Byte = 0; Byte < RowBytes; ++Byte) {
        int64_t Place = Start.At[0] * ElementBytes + Byte;
        bool Inside = uint64_t(Place) <
                      (Shape.Sizes[0] * ElementBytes + Unit - 1) / Unit * Unit;
        for (unsigned D = 1, Rest = Row; D < Shape.Rank; Rest /= Counts[D++]) {
          const int Index = Start.At[D] + Rest % Counts[D] * Shape.Steps[D];
          Inside &= uint64_t(Index) < Shape.Sizes[D];
          Place += Index * Shape.Strides[D - 1];
        }
        const int Plain = Offset + Row * std::max(RowBytes, Span) + Byte;
        Visit(Plain ^ (Plain >> 7) % (Span / 16) << 4, Inside ? Place : -1);
      }
    return Rows * RowBytes;
  }
};

static Copy randomCopy(unsigned Rank, int Swizzle, bool MayStartBefore) {
  constexpr CUtensorMapDataType Types[] = {
      CU_TENSOR_MAP_DATA_TYPE_UINT8, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16,
      CU_TENSOR_MAP_DATA_TYPE_FLOAT32, CU_TENSOR_MAP_DATA_TYPE_FLOAT64};
  const int Choice = between(0, 3), InChunk = 16 >> Choice;
  Copy C = {{Types[Choice], Rank}, {}, 1 << Choice, 128 * between(0, 7)};
  C.Shape.Swizzle = CUtensorMapSwizzle(Swizzle);
  C.Shape.Fill = CUtensorMapFloatOOBfill(Choice && between(0, 1));
  C.Shape.Box[0] = InChunk * between(1, Swizzle ? 1 << Swizzle : 6);
  C.Shape.Sizes[0] = between(InChunk, 9 * InChunk);
  C.Start.At[0] = InChunk * between(-MayStartBefore, 2);
  C.TensorBytes = C.Shape.Sizes[0] * C.ElementBytes;
  for (unsigned D = 1; D < Rank; ++D) {
    const int Count = between(1, Rank == 2 ? 20 : 3);
    C.Shape.Steps[D] = between(1, 2);
    C.Shape.Box[D] = Count * C.Shape.Steps[D];
    C.Shape.Sizes[D] = between(Count, 2 * Count) + 1;
    C.Start.At[D] = between(-MayStartBefore, 1);
    C.Shape.Strides[D - 1] = (C.TensorBytes / 16 + between(1, 2)) * 16;
    C.TensorBytes = C.Shape.Strides[D - 1] * C.Shape.Sizes[D];
  }
  return C;
}

/// What shared memory holds after the load, and how many bytes it moves.
static std::pair<Bytes, int> loadedBy(const Copy &C, const Bytes &Tensor) {
  Bytes Tile(TileBytes, Untouched);
  const int Count = C.forEachByte(1, [&](int InTile, int64_t InTensor) {
    const uint8_t Fill = !C.Shape.Fill ? 0 : InTile % 2 ? 0x7f : 0xf7;
    Tile.at(InTile) = InTensor < 0 ? Fill : Tensor.at(InTensor);
  });
  return {Tile, Count};
}

static void checkLoad(Copy C) {
  const Bytes Tensor = randomBytes(C.TensorBytes);
  const auto [Expected, Count] = loadedBy(C, Tensor);
  C.Shape.Address = upload(Tensor);
  uint8_t *Out = unwritten<uint8_t>(TileBytes);
  load<<<1, 64>>>(C.Shape.map(), C.Shape.Rank, C.Start, Count, C.Offset, Out);
  EXPECT(download(Out, TileBytes) == Expected);
}

static void checkStore(Copy C) {
  const Bytes Tile = randomBytes(TileBytes);
  Bytes Tensor = randomBytes(C.TensorBytes + 15);
  uint8_t *Out = upload(Tensor);
  C.Shape.Address = Out;
  store<<<1, 64>>>(C.Shape.map(), C.Shape.Rank, C.Start, C.Offset,
                   upload(Tile));
  // A GPU writes whole chunks of 16 bytes, even past the end of a row.
  C.forEachByte(16, [&](int InTile, int64_t InTensor) {
    if (InTensor >= 0)
      Tensor.at(InTensor) = Tile.at(InTile);
  });
  EXPECT(download(Out, Tensor.size()) == Tensor);
}

static void randomCase(bool) {
  for (unsigned Rank = 1; Rank <= 5; ++Rank)
    for (int Trial = 0; Trial < 24; ++Trial) {
      checkLoad(randomCopy(Rank, Trial % 4, true));
      checkStore(randomCopy(Rank, Trial % 4, false));
    }
}

static void tensorFloatCase(bool) {
  Tiling Shape = matrixOf(upload(std::vector<uint32_t>{0x3f800fff, 0x3f801001,
                                                       0xbf803000, 0x7f800000}),
                          4, 1, 4, 1);
  Shape.Type = CU_TENSOR_MAP_DATA_TYPE_TFLOAT32;
  uint8_t *Out = unwritten<uint8_t>(TileBytes);
  load<<<1, 32>>>(Shape.map(), 2, {}, 16, 0, Out);
  EXPECT(download(reinterpret_cast<uint32_t *>(Out), 4) ==
         std::vector<uint32_t>{0x3f800000, 0x3f802000, 0xbf804000, 0x7f800000});
}

#define REPLACE(Field, ...)                                                    \
  asm volatile("tensormap.replace.tile." Field ::"r"(sharedAddress(&Edited)),  \
               __VA_ARGS__                                                     \
               : "memory")
#define REPLACE_WORD(Field, Dimension, Value)                                  \
  REPLACE(Field ".shared::cta.b1024.b32 [%0], %1, %2;", "n"(Dimension),        \
          "r"(unsigned(Value)))

/// Builds the map of a 2D tensor of floats from nothing, as Triton does.
__global__ void buildAndLoad(CUtensorMap *Map, Tiling Shape, Corner Start,
                             int BoxBytes, uint8_t *Out) {
  __shared__ CUtensorMap Edited;
  reinterpret_cast<int *>(&Edited)[threadIdx.x] = 0;
  __syncwarp();
  if (threadIdx.x == 0) {
    REPLACE("global_address.shared::cta.b1024.b64 [%0], %1;",
            "l"(Shape.Address));
    REPLACE("rank.shared::cta.b1024.b32 [%0], %1;", "r"(Shape.Rank - 1));
    REPLACE("elemtype.shared::cta.b1024.b32 [%0], %1;", "n"(7));
    REPLACE("interleave_layout.shared::cta.b1024.b32 [%0], %1;", "n"(0));
    REPLACE("swizzle_mode.shared::cta.b1024.b32 [%0], %1;", "n"(2));
    REPLACE("fill_mode.shared::cta.b1024.b32 [%0], %1;", "n"(1));
    REPLACE("global_stride.shared::cta.b1024.b64 [%0], 0, %1;",
            "l"(Shape.Strides[0]));
    REPLACE_WORD("global_dim", 0, Shape.Sizes[0]);
    REPLACE_WORD("global_dim", 1, Shape.Sizes[1]);
    REPLACE_WORD("box_dim", 0, Shape.Box[0]);
    REPLACE_WORD("box_dim", 1, Shape.Box[1]);
    REPLACE_WORD("element_stride", 0, 1);
    REPLACE_WORD("element_stride", 1, Shape.Steps[1]);
  }
  __syncwarp();
  asm volatile(
      "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic."
      "release.gpu.sync.aligned [%0], [%1], 128;"
      "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(Map),
      "r"(sharedAddress(&Edited))
      : "memory");
  loadAndDump(Map, 2, Start, BoxBytes, 0, Out);
}

static void replaceCase(bool) {
  const Bytes Tensor = randomBytes(20 * 11 * sizeof(float));
  Copy C = {matrixOf(upload(Tensor), 20, 11, 16, 12), {8, 2}};
  C.Shape.Steps[1] = 3;
  C.Shape.Swizzle = CU_TENSOR_MAP_SWIZZLE_64B;
  C.Shape.Fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA;
  const auto [Expected, Count] = loadedBy(C, Tensor);
  uint8_t *Out = unwritten<uint8_t>(TileBytes);
  buildAndLoad<<<1, 32>>>(unwritten<CUtensorMap>(1), C.Shape, C.Start, Count,
                          Out);
  EXPECT(download(Out, TileBytes) == Expected);
}

__constant__ CUtensorMap ConstantMap;

__global__ void loadByConstant(uint8_t *Out) {
  loadAndDump(&ConstantMap, 2, {0, 1}, 16, 0, Out);
}

static void newAddressCase(bool) {
  CUtensorMap Map = matrixOf(unwritten<int>(8), 4, 2, 4, 1).map();
  EXPECT(cuTensorMapReplaceAddress(&Map, sequence(12) + 4) == CUDA_SUCCESS);
  EXPECT_OK(cudaMemcpyToSymbol(ConstantMap, &Map, sizeof Map));
  uint8_t *Out = unwritten<uint8_t>(TileBytes);
  loadByConstant<<<1, 32>>>(Out);
  EXPECT(download(reinterpret_cast<int *>(Out), 4) ==
         std::vector<int>{8, 9, 10, 11});
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"random", randomCase},
                   {"tf32", tensorFloatCase},
                   {"replace", replaceCase},
                   {"new-address", newAddressCase}});
}
