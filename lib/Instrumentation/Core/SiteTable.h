// Builds the table of names and source locations that reports are made from.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_CORE_SITETABLE_H
#define CUDASAN_INSTRUMENTATION_CORE_SITETABLE_H

#include "cudasan/ABI/Core.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"

#include <string>
#include <vector>

namespace llvm {
class Twine;
} // namespace llvm

namespace cudasan {

class SiteTable {
public:
  /// The index of a chain's first node; 0 is the empty chain.
  using Chain = uint32_t;

  /// The chain with one field in front of \p Rest.
  Chain prepend(abi::Field Kind, const llvm::Twine &Text, Chain Rest = 0);

  /// Returns the digit that stands for the call in a call path.
  unsigned addCallSite(Chain Frames);
  /// The width of a digit, once every call site is in.
  unsigned callDigitBits() const;

  /// The table as abi::SiteTableHeader lays it out.
  std::string serialize() const;

private:
  std::string Strings;
  llvm::StringMap<uint32_t> StringOffsets;
  struct Node {
    uint32_t String; ///< An offset in Strings.
    Chain Next;
  };
  std::vector<Node> Nodes{{0, 0}};
  llvm::DenseMap<std::pair<uint32_t, Chain>, Chain> NodeIndices;
  std::vector<Chain> CallSites{0};
};

} // namespace cudasan

#endif
