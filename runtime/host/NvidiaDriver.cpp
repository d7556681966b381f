// Loads NVIDIA's driver, and explains its absence.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DriverCalls.h"
#include "ProcessWide.h"
#include "Wrap.h"

#include <atomic>
#include <cstdio>
#include <dlfcn.h>
#include <unistd.h>

namespace cudasan {
namespace {

bool isGpuMissing() {
  const CUresult Result =
      driver().cuInit ? driver().cuInit(0) : CUDA_ERROR_NO_DEVICE;
  return Result == CUDA_ERROR_NO_DEVICE || Result == CUDA_ERROR_STUB_LIBRARY;
}

} // namespace

Slot runtimeSlot() { return Slot::GpuRuntime; }

void explainFailure(cudaError_t Error) {
  // A driver that is merely too old gives the second of these too.
  if ((Error != cudaErrorNoDevice && Error != cudaErrorInsufficientDriver &&
       Error != cudaErrorStubLibrary) ||
      !isGpuMissing())
    return;
  using Flag = std::atomic<bool>;
  if (!processWide<Flag>(Slot::GaveHint, [] {
         return new Flag();
       }).exchange(true))
    dprintf(STDERR_FILENO,
            "CudaSanitizer: no GPU was found; to run kernels on the CPU, build "
            "with -fsanitize-cuda-device=cpu\n");
}

void *findDriverFunction(const char *Symbol) {
  void *Library = dlopen("libcuda.so.1", RTLD_LAZY);
  return Library ? dlsym(Library, Symbol) : nullptr;
}

void driverLacks(const char *) {}

} // namespace cudasan
