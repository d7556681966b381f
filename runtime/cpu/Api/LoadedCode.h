// Under `cudasan run`: makes code that was built for a GPU runnable on the CPU.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_CPU_API_LOADEDCODE_H
#define CUDASAN_RUNTIME_CPU_API_LOADEDCODE_H

#include "cudasan/ABI/CPU.h"

#include <string>

namespace cudasan::cpu {

/// \p Image is any that the driver takes, or what cudasan-instrument has made
/// for this device. Returns null, and says why, if it cannot be loaded. The
/// code stays for as long as the process.
const abi::cpu::Module *loadCode(const void *Image, std::string &Why);

} // namespace cudasan::cpu

#endif
