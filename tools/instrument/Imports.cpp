// Lets a checked kernel reach the variables of its original module.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Imports.h"

#include "PTX/Lift/Lift.h"
#include "cudasan/ABI/Launcher.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace cudasan {
namespace {

StringRef importedName(const Value &V) {
  auto *Variable = dyn_cast<GlobalVariable>(&V);
  return Variable
             ? Variable->getAttribute(ptx::ImportAttribute).getValueAsString()
             : "";
}

std::string askForAddress(const GlobalVariable &Holder, uint64_t Offset,
                          const Value &Of) {
  return formatv("{0} {1} {2} {3}\n", abi::answer::Address, Holder.getName(),
                 Offset, importedName(Of));
}

/// The list of variables, by which the device runtime finds their bounds, is
/// the one table that has their addresses.
std::string askWithin(GlobalVariable &Holder, const Constant &Part,
                      uint64_t Offset) {
  if (const Value *Target = Part.stripPointerCasts();
      !importedName(*Target).empty())
    return askForAddress(Holder, Offset, *Target);
  std::string Lines;
  if (auto *Struct = dyn_cast<ConstantStruct>(&Part))
    for (const Use &Member : Struct->operands())
      Lines +=
          askWithin(Holder, *cast<Constant>(Member),
                    Offset + Holder.getDataLayout()
                                 .getStructLayout(Struct->getType())
                                 ->getElementOffset(Member.getOperandNo()));
  return Lines;
}

void loadFrom(GlobalVariable &Slot, GlobalVariable &Imported) {
  convertUsersOfConstantsToInstructions(&Imported);
  DenseMap<Function *, Value *> Loaded;
  for (Use &U : make_early_inc_range(Imported.uses()))
    if (auto *By = dyn_cast<Instruction>(U.getUser())) {
      Value *&Address = Loaded[By->getFunction()];
      if (!Address)
        Address = IRBuilder<>(&*By->getFunction()
                                    ->getEntryBlock()
                                    .getFirstNonPHIOrDbgOrAlloca())
                      .CreateLoad(Imported.getType(), &Slot);
      U.set(Address);
    }
}

} // namespace

std::string bindImports(Module &M) {
  std::string Lines;
  SmallVector<GlobalVariable *> Imported;
  for (GlobalVariable &Variable : M.globals()) {
    if (Variable.hasAttribute(ptx::ImportedWordAttribute)) {
      Lines += formatv(
          "{0} {1} {2} {3}\n", abi::answer::Word, Variable.getName(),
          Variable.getAttribute(ptx::ImportedWordAttribute).getValueAsString(),
          importedName(Variable));
    } else if (!importedName(Variable).empty()) {
      Imported.push_back(&Variable);
    } else if (const std::string Within =
                   Variable.hasInitializer()
                       ? askWithin(Variable, *Variable.getInitializer(), 0)
                       : "";
               !Within.empty()) {
      Lines += Within;
      Variable.setConstant(false);
      Variable.setExternallyInitialized(true);
      Variable.setLinkage(GlobalValue::ExternalLinkage);
    }
  }
  for (const auto [Index, Variable] : enumerate(Imported)) {
    auto *Null = Constant::getNullValue(Variable->getType());
    auto *Slot = new GlobalVariable(
        M, Null->getType(), /*isConstant=*/false, GlobalValue::ExternalLinkage,
        Null, "__cudasan_import_" + Twine(Index), nullptr,
        GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_CONST,
        /*isExternallyInitialized=*/true);
    Slot->setAlignment(Align(sizeof(uint64_t)));
    loadFrom(*Slot, *Variable);
    if (!Slot->use_empty())
      Lines += askForAddress(*Slot, 0, *Variable);
    Variable->replaceAllUsesWith(Null);
    Variable->eraseFromParent();
  }
  return Lines;
}

} // namespace cudasan
