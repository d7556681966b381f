// Gives __managed__ variables, which Clang lacks, one copy for both sides.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Instrumentation/ManagedVariables.h"

#include "cudasan/ManagedVariable.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"

using namespace llvm;

namespace cudasan {
namespace {

void markManagedOnDevice(GlobalVariable &Variable) {
  LLVMContext &Context = Variable.getContext();
  Variable.setSection("");
  Variable.getParent()
      ->getOrInsertNamedMetadata("nvvm.annotations")
      ->addOperand(MDNode::get(Context, {ValueAsMetadata::get(&Variable),
                                         MDString::get(Context, "managed"),
                                         ValueAsMetadata::get(ConstantInt::get(
                                             Type::getInt32Ty(Context), 1))}));
}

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

/// Clang initialises a local array or struct by copying such a constant.
bool storeInPlaceOfCopies(GlobalVariable &Holder) {
  if (!Holder.hasPrivateLinkage() || !Holder.isConstant() ||
      !all_of(Holder.users(), IsaPred<MemCpyInst>))
    return false;
  for (User *By : make_early_inc_range(Holder.users())) {
    auto *Copy = cast<MemCpyInst>(By);
    IRBuilder<>(Copy).CreateAlignedStore(Holder.getInitializer(),
                                         Copy->getDest(), Copy->getDestAlign());
    Copy->eraseFromParent();
  }
  Holder.eraseFromParent();
  return true;
}

bool isRegistration(const User &By) {
  const auto *Call = dyn_cast<CallInst>(&By);
  return Call && Call->getCalledOperand()->getName() == "__cudaRegisterVar";
}

/// The symbol is renamed so that a file which takes it for an ordinary variable
/// fails to link, and hidden so that each library has its own.
GlobalVariable *makeManagedRecord(GlobalVariable &Shadow) {
  Module &M = *Shadow.getParent();
  Type *Bytes = ArrayType::get(Type::getInt8Ty(M.getContext()),
                               sizeof(abi::ManagedVariable));
  auto *Record = new GlobalVariable(
      M, Bytes, /*isConstant=*/false, Shadow.getLinkage(),
      Shadow.isDeclaration() ? nullptr : Constant::getNullValue(Bytes),
      Shadow.getName() + ".managed");
  Record->setSection(abi::ManagedSection);
  Record->setAlignment(Align::Of<abi::ManagedVariable>());
  Record->setNoSanitizeMetadata();
  if (!Record->hasLocalLinkage())
    Record->setVisibility(GlobalValue::HiddenVisibility);
  if (Shadow.hasComdat())
    Record->setComdat(M.getOrInsertComdat(Record->getName()));
  return Record;
}

void redirectOnHost(GlobalVariable &Shadow) {
  Module &M = *Shadow.getParent();
  SetVector<GlobalVariable *> Holders;
  findHolders(Shadow, Holders);
  for (GlobalVariable *Holder : Holders)
    if (!storeInPlaceOfCopies(*Holder))
      M.getContext().emitError(
          "the address of the __managed__ variable '" +
          demangle(Shadow.getName()) +
          "' is not a constant, so it cannot initialise '" +
          demangle(Holder->getName()) + "'; assign it at run time");
  convertUsersOfConstantsToInstructions(&Shadow);

  FunctionCallee AddressOf = M.getOrInsertFunction(
      abi::ManagedAddressName, Shadow.getType(), Shadow.getType());
  // The address never changes, so one call can serve many uses.
  cast<Function>(AddressOf.getCallee())->setDoesNotAccessMemory();
  cast<Function>(AddressOf.getCallee())->setDoesNotThrow();

  GlobalVariable *Record = makeManagedRecord(Shadow);
  DenseMap<BasicBlock *, Value *> AtEndOf;
  for (Use &U : make_early_inc_range(Shadow.uses())) {
    auto *By = dyn_cast<Instruction>(U.getUser());
    if (!By || isRegistration(*By))
      continue;
    auto *Phi = dyn_cast<PHINode>(By);
    if (!Phi) {
      U.set(IRBuilder<>(By).CreateCall(AddressOf, Record));
      continue;
    }
    // A phi may list one block several times, always with the same value.
    BasicBlock *From = Phi->getIncomingBlock(U);
    Value *&Address = AtEndOf[From];
    if (!Address)
      Address =
          IRBuilder<>(From->getTerminator()).CreateCall(AddressOf, Record);
    U.set(Address);
  }
  Shadow.replaceAllUsesWith(Record);
  Shadow.eraseFromParent();
}

} // namespace

PreservedAnalyses ManagedVariablesPass::run(Module &M,
                                            ModuleAnalysisManager &) {
  SmallVector<GlobalVariable *> Variables;
  for (GlobalVariable &Variable : M.globals())
    if (Variable.getSection() == abi::ManagedSection &&
        !Variable.getName().ends_with(".managed"))
      Variables.push_back(&Variable);
  for (GlobalVariable *Variable : Variables)
    if (M.getTargetTriple().isNVPTX())
      markManagedOnDevice(*Variable);
    else
      redirectOnHost(*Variable);
  return Variables.empty() ? PreservedAnalyses::all()
                           : PreservedAnalyses::none();
}

} // namespace cudasan
