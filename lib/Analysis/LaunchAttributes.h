// Reads the block and cluster sizes that a kernel's declaration gives.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ANALYSIS_LAUNCHATTRIBUTES_H
#define CUDASAN_ANALYSIS_LAUNCHATTRIBUTES_H

#include "cudasan/ABI/Core.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Function.h"

#include <array>

namespace cudasan {

/// An attribute such as "nvvm.maxntid"="16,16"; zeros if there is none.
inline abi::Dim3 sizeIn(const llvm::Function &Kernel,
                        llvm::StringRef Attribute) {
  if (!Kernel.hasFnAttribute(Attribute))
    return {};
  std::array<uint32_t, 3> Extents = {1, 1, 1};
  llvm::SmallVector<llvm::StringRef, 3> Texts;
  Kernel.getFnAttribute(Attribute).getValueAsString().split(Texts, ',');
  for (const auto [Extent, Text] : llvm::zip(Extents, Texts))
    if (!llvm::to_integer(Text.trim(), Extent) || !Extent)
      return {};
  return {Extents[0], Extents[1], Extents[2]};
}

} // namespace cudasan

#endif
