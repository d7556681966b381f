// Lists a file's kernels and device variables for registration.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Finish.h"
#include "cudasan/ABI/ManagedVariable.h"
#include "llvm/Frontend/Offloading/Utility.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace cudasan::fortran {

void finishHost(Module &M, const DeviceSymbols &Symbols) {
  const auto AddEntry = [&](GlobalValue *Key, StringRef Name, uint64_t Size,
                            uint32_t Flags) {
    offloading::emitOffloadingEntry(M, object::OFK_Cuda, Key, Name, Size, Flags,
                                    0);
  };
  for (const auto &[Name, Procedure] : Symbols.Procedures)
    if (Function *Stub = M.getFunction(Name);
        Stub && Procedure.IsKernel && !Stub->isDeclaration())
      AddEntry(Stub, Procedure.DeviceName, 0, offloading::OffloadGlobalEntry);

  Function *Constructor = nullptr;
  for (const auto &[Name, Kind] : Symbols.Variables) {
    GlobalVariable *Variable = M.getNamedGlobal(Name);
    if (!Variable || Kind == Storage::Shared)
      continue;
    if (Kind == Storage::Managed)
      Variable->setSection(abi::ManagedSection);
    const uint64_t Size =
        M.getDataLayout().getTypeAllocSize(Variable->getValueType());
    // An entry of no size would be a kernel's.
    if (Variable->isDeclaration() || !Size)
      continue;
    AddEntry(Variable, deviceName(Name), Size,
             Kind == Storage::Constant ? offloading::OffloadGlobalConstant
                                       : offloading::OffloadGlobalEntry);
    if (Kind != Storage::Allocatable && Kind != Storage::Pointer)
      continue;
    if (!Constructor) {
      Constructor = createSanitizerCtor(M, "cudasan.descriptors");
      appendToGlobalCtors(M, Constructor, UINT16_MAX);
    }
    IRBuilder<> Builder(Constructor->getEntryBlock().getTerminator());
    Builder.CreateCall(
        M.getOrInsertFunction("__cudasan_cuf_mirror", Builder.getVoidTy(),
                              Builder.getPtrTy(), Builder.getInt64Ty()),
        {Variable, Builder.getInt64(Size)});
  }
  // A tail call of the runtime would drop its caller from a report's stack.
  for (Function &F : M)
    if (!F.isDeclaration())
      F.addFnAttr("disable-tail-calls", "true");
}

} // namespace cudasan::fortran
