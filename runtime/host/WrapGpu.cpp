// Wrappers that only a build for the GPU has.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Wrap.h"

#include <cuda.h>
#include <dlfcn.h>

using namespace cudasan;

/// The driver's frees take the runtime's memory too. They are found by name so
/// that programs need not link the driver.
static CUresult freeInDriver(const HostCall &Call, uint64_t Address,
                             FreeFamily Family, const char *Symbol) {
  if (events().freeingUnheld(Call, Address, Family) == FreeOutcome::Refused)
    return CUDA_ERROR_INVALID_VALUE;
  auto *Free = reinterpret_cast<CUresult (*)(uint64_t)>(
      dlsym(dlopen("libcuda.so.1", RTLD_LAZY), Symbol));
  return Free ? Free(Address) : CUDA_ERROR_NOT_INITIALIZED;
}

CUDASAN_WRAP(CUresult, cuMemFree_v2, CUdeviceptr Address) {
  return freeInDriver(CUDASAN_CALL("cuMemFree"), Address, FreeFamily::Device,
                      "cuMemFree_v2");
}

CUDASAN_WRAP(CUresult, cuMemFreeHost, void *Pointer) {
  return freeInDriver(CUDASAN_CALL("cuMemFreeHost"),
                      reinterpret_cast<uint64_t>(Pointer), FreeFamily::Host,
                      "cuMemFreeHost");
}

// The calls that programs start with, and so learn from that there is no GPU.

CUDASAN_WRAP_OBSERVED(cudaGetDeviceCount, (Count), int *Count)
CUDASAN_WRAP_OBSERVED(cudaGetDevice, (Ordinal), int *Ordinal)
CUDASAN_WRAP_OBSERVED(cudaSetDevice, (Ordinal), int Ordinal)
CUDASAN_WRAP_OBSERVED(cudaSetDeviceFlags, (Flags), unsigned Flags)
CUDASAN_WRAP_OBSERVED(cudaDeviceGetAttribute, (Value, Which, Ordinal),
                      int *Value, cudaDeviceAttr Which, int Ordinal)
CUDASAN_WRAP_OBSERVED(cudaEventCreate, (Event), cudaEvent_t *Event)
CUDASAN_WRAP_OBSERVED(cudaStreamCreate, (Stream), cudaStream_t *Stream)
CUDASAN_WRAP_OBSERVED(cudaStreamCreateWithFlags, (Stream, Flags),
                      cudaStream_t *Stream, unsigned Flags)

// A program may link either version of CUDA, and only 12 has the second name.
#undef cudaGetDeviceProperties
extern "C"
    __attribute__((weak)) cudaError_t __real_cudaGetDeviceProperties_v2(void *,
                                                                        int);
CUDASAN_WRAP_OBSERVED(cudaGetDeviceProperties, (Out, Ordinal), void *Out,
                      int Ordinal)
CUDASAN_WRAP_OBSERVED(cudaGetDeviceProperties_v2, (Out, Ordinal), void *Out,
                      int Ordinal)
