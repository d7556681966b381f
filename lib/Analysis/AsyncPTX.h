// Finds Hopper's asynchronous operations in inline PTX.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ANALYSIS_ASYNCPTX_H
#define CUDASAN_ANALYSIS_ASYNCPTX_H

#include "AsyncOperation.h"
#include "PTX/Evaluator.h"

namespace cudasan {

/// Whether the text of an asm statement may have any.
bool mayHaveAsyncOperation(llvm::StringRef Text);

/// Whether \p S, in the statement \p Call, is a `try_wait` or a `test_wait`
/// whose answer nothing tests. It is then no wait: it may return before the
/// phase is over.
bool isIgnoredWait(const llvm::CallBase &Call,
                   llvm::ArrayRef<ptx::Statement> Body,
                   const ptx::Statement &S);

/// Adds those of \p Body[Index], which is the next statement for \p Values.
/// Returns false for a copy or a product that is not understood.
bool findAsyncOperations(llvm::CallBase &Call,
                         llvm::ArrayRef<ptx::Statement> Body, size_t Index,
                         ptx::Evaluator &Values,
                         llvm::SmallVectorImpl<AsyncOperation> &Found);

} // namespace cudasan

#endif
