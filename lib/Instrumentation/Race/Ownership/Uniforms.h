// Values that are the same in all threads, and known when a thread starts.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_RACE_OWNERSHIP_UNIFORMS_H
#define CUDASAN_INSTRUMENTATION_RACE_OWNERSHIP_UNIFORMS_H

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/InstSimplifyFolder.h"
#include "llvm/IR/IRBuilder.h"

#include <optional>

namespace cudasan {

using EntryBuilder = llvm::IRBuilder<llvm::InstSimplifyFolder>;

/// `threadIdx.x` to `blockIdx.z`, in that order.
constexpr unsigned ThreadIds = 3, AllIds = 6;
/// Which of those \p V reads, if any.
std::optional<unsigned> idReadBy(const llvm::Value *V);

/// A constant times some uniform values, such as `4 * n * blockDim.x`.
struct Product {
  bool operator==(const Product &Other) const {
    return Factor == Other.Factor && Symbols == Other.Symbols;
  }
  Product operator*(const Product &Other) const;
  /// None unless \p Divisor divides it whatever the symbols are.
  std::optional<Product> over(const Product &Divisor) const;

  int64_t Factor = 1;
  /// Sorted, as numbered by Uniforms.
  llvm::SmallVector<unsigned, 3> Symbols = {};
};

/// No two of the products have the same symbols, and none is zero.
struct Sum : llvm::SmallVector<Product, 2> {
  void add(const Product &Term);
};

class Uniforms {
public:
  /// The first \p VaryingIds ids differ among the threads. So `blockIdx` is
  /// uniform where only the threads of one block matter.
  Uniforms(EntryBuilder &AtEntry, unsigned VaryingIds)
      : AtEntry(AtEntry), VaryingIds(VaryingIds) {}

  unsigned varyingIds() const { return VaryingIds; }
  bool includes(llvm::Value *V);
  /// \p V is a uniform integer.
  Product symbolFor(llvm::Value *V);
  /// The value in a usual launch, by which strides are put in order.
  double guess(const Product &Of) const;

  // These emit at the kernel's start. Integers have 64 bits.
  EntryBuilder &builder() const { return AtEntry; }
  llvm::Value *emitCopy(llvm::Value *Uniform);
  llvm::Value *emit(const Product &Of);
  llvm::Value *emit(const Sum &Of);
  /// How many values an id takes.
  llvm::Value *emitCountOf(unsigned Id);

private:
  bool isComputedFromUniforms(llvm::Instruction &I);

  EntryBuilder &AtEntry;
  const unsigned VaryingIds;
  llvm::DenseMap<llvm::Value *, bool> IsUniform;
  llvm::DenseMap<llvm::Value *, llvm::Value *> Copies;
  llvm::SmallSetVector<llvm::Value *, 8> Symbols;
  unsigned Depth = 0;
};

} // namespace cudasan

#endif
