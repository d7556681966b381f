// cuTensorMapEncodeTiled makes the checks that cuda.h lists.
//
// REQUIRES: sm_90
// RUN: %clangxx_sanitized -O1 %s -o %t -L%cuda_root/lib64/stubs -lcuda
// RUN: %run --silent %t

#include "../Device/Inputs/TensorCopies.h"

#define EXPECT_RESULT(Result, ...)                                             \
  do {                                                                         \
    Tiling T = Good;                                                           \
    __VA_ARGS__;                                                               \
    EXPECT(T.encode(&Map) == (Result));                                        \
  } while (false)
#define ACCEPTS(...) EXPECT_RESULT(CUDA_SUCCESS, __VA_ARGS__)
#define REJECTS(...) EXPECT_RESULT(CUDA_ERROR_INVALID_VALUE, __VA_ARGS__)

int main() {
  char *Memory = unwritten<char>(1 << 20);
  const Tiling Good = {CU_TENSOR_MAP_DATA_TYPE_INT32,
                       3,
                       Memory,
                       {16, 8, 1, 1, 1},
                       {64, 1024, 1024, 1024},
                       {8, 2, 1, 1, 1}};
  CUtensorMap Map;
  ACCEPTS(T.Rank = 5);
  REJECTS(T.Rank = 6);
  REJECTS(T.Rank = 0);
  ACCEPTS(T.Address = Memory + 16);
  REJECTS(T.Address = Memory + 8);
  REJECTS(T.Sizes[1] = 0);
  REJECTS(T.Sizes[2] = (1ULL << 32) + 1);
  ACCEPTS(T.Strides[1] = (1ULL << 40) - 16);
  REJECTS(T.Strides[1] = 1ULL << 40);
  REJECTS(T.Strides[0] = 72);
  ACCEPTS(T.Box[1] = 256);
  REJECTS(T.Box[1] = 257);
  REJECTS(T.Box[1] = 0);
  REJECTS(T.Box[0] = 6);
  ACCEPTS(T.Steps[1] = 8);
  REJECTS(T.Steps[1] = 9);
  REJECTS(T.Steps[1] = 0);
  ACCEPTS(T.Swizzle = CU_TENSOR_MAP_SWIZZLE_32B);
  REJECTS(T.Swizzle = CU_TENSOR_MAP_SWIZZLE_32B, T.Box[0] = 12);
  ACCEPTS(T.Interleave = CU_TENSOR_MAP_INTERLEAVE_16B);
  REJECTS(T.Interleave = CU_TENSOR_MAP_INTERLEAVE_16B, T.Rank = 2);
  ACCEPTS(T.Interleave = CU_TENSOR_MAP_INTERLEAVE_32B);
  REJECTS(T.Fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA);
  REJECTS(T.Promotion = CUtensorMapL2promotion(4));
  REJECTS(T.Type = CUtensorMapDataType(16));

  EXPECT(cuTensorMapReplaceAddress(&Map, Memory + 8) ==
         CUDA_ERROR_INVALID_VALUE);

  // Libraries find the function by name, so as not to link with the driver.
  void *ByDriver, *ByRuntime;
  EXPECT(cuGetProcAddress("cuTensorMapEncodeTiled", &ByDriver, 12000, 0,
                          nullptr) == CUDA_SUCCESS);
  EXPECT_OK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled",
                                             &ByRuntime, 12000, 0));
  for (void *Found : {ByDriver, ByRuntime})
    EXPECT(
        Found &&
        Good.encode(&Map, reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(
                              Found)) == CUDA_SUCCESS);
}
