// Reads the DWARF line tables of a cubin.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_IMAGE_LINETABLE_H
#define CUDASAN_IMAGE_LINETABLE_H

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <vector>

namespace cudasan {

struct LineTable {
  struct Row {
    uint64_t Address = 0, File = 1, Line = 1, Column = 0;
    /// For inlined code: the row of its call, which is an earlier one, and
    /// where its function's name is in .debug_str.
    std::optional<size_t> Caller;
    uint64_t FunctionName = 0;
  };

  /// Empty if there is no such file.
  llvm::StringRef file(uint64_t Number) const {
    return Number - 1 < Files.size() ? llvm::StringRef(Files[Number - 1]) : "";
  }

  std::vector<std::string> Files;
  std::vector<Row> Rows;
};

/// LLVM's reader would skip NVIDIA's opcode for inlined calls, and so lose the
/// user's line round each `atomicAdd`. This one stops at anything malformed.
std::vector<LineTable> readLineTables(llvm::StringRef Section);

} // namespace cudasan

#endif
