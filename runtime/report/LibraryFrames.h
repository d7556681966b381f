// Tells which frames of a host stack are a library's, and which are cudart's.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_REPORT_LIBRARYFRAMES_H
#define CUDASAN_RUNTIME_REPORT_LIBRARYFRAMES_H

#include "Bug.h"

namespace cudasan {

/// A frame is judged by its source file, as the pass judges device frames. One
/// with no source line is judged by its module and its function's namespace.
/// \p Here is the current directory.
bool isLibraryFrame(const Frame &F, const std::string &Here);

/// Whether all of a module's frames are a library's, even those with a source
/// line, as the C library has once its debug package is installed.
bool isSystemLibrary(const std::string &Module);

/// Removes the frames inside a CUDA call, so that the stack starts at the code
/// that made it: cudart's frames, the toolkit's inline wrappers, launch stubs.
void dropCudaFrames(Stack &Frames);

/// Whether the file \p Module is cuBLAS, NCCL or the like.
bool isClosedLibrary(const std::string &Module);

} // namespace cudasan

#endif
