// The command of the stand-in for ld, by which any compiler can link.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_LINKER_H
#define CUDASAN_DRIVER_LINKER_H

#include "CommandLine.h"
#include "Installation.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace cudasan {

struct LinkTools {
  std::string Linker;
  /// Clang's, which links device code and then runs the linker.
  std::string Wrapper;
};

/// The program to run, then its arguments: those of the linker, with the
/// runtime and the device link. They may name a toolkit with --cuda-path=, and
/// say with --no-sanitize that no object has checks.
llvm::Expected<Words> rewriteLink(const Words &Arguments, DeviceKind Device,
                                  const LinkTools &Tools,
                                  const Installation &Self,
                                  llvm::vfs::FileSystem &Files);

} // namespace cudasan

#endif
