// The pass's command-line options, for the plugin and for cudasan-instrument.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_PLUGIN_OPTIONS_H
#define CUDASAN_PLUGIN_OPTIONS_H

#include "Instrumentation/Core/ModuleState.h"

namespace cudasan {

llvm::Expected<Options> readOptions();

/// These need no reading of files.
bool wantsChecks();
bool runsOnCpu();
bool isRelocatable();

} // namespace cudasan

#endif
