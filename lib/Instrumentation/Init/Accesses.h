// The steps and the quick tests of loads, stores and atomics.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_INIT_ACCESSES_H
#define CUDASAN_INSTRUMENTATION_INIT_ACCESSES_H

#include "Analysis/AtomicUpdate.h"
#include "Granules.h"
#include "Trail.h"
#include "llvm/IR/IntrinsicInst.h"

namespace cudasan {

/// Whether a function only loads from \p Copy, which is passed by value.
bool isOnlyRead(const llvm::Argument &Copy);

/// Whether the memory at \p Pointer never holds Poison of the fill.
bool isNeverFilled(llvm::Value *Pointer);

/// One element of a load or a store.
struct Access {
  llvm::Value *Pointer;
  Element Part;
  /// Of the pointer.
  llvm::Align Alignment;
  /// What is loaded or stored, if the kernel has it.
  Scalar Data;
  /// Null if it always happens.
  llvm::Value *Guard = nullptr;
  /// See emitOldByte.
  llvm::Value *OldByte = nullptr;
};

/// Sets the Step::Lines of \p Store.
void watchLines(Step &Store, const Access &Write);

class AccessFollower {
public:
  AccessFollower(Trail &Path, const Granules &Sizes)
      : Path(Path), Sizes(Sizes) {}

  /// These three add steps at the trail's position. A load that does not happen
  /// gives \p Otherwise.
  Shadow load(const Access &Read, Shadow Otherwise = Clean);
  void prepareStore(const Access &Write);
  void store(const Access &Write, Shadow Stored);
  /// Of the 32 bits \p Data of a matrix, which lies near \p Pointer.
  Shadow loadFragment(llvm::Value *Pointer, const Scalar &Data);

  // Atomics.cpp
  /// Before a floating-point atomic whose old value \c update cannot be given.
  /// \p Addend has the operand's bits as an integer, or is null.
  void useTarget(Access Target, llvm::Value *Addend);
  /// \p Old may be null.
  void update(llvm::Value *Pointer, llvm::Value *Old, unsigned Bits);

  /// Returns whether \p I is a load, a store, an atomic, a copy or a set.
  bool follow(llvm::Instruction &I);

  /// For each argument that isOnlyRead: the shadows of its pieces, and their
  /// width.
  llvm::DenseMap<llvm::Value *, std::pair<Shadows, unsigned>> Copied;

private:
  Step stepAt(abi::Operation Does, const Access &Of) const;
  std::function<SiteTable::Chain()> siteOfRead(llvm::Value *Pointer,
                                               uint64_t Size) const;
  bool isQuiet(llvm::Value *Pointer) const;
  void followLoad(llvm::LoadInst &Load);
  void followStore(llvm::StoreInst &Store, llvm::Value *OldByte);
  void followRange(llvm::MemIntrinsic &Range);
  void followAtomic(llvm::Instruction &I, const AtomicUpdate &Update);

  Trail &Path;
  const Granules &Sizes;
  mutable std::optional<llvm::SmallPtrSet<llvm::Value *, 4>> Swapped;
};

/// A load that other checkers leave alone.
llvm::LoadInst *emitOwnLoad(llvm::IRBuilderBase &Builder, llvm::Value *Pointer,
                            uint64_t Offset, unsigned Bytes);

} // namespace cudasan

#endif
