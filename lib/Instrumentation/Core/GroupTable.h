// Collects the descriptions of a module's groups of checks: see ABI/Groups.h.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_CORE_GROUPTABLE_H
#define CUDASAN_INSTRUMENTATION_CORE_GROUPTABLE_H

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Alignment.h"

#include <string>

namespace cudasan {

class GroupTable {
public:
  /// Returns the word of the table at which \p Entry starts. A kernel's copies
  /// have many equal entries, which are kept once.
  uint32_t add(llvm::StringRef Entry) {
    const auto [Known, IsNew] =
        Starts.try_emplace(Entry, Bytes.size() / sizeof(uint64_t));
    if (IsNew) {
      Bytes += Entry;
      Bytes.resize(llvm::alignTo(Bytes.size(), sizeof(uint64_t)));
    }
    return Known->second;
  }

  const std::string &bytes() const { return Bytes; }

private:
  std::string Bytes;
  llvm::StringMap<uint32_t> Starts;
};

} // namespace cudasan

#endif
