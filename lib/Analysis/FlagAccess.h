// Whether an instruction may set or poll a flag in global memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ANALYSIS_FLAGACCESS_H
#define CUDASAN_ANALYSIS_FLAGACCESS_H

namespace llvm {
class Instruction;
} // namespace llvm

namespace cudasan {

/// Such a flag can order a kernel with the host, or with a kernel in another
/// stream. Synchronization tells what orders the threads of one launch.
struct FlagAccess {
  /// What a callee does is left out, unless it is an intrinsic.
  static FlagAccess of(llvm::Instruction &I);
  /// That of code which may do anything.
  static FlagAccess unknown() { return {true, true, true}; }

  bool isNothing() const { return !Signals && !Polls; }
  FlagAccess &operator|=(const FlagAccess &Other);

  /// A volatile, release or atomic store, an atomic of system scope, or a fence
  /// wider than the block. `atomicExch(Flag, 1);` is a store, but `atomicAdd`
  /// is no signal.
  bool Signals = false;
  /// A volatile or atomic read whose result is used.
  bool Polls = false;
  /// It polls in a loop of its own, as inline PTX can.
  bool Spins = false;
};

} // namespace cudasan

#endif
