// Refuses a link that would look checked, though nvcc built all its kernels.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_UNCHECKEDLINK_H
#define CUDASAN_DRIVER_UNCHECKEDLINK_H

#include "CommandLine.h"
#include "Toolkit.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace cudasan {

/// The environment variable with which a user asks for such a link.
constexpr char AllowUncheckedVariable[] = "CUDASAN_ALLOW_UNCHECKED";

/// An error if, among the inputs that \p LinkerArgs name, an object or archive
/// holds kernels from NVIDIA's nvcc and no input holds checked ones. That is
/// what remains of a build that found the wrong nvcc or kept its old objects.
/// The error advises \p StandIns as CUDA_HOME.
llvm::Error refuseUncheckedLink(const Words &LinkerArgs, const Toolkit &Cuda,
                                const std::string &StandIns,
                                llvm::vfs::FileSystem &Files);

} // namespace cudasan

#endif
