// Links retargeted device code into the host's module, and registers it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Retarget.h"
#include "cudasan/ABI/CPU.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Frontend/Offloading/OffloadWrapper.h"
#include "llvm/Frontend/Offloading/Utility.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Object/OffloadBinary.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace cudasan::cpu {
namespace {

SmallVector<GlobalVariable *> inSection(Module &M, StringRef Section) {
  SmallVector<GlobalVariable *> Found;
  for (GlobalVariable &Variable : M.globals())
    if (Variable.getSection() == Section)
      Found.push_back(&Variable);
  return Found;
}

StringRef contents(const GlobalVariable &Bytes) {
  auto *Data = dyn_cast<ConstantDataArray>(Bytes.getInitializer());
  return Data ? Data->getRawDataValues() : "";
}

void erase(GlobalVariable &Variable) {
  removeFromUsedLists(*Variable.getParent(),
                      [&](Constant *Used) { return Used == &Variable; });
  Variable.removeDeadConstantUsers();
  Variable.eraseFromParent();
}

/// Relocatable code is registered by code that the device link would make.
/// There is no such link, so each file gets that code for itself.
Error registerRelocatable(Module &Host, GlobalVariable &Embedded) {
  SmallVector<object::OffloadFile> Files;
  if (Error Failure = object::extractOffloadBinaries(
          {contents(Embedded), "device code"}, Files))
    return Failure;
  if (Files.size() != 1)
    return createStringError("expected code for one architecture");
  erase(Embedded);
  if (NamedMDNode *List = Host.getNamedMetadata("llvm.embedded.objects"))
    List->eraseFromParent();

  SmallVector<Constant *> Entries;
  for (GlobalVariable *Entry : inSection(Host, "llvm_offload_entries")) {
    Entries.push_back(Entry->getInitializer());
    erase(*Entry);
  }
  auto *Type = ArrayType::get(offloading::getEntryTy(Host), Entries.size());
  auto *Begin = new GlobalVariable(Host, Type, /*isConstant=*/true,
                                   GlobalValue::PrivateLinkage,
                                   ConstantArray::get(Type, Entries));
  auto *End = new GlobalVariable(Host, Type, /*isConstant=*/true,
                                 GlobalValue::ExternalLinkage, nullptr);
  const StringRef Image = Files.front().getBinary()->getImage();
  Error Failure = offloading::wrapCudaBinary(
      Host, ArrayRef(Image.data(), Image.size()), {Begin, End});
  End->replaceAllUsesWith(ConstantExpr::getGetElementPtr(
      Type, Begin, ConstantInt::get(Type::getInt32Ty(Host.getContext()), 1)));
  End->eraseFromParent();
  return Failure;
}

Error replaceFatBinary(Module &Host, GlobalVariable &Wrapper) {
  constexpr unsigned MagicField = 0, DataField = 2;
  auto *Old = cast<ConstantStruct>(Wrapper.getInitializer());
  auto *Binary = cast<GlobalVariable>(Old->getOperand(DataField));
  // Clang may add a null to what it embeds.
  const StringRef Bitcode = contents(*Binary).take_front(
      alignDown(contents(*Binary).size(), sizeof(uint32_t)));
  Expected<std::unique_ptr<Module>> Device =
      parseBitcodeFile({Bitcode, "device code"}, Host.getContext());
  if (!Device)
    return Device.takeError();
  if (!(*Device)->getGlobalVariable(DescriptorName))
    return createStringError(
        "with -emit-llvm, add --cuda-host-only or --cuda-device-only");
  (*Device)->setTargetTriple(Host.getTargetTriple());
  (*Device)->setDataLayout(Host.getDataLayout());
  if (Linker::linkModules(Host, std::move(*Device)))
    return createStringError("it does not link with the host's");

  GlobalVariable *Descriptor = Host.getGlobalVariable(DescriptorName);
  Descriptor->setLinkage(GlobalValue::InternalLinkage);
  Descriptor->setNoSanitizeMetadata();
  SmallVector<Constant *> Fields;
  for (Value *Field : Old->operand_values())
    Fields.push_back(cast<Constant>(Field));
  Fields[MagicField] =
      ConstantInt::get(Fields[MagicField]->getType(), abi::cpu::ModuleMagic);
  Fields[DataField] = Descriptor;
  Wrapper.setInitializer(ConstantStruct::get(Old->getType(), Fields));
  // NVIDIA's tools would take it for one of theirs.
  Wrapper.setSection("");
  erase(*Binary);
  return Error::success();
}

Error link(Module &Host) {
  for (GlobalVariable *Embedded : inSection(Host, ".llvm.offloading"))
    if (Error Failure = registerRelocatable(Host, *Embedded))
      return Failure;
  for (GlobalVariable *Wrapper : inSection(Host, ".nvFatBinSegment"))
    if (Error Failure = replaceFatBinary(Host, *Wrapper))
      return Failure;
  return Error::success();
}

} // namespace

void linkDeviceCode(Module &Host) {
  if (Error Failure = link(Host))
    Host.getContext().emitError("cannot use the code for the CPU device: " +
                                toString(std::move(Failure)));
}

} // namespace cudasan::cpu
