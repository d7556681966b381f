// Recovers PTX, with its source lines, from a cubin that was built with
// -lineinfo.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_IMAGE_CUBIN_H
#define CUDASAN_IMAGE_CUBIN_H

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace cudasan {

/// One text for each module that was linked into \p Bytes.
llvm::Expected<std::vector<std::string>> findPTXInCubin(llvm::StringRef Bytes);

} // namespace cudasan

#endif
