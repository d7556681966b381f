// Works out, ahead of a loop, where an address or an index goes in that loop.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_LOOPPATH_H
#define CUDASAN_INSTRUMENTATION_MEMORY_LOOPPATH_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

#include <optional>

namespace cudasan {

/// Holds from a loop's first iteration on, until something that moves by a
/// fixed step has run out of room.
struct LoopCondition {
  /// The i64s say how far it may move down and up from where it starts.
  struct Room {
    const llvm::SCEV *Step;
    llvm::Value *Below, *Above;
  };

  /// Makes this hold only while \p Other does too.
  void add(llvm::IRBuilderBase &Builder, const LoopCondition &Other);

  /// An i1.
  llvm::Value *HoldsAtFirst;
  llvm::SmallVector<Room, 1> Rooms = {};
};

/// In iteration i, the value is `Start + i * Step + w`, for some w from 0 to
/// Spread. That holds modulo 2^N for a value of N bits.
///
/// A pointer that advances has a Step. An address in a ring buffer has a
/// Spread, which reaches from the first stage to the last.
struct LoopPath {
  /// Both are i64, and the same in every iteration.
  llvm::Value *Start;
  const llvm::SCEV *Step;
  uint64_t Spread;
  /// The rest is right only while this holds, as until an `int` wraps round.
  LoopCondition Valid;
};

/// Its code goes where the builder points, which is ahead of the loop.
class LoopPathEmitter {
public:
  LoopPathEmitter(llvm::Loop &L, llvm::ScalarEvolution &Evolution,
                  llvm::IRBuilderBase &Builder)
      : L(L), Evolution(Evolution), Builder(Builder),
        Expander(Evolution, "cudasan") {}

  /// \p V is an integer or a pointer.
  std::optional<LoopPath> emitPathOf(llvm::Value *V);

  /// \p V, zero-extended to an i64; null if the loop may change it.
  llvm::Value *emitInvariant(llvm::Value *V);

  /// The value of a path's step.
  llvm::Value *emitStep(const llvm::SCEV *Step);

  /// An i64 that the unsigned \p V never exceeds; null if none is known.
  llvm::Value *emitLimitOf(llvm::Value *V);

  /// That \p Path is valid, and from \p Lowest to \p Highest as a signed i64.
  LoopCondition emitStaysWithin(const LoopPath &Path, llvm::Value *Lowest,
                                llvm::Value *Highest);

private:
  std::optional<LoopPath> emitSum(llvm::Value *V);
  std::optional<LoopPath> emitLeaf(llvm::Value *V);
  std::optional<LoopPath> emitInduction(llvm::PHINode &Phi);
  std::optional<LoopPath> emitCast(llvm::AddrSpaceCastInst &Cast);
  std::optional<LoopPath> emitProduct(llvm::Value *V, llvm::Value *Factor);
  std::optional<LoopPath> emitMasked(llvm::Value *V, const llvm::APInt &Mask);
  std::optional<LoopPath> emitField(llvm::Value *V, unsigned Low,
                                    unsigned High);
  std::optional<LoopPath> emitExtended(llvm::Value *V, unsigned Bits,
                                       bool IsSigned);
  std::optional<LoopPath> emitScaled(std::optional<LoopPath> Path,
                                     uint64_t Scale);
  LoopPath fixedAt(llvm::Value *Start, uint64_t Spread = 0) const;

  llvm::Loop &L;
  llvm::ScalarEvolution &Evolution;
  llvm::IRBuilderBase &Builder;
  llvm::SCEVExpander Expander;
  llvm::DenseMap<llvm::Value *, std::optional<LoopPath>> Paths;
  llvm::DenseMap<llvm::Value *, llvm::Value *> Invariants;
};

} // namespace cudasan

#endif
