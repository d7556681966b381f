// Reads one ignore list, and refuses what would silently have no effect.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_FILTER_IGNORELISTFILE_H
#define CUDASAN_FILTER_IGNORELISTFILE_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SpecialCaseList.h"

namespace cudasan {

/// The section that stands for every checker, as -fsanitize=cuda does.
constexpr llvm::StringLiteral AllCheckers = "cuda";

llvm::Expected<std::shared_ptr<llvm::SpecialCaseList>>
readIgnoreListFile(const std::string &Path);

} // namespace cudasan

#endif
