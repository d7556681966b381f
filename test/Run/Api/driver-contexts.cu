// The driver API describes the device, and keeps contexts apart, as on a GPU.
//
// RUN: %clangxx_sanitized -O1 %s -o %t -L%cuda_root/lib64/stubs -lcuda
// RUN: %run --silent %t
// RUN: %run --exit=1 %t bug 2>&1 | FileCheck %s

#include "Inputs/Driver.h"

#include <sys/wait.h>
#include <thread>
#include <unistd.h>

static CUcontext current() {
  CUcontext Context;
  EXPECT_DONE(cuCtxGetCurrent(&Context));
  return Context;
}

static unsigned long long idOf(CUcontext Context) {
  unsigned long long Id;
  EXPECT_DONE(cuCtxGetId(Context, &Id));
  return Id;
}

static bool isPrimaryActive() {
  unsigned Flags;
  int IsActive;
  EXPECT_DONE(cuDevicePrimaryCtxGetState(0, &Flags, &IsActive));
  return IsActive;
}

static void errors() {
  const char *Text;
  EXPECT_DONE(cuGetErrorName(CUDA_ERROR_INVALID_CONTEXT, &Text));
  HOLDS(!strcmp(Text, "CUDA_ERROR_INVALID_CONTEXT"));
  EXPECT_DONE(cuGetErrorString(CUDA_ERROR_OUT_OF_MEMORY, &Text));
  HOLDS(!strcmp(Text, "out of memory"));
  GIVES(CUDA_ERROR_INVALID_VALUE, cuGetErrorName(CUresult(998), &Text));
  HOLDS(!Text);
}

/// Before any call of the runtime API, which would hold the primary context.
static void primaryByItself() {
  CUdeviceptr Block;
  HOLDS(!current() && !isPrimaryActive());
  HOLDS(cuMemAlloc(&Block, 4) == CUDA_ERROR_INVALID_CONTEXT);

  CUcontext Primary, Again;
  EXPECT_DONE(cuDevicePrimaryCtxRetain(&Primary, 0));
  EXPECT_DONE(cuDevicePrimaryCtxRetain(&Again, 0));
  HOLDS(Again == Primary && !current());
  EXPECT_DONE(cuDevicePrimaryCtxRelease(0));
  HOLDS(isPrimaryActive());
  EXPECT_DONE(cuDevicePrimaryCtxRelease(0));
  HOLDS(!isPrimaryActive());
  HOLDS(cuDevicePrimaryCtxRelease(0) == CUDA_ERROR_INVALID_CONTEXT);
}

static void device() {
  CUdevice Device;
  int Count, Value;
  EXPECT_DONE(cuDeviceGetCount(&Count));
  GIVES(CUDA_ERROR_INVALID_DEVICE, cuDeviceGet(&Device, Count));
  EXPECT_DONE(cuDeviceGet(&Device, 0));

  cudaDeviceProp Properties;
  EXPECT_OK(cudaGetDeviceProperties(&Properties, 0));
  char Name[256];
  size_t Total;
  EXPECT_DONE(cuDeviceGetName(Name, sizeof Name, Device));
  EXPECT_DONE(cuDeviceTotalMem(&Total, Device));
  EXPECT_DONE(cuDeviceGetAttribute(
      &Value, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, Device));
  HOLDS(!strcmp(Name, Properties.name) && Total == Properties.totalGlobalMem &&
        Value == Properties.multiProcessorCount);
}

static void primaryOfRuntime() {
  EXPECT_OK(cudaSetDevice(0));
  CUcontext Primary, OfStream;
  EXPECT_DONE(cuDevicePrimaryCtxRetain(&Primary, 0));
  EXPECT_DONE(cuStreamGetCtx(nullptr, &OfStream));
  HOLDS(current() == Primary && OfStream == Primary);
  EXPECT_DONE(cuDevicePrimaryCtxRelease(0));
  HOLDS(isPrimaryActive());

  size_t Limit;
  EXPECT_DONE(cuCtxSetLimit(CU_LIMIT_PRINTF_FIFO_SIZE, 16 << 20));
  EXPECT_OK(cudaDeviceGetLimit(&Limit, cudaLimitPrintfFifoSize));
  HOLDS(Limit == 16 << 20);

  std::thread([&] {
    HOLDS(!current());
    EXPECT_OK(cudaFree(nullptr));
    HOLDS(current() == Primary);
  }).join();

  const unsigned long long Before = idOf(Primary);
  EXPECT_OK(cudaDeviceReset());
  EXPECT_OK(cudaFree(nullptr));
  HOLDS(idOf(current()) != Before);
}

__device__ int Counter = 5;
__global__ void count(int *Out, int Index) { Out[Index] = ++Counter; }

static int countInto(int *Out, int Index = 0) {
  count<<<1, 1>>>(Out, Index);
  return result(Out);
}

static void created(bool Bug) {
  CUcontext Primary = current();
  int *OfPrimary = sequence(1);
  HOLDS(countInto(OfPrimary) == 6);

  CUcontext Created, Found;
#if CUDA_VERSION >= 13000
  EXPECT_DONE(cuCtxCreate(&Created, nullptr, 0, 0));
#else
  EXPECT_DONE(cuCtxCreate(&Created, 0, 0));
#endif
  HOLDS(current() == Created && idOf(Created) != idOf(Primary));
  cudaStream_t Stream = newStream();
  int *OfCreated = sequence(1);
  HOLDS(countInto(OfCreated) == 6 && countInto(OfCreated) == 7);

  EXPECT_DONE(cuCtxPopCurrent(&Found));
  HOLDS(Found == Created && current() == Primary);
  HOLDS(countInto(OfPrimary) == 7);
  EXPECT_DONE(cuStreamGetCtx(Stream, &Found));
  HOLDS(Found == Created);
  EXPECT_DONE(cuPointerGetAttribute(&Found, CU_POINTER_ATTRIBUTE_CONTEXT,
                                    addressOf(OfCreated)));
  HOLDS(Found == Created);

  EXPECT_DONE(cuCtxPushCurrent(Created));
  HOLDS(countInto(OfCreated) == 8);
  EXPECT_DONE(cuCtxDestroy(Created));
  HOLDS(current() == Primary);
  GIVES(CUDA_ERROR_INVALID_VALUE,
        cuPointerGetAttribute(&Found, CU_POINTER_ATTRIBUTE_CONTEXT,
                              addressOf(OfCreated)));
  // The checks of the primary context outlive the other one.
  // CHECK: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4
  // CHECK: is 0 bytes after the 4-byte allocation
  HOLDS(countInto(OfPrimary, Bug) == 8);
}

static void forked() {
  CUcontext Context = current();
  const pid_t Child = fork();
  if (CUdeviceptr Block; !Child)
    _exit(cuMemAlloc(&Block, 4) == CUDA_ERROR_NOT_INITIALIZED ? 0 : 1);
  int Status;
  EXPECT(waitpid(Child, &Status, 0) == Child);
  HOLDS(Status == 0 && current() == Context);
}

int main(int Argc, char **) {
  EXPECT_DONE(cuInit(0));
  primaryByItself();
  errors();
  device();
  primaryOfRuntime();
  created(Argc > 1);
  forked();
}
