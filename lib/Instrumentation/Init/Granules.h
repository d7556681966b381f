// How small a part of a word of shared or local memory can be told apart.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_INIT_GRANULES_H
#define CUDASAN_INSTRUMENTATION_INIT_GRANULES_H

#include "Instrumentation/Core/Findings.h"
#include "cudasan/ABI/Steps.h"
#include "llvm/IR/Instructions.h"

namespace cudasan {

/// The memory that \p I may change, if it is no atomic and no call of a
/// function.
Spaces writtenBy(llvm::Instruction &I);

/// Whether \p I may write shared or local memory with no step to show for it.
bool writesUnseen(llvm::Instruction &I);

/// The same for global memory, and a whole function.
bool writesGlobalUnseen(llvm::Function *F);

/// writesUnseen, or whether it writes such memory without a test for real bytes
/// and shorts that equal Poison's.
bool mayHideRealParts(llvm::Instruction &I);

/// Whether \p Call is of a function of the program, and not of an intrinsic,
/// inline PTX, a check or CUDA's own.
bool callsProgram(const llvm::CallBase &Call);

/// A short that equals half of Poison is unwritten only if no store of real
/// data can have gone unnoticed. That takes a finer test at each of the
/// variable's loads and stores, so it is done where the kernel stores such a
/// part.
class Granules {
public:
  /// \p IsAllSeen: the module is unoptimised, and nothing in it
  /// mayHideRealParts.
  Granules(llvm::Function &F, bool IsAllSeen);

  /// Some of abi::AccessFlag.
  uint8_t flagsFor(llvm::Value *Pointer, bool IsStore) const;

  /// See abi::Program::Kernel.
  uint32_t Kernel = 0;

private:
  void addStore(llvm::Value *Pointer, uint64_t Bytes);

  bool IsAllSeen, IsSealed;
  /// The fewest bytes that are stored at once into each variable, and into any.
  llvm::DenseMap<llvm::Value *, uint64_t> Narrowest;
  uint64_t NarrowestOfAll = abi::WordSize;
};

} // namespace cudasan

#endif
