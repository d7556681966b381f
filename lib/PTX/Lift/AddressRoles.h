// Tells which of a lifted function's integers are addresses.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_PTX_LIFT_ADDRESSROLES_H
#define CUDASAN_PTX_LIFT_ADDRESSROLES_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/InstrTypes.h"

namespace cudasan::ptx {

/// PTX adds a pointer to an offset as it adds any two integers. Taking the
/// wrong one for the pointer would give a false alarm, so in doubt neither is
/// taken.
class AddressRoles {
public:
  /// In the order in which a value's role may rise as more is learnt.
  enum Role : uint8_t {
    /// A constant, a product, or anything else that is surely an offset.
    Number,
    /// A 64-bit parameter, a loaded value and the like.
    MaybeAddress,
    /// It comes from a variable, a `.ptr` parameter or a `cvta`.
    Address,
    /// It has two addresses in it, and so may lead from one object to another.
    Mixture,
  };

  explicit AddressRoles(llvm::Function &F);

  Role of(const llvm::Value *V) const;
  /// The operands whose object \p V keeps: one of a sum, or all of a choice.
  /// None if it has no such operand, and so stands for whatever it points to.
  llvm::SmallVector<llvm::Value *, 2> sourcesOf(llvm::Value *V) const;

private:
  Role infer(llvm::Instruction &I) const;
  Role ofArithmetic(llvm::BinaryOperator &I) const;
  /// Whether \p Pointer is a sum on a pointer before its `cvta`.
  bool isUnconverted(llvm::Value *Pointer) const;

  llvm::DenseMap<const llvm::Value *, Role> Roles;
};

} // namespace cudasan::ptx

#endif
