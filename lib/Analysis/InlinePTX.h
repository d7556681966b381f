// What a statement of inline PTX does to memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ANALYSIS_INLINEPTX_H
#define CUDASAN_ANALYSIS_INLINEPTX_H

#include "MemoryAccess.h"

namespace llvm {
class CallBase;
} // namespace llvm

namespace cudasan {

/// Takes the statements of one function, in order.
class PTXAccessFinder {
public:
  /// Emits the addresses and sizes ahead of \p Call. Returns false if it also
  /// touches memory in a way that is not understood.
  bool describe(llvm::CallBase &Call,
                llvm::SmallVectorImpl<MemoryAccess> &Found);

private:
  unsigned OpenScopes = 0;
};

enum class PlainPTX : uint8_t { No, Loads, StoresToShared, Stores };

/// Whether \p I is inline PTX that is no more than ordinary loads and stores,
/// which may be copied and need no other thread. Clang marks all as convergent.
PlainPTX classifyPlainPTX(const llvm::Instruction &I);

} // namespace cudasan

#endif
