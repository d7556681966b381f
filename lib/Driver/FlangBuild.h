// Runs the steps of a command of cudasan-flang.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_FLANGBUILD_H
#define CUDASAN_DRIVER_FLANGBUILD_H

#include "FlangCommand.h"
#include "Installation.h"

namespace cudasan {

/// \p Clang is the real one, beside which flang is. If a step fails, it
/// has printed its own errors, and the result has no message.
llvm::Error buildWithFlang(const FlangCommand &Command,
                           const std::string &Clang, const Installation &Self,
                           llvm::vfs::FileSystem &Files);

} // namespace cudasan

#endif
