// Makes the output of -E say all that decides the object, for ccache.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// ccache knows a compile by its command and its preprocessed source. Those miss
// NVCC_APPEND_FLAGS, the text of ignore lists, which stand-in for nvcc was run,
// and, as Clang's -E shows only the host's side, code under __CUDA_ARCH__.

#ifndef CUDASAN_DRIVER_CACHEKEY_H
#define CUDASAN_DRIVER_CACHEKEY_H

#include "CommandLine.h"
#include "Installation.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace cudasan {

/// Runs Clang with these arguments, and returns its standard output.
using ClangRunner =
    llvm::function_ref<llvm::Expected<std::string>(const Words &)>;

/// If \p ForClang only preprocesses a CUDA source of ours, adds the macro that
/// cache-key.h puts in the output. Other commands are returned as they are.
llvm::Expected<Words> withCacheKey(Words ForClang, ClangRunner RunClang,
                                   const Installation &Self,
                                   llvm::vfs::FileSystem &Files);

} // namespace cudasan

#endif
