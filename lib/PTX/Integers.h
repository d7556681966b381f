// Turns PTX's integer arithmetic into IR.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_PTX_INTEGERS_H
#define CUDASAN_PTX_INTEGERS_H

#include "Parser.h"
#include "llvm/IR/IRBuilder.h"

namespace cudasan::ptx {

/// Such as "u32", "b16" or "pred".
bool isIntegerType(llvm::StringRef Modifier);

/// Of a mnemonic, or of an operator in an expression.
std::optional<llvm::Instruction::BinaryOps>
binaryOperation(llvm::StringRef Name);

/// Null if an operand is. Unlike IR's shifts, PTX's take any count.
llvm::Value *emitBinary(llvm::IRBuilderBase &Builder,
                        llvm::Instruction::BinaryOps Operation,
                        llvm::Value *Left, llvm::Value *Right);

/// Gives an operand as an integer of that many bits, or null.
using OperandReader =
    llvm::function_ref<llvm::Value *(const Operand &, unsigned Bits)>;

/// What \p S writes to its first operand. Null if an operand is not known, or
/// \p S is not among the instructions that addresses and conditions are made
/// of.
llvm::Value *emitIntegerResult(llvm::IRBuilderBase &Builder, const Statement &S,
                               OperandReader Read);

} // namespace cudasan::ptx

#endif
