// A copy of a kernel that is told the bounds of its pointer arguments.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_CORE_BOUNDEDENTRY_H
#define CUDASAN_INSTRUMENTATION_CORE_BOUNDEDENTRY_H

#include "Analysis/GuardBuilder.h"
#include "Analysis/PointerBase.h"
#include "Analysis/Reachability.h"
#include "DeviceRuntime.h"
#include "ModuleState.h"
#include "cudasan/ABI/Bounded.h"

namespace cudasan {

/// Its checks of those pointers compare with the constant bank, and so take
/// no lookup and no register.
class BoundedEntry {
public:
  /// None unless \p Kernel looks up an argument and has room for another.
  static llvm::SmallVector<BoundedEntry, 2> copiesOf(llvm::Function &Kernel,
                                                     const Reachability &Calls,
                                                     ModuleState &State);

  /// An Apart entry. Each argument comes with whether it is written through.
  static std::optional<BoundedEntry>
  apartCopyOf(llvm::Function &Kernel,
              llvm::ArrayRef<std::pair<KernelArgument, bool>> Accessed,
              ModuleState &State);

  /// Keeps the entry for launches that pass \p Proof. That turns an Apart entry
  /// into a Proven one, and leaves a Whole one as it is.
  void assume(Guard Proof);
  bool isWhole() const { return Kind == abi::EntryKind::Whole; }
  bool isProven() const { return Kind == abi::EntryKind::Proven; }

  /// Asks the host for a race shadow in shared memory, but for launches that
  /// \p Unless admits. Returns the launch's abi::SharedSplit. The kernel still
  /// sees the size that the program gave.
  llvm::Value *emitSharedSplit(llvm::IRBuilderBase &Builder,
                               llvm::Align PerCell, Guard Unless);

  llvm::Function &function() const { return *Copy; }

  /// The number of the root that \p Pointer is an offset from.
  std::optional<unsigned> rootBehind(llvm::Value *Pointer) const;
  /// Whether \p Address is in the allocation of a written root.
  llvm::Value *emitIsWritten(llvm::IRBuilderBase &Builder,
                             llvm::Value *Address) const;

  /// Whether the host gives the bounds of \p Object.
  bool hasBoundsOf(const Origin &Object) const;

  /// Whether the bytes from \p Low to \p High after \p Position are within
  /// \p Object. Null unless the host can work that out in advance.
  llvm::Value *emitIsInBounds(llvm::IRBuilderBase &Builder,
                              llvm::Value *Position, int64_t Low, int64_t High,
                              const Origin &Object);

  /// Once all checks are code: names \p Entries, and describes them to the
  /// host.
  static void finish(llvm::MutableArrayRef<BoundedEntry> Entries,
                     ModuleState &State);

private:
  BoundedEntry(llvm::Function &Kernel, abi::EntryKind Kind,
               llvm::ArrayRef<KernelArgument> Arguments, ModuleState &State);

  void takeBoundsFromHost();
  void takeAlignmentFromHost();
  std::optional<unsigned> rootFor(std::optional<KernelArgument> Argument) const;
  std::optional<unsigned> rootAt(llvm::Value *Address) const;
  llvm::Value *emitSlotWord(llvm::IRBuilderBase &Builder, llvm::Type *Word,
                            size_t Slot, size_t Offset) const;
  bool isSlotWord(llvm::Value *V, size_t Slot, size_t Offset) const;
  void hideSharedShadow();
  std::string description() const;

  llvm::Function *Kernel, *Copy;
  abi::EntryKind Kind;
  llvm::SmallVector<abi::RootPlace> Roots;
  uint32_t WrittenRoots = 0, BytesPerCell = 0;
  llvm::SmallVector<abi::RangeRequest, 0> Ranges;
  Guard Proof;
};

using EntryByFunction = llvm::DenseMap<llvm::Function *, BoundedEntry *>;

} // namespace cudasan

#endif
