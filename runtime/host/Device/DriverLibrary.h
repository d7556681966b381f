// Finds the driver's functions by name, so that programs need not link it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_DEVICE_DRIVERLIBRARY_H
#define CUDASAN_RUNTIME_HOST_DEVICE_DRIVERLIBRARY_H

#include "Device.h"
#include "host/Support/HostCall.h"

namespace cudasan {

// DriverLibrary.cpp defines these for the GPU, and runtime/cpu for itself.

/// The driver's own function, never a wrapper of ours, or null. It needs the
/// dynamic loader's lock, so the session's must not be held.
void *findDriverFunction(const char *Symbol);
/// What becomes of the program's call of a function that was not found.
Status lacksDriverFunction(const CallSite &Site);
/// Whether the kernels run on the CPU device.
bool isCpuDevice();

} // namespace cudasan

#endif
