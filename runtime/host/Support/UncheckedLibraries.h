// Looks for code whose CUDA calls the runtime does not see.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_SUPPORT_UNCHECKEDLIBRARIES_H
#define CUDASAN_RUNTIME_HOST_SUPPORT_UNCHECKEDLIBRARIES_H

namespace cudasan {

/// Not thread-safe. Searches again only if a library has been loaded since.
bool hasUncheckedCudaLibrary();

} // namespace cudasan

#endif
