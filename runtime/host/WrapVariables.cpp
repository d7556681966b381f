// Registers variables, and __managed__ ones as nvcc does.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Ranges/RangeChecker.h"
#include "Wrap.h"
#include "cudasan/ABI/ManagedVariable.h"

#include <cstdio>
#include <cstdlib>

using cudasan::abi::ManagedVariable;

extern "C" {
__attribute__((
    weak,
    visibility("hidden"))) extern ManagedVariable __start_cudasan_managed[],
    __stop_cudasan_managed[];

void __cudaRegisterManagedVar(void **Module, void **Address,
                              char *DeviceAddress, const char *Name,
                              int IsExtern, size_t Size, int IsConstant,
                              int IsGlobal);
char __cudaInitModule(void **Module);
}

// Relocatable code is registered by code that the link makes, so only here can
// a managed variable be told from the others.
CUDASAN_WRAP(void, __cudaRegisterVar, void **Module, void *Symbol,
             char *DeviceAddress, const char *Name, int IsExtern, size_t Size,
             int IsConstant, int IsGlobal) {
  auto *Variable = static_cast<ManagedVariable *>(Symbol);
  if (Variable < __start_cudasan_managed ||
      Variable >= __stop_cudasan_managed) {
    cudasan::events().ranges().variableRegistered(Symbol, Name, IsConstant);
    return CUDASAN_REAL(__cudaRegisterVar)(Module, Symbol, DeviceAddress, Name,
                                           IsExtern, Size, IsConstant,
                                           IsGlobal);
  }
  Variable->Module = Module;
  __cudaRegisterManagedVar(Module, &Variable->Address, DeviceAddress, Name,
                           IsExtern, Size, IsConstant, IsGlobal);
}

extern "C" void *__cudasan_managed_address(ManagedVariable *Variable) {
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
