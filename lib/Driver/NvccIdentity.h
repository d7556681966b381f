// What cudasan-nvcc says of itself, which build systems parse.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_NVCCIDENTITY_H
#define CUDASAN_DRIVER_NVCCIDENTITY_H

#include "Toolkit.h"

#include <string>

namespace cudasan::nvcc {

/// For --version.
std::string version(const Toolkit &Cuda);

/// The "#$ NAME=value" lines with which nvcc begins under -v and -dryrun.
/// \p StandIns is named as the toolkit if it links to \p Cuda, so that a build
/// system that goes on to run TOP/bin/nvcc still runs ours.
std::string profile(const Toolkit &Cuda, const std::string &StandIns,
                    llvm::vfs::FileSystem &Files);

} // namespace cudasan::nvcc

#endif
