// Wrappers of the calls that register and launch kernels.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "WrapLaunch.h"

using namespace cudasan;

extern "C" cudaError_t __real_cudaGetFuncBySymbol(cudaFunction_t *,
                                                  const void *);

namespace {

/// Where this fails, so does the launch, with the same error.
void *findFunction(const void *Stub) {
  cudaFunction_t Function = nullptr;
  const cudaError_t Result = givingWay(
      [&] { return CUDASAN_REAL(cudaGetFuncBySymbol)(&Function, Stub); });
  return Result == cudaSuccess ? Function : nullptr;
}

} // namespace

std::optional<BoundedLaunch>
cudasan::announceLaunch(const HostCall &Call, const void *Stub, dim3 Grid,
                        dim3 Block, void **Arguments,
                        std::optional<void *> Stream) {
  return events().launching(Call,
                            {Stub,
                             {Grid.x, Grid.y, Grid.z},
                             {Block.x, Block.y, Block.z},
                             Arguments,
                             Stream},
                            findFunction);
}

CUDASAN_WRAP(void, __cudaRegisterFunction, void **Module, const char *Stub,
             char *DeviceFunction, const char *Name, int ThreadLimit,
             void *Thread, void *Block, void *BlockSize, void *GridSize,
             int *WarpSize) {
  events().kernelRegistered(Module, Stub, Name);
  CUDASAN_REAL(__cudaRegisterFunction)(Module, Stub, DeviceFunction, Name,
                                       ThreadLimit, Thread, Block, BlockSize,
                                       GridSize, WarpSize);
}

CUDASAN_WRAP(void, __cudaUnregisterFatBinary, void **Module) {
  events().moduleUnregistered(Module);
  CUDASAN_REAL(__cudaUnregisterFatBinary)(Module);
}

#define CUDASAN_WRAP_LAUNCHES(Suffix, Default)                                 \
  CUDASAN_WRAP_LAUNCH(cudaLaunchKernel##Suffix, Default)                       \
  CUDASAN_WRAP_LAUNCH(cudaLaunchCooperativeKernel##Suffix, Default)            \
  CUDASAN_WRAP(cudaError_t, cudaLaunchKernelExC##Suffix,                       \
               const cudaLaunchConfig_t *Config, const void *Stub,             \
               void **Arguments) {                                             \
    auto Real = [&](const void *Kernel, void **Given) {                        \
      return CUDASAN_REAL(cudaLaunchKernelExC##Suffix)(Config, Kernel, Given); \
    };                                                                         \
    if (!Config)                                                               \
      return observed(Real(Stub, Arguments));                                  \
    return ifDone(launchKernel(CUDASAN_CALL("cudaLaunchKernelExC"), Stub,      \
                               Config->gridDim, Config->blockDim, Arguments,   \
                               orDefault(Config->stream, Default), Real),      \
                  [&] { announceEvents(*Config); });                           \
  }
CUDASAN_FOR_EACH_DEFAULT(CUDASAN_WRAP_LAUNCHES)

#define CUDASAN_WRAP_LOADING(Name, Stub)                                       \
  CUDASAN_WRAP_AFTER(Name, events().kernelLoaded(Stub, findFunction))
CUDASAN_WRAP_LOADING(cudaFuncGetAttributes, B)
CUDASAN_WRAP_LOADING(cudaFuncSetAttribute, A)
CUDASAN_WRAP_LOADING(cudaFuncSetCacheConfig, A)
CUDASAN_WRAP_LOADING(cudaOccupancyMaxActiveBlocksPerMultiprocessor, B)
CUDASAN_WRAP_LOADING(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, B)

CUDASAN_WRAP(cudaError_t, cudaGetFuncBySymbol, cudaFunction_t *Function,
             const void *Stub) {
  return ifDone(CUDASAN_REAL(cudaGetFuncBySymbol)(Function, Stub), [&] {
    events().kernelExposed(Stub, *Function, HandleScope::Context, findFunction);
  });
}

#if CUDART_VERSION >= 12010
CUDASAN_WRAP(cudaError_t, cudaGetKernel, cudaKernel_t *Kernel,
             const void *Stub) {
  return ifDone(CUDASAN_REAL(cudaGetKernel)(Kernel, Stub), [&] {
    events().kernelExposed(Stub, *Kernel, HandleScope::Module, findFunction);
  });
}
#endif
