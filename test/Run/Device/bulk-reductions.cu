// Bulk and tensor reductions update each element as an atomic would.
//
// REQUIRES: sm_90
// RUN: %clangxx_sanitized -O2 %s -o %t -L%cuda_root/lib64/stubs -lcuda
// RUN: %run --silent %t

#include "Inputs/TensorCopies.h"

#include <algorithm>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

constexpr int Count = 16, Blocks = 40;

template <class T> __device__ const T *stage(const T *In) {
  __shared__ alignas(128) T Tile[Count];
  Tile[threadIdx.x] = In[threadIdx.x];
  fenceProxy();
  __syncthreads();
  return Tile;
}

/// Runs both kernels, each of whose blocks applies the reduction once. The
/// tensor lacks the box's last 16 bytes.
template <class T, class Function>
static void check(void (*Bulk)(T *, const T *),
                  void (*Tensor)(CUtensorMap, const T *),
                  CUtensorMapDataType Type, Function Combine) {
  std::vector<T> Old, Given, Expected;
  for (int I = 0; I < Count; ++I) {
    Old.push_back(T(I * 7 % 11 - 3));
    Given.push_back(T(I * 5 % 7 - 2));
    T Value = Old[I];
    for (int Block = 0; Block <= Blocks; ++Block)
      Value = Combine(Value, Given[I]);
    Expected.push_back(Value);
  }
  auto Matches = [&](const T *Out) {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bits count.
    return !memcmp(download(Out, Count).data(), Expected.data(),
                   Count * sizeof(T));
  };
  T *Out = upload(Old);
  Bulk<<<Blocks + 1, Count>>>(Out, upload(Given));
  EXPECT(Matches(Out));

  Out = upload(Old);
  constexpr int Inside = Count - 16 / sizeof(T);
  const Tiling Shape = {Type, 1, Out, {Inside}, {}, {Count}};
  Tensor<<<Blocks + 1, Count>>>(Shape.map(), upload(Given));
  std::copy(Old.begin() + Inside, Old.end(), Expected.begin() + Inside);
  EXPECT(Matches(Out));
}

#define REDUCTION(Name, T, Operation, TypeName, MapType, ...)                  \
  __global__ void Name##Bulk(T *Out, const T *In) {                            \
    const unsigned Tile = sharedAddress(stage(In));                            \
    if (threadIdx.x == 0)                                                      \
      asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_"             \
                   "group." Operation TypeName " [%0], [%1], %2;" ::"l"(Out),  \
                   "r"(Tile), "n"(Count * sizeof(T))                           \
                   : "memory");                                                \
    waitForStores();                                                           \
  }                                                                            \
  __global__ void Name##Tensor(const __grid_constant__ CUtensorMap Map,        \
                               const T *In) {                                  \
    const unsigned Tile = sharedAddress(stage(In));                            \
    if (threadIdx.x == 0)                                                      \
      asm volatile(                                                            \
          "cp.reduce.async.bulk.tensor.1d.global.shared::cta." Operation       \
          ".bulk_group [%0, {%2}], [%1];" ::"l"(&Map),                         \
          "r"(Tile), "r"(0)                                                    \
          : "memory");                                                         \
    waitForStores();                                                           \
  }                                                                            \
  static void Name() {                                                         \
    check<T>(Name##Bulk, Name##Tensor, CU_TENSOR_MAP_DATA_TYPE_##MapType,      \
             [](T A, T B) -> T { return __VA_ARGS__; });                       \
  }

REDUCTION(addInt, int, "add", ".s32", INT32, A + B)
REDUCTION(addWide, uint64_t, "add", ".u64", UINT64, A + B)
REDUCTION(addFloat, float, "add", ".f32", FLOAT32, A + B)
REDUCTION(addHalf, __half, "add", ".noftz.f16", FLOAT16, float(A) + float(B))
REDUCTION(addBFloat, __nv_bfloat16, "add", ".noftz.bf16", BFLOAT16,
          float(A) + float(B))
REDUCTION(minInt, int, "min", ".s32", INT32, std::min(A, B))
REDUCTION(minUnsigned, unsigned, "min", ".u32", UINT32, std::min(A, B))
REDUCTION(maxWide, int64_t, "max", ".s64", INT64, std::max(A, B))
REDUCTION(maxHalf, __half, "max", ".f16", FLOAT16, float(A) > float(B) ? A : B)
REDUCTION(increment, unsigned, "inc", ".u32", UINT32, A >= B ? 0 : A + 1)
REDUCTION(decrement, unsigned, "dec", ".u32", UINT32, !A || A > B ? B : A - 1)
REDUCTION(andBits, unsigned, "and", ".b32", UINT32, (A & B))
REDUCTION(orBits, uint64_t, "or", ".b64", UINT64, A | B)
REDUCTION(xorBits, unsigned, "xor", ".b32", UINT32, A ^ B)

int main() {
  for (void (*Check)() :
       {addInt, addWide, addFloat, addHalf, addBFloat, minInt, minUnsigned,
        maxWide, maxHalf, increment, decrement, andBits, orBits, xorBits})
    Check();
}
