// Decides how ptxas is to compile the calls of the device runtime.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "RuntimeCalls.h"

#include "Analysis/InlinePTX.h"
#include "Analysis/Reachability.h"
#include "Instrumentation/Core/DeviceRuntime.h"
#include "cudasan/ABI/Assembler.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace cudasan {
namespace {

/// With so many checked kernels, the copies would take ptxas over a second.
constexpr size_t ManyKernels = 6;

/// The slow paths that come back.
constexpr StringLiteral ReturningCalls[] = {
    "__cudasan_judge_group",         "__cudasan_recover_group",
    "__cudasan_judge_in_memory",     "__cudasan_recover_in_memory",
    "__cudasan_take_handoff_step",   "__cudasan_follow_values",
    "__cudasan_measure_tensor_copy", "__cudasan_resolve_encounter"};

/// The device functions that kernels may run, without the runtime's and the
/// maths library's slow paths. A function that is not static stays in the
/// module even when all its calls are inlined, but ptxas then drops it.
SmallVector<Function *> programsFunctions(Module &M,
                                          const Reachability &Calls) {
  SmallVector<Function *> Roots(Calls.addressTaken().getArrayRef());
  for (Function &F : M)
    if (F.hasKernelCallingConv())
      Roots.push_back(&F);
  return filter_to_vector(Calls.from(Roots), [](const Function *F) {
    return !F->isDeclaration() && !F->hasKernelCallingConv() &&
           !runtime::isOwn(*F) && !F->getName().starts_with("__internal_");
  });
}

/// ptxas's option holds for all functions of a file. The program's own get no
/// more registers than their smallest caller, and spill, which only unoptimised
/// code can afford. The frames of a recursion have been measured without it.
bool mayShareFunctions(ArrayRef<Function *> Called, const Reachability &Calls) {
  return all_of(Called,
                [](const Function *F) {
                  return F->hasOptNone() && !F->hasAddressTaken();
                }) &&
         !Calls.mayRecurse(Called);
}

/// Shared slow paths of division and the like cost their callers a few
/// instructions and registers, which a checked kernel's cap absorbs.
bool mayShareSlowPaths(const Module &M, const ResourceTable &Plain) {
  size_t Checked = 0;
  bool HasSlowPaths = false;
  for (const Function &F : M) {
    if (!F.hasKernelCallingConv() || F.isDeclaration() || isBoundedEntry(F))
      continue;
    const Resources Measured = Plain.lookup(F.getName());
    if (!Measured.Registers || (Measured.MakesCalls && !isChecked(F)))
      return false;
    Checked += isChecked(F);
    HasSlowPaths |= Measured.MakesCalls && !F.hasOptNone();
  }
  return Checked && (!HasSlowPaths || Checked >= ManyKernels);
}

/// ptxas gives a shared function as many registers as its smallest caller has,
/// and a caller cannot keep values in those that the function overwrites. So
/// this adds a small caller, which is never launched.
void keepToFewRegisters(Module &M, ArrayRef<Function *> Callees) {
  LLVMContext &Context = M.getContext();
  Function *Caller = Function::Create(
      FunctionType::get(Type::getVoidTy(Context), /*isVarArg=*/false),
      GlobalValue::ExternalLinkage, "__cudasan_smallest_caller", M);
  Caller->setCallingConv(CallingConv::PTX_Kernel);
  Caller->addFnAttr("nvvm.maxnreg", "32");
  markExcluded(*Caller);
  IRBuilder<> Builder(BasicBlock::Create(Context, "", Caller));
  for (Function *Callee : Callees)
    Builder.CreateCall(
        Callee, map_to_vector(Callee->args(), [](const Argument &Arg) {
          return static_cast<Value *>(Constant::getNullValue(Arg.getType()));
        }));
  Builder.CreateRetVoid();
}

/// With one copy of each function, ptxas places shared variables only after it
/// has compiled the kernels. It then merges four loads from a `float` array
/// into one only if the array is declared with that alignment. It places the
/// most aligned first, so arrays of whole vectors get it without any padding.
void alignSharedArrays(Module &M) {
  constexpr Align Vector = Align::Constant<16>();
  SmallVector<GlobalVariable *> Arrays;
  for (GlobalVariable &Global : M.globals()) {
    if (Global.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED ||
        Global.isDeclaration())
      continue;
    const bool IsOfWholeVectors = isAligned(
        Vector, M.getDataLayout().getTypeAllocSize(Global.getValueType()));
    const bool IsAligned = Global.getAlign().valueOrOne() >= Vector;
    // An array that came after this one would need padding.
    if (IsAligned && !IsOfWholeVectors)
      return;
    if (!IsAligned && IsOfWholeVectors)
      Arrays.push_back(&Global);
  }
  for (GlobalVariable *Array : Arrays)
    Array->setAlignment(Vector);
}

/// A direct call follows the standard convention only if the first kernel that
/// ptxas happens to take makes it too.
void callThrough(GlobalVariable &Address, Function &Callee) {
  for (User *By : make_early_inc_range(Callee.users()))
    if (auto *Call = dyn_cast<CallInst>(By);
        Call && !is_contained(ReturningCalls, Call->getFunction()->getName()))
      Call->setCalledOperand(
          IRBuilder<>(Call).CreateLoad(Callee.getType(), &Address));
}

} // namespace

void settleRuntimeCalls(Module &M, const ModuleState &State) {
  // Relocatable code has one copy of each function, and standard calls.
  if (State.Opts.RelocatableDeviceCode || !State.PlainBuild.valid())
    return;
  // In a kernel that makes a standard call, ptxas runs each wgmma alone
  // (C7509).
  if (any_of(M,
             [](const Function &F) { return any_of(F, hasWarpgroupMultiply); }))
    return;
  SmallVector<Function *> Returning;
  for (const StringRef Name : ReturningCalls)
    if (Function *F = M.getFunction(Name))
      Returning.push_back(F);
  const Reachability Calls(M);
  const SmallVector<Function *> Called = programsFunctions(M, Calls);
  const bool Shares = mayShareFunctions(Called, Calls) &&
                      !State.Opts.LiftedFrom &&
                      mayShareSlowPaths(M, State.PlainBuild.get());
  if (Shares) {
    M.appendModuleInlineAsm(abi::OneCopyRequest);
    alignSharedArrays(M);
  }
  if (Shares && !Returning.empty())
    keepToFewRegisters(M, Returning);
  // An indirect call gives its kernel a copy of each function whose address is
  // taken, such as every virtual one.
  const bool MayBeIndirect = !Shares && none_of(Called, [](const Function *F) {
    return F->hasAddressTaken();
  });
  for (Function *F : Returning) {
    // A function whose address is visible has to follow the standard
    // convention. That also serves where the driver compiles the PTX.
    auto *Address = new GlobalVariable(
        M, F->getType(), /*isConstant=*/false, GlobalValue::WeakAnyLinkage, F,
        F->getName() + "_address", nullptr, GlobalValue::NotThreadLocal,
        NVPTXAS::ADDRESS_SPACE_GLOBAL);
    if (MayBeIndirect)
      callThrough(*Address, *F);
  }
}

} // namespace cudasan
