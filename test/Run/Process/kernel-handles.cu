// A kernel is checked whatever handle it is launched by, and however its
// arguments are passed. Each faulty run makes the kernel's first launch.
//
// REQUIRES: gpu
// RUN: %clangxx_sanitized -O2 %s -o %t -L%cuda_root/lib64/stubs -lcuda
// RUN: %clangxx_sanitized -O2 --cuda-device-only -c %s -o %t.cubin
// RUN: %run --silent %t
// RUN: %run --exit=1 %t kernel 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t kernel-by-driver 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t function 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t library 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t library-function 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t packed 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t packed-order 2>&1 | FileCheck %s --check-prefix=ORDER

#include "../Inputs/DriverApi.h"
#include "../Inputs/Streams.h"

#include <string>

// CHECK: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4
// CHECK: #0 fill{{.*}}kernel-handles.cu:[[@LINE+4]]
// CHECK: is 0 bytes after the 16-byte allocation
// CHECK: kernel fill<<<(1,1,1), (5,1,1)>>> launched at:
extern "C" __global__ void fill(short Value, int *Out) {
  Out[threadIdx.x] = Value;
}

static std::string CubinPath;

static CUkernel ownKernel() {
  cudaKernel_t Kernel;
  EXPECT_OK(cudaGetKernel(&Kernel, reinterpret_cast<const void *>(fill)));
  return Kernel;
}

/// The runtime API knows nothing of this copy.
static CUkernel loadedKernel() {
  CUlibrary Library;
  CUkernel Kernel;
  EXPECT_DONE(cuLibraryLoadFromFile(&Library, CubinPath.c_str(), nullptr,
                                    nullptr, 0, nullptr, nullptr, 0));
  EXPECT_DONE(cuLibraryGetKernel(&Kernel, Library, "fill"));
  return Kernel;
}

template <auto Find> static CUfunction functionOfKernel() {
  CUfunction Function;
  EXPECT_DONE(cuKernelGetFunction(&Function, Find()));
  return Function;
}

static void byRuntime(void *Handle, int Threads, int *Out, CUstream Stream) {
  short Value = 7;
  void *Arguments[] = {&Value, static_cast<void *>(&Out)};
  EXPECT_OK(cudaLaunchKernel(Handle, 1, Threads, Arguments, 0, Stream));
}

static void byDriver(void *Handle, int Threads, int *Out, CUstream Stream) {
  short Value = 7;
  void *Arguments[] = {&Value, static_cast<void *>(&Out)};
  EXPECT_DONE(cuLaunchKernel(static_cast<CUfunction>(Handle), 1, 1, 1, Threads,
                             1, 1, 0, Stream, Arguments, nullptr));
}

static void packed(void *Handle, int Threads, int *Out, CUstream Stream) {
  struct {
    short Value;
    int *Out;
  } Buffer = {7, Out};
  size_t Size = sizeof Buffer;
  void *Extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &Buffer,
                   CU_LAUNCH_PARAM_BUFFER_SIZE, &Size, CU_LAUNCH_PARAM_END};
  EXPECT_DONE(cuLaunchKernel(static_cast<CUfunction>(Handle), 1, 1, 1, Threads,
                             1, 1, 0, Stream, nullptr, Extra));
}

// The memory is allocated after the handle was had, and again between launches.
template <auto Find, auto Launch> static void boundsCase(bool Bug) {
  EXPECT_OK(cudaSetDevice(0));
  void *Handle = Find();
  for (const int Count : {4, 100}) {
    int *Out = sequence(Count);
    Launch(Handle, Count + Bug, Out, nullptr);
    EXPECT(result(Out + Count - 1) == 7);
    EXPECT_OK(cudaFree(Out));
  }
}

// ORDER: nothing orders the free after this use
static void packedOrderCase(bool Bug) {
  cudaStream_t Using = newStream(), Freeing = newStream();
  int *Block = allocateIn(Using, 4);
  packed(functionOfKernel<ownKernel>(), 4, Block, Using);
  if (!Bug)
    order(Using, Freeing);
  EXPECT_OK(cudaFreeAsync(Block, Freeing));
}

int main(int Argc, char **Argv) {
  CubinPath = std::string(Argv[0]) + ".cubin";
  return runCases(
      Argc, Argv,
      {{"kernel", boundsCase<ownKernel, byRuntime>},
       {"kernel-by-driver", boundsCase<ownKernel, byDriver>},
       {"function", boundsCase<functionOfKernel<ownKernel>, byDriver>},
       {"library", boundsCase<loadedKernel, byDriver>},
       {"library-function",
        boundsCase<functionOfKernel<loadedKernel>, byRuntime>},
       {"packed", boundsCase<functionOfKernel<ownKernel>, packed>},
       {"packed-order", packedOrderCase}});
}
