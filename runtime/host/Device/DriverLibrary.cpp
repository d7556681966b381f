// Finds functions in NVIDIA's driver library.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DriverLibrary.h"

#include "host/Support/ProcessWide.h"

#include <dlfcn.h>

namespace cudasan {

void *findDriverFunction(const char *Symbol) {
  void *Library = dlopen("libcuda.so.1", RTLD_LAZY);
  void *Found = Library ? libcDlsym()(Library, Symbol) : nullptr;
  // The program must not take the failure for one of its own.
  if (!Found)
    dlerror();
  return Found;
}

Status lacksDriverFunction(const CallSite &) {
  constexpr Status NotInitialized = 3;
  return NotInitialized;
}

bool isCpuDevice() { return false; }

} // namespace cudasan
