// Finds the driver's functions by name, so that programs need not link it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_DRIVER_H
#define CUDASAN_RUNTIME_HOST_DRIVER_H

#include <cuda.h>

namespace cudasan {

// The device that the runtime is linked for defines these two.

/// Takes the exact name, such as "cuMemAlloc_v2". Null if there is none.
void *findDriverFunction(const char *Symbol);
/// The program has called a function that was not found. May end the process.
void driverLacks(const char *Symbol);

/// Where the driver or the function is missing, a stand-in that fails.
template <class... Arguments>
auto findInDriver(const char *Symbol, CUresult (*)(Arguments...)) {
  using Function = CUresult (*)(Arguments...);
  const Function Missing = [](Arguments...) {
    return CUDA_ERROR_NOT_INITIALIZED;
  };
  void *Found = findDriverFunction(Symbol);
  if (!Found)
    driverLacks(Symbol);
  return Found ? reinterpret_cast<Function>(Found) : Missing;
}

} // namespace cudasan

/// The function \p Symbol, with the type of \p Like. The first use needs the
/// loader's lock, so the runtime's must not be held.
#define CUDASAN_DRIVER_AS(Like, Symbol)                                        \
  ([] {                                                                        \
    static const auto Found = cudasan::findInDriver(                           \
        Symbol, static_cast<decltype(&(Like))>(nullptr));                      \
    return Found;                                                              \
  }())

// cuda.h renames calls to their current versions, so quote after expansion.
#define CUDASAN_QUOTE(Name) #Name
#define CUDASAN_DRIVER(Name) CUDASAN_DRIVER_AS(Name, CUDASAN_QUOTE(Name))

#endif
