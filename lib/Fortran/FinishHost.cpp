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
  IRBuilder<> Builder(M.getContext());
  const auto CallAtStart = [&](StringRef Name, auto *...Arguments) {
    if (!Builder.GetInsertBlock()) {
      Function *Constructor = createSanitizerCtor(M, "cudasan.descriptors");
      appendToGlobalCtors(M, Constructor, UINT16_MAX);
      Builder.SetInsertPoint(Constructor->getEntryBlock().getTerminator());
    }
    Builder.CreateCall(M.getOrInsertFunction(Name, Builder.getVoidTy(),
                                             Arguments->getType()...),
                       {Arguments...});
  };

  for (const auto &[Name, Procedure] : Symbols.Procedures) {
    Function *Stub = M.getFunction(Name);
    if (!Stub || !Procedure.IsKernel || Stub->isDeclaration())
      continue;
    AddEntry(Stub, Procedure.DeviceName, 0, offloading::OffloadGlobalEntry);
    for (const auto [Index, Array] : enumerate(Procedure.AddedArguments))
      CallAtStart("__cudasan_cuf_add_argument", Stub,
                  Builder.getInt64(Procedure.Arguments.size() + Index),
                  M.getOrInsertGlobal(Array, Builder.getInt8Ty()));
  }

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
    if (Kind == Storage::Allocatable || Kind == Storage::Pointer)
      CallAtStart("__cudasan_cuf_mirror", Variable, Builder.getInt64(Size));
  }
  // A tail call of the runtime would drop its caller from a report's stack.
  for (Function &F : M)
    if (!F.isDeclaration())
      F.addFnAttr("disable-tail-calls", "true");
}

} // namespace cudasan::fortran
