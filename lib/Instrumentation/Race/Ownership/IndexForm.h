// An address or index as a sum of thread ids and loop counters, each with a
// uniform stride.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_RACE_OWNERSHIP_INDEXFORM_H
#define CUDASAN_INSTRUMENTATION_RACE_OWNERSHIP_INDEXFORM_H

#include "Uniforms.h"
#include "llvm/Analysis/LoopInfo.h"

namespace cudasan {

/// Something that counts up from 0.
struct Counter {
  static constexpr unsigned IdBits = 32;

  bool isId() const { return !Source; }
  bool operator==(const Counter &Other) const {
    return std::tie(Source, Id, Low, High) ==
           std::tie(Other.Source, Other.Id, Other.Low, Other.High);
  }

  /// The header of a loop whose rounds it counts, or a value of which only the
  /// range is known. Null for bits of a thread's id.
  const llvm::Value *Source = nullptr;
  /// `threadIdx.x / 32` is bits 5 to IdBits of id 0.
  unsigned Id = 0, Low = 0, High = 0;
  /// Of a value; 0 for the others.
  uint64_t Count = 0;
};

struct IndexForm {
  struct Term {
    Counter Counts;
    Product Stride;
  };

  /// Fails if a counter's stride would be no single product.
  bool add(const IndexForm &Other);
  void scale(const Product &By);
  const Term *termOf(const Counter &Wanted) const;
  bool hasSameValue(const IndexForm &Other) const;

  llvm::SmallVector<Term, 4> Terms;
  Sum Offset;
  /// Arithmetic on `int` may wrap round, so the form is only right modulo 2 to
  /// this power.
  unsigned ExactBits = 62;
  /// Conditions at the kernel's start, without which the form is wrong.
  llvm::SmallVector<llvm::Value *, 1> Assumes;
};

/// Says that Index is less than Limit.
struct IndexBound {
  IndexForm Index;
  Sum Limit;
};

class IndexForms {
public:
  IndexForms(Uniforms &Symbols, const llvm::DominatorTree &Dominators,
             const llvm::LoopInfo &Loops)
      : Symbols(Symbols), Dominators(Dominators), Loops(Loops) {}

  /// That of a pointer is its offset from the uniform pointer that it is
  /// derived from, which must be a variable or an argument.
  std::optional<IndexForm> of(llvm::Value *V);

  /// What the branches and loops round \p Block ensure. The indices have no
  /// offset.
  llvm::SmallVector<IndexBound, 4> boundsIn(const llvm::BasicBlock &Block);

private:
  std::optional<IndexForm> find(llvm::Value *V);
  std::optional<IndexForm> ofPointer(llvm::Value *Pointer);
  std::optional<IndexForm> ofArithmetic(llvm::Value *V);
  std::optional<IndexForm> ofBits(llvm::Value *V);
  std::optional<IndexForm> ofBitsInGrid(const IndexForm &Whole, uint64_t Mask,
                                        uint64_t Shift);
  std::optional<IndexForm> ofChoice(llvm::PHINode &Phi);
  std::optional<IndexForm> ofPhi(llvm::PHINode &Phi);
  std::optional<IndexForm> widened(llvm::Value *Narrow);
  std::optional<IndexForm> sumOf(llvm::Value *First, llvm::Value *Second,
                                 int64_t SecondFactor);
  std::optional<IndexForm> productOf(llvm::Value *Index, llvm::Value *By);

  void addBounds(llvm::Value *Condition, bool Holds,
                 llvm::SmallVectorImpl<IndexBound> &Bounds, unsigned Depth = 0);
  void addBoundsOfRounds(const llvm::Loop &L,
                         llvm::SmallVectorImpl<IndexBound> &Bounds);

  Uniforms &Symbols;
  const llvm::DominatorTree &Dominators;
  const llvm::LoopInfo &Loops;
  llvm::DenseMap<llvm::Value *, std::optional<IndexForm>> Known;
  unsigned Depth = 0;
};

} // namespace cudasan

#endif
