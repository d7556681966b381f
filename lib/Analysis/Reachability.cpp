// Which functions a kernel may run.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Reachability.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cudasan {

Reachability::Reachability(Module &M) {
  Callees[nullptr];
  for (Function &F : M) {
    if (!F.hasKernelCallingConv() &&
        F.hasAddressTaken(nullptr, /*IgnoreCallbackUses=*/false,
                          /*IgnoreAssumeLikeCalls=*/true,
                          /*IngoreLLVMUsed=*/true))
      Callees[nullptr].insert(&F);
    FunctionSet &Called = Callees[&F];
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I); Call && !Call->isInlineAsm())
        Called.insert(Call->getCalledFunction());
  }
}

FunctionSet Reachability::from(ArrayRef<Function *> Roots) const {
  FunctionSet Reached(from_range, Roots);
  for (size_t I = 0; I < Reached.size(); ++I)
    Reached.insert_range(Callees.at(Reached[I]));
  Reached.remove(nullptr);
  return Reached;
}

FunctionSet Reachability::directlyFrom(ArrayRef<Function *> Roots) const {
  FunctionSet Reached(from_range, Roots);
  for (size_t I = 0; I < Reached.size(); ++I)
    for (Function *Callee : Callees.at(Reached[I]))
      if (Callee)
        Reached.insert(Callee);
  return Reached;
}

bool Reachability::mayRecurse(ArrayRef<Function *> Roots) const {
  DenseMap<Function *, bool> IsOnStack;
  auto FindsCycle = [&](auto &Self, Function *F) -> bool {
    if (auto [Entry, IsNew] = IsOnStack.try_emplace(F, true); !IsNew)
      return Entry->second;
    for (Function *Callee : Callees.at(F))
      if (Self(Self, Callee))
        return true;
    IsOnStack[F] = false;
    return false;
  };
  return any_of(Roots,
                [&](Function *Root) { return FindsCycle(FindsCycle, Root); });
}

FunctionSet Reachability::recursiveFunctions(Module &M) const {
  FunctionSet Found;
  if (mayRecurse(to_vector(make_pointer_range(M))))
    for (Function &F : M)
      if (from(Callees.at(&F).getArrayRef()).contains(&F))
        Found.insert(&F);
  return Found;
}

} // namespace cudasan
