// Gives __managed__ variables, which Clang lacks, one copy for both sides.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ManagedVariables.h"

#include "AddressInitializers.h"
#include "cudasan/ABI/ManagedVariable.h"
#include "llvm/IR/IRBuilder.h"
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
  initializeAtRunTime(Shadow, "__managed__");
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
