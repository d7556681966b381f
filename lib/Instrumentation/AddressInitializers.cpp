// Rewrites initialisers that hold an address which is not a constant.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "AddressInitializers.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cudasan {
namespace {

/// Finds the globals whose initialisers hold \p Address, but for the
/// compiler's lists and the entries that register relocatable code.
void findHolders(Constant &Address, SetVector<GlobalVariable *> &Holders) {
  for (User *By : Address.users()) {
    auto *Global = dyn_cast<GlobalVariable>(By);
    if (!Global && isa<Constant>(By))
      findHolders(*cast<Constant>(By), Holders);
    else if (Global && !Global->getName().starts_with("llvm.") &&
             !Global->getName().starts_with("__clang_gpu_used_external") &&
             Global->getSection() != "llvm_offload_entries")
      Holders.insert(Global);
  }
}

/// Returns false if \p Source has any use but as the source of a copy.
bool findCopies(Constant &Source, SmallVectorImpl<MemCpyInst *> &Copies) {
  return all_of(Source.users(), [&](User *By) {
    if (auto *Copy = dyn_cast<MemCpyInst>(By)) {
      Copies.push_back(Copy);
      return true;
    }
    return isa<ConstantExpr>(By) && isa<AddrSpaceCastOperator>(By) &&
           findCopies(*cast<Constant>(By), Copies);
  });
}

bool storeInPlaceOfCopies(GlobalVariable &Holder) {
  SmallVector<MemCpyInst *> Copies;
  if (!Holder.hasPrivateLinkage() || !Holder.isConstant() ||
      !findCopies(Holder, Copies))
    return false;
  for (MemCpyInst *Copy : Copies) {
    IRBuilder<>(Copy).CreateAlignedStore(Holder.getInitializer(),
                                         Copy->getDest(), Copy->getDestAlign());
    Copy->eraseFromParent();
  }
  Holder.removeDeadConstantUsers();
  Holder.eraseFromParent();
  return true;
}

} // namespace

void initializeAtRunTime(GlobalVariable &Variable, StringRef Qualifier) {
  SetVector<GlobalVariable *> Holders;
  findHolders(Variable, Holders);
  for (GlobalVariable *Holder : Holders)
    if (!storeInPlaceOfCopies(*Holder))
      Variable.getContext().emitError(
          "the address of the " + Qualifier + " variable '" +
          demangle(Variable.getName()) +
          "' is not a constant, so it cannot initialise '" +
          demangle(Holder->getName()) + "'; assign it at run time");
}

} // namespace cudasan
