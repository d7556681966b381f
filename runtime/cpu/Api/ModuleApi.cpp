// The calls that find the kernels and variables of modules.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DriverEntry.h"

#include "LoadedCode.h"
#include "report/Text.h"
using namespace cudasan::cpu;

CUDASAN_API(cudaGetSymbolAddress, void **Address, const void *Symbol) {
  at(Address) = Api.Context.Code.symbol(Symbol).Address;
}

CUDASAN_API(cudaGetSymbolSize, size_t *Size, const void *Symbol) {
  at(Size) = Api.Context.Code.symbol(Symbol).Size;
}

static Function &registered(Call &Api, const void *Handle) {
  Function *Found = Api.Context.Code.findFunction(Handle);
  require(Found, cudaErrorInvalidDeviceFunction);
  return *Found;
}

CUDASAN_API(cudaGetFuncBySymbol, cudaFunction_t *Out, const void *Stub) {
  at(Out) = reinterpret_cast<cudaFunction_t>(&registered(Api, Stub));
}

CUDASAN_API(cudaGetKernel, CUkernel *Out, const void *Stub) {
  at(Out) = reinterpret_cast<CUkernel>(&registered(Api, Stub).AsKernel);
}
CUDASAN_EXPORT(__cudaGetKernel, CUDASAN_BODY_OF(cudaGetKernel));

// The driver API.

namespace {

void getFunctionOfKernel(Call &Api, CUfunction *Out, const void *Kernel) {
  Function &F = registered(Api, Kernel);
  require(Kernel == &F.AsKernel, cudaErrorInvalidResourceHandle);
  at(Out) = reinterpret_cast<CUfunction>(&F);
}

void getModule(Call &Api, CUmodule *Out, const void *Handle) {
  const Function &F = registered(Api, Handle);
  require(Handle == &F, cudaErrorInvalidResourceHandle);
  at(Out) = reinterpret_cast<CUmodule>(const_cast<Module *>(F.Owner));
}

void getFunction(Call &Api, CUfunction *Out, CUmodule Owner, const char *Name) {
  Modules &All = Api.Context.Code;
  Function *Found = All.findFunction(All.module(Owner), &at(Name));
  require(Found, NotFound);
  at(Out) = reinterpret_cast<CUfunction>(Found);
}

void getGlobal(Call &Api, void **Address, size_t *Size, CUmodule Owner,
               const char *Name) {
  const cudasan::abi::cpu::Variable *Found =
      Api.Context.Code.module(Owner).findVariable(&at(Name));
  require(Found, NotFound);
  setIfWanted(Address, Found->Address);
  setIfWanted(Size, Found->Size);
}

void loadData(Call &Api, CUmodule *Out, const void *Image) {
  require(Out && Image);
  std::string Why;
  const cudasan::abi::cpu::Module *Code = loadCode(Image, Why);
  if (!Code)
    refuse("this code that is loaded at run time: " + Why);
  *Out = reinterpret_cast<CUmodule>(Api.Context.Code.add(Code));
}

void loadDataWithOptions(Call &Api, CUmodule *Out, const void *Image, unsigned,
                         CUjit_option *, void **) {
  loadData(Api, Out, Image);
}

void loadFile(Call &Api, CUmodule *Out, const char *Path) {
  std::string Image;
  require(cudasan::readFile(&at(Path), Image), cudaErrorFileNotFound);
  loadData(Api, Out, Image.c_str());
}

/// Its code stays, as a library's does.
void unload(Call &Api, CUmodule Loaded) { Api.Context.Code.module(Loaded); }

// Kernels are part of the program, so all are loaded from the start.

void getLoadingMode(Call &, CUmoduleLoadingMode *Mode) {
  at(Mode) = CU_MODULE_EAGER_LOADING;
}

#if CUDA_VERSION >= 12040
void load(Call &Api, const void *Handle) { registered(Api, Handle); }

void isLoaded(Call &Api, CUfunctionLoadingState *State, const void *Handle) {
  registered(Api, Handle);
  at(State) = CU_FUNCTION_LOADING_STATE_LOADED;
}
#endif

} // namespace

CUDASAN_CU(cuModuleLoad, , 2000, loadFile);
CUDASAN_CU(cuModuleLoadData, , 2000, loadData);
CUDASAN_CU(cuModuleLoadDataEx, , 2010, loadDataWithOptions);
CUDASAN_CU(cuModuleLoadFatBinary, , 2000, loadData);
CUDASAN_CU_CONTEXTLESS(cuModuleUnload, , 2000, unload);
CUDASAN_CU(cuKernelGetFunction, , 12000, getFunctionOfKernel);
CUDASAN_CU_CONTEXTLESS(cuFuncGetModule, , 11000, getModule);
CUDASAN_CU_CONTEXTLESS(cuModuleGetFunction, , 2000, getFunction);
CUDASAN_CU_CONTEXTLESS(cuModuleGetGlobal, _v2, 3020, getGlobal);
CUDASAN_CU_CONTEXTLESS(cuModuleGetLoadingMode, , 11070, getLoadingMode);
#if CUDA_VERSION >= 12040
CUDASAN_CU_CONTEXTLESS(cuFuncLoad, , 12040, load);
CUDASAN_CU_CONTEXTLESS(cuFuncIsLoaded, , 12040, isLoaded);
#endif
