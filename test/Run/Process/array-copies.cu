// A copy between arrays names no pointer, but in the legacy stream it still
// orders the blocking streams.
//
// REQUIRES: gpu
// RUN: %clangxx_sanitized -O2 -Wno-deprecated-declarations %s -o %t -L%cuda_root/lib64/stubs -lcuda
// RUN: %run --silent %t
// RUN: %run --exit=1 %t rows 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t bytes 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t box 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t driver 2>&1 | FileCheck %s

#include "../Inputs/DriverApi.h"
#include "../Inputs/Streams.h"

// CHECK: ERROR: CudaSanitizer: use-after-free
// CHECK: nothing orders the free after this use
__global__ void fill(int *Out) { Out[threadIdx.x] = 7; }

static void copyRows(cudaArray_t To, cudaArray_t From) {
  EXPECT_OK(cudaMemcpy2DArrayToArray(To, 0, 0, From, 0, 0, 32, 1));
}

static void copyBytes(cudaArray_t To, cudaArray_t From) {
  EXPECT_OK(cudaMemcpyArrayToArray(To, 0, 0, From, 0, 0, 32));
}

static void copyBox(cudaArray_t To, cudaArray_t From) {
  cudaMemcpy3DParms Box = {};
  Box.dstArray = To;
  Box.srcArray = From;
  Box.extent = {8, 1, 1};
  Box.kind = cudaMemcpyDeviceToDevice;
  EXPECT_OK(cudaMemcpy3D(&Box));
}

static void copyByDriver(cudaArray_t To, cudaArray_t From) {
  EXPECT_DONE(cuMemcpyAtoA(reinterpret_cast<CUarray>(To), 0,
                           reinterpret_cast<CUarray>(From), 0, 32));
}

/// The legacy stream does not wait for a non-blocking stream.
template <auto Copy> static void orderCase(bool Bug) {
  const cudaChannelFormatDesc Format = cudaCreateChannelDesc<float>();
  cudaArray_t From, To;
  EXPECT_OK(cudaMallocArray(&From, &Format, 8));
  EXPECT_OK(cudaMallocArray(&To, &Format, 8));
  cudaStream_t Using =
      newStream(Bug ? cudaStreamNonBlocking : cudaStreamDefault);
  cudaStream_t Freeing = newStream(cudaStreamDefault);
  int *Block = allocateIn(Using, 4);
  fill<<<1, 4, 0, Using>>>(Block);
  Copy(To, From);
  EXPECT_OK(cudaFreeAsync(Block, Freeing));
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"rows", orderCase<copyRows>},
                   {"bytes", orderCase<copyBytes>},
                   {"box", orderCase<copyBox>},
                   {"driver", orderCase<copyByDriver>}});
}
