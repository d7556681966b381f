// Runs gfortran so that its offloaded regions report bad subscripts.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_GFORTRAN_H
#define CUDASAN_DRIVER_GFORTRAN_H

#include "Installation.h"

namespace cudasan {

/// \p Gfortran is the real one. If it fails, it has printed its own errors, and
/// the result has no message.
llvm::Error buildWithGfortran(const Words &Arguments,
                              const std::string &Gfortran,
                              const Installation &Self,
                              llvm::vfs::FileSystem &Files);

} // namespace cudasan

#endif
