// Finds our wrapper of one of the driver's functions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_INTERCEPT_DRIVERWRAPPERS_H
#define CUDASAN_RUNTIME_HOST_INTERCEPT_DRIVERWRAPPERS_H

#include "host/Support/ProcessWide.h"
#include <string_view>

namespace cudasan {

/// \p Function has been looked up under \p Name, with or without its suffixes.
/// Returns what the program should call in its place. Driver/Table.cpp has
/// this.
void *wrapperOf(std::string_view Name, void *Function);

/// The dlsym that wraps NVRTC's or nvJitLink's function \p Name. Null for any
/// other name. Only a preloaded library has this.
[[gnu::weak, gnu::visibility("hidden")]] SymbolLookup
lookUpForCompiler(const char *Name);

} // namespace cudasan

#endif
