// Lets the device runtime find variables whose addresses pass through memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "VariableLists.h"

#include "Analysis/Reachability.h"
#include "Analysis/Scopes.h"
#include "Instrumentation/Core/HiddenArguments.h"
#include "Instrumentation/Core/Marker.h"
#include "OriginTracer.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace cudasan {
namespace {

/// Keeps a pointer just past one local, or just before it, out of the next.
constexpr uint64_t LocalPadding = 16;

bool isShared(const GlobalVariable &Global) {
  return Global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED;
}

/// A kernel's own arguments come from the host, which has none of its
/// variables.
bool mayConsultList(Instruction &I) {
  if (const std::optional<Marker> M = Marker::of(I)) {
    auto *Root = dyn_cast<PtrToIntInst>(M->origin().Root);
    return !M->origin().isStatic() &&
           !(Root && kernelArgumentBehind(Root->getPointerOperand()));
  }
  auto *Call = dyn_cast<CallInst>(&I);
  return Call && Call->getCalledFunction() &&
         takesTrace(*Call->getCalledFunction());
}

void addUsers(Value &V, SmallPtrSetImpl<Function *> &Functions) {
  for (User *By : V.users())
    if (auto *I = dyn_cast<Instruction>(By))
      Functions.insert(I->getFunction());
    else if (!isa<GlobalValue>(By))
      addUsers(*By, Functions);
}

class ListBuilder {
public:
  ListBuilder(Function &F, ModuleState &State)
      : F(F), State(State), Builder(F.getContext()) {}

  void run(SmallVector<Value *> Variables) {
    for (Argument &Arg : F.args())
      if (escapeFlagsOf(Arg))
        Variables.push_back(&Arg);
    bool IsComplete = true;
    BasicBlock &Entry = F.getEntryBlock();
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      auto *Local = dyn_cast<AllocaInst>(&I);
      if (!Local || !escapeFlagsOf(I))
        continue;
      IsComplete &= Local->isStaticAlloca();
      if (Local->isStaticAlloca())
        Variables.push_back(Local);
    }
    if (Variables.empty() && IsComplete)
      return;
    for (Value *Variable : Variables)
      if (auto *Local = dyn_cast<AllocaInst>(Variable);
          Local && Local != &Entry.front())
        Local->moveBefore(Entry.begin());

    Builder.SetInsertPointPastAllocas(&F);
    List = Builder.CreateAlloca(
        ArrayType::get(Builder.getInt64Ty(),
                       (sizeof(abi::VariableList) +
                        Variables.size() * sizeof(abi::Variable)) /
                           sizeof(uint64_t)),
        nullptr, "variables");
    store(offsetof(abi::VariableList, Outer),
          IsComplete ? variablesOf(F, State) : Builder.getInt64(0));
    store(offsetof(abi::VariableList, Count),
          Builder.getInt64(Variables.size()));
    for (const auto [Index, Variable] : enumerate(Variables))
      enter(*Variable,
            sizeof(abi::VariableList) + Index * sizeof(abi::Variable));
    State.VariableLists[&F] = emitAddress(Builder, List);
    for (Instruction *Mark : Lifetimes)
      Mark->eraseFromParent();
  }

private:
  StoreInst *store(uint64_t Offset, Value *Word) {
    return Builder.CreateStore(
        Word, Builder.CreateConstGEP1_64(Builder.getInt8Ty(), List, Offset));
  }

  void enter(Value &Variable, uint64_t Offset) {
    const StaticObject Object =
        *StaticObject::behind(&Variable, F.getDataLayout());
    Value *Size =
        Builder.CreateOr(Object.emitSize(Builder), *escapeFlagsOf(Variable));
    store(Offset + offsetof(abi::Variable, Begin),
          emitAddress(Builder, &Variable));
    store(Offset + offsetof(abi::Variable, SizeAndFlags), Size);
    store(
        Offset + offsetof(abi::Variable, Root),
        emitTravellingRoot(Builder, describe(Object, State.Sites), State.Opts));
    auto *Local = dyn_cast<AllocaInst>(&Variable);
    if (!Local)
      return;
    Local->setAllocatedType(ArrayType::get(Builder.getInt8Ty(),
                                           *Object.fixedSize() + LocalPadding));
    Local->setOperand(0, Builder.getInt32(1));
    // Without its lifetime marks, a dead local shares its place with no other.
    const IRBuilderBase::InsertPointGuard Keep(Builder);
    for (User *By : Local->users())
      if (auto *Mark = dyn_cast<LifetimeIntrinsic>(By)) {
        Builder.SetInsertPoint(Mark);
        // Volatile, so that no check moves across it.
        store(Offset + offsetof(abi::Variable, SizeAndFlags),
              Builder.CreateOr(Size, endsLife(*Mark) ? abi::OutOfScopeFlag : 0))
            ->setVolatile(true);
        Lifetimes.push_back(Mark);
      }
  }

  Function &F;
  ModuleState &State;
  IRBuilder<> Builder;
  AllocaInst *List = nullptr;
  SmallVector<Instruction *> Lifetimes;
};

} // namespace

void emitVariableLists(Module &M, ModuleState &State) {
  const Reachability Calls(M);
  SmallVector<std::pair<GlobalVariable *, SmallPtrSet<Function *, 4>>, 0>
      Shared;
  for (GlobalVariable &Global : M.globals())
    if (isShared(Global) && escapeFlagsOf(Global))
      addUsers(
          Global,
          Shared.emplace_back(&Global, SmallPtrSet<Function *, 4>()).second);

  for (Function &F : make_filter_range(M, isChecked)) {
    if (none_of(instructions(F), mayConsultList))
      continue;
    SmallVector<Value *> Variables;
    if (F.hasKernelCallingConv() && !Shared.empty()) {
      // A kernel gets the memory of every shared variable that it names.
      const FunctionSet Reached = Calls.from(&F);
      for (const auto &[Global, Users] : Shared)
        if (any_of(Users, [&](Function *By) { return Reached.contains(By); }))
          Variables.push_back(Global);
    }
    if (!Variables.empty())
      State.ListsShared.insert(&F);
    ListBuilder(F, State).run(std::move(Variables));
  }
}

void lookUpAmongVariables(Module &M, const Reachability &Calls,
                          const ModuleState &State) {
  SmallVector<Function *> Listers;
  for (Function &F : M)
    if (State.VariableLists.contains(&F))
      Listers.push_back(&F);
  for (Function *F : Calls.from(Listers)) {
    // A function's own locals may die between a lookup and an access, but its
    // callers' cannot, nor can a kernel's shared variables.
    const bool IsKernel = F->hasKernelCallingConv();
    if (F->hasOptNone() ||
        !(IsKernel ? State.ListsShared.contains(F) : takesTrace(*F)))
      continue;
    Value *Lists = IsKernel ? variablesOf(*F, State) : callersVariablesOf(*F);
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      if (!runtime::isLookUp(I))
        continue;
      auto *Root = dyn_cast<PtrToIntInst>(I.getOperand(0));
      if (!Root || !kernelArgumentBehind(Root->getPointerOperand()))
        runtime::widenLookUp(cast<CallInst>(I), Lists,
                             /*FindsLocals=*/!IsKernel);
    }
  }
}

Constant *listOfGlobals(Module &M, ModuleState &State) {
  IRBuilder<> Builder(M.getContext());
  SmallVector<Constant *> Variables;
  for (GlobalVariable &Global : M.globals()) {
    std::optional<uint64_t> Flags = escapeFlagsOf(Global);
    // The host can take its address, and do what it likes with that.
    if (Global.isExternallyInitialized() && !Global.isDeclaration() &&
        Global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_GLOBAL &&
        !Global.getName().starts_with("__cudasan_"))
      Flags = Flags.value_or(abi::HostOnlyFlag);
    if (!Flags || isShared(Global))
      continue;
    const StaticObject Object =
        *StaticObject::behind(&Global, M.getDataLayout());
    Variables.push_back(ConstantStruct::getAnon(
        {ConstantExpr::getPointerCast(&Global, Builder.getPtrTy()),
         Builder.getInt64(*Object.fixedSize() | *Flags),
         Builder.getInt64(abi::staticRoot(describe(Object, State.Sites)))}));
  }
  Variables.insert(Variables.begin(),
                   {Builder.getInt64(0), Builder.getInt64(Variables.size())});
  return ConstantStruct::getAnon(Variables);
}

} // namespace cudasan
