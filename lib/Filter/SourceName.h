// The names by which a user may refer to a mangled function.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_FILTER_SOURCENAME_H
#define CUDASAN_FILTER_SOURCENAME_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace cudasan {

/// Drops the per-file hash that -fgpu-rdc appends to a static kernel's name.
llvm::StringRef withoutFileSuffix(llvm::StringRef MangledName);

/// The demangled name without return type or parameters, and its shorter forms:
/// with no template arguments, and with fewer leading scopes. For example
/// `blas::scale<float>`, `scale<float>`, `blas::scale` and `scale`.
llvm::SmallVector<std::string> sourceNames(llvm::StringRef MangledName);

} // namespace cudasan

#endif
