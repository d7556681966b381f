// The GPU architectures that a command for nvcc names.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_NVCCARCHITECTURES_H
#define CUDASAN_DRIVER_NVCCARCHITECTURES_H

#include "cudasan/Driver/NvccOptions.h"
#include "cudasan/Driver/Toolkit.h"

namespace cudasan::nvcc {

/// Clang's names for them. Empty if the choice is left to the driver.
llvm::Expected<Words> architectures(llvm::ArrayRef<Argument> Command,
                                    bool IsRelocatable, const Toolkit &Cuda);

} // namespace cudasan::nvcc

#endif
