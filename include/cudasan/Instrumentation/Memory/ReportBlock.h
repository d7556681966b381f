// The one block of a function that reports a bad access and never returns.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_REPORTBLOCK_H
#define CUDASAN_INSTRUMENTATION_MEMORY_REPORTBLOCK_H

#include "cudasan/Instrumentation/DeviceRuntime.h"

#include <array>

namespace cudasan {

class ReportBlock {
public:
  explicit ReportBlock(llvm::Function &F) : F(F) {}

  /// A new block that goes on to report \p Bad.
  llvm::BasicBlock *entryFor(const Fault &Bad);

private:
  void create();

  llvm::Function &F;
  llvm::BasicBlock *Block = nullptr;
  std::array<llvm::PHINode *, 8> Parts = {};
};

} // namespace cudasan

#endif
