// Applies the kernel filters to a device module.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "KernelSelection.h"

#include "Analysis/CudaFunctions.h"
#include "Analysis/Reachability.h"
#include "Instrumentation/Core/Forwarding.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace cudasan {
namespace {

constexpr StringLiteral CopySuffix = "$unchecked";

Function *copyDefinition(Function &F) {
  ValueToValueMapTy Values;
  Function *Copy = CloneFunction(&F, Values);
  Copy->setName(F.getName() + CopySuffix);
  Copy->setComdat(nullptr);
  return Copy;
}

/// Stands in for the copy that the callee's own file exports, in case that file
/// was built without the filters.
Function *copyDeclaration(Function &F) {
  Function *Fallback =
      Function::Create(F.getFunctionType(), GlobalValue::WeakAnyLinkage,
                       F.getName() + CopySuffix, F.getParent());
  Fallback->setAttributes(F.getAttributes());
  emitForwardingBody(*Fallback, F);
  return Fallback;
}

void redirectCalls(Function &F,
                   const DenseMap<Function *, Function *> &Copies) {
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I))
      if (Function *Copy = Copies.lookup(Call->getCalledFunction()))
        Call->setCalledFunction(Copy);
}

} // namespace

void selectKernels(Module &M, const Options &Opts) {
  if (Opts.Kernels.empty())
    return;

  // Under separate compilation, kernels of either kind in other files may call
  // whatever this one exports.
  SmallVector<Function *> CheckedRoots, ExcludedRoots;
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    if (F.hasKernelCallingConv()) {
      (Opts.Kernels.checks(F.getName()) ? CheckedRoots : ExcludedRoots)
          .push_back(&F);
    } else if (Opts.RelocatableDeviceCode) {
      if (!F.isDiscardableIfUnused())
        ExcludedRoots.push_back(&F);
      if (!F.isDiscardableIfUnused() || F.hasAddressTaken())
        CheckedRoots.push_back(&F);
    }
  }
  const Reachability Calls(M);
  const FunctionSet Checked = Calls.from(CheckedRoots);
  const FunctionSet Excluded = Calls.directlyFrom(ExcludedRoots);

  SmallVector<Function *> Unchecked;
  for (Function &F : M)
    if (!F.isDeclaration() && !Checked.contains(&F))
      Unchecked.push_back(&F);

  DenseMap<Function *, Function *> Copies;
  for (Function *F : Excluded) {
    if (!F->isDeclaration() && Checked.contains(F))
      Unchecked.push_back(Copies[F] = copyDefinition(*F));
    else if (F->isDeclaration() && Opts.RelocatableDeviceCode &&
             !F->isVarArg() && !isProvidedByCuda(*F))
      markExcluded(*(Copies[F] = copyDeclaration(*F)));
  }
  for (Function *F : Unchecked) {
    markExcluded(*F);
    redirectCalls(*F, Copies);
  }
}

} // namespace cudasan
