// The bytes that a thread's address covers in a matrix load or store.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ANALYSIS_MATRIXEXTENT_H
#define CUDASAN_ANALYSIS_MATRIXEXTENT_H

#include "llvm/IR/IRBuilder.h"

/// \p Words are an instruction's modifiers, or the parts of an intrinsic's
/// name. The result is null if they are not understood.
namespace cudasan {

/// For `ldmatrix` and `stmatrix`: one row, or nothing in the lanes whose
/// address is not used.
llvm::Value *emitRowSize(llvm::IRBuilderBase &Builder,
                         llvm::ArrayRef<llvm::StringRef> Words);

/// For `wmma`: from the tile's first element to its last. \p Stride is null
/// for a tile without gaps.
llvm::Value *emitTileSize(llvm::IRBuilderBase &Builder,
                          llvm::ArrayRef<llvm::StringRef> Words,
                          llvm::Value *Stride);

} // namespace cudasan

#endif
