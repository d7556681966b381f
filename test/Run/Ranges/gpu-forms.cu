// The copies and sets that the CPU device lacks are checked too: those of the
// driver API, with no -lcuda, those of arrays, and batches.
//
// REQUIRES: gpu
// RUN: %clangxx_sanitized -O1 -Wno-deprecated-declarations %s -o %t
// RUN: %clangxx_sanitized -O1 -Wno-deprecated-declarations \
// RUN:   -DCUDA_API_PER_THREAD_DEFAULT_STREAM %s -o %t.own
// RUN: %run --silent %t
// RUN: %run --silent %t.own
// RUN: %run --exit=1 %t driver 2>&1 | grep '^  by ' \
// RUN:   | FileCheck %s --check-prefix=DRIVER --match-full-lines
// RUN: %run --exit=1 %t.own driver 2>&1 | grep '^  by ' \
// RUN:   | FileCheck %s --check-prefix=DRIVER --match-full-lines
// RUN: %run --exit=1 %t arrays 2>&1 | grep '^  by ' \
// RUN:   | FileCheck %s --check-prefix=ARRAYS --match-full-lines
// RUN: %run --exit=1 %t batches 2>&1 | grep '^  by ' \
// RUN:   | FileCheck %s --check-prefix=BATCHES --match-full-lines

#include "Inputs/Refused.h"

#include <cuda.h>

#define DRIVER_REFUSES_IF(Bad, ...)                                            \
  EXPECT((__VA_ARGS__) == ((Bad) ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS))

constexpr cudaMemcpyKind Any = cudaMemcpyDefault;

// In each case, every call ends at the last byte of Small, or just after it.

// NOLINTBEGIN(bugprone-invalid-enum-default-initialization): as CUDA asks.
static void driverCase(bool Bug) {
  const auto Small = reinterpret_cast<CUdeviceptr>(sequence<char>(64));
  const auto Big = reinterpret_cast<CUdeviceptr>(sequence<char>(256));
  const size_t Size = 64 + Bug;
  char Host[256] = {};
  // DRIVER: by cuMemcpyDtoH
  DRIVER_REFUSES_IF(Bug, cuMemcpyDtoH(Host, Small, Size));
  EXPECT(Host[63] == (Bug ? 0 : 63));
  // DRIVER-NEXT: by cuMemcpyHtoDAsync
  DRIVER_REFUSES_IF(Bug, cuMemcpyHtoDAsync(Small, Host, Size, nullptr));
  // DRIVER-NEXT: by cuMemcpyDtoD
  DRIVER_REFUSES_IF(Bug, cuMemcpyDtoD(Big, Small, Size));
  // DRIVER-NEXT: by cuMemcpyAsync
  DRIVER_REFUSES_IF(Bug, cuMemcpyAsync(Small, Big, Size, nullptr));
  // DRIVER-NEXT: by cuMemsetD32
  DRIVER_REFUSES_IF(Bug, cuMemsetD32(Small, 0, 16 + Bug));
  // DRIVER-NEXT: by cuMemsetD2D16Async
  DRIVER_REFUSES_IF(Bug, cuMemsetD2D16Async(Small, 20, 0, 2 + Bug, 4, nullptr));

  CUDA_MEMCPY2D Plane = {};
  Plane.srcMemoryType = CU_MEMORYTYPE_HOST;
  Plane.srcHost = Host;
  Plane.srcPitch = 8;
  Plane.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  Plane.dstDevice = Small;
  Plane.dstPitch = 20;
  Plane.dstY = 2;
  Plane.WidthInBytes = 4 + Bug;
  Plane.Height = 2;
  // DRIVER-NEXT: by cuMemcpy2DUnaligned
  DRIVER_REFUSES_IF(Bug, cuMemcpy2DUnaligned(&Plane));

  CUDA_MEMCPY3D Box = {};
  Box.srcMemoryType = CU_MEMORYTYPE_DEVICE;
  Box.srcDevice = Small;
  Box.dstMemoryType = CU_MEMORYTYPE_HOST;
  Box.dstHost = Host;
  Box.srcPitch = Box.dstPitch = 20;
  Box.srcHeight = Box.dstHeight = Box.Height = Box.Depth = 2;
  Box.WidthInBytes = 4 + Bug;
  // DRIVER-NEXT: by cuMemcpy3D
  DRIVER_REFUSES_IF(Bug, cuMemcpy3D(&Box));

  cudaGraph_t Graph;
  CUgraphNode Node;
  EXPECT_OK(cudaGraphCreate(&Graph, 0));
  const CUDA_MEMSET_NODE_PARAMS Words = {Small, 0, 0, 4, 16U + Bug, 1};
  // DRIVER-NEXT: by cuGraphAddMemsetNode
  if (Bug)
    DRIVER_REFUSES_IF(Bug,
                      cuGraphAddMemsetNode(&Node, Graph, {}, 0, &Words, {}));
}

static void arraysCase(bool Bug) {
  char *Small = sequence<char>(64 - Bug);
  const cudaChannelFormatDesc Format = cudaCreateChannelDesc<int>();
  cudaArray_t Array;
  EXPECT_OK(cudaMallocArray(&Array, &Format, 4, 4));
  // ARRAYS: by cudaMemcpy2DToArray
  REFUSED_IF(Bug, cudaMemcpy2DToArray(Array, 0, 0, Small, 16, 16, 4, Any));
  // ARRAYS-NEXT: by cudaMemcpyFromArray
  REFUSED_IF(Bug, cudaMemcpyFromArray(Small, Array, 0, 0, 64, Any));

  // This extent counts elements.
  cudaMemcpy3DParms Box = {};
  Box.srcArray = Array;
  Box.dstPtr = {Small, 16, 16, 4};
  Box.extent = {4, 4, 1};
  Box.kind = Any;
  // ARRAYS-NEXT: by cudaMemcpy3D
  REFUSED_IF(Bug, cudaMemcpy3D(&Box));
}

#if CUDART_VERSION >= 13000
#define AND_FAILED_INDEX
#else
#define AND_FAILED_INDEX , &FailedIndex
static size_t FailedIndex;
#endif

static void batchesCase(bool Bug) {
  char *Small = sequence<char>(64), *Big = sequence<char>(256);
  cudaStream_t Stream;
  EXPECT_OK(cudaStreamCreate(&Stream));
  void *To[] = {Big + 200, Small}, *From[] = {Big + 7, Big + 1};
  size_t Sizes[] = {1, 64U + Bug}, First = 0;
  cudaMemcpyAttributes Hints = {cudaMemcpySrcAccessOrderStream};
  // BATCHES: by cudaMemcpyBatchAsync
  REFUSED_IF(Bug, cudaMemcpyBatchAsync(To, From, Sizes, 2, &Hints, &First,
                                       1 AND_FAILED_INDEX, Stream));
  EXPECT(result(Big + 200) == (Bug ? char(200) : 7));

  cudaMemcpy3DBatchOp Op = {};
  Op.src.type = Op.dst.type = cudaMemcpyOperandTypePointer;
  Op.src.op.ptr = {Big};
  Op.dst.op.ptr = {Small, 20};
  Op.extent = {4U + Bug, 2, 2};
  Op.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  // BATCHES-NEXT: by cudaMemcpy3DBatchAsync
  REFUSED_IF(Bug, cudaMemcpy3DBatchAsync(1, &Op AND_FAILED_INDEX, 0, Stream));
}
// NOLINTEND(bugprone-invalid-enum-default-initialization)

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"driver", driverCase},
                   {"arrays", arraysCase},
                   {"batches", batchesCase}});
}
