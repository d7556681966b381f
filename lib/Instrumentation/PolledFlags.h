// Tells the host which kernels may set a polled flag, or wait for one.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_POLLEDFLAGS_H
#define CUDASAN_INSTRUMENTATION_POLLEDFLAGS_H

#include "Instrumentation/Core/ModuleState.h"
#include "llvm/IR/PassManager.h"

namespace cudasan {

/// Finds abi::KernelInfo::MaySignal and MayWait for each kernel. An excluded
/// one may still order the checked kernels of two streams. This has to run
/// before the device runtime is linked in, which has fences of its own.
void recordPolledFlags(llvm::Module &M, llvm::FunctionAnalysisManager &Analyses,
                       ModuleState &State);

} // namespace cudasan

#endif
