// The kernel's own tests for Poison in what it loads and stores.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_INIT_FILTERS_H
#define CUDASAN_INSTRUMENTATION_INIT_FILTERS_H

// A test may hit where nothing is unwritten, since the runtime has the last
// word. It must hit wherever the runtime would find something.

#include "Accesses.h"

namespace cudasan {

/// Comes after the access. \p Flags are the step's.
llvm::Value *emitPoisonTest(llvm::IRBuilderBase &Builder, const Access &Made,
                            bool IsStore, uint8_t Flags, uint32_t Kernel);

/// Comes before a narrow store: whether it is the first to these bytes, in a
/// block that follows partly written words.
llvm::Value *emitFirstStoreTest(llvm::IRBuilderBase &Builder,
                                const Access &Write);

/// Loads the byte that \p Store is about to replace with Poison's own, which
/// tells the first byte of a new word from the last of a word of data. If it
/// stores another byte, the result is arbitrary. Null if it never stores such a
/// byte.
llvm::Instruction *emitOldByte(llvm::StoreInst &Store);

/// A test may give how far a word lies above the first with Poison's upper
/// half. One instruction then both subtracts and keeps the least of many. \p
/// Least may be null.
llvm::Value *emitNearer(llvm::IRBuilderBase &Builder, llvm::Value *Least,
                        llvm::Value *Distance);
llvm::Value *emitIsNear(llvm::IRBuilderBase &Builder, llvm::Value *Distance);

/// For an integer of whole words, or of whole halves.
llvm::Value *emitWordTest(llvm::IRBuilderBase &Builder, llvm::Value *Bits);
llvm::Value *emitHalfTest(llvm::IRBuilderBase &Builder, llvm::Value *Bits);

} // namespace cudasan

#endif
