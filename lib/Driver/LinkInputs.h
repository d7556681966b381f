// Finds the files and archive members that a linker will read.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_LINKINPUTS_H
#define CUDASAN_DRIVER_LINKINPUTS_H

#include "CommandLine.h"

#include "llvm/Support/VirtualFileSystem.h"

namespace cudasan {

/// The inputs among a linker's \p Args, with each -lName looked up in the -L
/// directories. The result may hold words that are no files.
Words inputsOf(const Words &Args, llvm::vfs::FileSystem &Files);

/// The contents of each member of an ordinary archive.
std::vector<llvm::StringRef> membersOfArchive(llvm::StringRef Bytes);

/// A thin archive, as Meson makes, holds only the paths of its members.
Words membersOfThinArchive(llvm::StringRef Archive, llvm::StringRef Bytes);

} // namespace cudasan

#endif
