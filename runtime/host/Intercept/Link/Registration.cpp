// Wraps the calls by which a program registers its kernels and variables.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/ABI/CPU.h"
#include "cudasan/ABI/ManagedVariable.h"
#include "host/Device/DriverLibrary.h"
#include "host/Session/Session.h"

#include <cstdio>
#include <cstdlib>

using cudasan::session;
using cudasan::abi::ManagedVariable;

extern "C" {

__attribute__((
    weak,
    visibility("hidden"))) extern ManagedVariable __start_cudasan_managed[],
    __stop_cudasan_managed[];

void __real___cudaRegisterFunction(void **, const char *, char *, const char *,
                                   int, void *, void *, void *, void *, int *);
void **__real___cudaRegisterFatBinary(void *);
void __real___cudaUnregisterFatBinary(void **);
void __real___cudaRegisterVar(void **, void *, char *, const char *, int,
                              size_t, int, int);
void __cudaRegisterManagedVar(void **, void **, char *, const char *, int,
                              size_t, int, int);
char __cudaInitModule(void **);

/// On the CPU device, the handle is the module. cudart loads the image later,
/// through the driver API.
void **__wrap___cudaRegisterFatBinary(void *Wrapper) {
  void **Module = __real___cudaRegisterFatBinary(Wrapper);
  if (cudasan::isCpuDevice() &&
      *static_cast<uint32_t *>(Wrapper) != cudasan::abi::cpu::ModuleMagic)
    session().imageLoaded({__func__, __builtin_return_address(0)}, Module,
                          Wrapper);
  return Module;
}

void __wrap___cudaRegisterFunction(void **Module, const char *Stub,
                                   char *DeviceFunction, const char *Name,
                                   int ThreadLimit, void *Thread, void *Block,
                                   void *BlockSize, void *GridSize,
                                   int *WarpSize) {
  session().stubRegistered(Stub, Name);
  __real___cudaRegisterFunction(Module, Stub, DeviceFunction, Name, ThreadLimit,
                                Thread, Block, BlockSize, GridSize, WarpSize);
}

void __wrap___cudaUnregisterFatBinary(void **Module) {
  session().codeUnloaded(Module);
  __real___cudaUnregisterFatBinary(Module);
}

/// Registers __managed__ variables as nvcc does. Relocatable code is registered
/// by code that the link makes, so only here can they be told from the others.
void __wrap___cudaRegisterVar(void **Module, void *Symbol, char *DeviceAddress,
                              const char *Name, int IsExtern, size_t Size,
                              int IsConstant, int IsGlobal) {
  auto *Variable = static_cast<ManagedVariable *>(Symbol);
  if (Variable < __start_cudasan_managed ||
      Variable >= __stop_cudasan_managed) {
    session().variableRegistered(Symbol, Name, IsConstant);
    return __real___cudaRegisterVar(Module, Symbol, DeviceAddress, Name,
                                    IsExtern, Size, IsConstant, IsGlobal);
  }
  Variable->Module = Module;
  __cudaRegisterManagedVar(Module, &Variable->Address, DeviceAddress, Name,
                           IsExtern, Size, IsConstant, IsGlobal);
}

void *__cudasan_managed_address(ManagedVariable *Variable) {
  const auto Address = [&] {
    return __atomic_load_n(&Variable->Address, __ATOMIC_ACQUIRE);
  };
  if (!Address() && Variable->Module)
    __cudaInitModule(Variable->Module);
  if (Address())
    return Address();
  fprintf(stderr, "CudaSanitizer: host code uses a __managed__ variable %s\n",
          Variable->Module
              ? "that CUDA could not load"
              : "in a static initialiser, before CUDA knows of it");
  abort();
}

} // extern "C"
