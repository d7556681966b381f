// How the host runtime reaches the CPU device's driver API.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_CPU_API_DRIVERLOOKUP_H
#define CUDASAN_RUNTIME_CPU_API_DRIVERLOOKUP_H

namespace cudasan {

/// What dlsym would find in libcuda for \p Symbol, such as "cuMemAlloc_v2".
/// Null if the CPU device does not implement it.
void *findDriverFunction(const char *Symbol);
/// Ends the process, because the program has called such a function.
void driverLacks(const char *Symbol);

} // namespace cudasan

#endif
