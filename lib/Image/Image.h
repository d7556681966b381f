// Finds the PTX in what a program loads: fat binaries, a cubin, or PTX itself.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_IMAGE_IMAGE_H
#define CUDASAN_IMAGE_IMAGE_H

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace cudasan {

/// Each is a number such as 90.
struct WantedCode {
  unsigned Device;
  /// The `compute_XX` that the running kernel was compiled from. PTX for
  /// another may be other code, by `__CUDA_ARCH__`. With 0, the newest that
  /// would run.
  unsigned Virtual = 0;
};

/// The text of each module in \p Image, of which a device link has several.
/// None if it has no PTX of that code. It is an error if the image is
/// malformed.
llvm::Expected<std::vector<std::string>> findPTX(llvm::StringRef Image,
                                                 WantedCode Wanted);

} // namespace cudasan

#endif
