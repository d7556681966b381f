// The steps by which one function passes unwritten bits on.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_INIT_TRAIL_H
#define CUDASAN_INSTRUMENTATION_INIT_TRAIL_H

#include "Instrumentation/Core/Findings.h"
#include "cudasan/ABI/Steps.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/ValueHandle.h"

namespace cudasan {

/// One scalar of a value: all of it, or an element of a vector or a struct. An
/// integer of over 64 bits has one for each 64.
struct Element {
  unsigned Bits;
  /// In memory.
  uint64_t Offset;
  bool IsReal;
};
/// None for a type that is not followed.
llvm::SmallVector<Element, 1> elementsOf(llvm::Type *Whole,
                                         const llvm::DataLayout &Layout);

/// An element that the kernel hands to the runtime.
struct Scalar {
  Scalar(llvm::Value *Of = nullptr, unsigned Index = 0)
      : Of(Of), Index(Index) {}
  explicit operator bool() const { return Of; }
  bool operator==(const Scalar &Other) const {
    return Of == Other.Of && Index == Other.Index;
  }
  /// Its bits, as an integer. A pointer gives its generic address.
  llvm::Value *emit(llvm::IRBuilderBase &Builder) const;

  /// Fusing a product into a sum replaces the sum.
  llvm::WeakTrackingVH Of;
  unsigned Index;
};

/// Numbers the unwritten bits of an element, as a step has defined them.
using Shadow = unsigned;
/// Of an element that is known to be written.
constexpr Shadow Clean = 0;
using Shadows = llvm::SmallVector<Shadow, 1>;

/// What follows when the kernel's test of a step hits.
enum class Hit : uint8_t {
  Interprets,
  /// For a write that may be to global memory: the runtime first looks at the
  /// words. See runtime/device/Values/Screening.h.
  Screens,
  /// For a byte that is stored to global memory, whose test hits once in 256
  /// times: the kernel itself reads the word back, before it calls the runtime.
  ReadsBack,
};

/// See abi::Step.
struct Step {
  /// Whether it matters only through the shadow that it defines.
  bool isPure() const;

  abi::Operation Does;
  unsigned Bits = 0;
  Shadow A = Clean, B = Clean;
  Scalar X = {}, Y = {}, Z = {};
  uint8_t Flags = 0;
  int32_t Constant = 0;
  /// Its result is a number, whose unwritten bits are whole bytes.
  bool IsReal = false;
  /// It has to run before At does, and so ends its stretch.
  bool IsUrgent = false;
  /// The memory that it looks at.
  Spaces Reads = {};
  /// The mask of a shuffle or a vote, from which chooseLanes makes X.
  llvm::Value *Named = nullptr;
  /// Its address may be in shared or local memory.
  bool IsInBlock = false;
  /// Emits the kernel's own test of whether the step has anything to do.
  /// Without one, that depends on the thread's mode alone. It gives one bit, or
  /// else a distance: see emitNearer.
  std::function<llvm::Value *(llvm::IRBuilderBase &)> Test = nullptr;
  Hit Means = Hit::Interprets;
  /// Distances from X that together lie in each line that it writes, if its
  /// Test can miss that it overwrites a partly written word.
  llvm::SmallVector<int32_t, 1> Lines = {};
  std::function<SiteTable::Chain()> Site = nullptr;

  Shadow To = Clean;
  llvm::Instruction *At = nullptr;
  /// It comes before At, and may not use At's result.
  bool IsBefore = false;
};

class Trail {
public:
  Trail(llvm::Function &F, ModuleState &State)
      : F(F), State(State), Layout(F.getDataLayout()), Dominators(F) {}

  /// Later steps belong to \p I, and come before or after it.
  void moveBefore(llvm::Instruction &I) { moveTo(I, true); }
  /// They come before \p Early too, which has been emitted for \p I.
  void moveBefore(llvm::Instruction &I, llvm::Instruction &Early) {
    moveBefore(I);
    Place = &Early;
  }
  void moveAfter(llvm::Instruction &I) { moveTo(I, false); }
  /// They still belong to the same instruction, but come after what \p Builder
  /// has just emitted for them.
  void moveAfter(llvm::IRBuilderBase &Builder) {
    Place = Builder.GetInsertPoint()->getPrevNode();
    IsBefore = false;
  }
  llvm::Instruction &current() const { return *At; }

  /// One for each element of \p V.
  Shadows shadowsOf(llvm::Value *V);
  Shadow shadowOf(llvm::Value *V, unsigned Index = 0);
  /// The same, without what Adjust adds.
  Shadows plainShadowsOf(llvm::Value *V) const;
  void define(llvm::Value *V, Shadows Own);

  /// Returns the step's result. A step that could only give Clean is left out.
  Shadow add(Step New);
  /// For a phi, whose steps lie at the ends of its predecessors.
  Shadow addPhi(const Element &Of, const llvm::BasicBlock &In);

  // Common steps.
  Shadow mix(llvm::ArrayRef<Shadow> Operands, unsigned Bits);
  Shadow shift(abi::Operation How, Shadow A, unsigned Bits, unsigned Distance);
  Shadow masked(Shadow A, unsigned Bits, uint64_t Mask);
  Shadow truncated(Shadow A, unsigned Bits);
  Shadow signExtended(Shadow A, unsigned From, unsigned To);
  Shadow join(Shadow A, Shadow B, unsigned Bits);
  /// The same bits in elements of other widths, the lowest first.
  Shadows regroup(llvm::ArrayRef<Shadow> From, unsigned FromBits,
                  unsigned ToBits, unsigned ToCount);
  /// From here on, \p V is unwritten in full if \p Decider is at all.
  void decide(llvm::Value *V, Shadow Decider);
  /// Before the current instruction, unless that is ignored.
  void use(Shadow A, abi::Operation How = abi::Operation::Use);
  /// In a library, only of what was read from global memory.
  void useAsAddress(Shadow A);

  bool isIgnored() const { return isIgnoredAt(*At, Checker::Init, State); }
  /// CUB and Thrust sort and scan whatever lies beyond a tile's valid items on
  /// purpose.
  bool isInTileLibrary() const;
  bool isInLibrary() const;
  std::function<SiteTable::Chain()> siteOfUse() const;

  struct Definition {
    /// See abi::BitsPlace.
    unsigned Words;
    /// Null unless it is of a phi.
    const llvm::BasicBlock *PhiBlock = nullptr;
  };

  llvm::Function &F;
  ModuleState &State;
  const llvm::DataLayout &Layout;
  const llvm::DominatorTree Dominators;
  /// In reverse post-order of their blocks.
  std::vector<Step> Steps;
  std::vector<Definition> Definitions{{0}};
  /// Sees each element's shadow on its way to a step, and may replace it.
  std::function<Shadow(const Scalar &, Shadow)> Adjust;

private:
  void moveTo(llvm::Instruction &I, bool Precedes) {
    At = Place = &I;
    IsBefore = Precedes;
  }

  llvm::Instruction *At = nullptr, *Place = nullptr;
  bool IsBefore = false;
  llvm::DenseMap<llvm::Value *, Shadows> Known;
  /// Wherever a use dominates, the shadow has been reported already.
  llvm::DenseMap<Shadow, llvm::Instruction *> Uses;
};

} // namespace cudasan

#endif
