// Values whose steps are put off until something computes with them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_INIT_DEFERRED_H
#define CUDASAN_INSTRUMENTATION_INIT_DEFERRED_H

#include "Trail.h"

namespace cudasan {

/// Two kinds of value pass through phis in a form of their own.
///
/// A variable that is unset on some paths, as in `int best; if (c) best = i;`,
/// is common in correct code. The kernel itself keeps track of that, in a
/// register, so that the thread does not have to interpret meanwhile.
///
/// The accumulators of a matrix product are tested for a NaN once they are
/// used.
class Deferred {
public:
  /// Sets the trail's Adjust.
  explicit Deferred(Trail &Path);

  /// The shadow that \p Phi gets from element \p Index of \p Incoming.
  Shadow incoming(llvm::PHINode &Phi, llvm::Value *Incoming, unsigned Index);

private:
  void findUnsetVariables();
  void findProducts();
  Shadow adjust(const llvm::Instruction &User, const Scalar &Given, Shadow Own);

  Trail &Path;
  /// The site of the declaration whose Poison a value is at present, or 0.
  llvm::DenseMap<const llvm::Value *, llvm::Value *> Sites;
  llvm::DenseMap<const llvm::Value *, abi::NanFormat> Products;
};

} // namespace cudasan

#endif
