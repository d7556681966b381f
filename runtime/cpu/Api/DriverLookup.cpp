// The calls that find a function of the driver API by its name.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DriverEntry.h"
#include "host/Device/DriverLibrary.h"

#include <string_view>

using namespace cudasan::cpu;

// The linker defines these, at the ends of the section of that name. The asm
// keeps them private to this copy of the runtime.
extern "C" const DriverFunction __start_cudasan_driver_functions[],
    __stop_cudasan_driver_functions[];
asm(".hidden __start_cudasan_driver_functions\n"
    ".hidden __stop_cudasan_driver_functions");

namespace {

struct AllFunctions {
  static auto begin() { return __start_cudasan_driver_functions; }
  static auto end() { return __stop_cudasan_driver_functions; }
};

/// "cuMemcpyHtoD" for "cuMemcpyHtoD_v2_ptds".
std::string_view baseName(std::string_view Symbol) {
  return Symbol.substr(0, Symbol.find('_'));
}

/// Finds the newest form that \p Version has. A name that is not found is no
/// error: the result is null, and \p Status says why.
template <DefaultStream IfUnspecified>
void getProcAddress(Call &, const char *Name, void **Out, int Version,
                    cuuint64_t Flags, CUdriverProcAddressQueryResult *Status) {
  require(Name && Out && Version <= CUDA_VERSION &&
          Flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  const bool WantsPerThread =
      Flags ? Flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
            : IfUnspecified == DefaultStream::PerThread;
  const DriverFunction *Best = nullptr;
  bool IsKnown = false;
  for (const DriverFunction &F : AllFunctions()) {
    if (baseName(F.Symbol) != Name)
      continue;
    IsKnown = true;
    if (F.Since <= Version &&
        (WantsPerThread || F.Default == DefaultStream::Legacy) &&
        (!Best ||
         std::tie(F.Since, F.Default) > std::tie(Best->Since, Best->Default)))
      Best = &F;
  }
  *Out = Best ? Best->Address : nullptr;
  setIfWanted(Status, Best      ? CU_GET_PROC_ADDRESS_SUCCESS
                      : IsKnown ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                                : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
}

/// The first form has no status, and fails instead.
void getProcAddressOrFail(Call &Api, const char *Name, void **Out, int Version,
                          cuuint64_t Flags) {
  getProcAddress<DefaultStream::Legacy>(Api, Name, Out, Version, Flags,
                                        nullptr);
  require(*Out, NotFound);
}

template <DefaultStream IfUnspecified>
void getEntryPointByVersion(Call &Api, const char *Name, void **Out,
                            unsigned Version, unsigned long long Flags,
                            cudaDriverEntryPointQueryResult *Status) {
  getProcAddress<IfUnspecified>(
      Api, Name, Out, static_cast<int>(Version), Flags,
      asArgument<CUdriverProcAddressQueryResult *>(Status));
}

template <DefaultStream IfUnspecified>
void getEntryPoint(Call &Api, const char *Name, void **Out,
                   unsigned long long Flags,
                   cudaDriverEntryPointQueryResult *Status) {
  getEntryPointByVersion<IfUnspecified>(Api, Name, Out, CUDART_VERSION, Flags,
                                        Status);
}

} // namespace

bool cudasan::isCpuDevice() { return true; }

void *cudasan::findDriverFunction(const char *Symbol) {
  for (const DriverFunction &F : AllFunctions())
    if (std::string_view(F.Symbol) == Symbol)
      return F.Address;
  return nullptr;
}

CUDASAN_CU_CONTEXTLESS(cuGetProcAddress, , 11030, getProcAddressOrFail);
CUDASAN_CU_CONTEXTLESS(cuGetProcAddress, _v2, 12000,
                       getProcAddress<DefaultStream::Legacy>);

#define CUDASAN_ENTRY_POINTS(Suffix, Default)                                  \
  CUDASAN_ENTRY(cudaGetDriverEntryPoint##Suffix, Nothing, Default,             \
                getEntryPoint<DefaultStream::Default>);                        \
  CUDASAN_ENTRY(cudaGetDriverEntryPointByVersion##Suffix, Nothing, Default,    \
                getEntryPointByVersion<DefaultStream::Default>)
CUDASAN_ENTRY_POINTS(, Legacy);
CUDASAN_ENTRY_POINTS(_ptsz, PerThread);
