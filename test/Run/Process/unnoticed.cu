// The runtime's own waits and memory do not change what a correct program sees.
//
// RUN: %clangxx_sanitized -O2 %s -o %t -lcuda
// RUN: %run --silent %t

#include "../Inputs/DriverApi.h"
#include "../Inputs/Streams.h"

__global__ void store(int *Out) { *Out = 1; }

static size_t freeMemory() {
  size_t Free = 0, Total = 0;
  EXPECT_OK(cudaMemGetInfo(&Free, &Total));
  return Free;
}

// Giving a freed block back to CUDA would wait for the stream.
static void queryBesideWorkCase(bool) {
  EXPECT_OK(cudaFree(sequence(4)));
  Gate Held(newStream());
  EXPECT(freeMemory() > 0);
  void *Block;
  EXPECT(cudaMalloc(&Block, size_t{1} << 46) == cudaErrorMemoryAllocation);
  EXPECT(cudaGetLastError() == cudaErrorMemoryAllocation);
  Held.open();
  waitForKernels();
}

// A launch that CUDA refuses allocates nothing in its stream.
static void refusedGraphCase(bool) {
  cudaStream_t Stream = newStream(), Other = newStream();
  int *Block;
  cudaGraphExec_t Graph =
      capture(Stream, [&] { Block = allocateIn(Stream, 1); });
  EXPECT_OK(cudaGraphLaunch(Graph, Stream));
  EXPECT_OK(cudaStreamSynchronize(Stream));
  EXPECT(cudaGraphLaunch(Graph, Stream) != cudaSuccess);
  cudaGetLastError();
  store<<<1, 1, 0, Other>>>(Block);
  EXPECT_OK(cudaFreeAsync(Block, Other));
  waitForKernels();
}

#if CUDART_VERSION >= 12020
static void limitedPoolCase(bool) {
  constexpr size_t BlockBytes = 2 << 20, Blocks = 32;
  cudaMemPoolProps Properties = {cudaMemAllocationTypePinned};
  Properties.location.type = cudaMemLocationTypeDevice;
  Properties.maxSize = Blocks * BlockBytes;
  cudaMemPool_t Pool;
  EXPECT_OK(cudaMemPoolCreate(&Pool, &Properties));
  for (size_t I = 0; I < Blocks; ++I) {
    void *Block;
    EXPECT_OK(cudaMallocFromPoolAsync(&Block, BlockBytes, Pool, nullptr));
  }
}
#endif

// A wait for the other context would invalidate its capture.
static void resetBesideCaptureCase(bool) {
  CUcontext Other;
#if CUDA_VERSION >= 13000
  EXPECT_DONE(cuCtxCreate(&Other, nullptr, 0, 0));
#else
  EXPECT_DONE(cuCtxCreate(&Other, 0, 0));
#endif
  int *Block = sequence(1);
  cudaStream_t Stream = newStream();
  EXPECT_OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeRelaxed));
  store<<<1, 1, 0, Stream>>>(Block);
  EXPECT_DONE(cuDevicePrimaryCtxReset(0));
  cudaGraph_t Graph;
  EXPECT_OK(cudaStreamEndCapture(Stream, &Graph));
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"query", queryBesideWorkCase},
                   {"refused", refusedGraphCase},
#if CUDART_VERSION >= 12020
                   {"pool", limitedPoolCase},
#endif
                   {"reset", resetBesideCaptureCase}});
}
