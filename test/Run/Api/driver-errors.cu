// A program first sees a kernel's error where it waits for the kernel, however
// the sanitizer polls through the driver API meanwhile. A GPU promises less.
//
// REQUIRES: cpu
// RUN: %clangxx_sanitized -O1 %s -o %t
// RUN: %run --silent %t

#include "Inputs/Driver.h"

__global__ void stop() { __trap(); }

int main() {
  // The CPU device forgives a missing cuInit.
  CUcontext Context;
  EXPECT_DONE(cuStreamGetCtx(nullptr, &Context));

  cudaStream_t Idle = newStream(cudaStreamNonBlocking);
  const CUdeviceptr Block = addressOf(sequence(1));
  stop<<<1, 1>>>();
  while (cuStreamQuery(Idle) == CUDA_SUCCESS)
    continue;
  GIVES(CUDA_ERROR_LAUNCH_FAILED, cuStreamQuery(Idle));
  GIVES(CUDA_ERROR_LAUNCH_FAILED, cuStreamSynchronize(Idle));
  cudaEvent_t Event;
  EXPECT_OK(cudaEventCreate(&Event));

  GIVES(CUDA_ERROR_LAUNCH_FAILED, cuCtxSynchronize());
  GIVES(CUDA_ERROR_LAUNCH_FAILED, cuEventCreate(&Event, 0));
  FAILS(cudaErrorLaunchFailure, cudaEventCreate(&Event));

  unsigned long long Id = 0;
  EXPECT_DONE(
      cuPointerGetAttribute(&Id, CU_POINTER_ATTRIBUTE_BUFFER_ID, Block));
  HOLDS(Id != 0);
  EXPECT_DONE(cuCtxGetId(Context, &Id));
  EXPECT_OK(cudaDeviceReset());
  GIVES(CUDA_ERROR_CONTEXT_IS_DESTROYED, cuCtxGetId(Context, &Id));
}
