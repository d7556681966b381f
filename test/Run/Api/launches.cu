// The device's limits, and what follows a failed kernel, are as on a GPU.
//
// RUN: %clangxx_sanitized -O1 %s -o %t
// RUN: %run --silent %t

#include "Inputs/Api.h"

#include <sys/wait.h>
#include <unistd.h>

static int attribute(cudaDeviceAttr Which) {
  int Value;
  EXPECT_OK(cudaDeviceGetAttribute(&Value, Which, 0));
  return Value;
}

static void device() {
  int Count;
  cudaDeviceProp P;
  EXPECT_OK(cudaGetDeviceCount(&Count));
  EXPECT_OK(cudaGetDeviceProperties(&P, 0));
  HOLDS(P.warpSize == 32 && P.maxThreadsPerBlock == 1024 &&
        P.maxThreadsDim[2] == 64);
  HOLDS(P.sharedMemPerBlock == 48 << 10 && P.maxGridSize[1] == 65535);
  HOLDS(P.major >= 7 &&
        P.major == attribute(cudaDevAttrComputeCapabilityMajor));
  HOLDS(P.multiProcessorCount == attribute(cudaDevAttrMultiProcessorCount));
  HOLDS(attribute(cudaDevAttrClockRate) > 0);
  FAILS(cudaErrorInvalidDevice, cudaSetDevice(Count));
  FAILS(cudaErrorInvalidDevice, cudaGetDeviceProperties(&P, Count));

  size_t Limit;
  EXPECT_OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
  EXPECT_OK(cudaDeviceGetLimit(&Limit, cudaLimitMallocHeapSize));
  HOLDS(Limit == 32 << 20);
}

static void errorTexts() {
  HOLDS(strcmp(cudaGetErrorName(cudaErrorMemoryAllocation),
               "cudaErrorMemoryAllocation") == 0);
  HOLDS(strcmp(cudaGetErrorString(cudaErrorMemoryAllocation),
               "out of memory") == 0);
  HOLDS(strcmp(cudaGetErrorString(static_cast<cudaError_t>(1234)),
               "unrecognized error code") == 0);
  cudaSetDevice(-1);
  EXPECT_OK(cudaSetDevice(0));
  FAILS(cudaErrorInvalidDevice, cudaPeekAtLastError());
  EXPECT_OK(cudaGetLastError());
}

__global__ void nothing() {}
__global__ __launch_bounds__(128) void bounded() {}

__global__ void useShared(int *Out, int Last) {
  __shared__ volatile char Fixed[1024];
  extern __shared__ volatile char Dynamic[];
  Fixed[threadIdx.x] = 1;
  Dynamic[Last] = 2;
  *Out = Fixed[0] + Dynamic[Last];
}

/// The error depends on the version of CUDA.
static bool isBadShape(dim3 Grid, dim3 Block) {
  nothing<<<Grid, Block>>>();
  const cudaError_t Error = cudaGetLastError();
  return Error == cudaErrorInvalidValue ||
         Error == cudaErrorInvalidConfiguration;
}

static void shapes() {
  HOLDS(!isBadShape(1, 1024) && !isBadShape({1, 65535}, 1) &&
        !isBadShape(1, {1, 1, 64}));
  HOLDS(isBadShape(0, 1) && isBadShape(1, 0) && isBadShape({1, 65536}, 1));
  HOLDS(isBadShape(1, 1025) && isBadShape(1, {32, 33}) &&
        isBadShape(1, {1, 1, 65}));
  bounded<<<1, 128>>>();
  EXPECT_OK(cudaGetLastError());
  bounded<<<1, 129>>>();
  FAILS(cudaErrorInvalidValue, cudaPeekAtLastError());
  HOLDS(cudaLaunchKernel(reinterpret_cast<void *>(shapes), 1, 1, nullptr) !=
        cudaSuccess);
  cudaGetLastError();
  waitForKernels();
}

static void sharedMemory() {
  cudaFuncAttributes A;
  EXPECT_OK(cudaFuncGetAttributes(&A, useShared));
  HOLDS(A.sharedSizeBytes == 1024 && A.maxDynamicSharedSizeBytes == 47 << 10);
  HOLDS(A.ptxVersion >= 70 && A.binaryVersion >= A.ptxVersion);

  int *Out = sequence(1);
  auto Launch = [&](int Bytes) {
    useShared<<<1, 1, Bytes>>>(Out, Bytes - 1);
    return cudaPeekAtLastError();
  };
  EXPECT_OK(Launch(47 << 10));
  FAILS(cudaErrorInvalidValue, Launch((47 << 10) + 1));
  const int Most = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - 1024;
  constexpr auto Dynamic = cudaFuncAttributeMaxDynamicSharedMemorySize;
  FAILS(cudaErrorInvalidValue,
        cudaFuncSetAttribute(useShared, Dynamic, Most + 1));
  EXPECT_OK(cudaFuncSetAttribute(useShared, Dynamic, Most));
  EXPECT_OK(Launch(Most));
  HOLDS(result(Out) == 3);
  int Blocks;
  EXPECT_OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Blocks, useShared,
                                                          32, Most));
  HOLDS(Blocks == 1);
  // The bounded entry that has just run must get the lower limit too.
  EXPECT_OK(cudaFuncSetAttribute(useShared, Dynamic, 1024));
  FAILS(cudaErrorInvalidValue, Launch(1025));
}

static void cooperative() {
  int Blocks;
  EXPECT_OK(
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Blocks, nothing, 512, 0));
  HOLDS(Blocks == attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / 512);
  Blocks *= attribute(cudaDevAttrMultiProcessorCount);
  EXPECT_OK(cudaLaunchCooperativeKernel(nothing, Blocks, 512, nullptr));
  FAILS(cudaErrorCooperativeLaunchTooLarge,
        cudaLaunchCooperativeKernel(nothing, Blocks + 1, 512, nullptr));
  waitForKernels();
}

struct alignas(32) Wide {
  int Values[40];
};

__global__ void mixed(char First, Wide Second, short Third, int *Out) {
  *Out = First + Second.Values[39] + Third;
}

static void arguments() {
  int *Out = sequence(1);
  Wide Second = {};
  Second.Values[39] = 20;
  cudaLaunchConfig_t Config = {1, 1, 0, nullptr, nullptr, 0};
  EXPECT_OK(cudaLaunchKernelEx(&Config, mixed, 1, Second, 300, Out));
  HOLDS(result(Out) == 321);
}

static void forkedChild() {
  if (fork() == 0) {
    void *Block;
    _exit(cudaMalloc(&Block, 4));
  }
  int Status;
  wait(&Status);
  HOLDS(WIFEXITED(Status) &&
        WEXITSTATUS(Status) == cudaErrorInitializationError);
}

__global__ void giveUp() { __trap(); }

static void stickyError() {
  constexpr cudaError_t Trap = cudaErrorLaunchFailure;
  int *Number = pinnedZero();
  static cudaError_t Told;
  const Gate Held;
  cudaFuncAttributes Loaded;
  EXPECT_OK(cudaFuncGetAttributes(&Loaded, giveUp));
  Held.close(nullptr);
  giveUp<<<1, 1>>>();
  append<<<1, 1>>>(Number, 1);
  EXPECT_OK(cudaStreamAddCallback(
      nullptr,
      [](cudaStream_t, cudaError_t Status, void *) {
        __atomic_store(&Told, &Status, __ATOMIC_SEQ_CST);
      },
      nullptr, 0));
  Held.open();
  FAILS(Trap, cudaDeviceSynchronize());
  for (int I = 0; I < 5000 && !__atomic_load_n(&Told, __ATOMIC_SEQ_CST); ++I)
    usleep(1000);
  HOLDS(*Number == 0 && Told == Trap);
  FAILS(Trap, cudaMalloc(&Number, 4));
  FAILS(Trap, cudaStreamQuery(nullptr));
  nothing<<<1, 1>>>();
  FAILS(Trap, cudaPeekAtLastError());
  int Ordinal;
  EXPECT_OK(cudaGetDevice(&Ordinal));
}

int main() {
  device();
  errorTexts();
  shapes();
  sharedMemory();
  cooperative();
  arguments();
  forkedChild();
  stickyError();
}
