// Keeps LICM from inventing a read that could race.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_CORE_STOREPINS_H
#define CUDASAN_INSTRUMENTATION_CORE_STOREPINS_H

#include "llvm/IR/PassManager.h"

namespace cudasan {

/// Given `for (...) if (Mine) Found |= I;` with a __shared__ or __device__
/// variable, LICM reads Found before the loop in every thread, even in a
/// function that asks for ThreadSanitizer. A pin is a no-op that claims to
/// write the variable, which stops that. This puts one before each store in a
/// loop to a fixed place in a variable, and returns whether it added any.
bool pinStoresInLoops(llvm::Function &F,
                      llvm::FunctionAnalysisManager &Analyses);

bool isStorePin(const llvm::Instruction &I);
void removeStorePins(llvm::Function &F);

} // namespace cudasan

#endif
