// What the operands of a statement's instructions refer to.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_CPU_PTX_REGISTERS_H
#define CUDASAN_CPU_PTX_REGISTERS_H

#include "PTX/Parser.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/IRBuilder.h"

namespace cudasan::cpu {

/// Holds untyped bits.
struct Register {
  llvm::Value *Slot = nullptr;
  llvm::IntegerType *Type = nullptr;
  /// An "m" operand: the slot holds an address, and needs no brackets.
  bool IsMemory = false;
};

class Registers {
public:
  /// Slots go into the block that \p Function starts with.
  Registers(const llvm::InlineAsm &Statement, llvm::Function &Function)
      : Statement(Statement), Function(Function) {}

  bool hasSideEffects() const;

  /// Gives each of the statement's operands a register.
  llvm::Error bindArguments(llvm::IRBuilderBase &Builder);
  void emitReturn(llvm::IRBuilderBase &Builder);

  /// \p Rest is the text from the start of the scope, whose labels may be used
  /// before they are placed.
  llvm::Error openScope(llvm::ArrayRef<ptx::Statement> Rest);
  void closeScope() { Scopes.pop_back(); }
  size_t depth() const { return Scopes.size(); }
  llvm::Error declare(const ptx::Statement &Declaration);

  /// The slot is null if there is no such register.
  Register find(const ptx::Operand &Operand);
  llvm::BasicBlock *findLabel(llvm::StringRef Name) const;
  /// The carry flag.
  Register carry();

private:
  struct Scope {
    llvm::StringMap<Register> Registers;
    llvm::StringMap<llvm::BasicBlock *> Labels;
  };

  Register makeLocal(unsigned Bits);
  Register makeLasting(llvm::StringRef Name);

  const llvm::InlineAsm &Statement;
  llvm::Function &Function;
  std::vector<Register> Arguments, Results;
  std::vector<Scope> Scopes;
};

} // namespace cudasan::cpu

#endif
