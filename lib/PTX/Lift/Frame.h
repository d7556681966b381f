// The registers and variables of the function that is being lifted.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_PTX_LIFT_FRAME_H
#define CUDASAN_PTX_LIFT_FRAME_H

#include "Symbols.h"

namespace cudasan::ptx {

/// A literal as an integer with the bits of a value of the PTX type \p As. Null
/// if \p Op is no literal.
llvm::Constant *constantOf(const Operand &Op, llvm::IntegerType *Wanted,
                           llvm::StringRef As = "");

/// Each register is an alloca, which is later promoted. All addresses are
/// integers at first, as in PTX: see recoverPointers.
class Frame {
public:
  Frame(const Symbols::Definition &Of, Symbols &Known);

  void openScope() { Scopes.emplace_back(); }
  void closeScope();
  void declareRegisters(const Statement &S);
  /// Also takes parameters, and `.shared` variables.
  void declare(const Variable &V);
  /// Gives \p Name the pointer \p To, in the state space \p Space.
  void bind(llvm::StringRef Name, llvm::Value *To, llvm::StringRef Space);

  /// Null if there is no such register.
  llvm::AllocaInst *findRegister(llvm::StringRef Name);
  llvm::AllocaInst *registerOf(const Operand &Op);
  /// A variable's address in its own state space. Null for any other name.
  llvm::Value *findVariable(llvm::StringRef Name);
  /// The generic address of a `.param` variable, or null.
  llvm::Value *findParameter(llvm::StringRef Name);
  Symbols::Symbol findSymbol(llvm::StringRef Name) const {
    return Known.find(Name, *Of.In);
  }

  /// A register, a literal, an address or a special register, as an integer.
  /// Null if it is none that the IR can express.
  llvm::Value *read(const Operand &Op, unsigned Bits, llvm::StringRef As = "");
  /// Where \p Op is `[a+4]`, or that without its brackets. Null as above.
  llvm::Value *pointer(const Operand &Op, unsigned Space);
  /// Extends \p V to the register's width.
  void write(const Operand &To, llvm::Value *V, bool IsSigned = false);
  /// Between types of one width, or between integers.
  llvm::Value *convert(llvm::Value *V, llvm::Type *To, bool IsSigned = false);
  llvm::Value *addressAsInteger(llvm::Value *Pointer);

  /// The address space of a state space. A kernel's parameters have generic
  /// addresses, and a function's have local ones.
  std::optional<unsigned> spaceNamed(llvm::StringRef Space) const;

  llvm::AllocaInst *addLocal(llvm::Type *Held, llvm::Align Alignment);
  /// Turns registers and parameters into SSA values.
  void promote();

  const Symbols::Definition Of;
  Symbols &Known;
  llvm::IRBuilder<> Builder;
  /// While it is set, a register keeps its value unless this is true.
  llvm::Value *Guard = nullptr;
  /// What a pragma has said of the next instruction: see setUsedBytes.
  std::optional<uint32_t> UsedBytes;

private:
  struct Scope {
    /// `%r<8>` is under "%r", with the count 8.
    llvm::StringMap<std::pair<llvm::Type *, unsigned>> Declared;
    llvm::StringMap<llvm::AllocaInst *> Registers;
    llvm::StringMap<std::pair<llvm::Value *, llvm::StringRef>> Variables;
  };

  llvm::Value *readName(llvm::StringRef Name);

  std::vector<Scope> Scopes;
  std::vector<llvm::AllocaInst *> Registers;
};

} // namespace cudasan::ptx

#endif
