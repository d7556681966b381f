// What the pass adds to the host half of a CUDA source file.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "HostModule.h"

#include "DroppedLaunches.h"
#include "Version/ObjectVersion.h"
#include "cudasan/ABI/Checkers.h"
#include "cudasan/ABI/Values.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Instrumentation.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace cudasan {
namespace {

/// Clang registers a kernel's stub and its device name together: in a call, or
/// under separate compilation in an offloading entry.
SmallVector<StringRef> kernelNames(Module &M) {
  SmallVector<StringRef> Names;
  auto AddIfRegistration = [&](const User &Holder) {
    StringRef Name;
    for (const auto &[Stub, Next] :
         zip(Holder.operands(), drop_begin(Holder.operands())))
      if (isa<Function>(Stub) && Next->getType()->isPointerTy() &&
          getConstantStringInfo(Next, Name))
        Names.push_back(Name);
  };
  if (Function *Register = M.getFunction("__cudaRegisterFunction"))
    for (const User *Call : Register->users())
      AddIfRegistration(*Call);
  for (const GlobalVariable &Entry : M.globals())
    if (Entry.getSection() == "llvm_offload_entries" && Entry.hasInitializer())
      AddIfRegistration(*Entry.getInitializer());
  return Names;
}

GlobalVariable *addKeptGlobal(Module &M, Constant *Value, StringRef Name) {
  auto *Global = new GlobalVariable(M, Value->getType(), /*isConstant=*/true,
                                    GlobalValue::PrivateLinkage, Value, Name);
  // AddressSanitizer's red zones would break up the section's array.
  Global->setNoSanitizeMetadata();
  appendToUsed(M, Global);
  return Global;
}

/// The runtime in the same program or library sees whether \p Name exists.
void defineForRuntime(Module &M, StringRef Name) {
  Constant *Yes = ConstantInt::get(Type::getInt8Ty(M.getContext()), 1);
  (new GlobalVariable(M, Yes->getType(), /*isConstant=*/true,
                      GlobalValue::WeakAnyLinkage, Yes, Name))
      ->setVisibility(GlobalValue::HiddenVisibility);
}

void recordFilters(Module &M, StringRef Flag, ArrayRef<KernelSpec> Specs,
                   ArrayRef<StringRef> Kernels) {
  std::vector<KernelSpec> Alternatives;
  for (const KernelSpec &Spec : Specs)
    append_range(Alternatives, Spec.alternatives());
  for (const KernelSpec &Spec : Alternatives) {
    const bool Matched =
        any_of(Kernels, [&](StringRef Name) { return Spec.matches(Name); });
    Constant *Record = ConstantStruct::getAnon(
        {createPrivateGlobalForString(M, (Flag + Spec.text()).str(),
                                      /*AllowMerging=*/true),
         ConstantInt::get(Type::getInt64Ty(M.getContext()), Matched)});
    GlobalVariable *Global = addKeptGlobal(M, Record, "cudasan.filter");
    Global->setConstant(false);
    Global->setSection(abi::FilterSection);
    Global->setAlignment(Align::Of<abi::FilterRecord>());
  }
}

/// A kernel may be called through a pointer with no `<<<>>>`. nvcc's stub then
/// returns, but Clang's launches with whatever is on its stack.
void skipUnconfiguredLaunches(Module &M) {
  Function *Pop = M.getFunction("__cudaPopCallConfiguration");
  if (!Pop)
    return;
  for (User *By : Pop->users()) {
    auto *Call = dyn_cast<CallInst>(By);
    if (!Call || !Call->getFunction()->getName().contains("__device_stub__"))
      continue;
    IRBuilder<> Builder(Call->getNextNode());
    Value *Failed = Builder.CreateIsNotNull(Call);
    ReplaceInstWithInst(SplitBlockAndInsertIfThen(Failed,
                                                  Builder.GetInsertPoint(),
                                                  /*Unreachable=*/true),
                        ReturnInst::Create(M.getContext()));
  }
}

} // namespace

void instrumentHostModule(Module &M, const Options &Opts) {
  skipUnconfiguredLaunches(M);
  announceDroppedLaunches(M);
  const SmallVector<StringRef> Kernels = kernelNames(M);
  recordFilters(M, "-fsanitize-cuda-kernel=", Opts.Kernels.Included, Kernels);
  recordFilters(M, "-fsanitize-cuda-kernel-exclude=", Opts.Kernels.Excluded,
                Kernels);
  if (Opts.ChecksInit && !Kernels.empty())
    defineForRuntime(M, abi::PoisonsName);
  if (Opts.ChecksRaces && !Kernels.empty())
    defineForRuntime(M, abi::ChecksRacesName);
  if (Opts.RequireHostRuntime && !Kernels.empty())
    addKeptGlobal(M,
                  M.getOrInsertGlobal(std::string(abi::HostRuntimePrefix) +
                                          objectVersion(),
                                      Type::getInt8Ty(M.getContext())),
                  "cudasan.runtime");
}

} // namespace cudasan
