// Describes where an instruction is in the source, inlined frames included.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_CORE_SOURCEFRAMES_H
#define CUDASAN_INSTRUMENTATION_CORE_SOURCEFRAMES_H

#include "ModuleState.h"

namespace cudasan {

/// Whether \p File belongs to the compiler, the C++ library or the toolkit.
bool isLibraryHeader(const llvm::DIFile *File, ModuleState &State);

/// \p MangledName names the function that holds \p At in the source, for code
/// without line tables.
SiteTable::Chain describeFrames(const llvm::Instruction &At,
                                llvm::StringRef MangledName,
                                ModuleState &State);

/// See abi::Field for the members.
struct SourceFrame {
  std::string Function, File = "", Directory = "";
  unsigned Line = 0, Column = 0;
  bool InLibrary = false;
};

/// The innermost frame that is not a library's.
SourceFrame ownFrameOf(const llvm::Instruction &At, ModuleState &State);

} // namespace cudasan

#endif
