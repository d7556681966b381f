// Makes host code tell the runtime of failed launches whose result it discards.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_DROPPEDLAUNCHES_H
#define CUDASAN_INSTRUMENTATION_DROPPEDLAUNCHES_H

namespace llvm {
class Module;
} // namespace llvm

namespace cudasan {

/// Adds a call of abi::LaunchResultDroppedName after each launch call whose
/// status is never read. A function that only returns a launch call's status,
/// such as a C++ overload of cudaLaunchKernel, is a launch call too. \p M must
/// not be optimised yet, so that the result is the same at each -O level.
void announceDroppedLaunches(llvm::Module &M);

} // namespace cudasan

#endif
