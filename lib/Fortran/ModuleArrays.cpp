// Passes the descriptors of modules' allocatables to kernels as arguments.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A kernel could read each from the device's copy of the variable, as device
// procedures do. But then each thread would have to load the descriptor, and to
// look its allocation up. An argument is in the constant bank, and the host
// runtime sees its address, so the launch can use a bounded entry.

#include "Finish.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ReplaceConstant.h"

using namespace llvm;

namespace cudasan::fortran {
namespace {

/// A launch may have 4096 bytes, of which a bounded entry needs up to 1552.
constexpr uint64_t MostArgumentBytes = 2400;

/// Those that \p Kernel names and has room for, in the order of their use.
SmallVector<GlobalVariable *> arraysToPass(Function &Kernel,
                                           ArrayRef<Constant *> Arrays) {
  const auto SizeOf = [&](Type *Of) {
    return alignTo(Kernel.getDataLayout().getTypeAllocSize(Of), Align(8));
  };
  uint64_t Bytes = 0;
  for (const Argument &Own : Kernel.args())
    Bytes +=
        SizeOf(Own.hasByValAttr() ? Own.getParamByValType() : Own.getType());
  SmallSetVector<GlobalVariable *, 8> Passed;
  for (Instruction &I : instructions(Kernel))
    for (Value *Operand : I.operands())
      if (auto *Array = dyn_cast<GlobalVariable>(Operand);
          Array && is_contained(Arrays, Array) &&
          Bytes + SizeOf(Array->getValueType()) <= MostArgumentBytes &&
          Passed.insert(Array))
        Bytes += SizeOf(Array->getValueType());
  return Passed.takeVector();
}

void addArguments(Function &Old, ArrayRef<GlobalVariable *> Arrays) {
  SmallVector<Type *> Types(Old.getFunctionType()->params());
  Types.append(Arrays.size(), PointerType::getUnqual(Old.getContext()));
  Function *New =
      Function::Create(FunctionType::get(Old.getReturnType(), Types, false),
                       Old.getLinkage(), "", Old.getParent());
  New->takeName(&Old);
  New->copyAttributesFrom(&Old);
  New->copyMetadata(&Old, 0);
  New->splice(New->begin(), &Old);
  for (auto [From, To] : zip(Old.args(), New->args()))
    From.replaceAllUsesWith(&To);
  for (auto [Array, Added] :
       zip(Arrays, drop_begin(New->args(), Old.arg_size()))) {
    Added.addAttr(
        Attribute::getWithByValType(Old.getContext(), Array->getValueType()));
    // "_QMgridEcells" is the array `cells`.
    Added.setName(Array->getName().rsplit('E').second);
    Array->replaceUsesWithIf(&Added, [&](Use &U) {
      auto *By = dyn_cast<Instruction>(U.getUser());
      return By && By->getFunction() == New;
    });
  }
  Old.eraseFromParent();
}

} // namespace

void passModuleArrays(Module &M, DeviceSymbols &Symbols) {
  // Pointers stay where they are, since a kernel may associate one.
  SmallVector<Constant *> Arrays;
  for (const auto &[Name, Kind] : Symbols.Variables)
    if (GlobalVariable *Variable = M.getNamedGlobal(Name);
        Variable && Kind == Storage::Allocatable)
      Arrays.push_back(Variable);
  for (auto &[Name, Procedure] : Symbols.Procedures) {
    Function *Kernel = M.getFunction(Name);
    // C code may launch a `bind(c)` kernel, whose name is not mangled.
    if (!Kernel || !Procedure.IsKernel || !Kernel->use_empty() ||
        Procedure.DeviceName == Name)
      continue;
    convertUsersOfConstantsToInstructions(Arrays, Kernel);
    const SmallVector<GlobalVariable *> Passed = arraysToPass(*Kernel, Arrays);
    for (const GlobalVariable *Array : Passed)
      Procedure.AddedArguments.push_back(Array->getName().str());
    if (!Passed.empty())
      addArguments(*Kernel, Passed);
  }
}

} // namespace cudasan::fortran
