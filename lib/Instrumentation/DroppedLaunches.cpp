// Makes host code tell the runtime of failed launches whose result it discards.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DroppedLaunches.h"

#include "Instrumentation/Core/HostHook.h"
#include "cudasan/ABI/Core.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace cudasan {
namespace {

constexpr StringLiteral LaunchFunctions[] = {
    "cudaLaunchKernel", "cudaLaunchKernelExC", "cudaLaunchCooperativeKernel",
    "cuLaunchKernel",   "cuLaunchKernelEx",    "cuLaunchCooperativeKernel"};

enum class Fate : uint8_t { Dropped, Returned, Read };

Fate fateOf(const Value &Status);

/// Of a status that is assigned to \p Variable.
Fate fateIn(const AllocaInst &Variable) {
  if (!isAllocaPromotable(&Variable))
    return Fate::Read;
  if (count_if(Variable.users(), IsaPred<StoreInst>) > 1)
    return none_of(Variable.users(), IsaPred<LoadInst>) ? Fate::Dropped
                                                        : Fate::Read;
  Fate Found = Fate::Dropped;
  for (const User *By : Variable.users())
    if (isa<LoadInst>(By))
      Found = std::max(Found, fateOf(*By));
  return Found;
}

Fate fateOf(const Value &Status) {
  Fate Found = Fate::Dropped;
  for (const User *By : Status.users()) {
    auto *Store = dyn_cast<StoreInst>(By);
    if (Store && isa<AllocaInst>(Store->getPointerOperand()))
      Found = std::max(Found,
                       fateIn(*cast<AllocaInst>(Store->getPointerOperand())));
    else
      Found =
          std::max(Found, isa<ReturnInst>(By) ? Fate::Returned : Fate::Read);
  }
  return Found;
}

void announce(CallBase &Launch) {
  Instruction *Next = Launch.getNextNode();
  if (auto *Invoke = dyn_cast<InvokeInst>(&Launch))
    Next = &*SplitEdge(Invoke->getParent(), Invoke->getNormalDest())
                 ->getFirstInsertionPt();
  IRBuilder<> Builder(Next);
  Builder.SetCurrentDebugLocation(Launch.getDebugLoc());
  emitHostHook(Builder, Builder.CreateIsNotNull(&Launch),
               abi::LaunchResultDroppedName, &Launch);
}

} // namespace

void announceDroppedLaunches(Module &M) {
  SetVector<Function *> Launchers;
  for (const StringRef Name : LaunchFunctions)
    for (const StringRef Suffix : {"", "_ptsz"})
      if (Function *F = M.getFunction((Name + Suffix).str()))
        Launchers.insert(F);
  for (size_t I = 0; I < Launchers.size(); ++I)
    for (User *By : Launchers[I]->users()) {
      auto *Call = dyn_cast<CallBase>(By);
      if (!Call || Call->getCalledOperand() != Launchers[I] ||
          !Call->getType()->isIntegerTy(32))
        continue;
      if (const Fate Found = fateOf(*Call); Found == Fate::Returned)
        Launchers.insert(Call->getFunction());
      else if (Found == Fate::Dropped)
        announce(*Call);
    }
}

} // namespace cudasan
