// Places the stages of the sanitizer in LLVM's pipeline.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_PIPELINE_H
#define CUDASAN_INSTRUMENTATION_PIPELINE_H

#include "Instrumentation/Core/ModuleState.h"

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace cudasan {

using OptionSource = std::function<llvm::Expected<Options>()>;

/// Extends the default pipelines, and names the passes `cudasan` (all stages)
/// and `cudasan-mark`, `-fold`, `-bind` and `-emit` for `opt`. The stages share
/// state, so they run in one process and start with `cudasan-mark`.
void registerPasses(llvm::PassBuilder &Builder,
                    const OptionSource &ReadOptions);

} // namespace cudasan

#endif
