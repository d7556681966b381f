// Chooses the GPU architectures that a command compiles for.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_ARCHITECTURES_H
#define CUDASAN_DRIVER_ARCHITECTURES_H

#include "CommandLine.h"
#include "Toolkit.h"

namespace cudasan {

/// Oldest first. Together their machine code runs on every supported GPU.
Words oneOfEachGeneration(const Toolkit &Cuda);

/// A list that covers every supported GPU, for a command that names none.
std::string defaultArchitectures(const CommandLine &Command,
                                 const Toolkit &Cuda);

/// Those of this machine's GPUs. Empty if it has none, or no driver.
Words nativeArchitectures();

/// A list of all that Clang knows.
std::string allArchitectures();

/// The command with only the highest architecture that it names, or with the
/// default. The CPU device runs one, and has no GPU to ask for "native".
Words withOneArchitecture(const CommandLine &Command, const Toolkit &Cuda);

} // namespace cudasan

#endif
