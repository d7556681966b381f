// The one block of a function that reports a bad access and never returns.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_REPORTBLOCK_H
#define CUDASAN_INSTRUMENTATION_MEMORY_REPORTBLOCK_H

#include "Instrumentation/Core/DeviceRuntime.h"

#include <array>

namespace cudasan {

/// Each group of checks has its own. For one that a kernel's checks share,
/// ptxas fills the arguments on the fast paths, and makes lanes wait for each
/// other there instead of at the end of their loop.
class ReportBlock {
public:
  /// \p Passed is where the group's checks lead otherwise.
  ReportBlock(llvm::BasicBlock &Passed, const Trace &Path, const Options &Opts)
      : F(*Passed.getParent()), Passed(Passed), Path(Path), Opts(Opts) {}

  /// A new block that goes on to report \p Bad.
  llvm::BasicBlock *entryFor(const Fault &Bad);

private:
  void create();

  llvm::Function &F;
  llvm::BasicBlock &Passed;
  const Trace Path;
  const Options &Opts;
  llvm::BasicBlock *Block = nullptr;
  std::array<llvm::PHINode *, 8> Parts = {};
};

} // namespace cudasan

#endif
