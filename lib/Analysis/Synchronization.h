// What an instruction does to the order of threads.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ANALYSIS_SYNCHRONIZATION_H
#define CUDASAN_ANALYSIS_SYNCHRONIZATION_H

#include "cudasan/ABI/Checkers.h"

namespace llvm {
class CallBase;
class Function;
class Instruction;
class Value;
} // namespace llvm

namespace cudasan {

struct Synchronization {
  enum class Kind : uint8_t {
    None,
    BlockBarrier,
    /// The second half of a cluster's barrier, and a hand-off too.
    ClusterWait,
    WarpBarrier,
    /// A shuffle, vote or the like, which makes lanes meet and orders nothing.
    WarpExchange,
    CommitCopies,
    AwaitCopies,
  };
  /// How the instruction's own accesses take part in races.
  enum class Strength : uint8_t {
    Plain,
    Volatile,
    /// Or an operation on a barrier. Neither is recorded.
    AtomicRead,
    Atomic,
    BlockAtomic,
    /// Its write lands when the thread waits for it.
    AsyncCopy,
    /// When they happen, or which lane makes them, is not known.
    Untracked,
  };

  static Synchronization of(llvm::Instruction &I);
  /// That of code which may do anything.
  static Synchronization unknown();

  bool isNothing() const { return Is == Kind::None && !Handoffs; }
  bool does(abi::Handoff Part) const { return Handoffs >> Part & 1; }

  Kind Is = Kind::None;
  /// The lanes' mask, or the groups that may stay in flight, if known.
  llvm::Value *Operand = nullptr;
  /// A bit for each abi::Handoff.
  uint32_t Handoffs = 0;
  Strength Accesses = Strength::Plain;
  /// Whether an asynchronous copy may land other than by AwaitCopies.
  bool HidesCopies = false;

  /// Of its release, if it makes one.
  abi::Scope Reach = abi::Scope::Block;
  abi::Channel Through = abi::Channel::None;
  /// The number of a block's barrier, if known.
  llvm::Value *Barrier = nullptr;
  /// False for inline PTX in which several instructions use memory.
  bool ByOneInstruction = true;
};

/// Which argument of an intrinsic is its Synchronization::Operand.
unsigned maskOperandOf(const llvm::CallBase &Intrinsic);

/// An atomic whose result is unused waits for nothing. This keeps it so, when
/// cuda-init has added uses of its own.
void tagUnusedAtomics(llvm::Function &F);

/// Clang calls the instructions behind atomicAdd and its kin sequentially
/// consistent, though CUDA defines them as relaxed. If \p F is one of those
/// wrappers, this tags its instruction, so that it counts as no release.
void tagRelaxedAtomics(llvm::Function &F);
/// Such an instruction, or the same one lifted from PTX.
bool isRelaxedAtomic(const llvm::Instruction &I);

/// Whether \p I is a barrier that a block's threads must all reach in one
/// place.
bool isSyncThreads(const llvm::Instruction &I);

} // namespace cudasan

#endif
