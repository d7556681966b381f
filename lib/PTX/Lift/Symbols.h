// Gives the variables and functions of linked PTX modules their IR, as they are
// met.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_PTX_LIFT_SYMBOLS_H
#define CUDASAN_PTX_LIFT_SYMBOLS_H

#include "Lift.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"

#include <deque>

namespace cudasan::ptx {

/// The IR's address space for a state space such as "shared::cta". Global and
/// constant addresses count as generic ones, which have the same values.
std::optional<unsigned> addressSpaceOf(llvm::StringRef Space);

/// The integer that holds a scalar, or the array that holds anything else.
llvm::Type *typeOf(const Variable &V, llvm::LLVMContext &Context);
/// Whether a parameter is passed as a `byval` pointer.
bool isAggregate(const Variable &V);

/// Also keeps the first error of the lift. After one, the IR is thrown away.
class Symbols {
public:
  struct Definition {
    const Unit *In;
    const Routine *Source;
    llvm::Function *Lifted;
  };
  /// One of the two is set, unless the name is unknown.
  struct Symbol {
    const Unit *In = nullptr;
    const Variable *Data = nullptr;
    const Routine *Code = nullptr;
  };

  Symbols(llvm::ArrayRef<Unit> Linked, const LiftOptions &Opts,
          llvm::Module &M);

  void requestKernels();
  /// A function that has been declared and needs its body.
  std::optional<Definition> nextToLift();

  Symbol find(llvm::StringRef Name, const Unit &From) const;
  /// For a variable that is declared within a function.
  const Variable &keep(const Variable &V) { return Kept.emplace_back(V); }
  /// Each is null after an error.
  llvm::GlobalVariable *variable(const Symbol &Of);
  llvm::Function *function(const Symbol &Of);

  /// The value of a pointer to a function, as a 64-bit integer. Where a
  /// variable such as a virtual table starts out with it, this is the original
  /// module's value, which unlifted kernels understand too. Otherwise nothing
  /// tells that value, and this is a made-up one.
  llvm::Value *addressOf(const Symbol &Of, llvm::IRBuilderBase &Builder);
  /// The functions that an indirect call may reach.
  llvm::ArrayRef<Symbol> addressTaken();
  bool hasOwnFunctionAddresses() const { return HasOwnAddresses; }

  const LiftOptions &options() const { return Opts; }
  void fail(const llvm::Twine &Why);
  void fail(llvm::Error Why) { fail(toString(std::move(Why))); }
  bool hasFailed() const { return !Problem.empty(); }
  llvm::Error takeError() const;

private:
  struct Holder {
    const Variable *Of;
    uint64_t Offset;
  };

  void findTakenAddresses();
  llvm::Constant *initializerOf(const Symbol &Of);
  llvm::ConstantInt *madeUpAddressOf(const Routine &F);

  llvm::ArrayRef<Unit> Linked;
  const LiftOptions &Opts;
  llvm::Module &M;
  std::map<const Unit *, llvm::StringMap<Symbol>> Own;
  llvm::StringMap<Symbol> Visible;
  llvm::DenseMap<const void *, llvm::GlobalValue *> Made;
  std::deque<Definition> Pending;
  std::deque<Variable> Kept;

  std::optional<std::vector<Symbol>> Taken;
  /// For each of those: its number, and a variable that starts out with it.
  llvm::DenseMap<const Routine *, std::pair<size_t, std::optional<Holder>>>
      Addresses;
  llvm::DenseMap<const Routine *, llvm::GlobalVariable *> ImportedAddresses;
  bool HasOwnAddresses = false;
  std::string Problem;
};

} // namespace cudasan::ptx

#endif
