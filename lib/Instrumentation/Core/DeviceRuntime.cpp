// Brings the device runtime into a module and emits calls to it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DeviceRuntime.h"

#include "ModuleState.h"
#include "cudasan/ABI/TensorMaps.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

asm(".pushsection .rodata\n"
    ".balign 8\n"
    "CudasanBitcodeBegin: .incbin \"" CUDASAN_DEVICE_BITCODE "\"\n"
    "CudasanBitcodeEnd:\n"
    ".popsection");
extern "C" __attribute__((visibility("hidden")))
const char CudasanBitcodeBegin[],
    CudasanBitcodeEnd[];

using namespace llvm;

namespace cudasan {

bool Origin::isStatic() const {
  auto *Tag = dyn_cast<ConstantInt>(Root);
  return Tag && abi::isStaticRoot(Tag->getSExtValue());
}

bool Origin::isFinal() const {
  return isStatic() || (Begin == Root && !isa<Constant>(Root));
}

namespace runtime {
namespace {

constexpr StringLiteral ReportGroupName = "__cudasan_report_group",
                        LookUpName = "__cudasan_look_up";
constexpr StringLiteral JudgeGroupName = "__cudasan_judge_group";
constexpr StringLiteral RecoverGroupName = "__cudasan_recover_group";
constexpr StringLiteral WideLookUpName = "__cudasan_find_bounds";
constexpr StringLiteral SummarizeTensorName = "__cudasan_summarize_tensor";
constexpr StringLiteral MeasureTensorName = "__cudasan_measure_tensor_copy";

constexpr StringLiteral AllocateName = "__cudasan_allocate";
constexpr StringLiteral FreeName = "__cudasan_free";

/// All that the checks of cuda-memory call.
constexpr StringLiteral MemoryFunctions[] = {
    ReportGroupName,   JudgeGroupName, RecoverGroupName,
    LookUpName,        WideLookUpName, SummarizeTensorName,
    MeasureTensorName, AllocateName,   FreeName};

constexpr StringLiteral TouchName = "__cudasan_touch";
constexpr StringLiteral GlobalsName = "__cudasan_variables";
constexpr StringLiteral ContextName = "__cudasan_context";
constexpr StringLiteral TableName = "__cudasan_sites";

constexpr StringLiteral GroupsName = "__cudasan_groups";

constexpr StringLiteral OwnAttribute = "cudasan-runtime";

CallInst *emitCall(IRBuilderBase &Builder, StringRef Name,
                   ArrayRef<Value *> Arguments) {
  return Builder.CreateCall(
      Builder.GetInsertBlock()->getModule()->getFunction(Name), Arguments);
}

bool calls(const Value &V, StringRef Name) {
  auto *Call = dyn_cast<CallInst>(&V);
  return Call && Call->getCalledOperand()->getName() == Name;
}

CallInst *emitQueryOfMap(IRBuilderBase &Builder, StringRef Name, Type *Result,
                         Value *Map, Value *IsUsed,
                         ArrayRef<Value *> Others = {}) {
  SmallVector<Value *> Arguments = {
      Builder.CreateAddrSpaceCast(Map, Builder.getPtrTy()),
      Builder.CreateZExt(IsUsed, Builder.getInt32Ty())};
  for (Value *Each : Others)
    Arguments.push_back(Builder.CreateSExtOrTrunc(Each, Builder.getInt32Ty()));
  CallInst *Call = Builder.CreateCall(
      Builder.GetInsertBlock()->getModule()->getOrInsertFunction(
          Name,
          FunctionType::get(
              Result, map_to_vector(Arguments, std::mem_fn(&Value::getType)),
              /*isVarArg=*/false)),
      Arguments);
  Call->setMemoryEffects(MemoryEffects::argMemOnly(ModRefInfo::Ref));
  Call->addParamAttr(0, Attribute::getWithCaptureInfo(Builder.getContext(),
                                                      CaptureInfo::none()));
  Call->setDoesNotThrow();
  Call->addFnAttr(Attribute::WillReturn);
  Call->setNoSanitizeMetadata();
  return Call;
}

bool constantBankHasRoom(const Module &M) {
  constexpr uint64_t BankSize = 65536;
  uint64_t Used = sizeof(abi::Context) + alignof(abi::Context);
  for (const GlobalVariable &Global : M.globals())
    if (Global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_CONST &&
        !Global.isDeclaration())
      Used = alignTo(Used, Global.getAlign().valueOrOne()) +
             M.getDataLayout().getTypeAllocSize(Global.getValueType());
  return Used <= BankSize;
}

Constant *initialContext(Module &M, StructType &Layout) {
  auto *Entry =
      ArrayType::get(Type::getInt8Ty(M.getContext()), abi::EmptyBytes);
  auto *EmptyShadow = new GlobalVariable(
      M, Entry, /*isConstant=*/true, GlobalValue::WeakAnyLinkage,
      Constant::getNullValue(Entry), "__cudasan_empty_shadow", nullptr,
      GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_GLOBAL);
  EmptyShadow->setAlignment(Align::Of<abi::Bounds>());
  auto Fields = map_to_vector(Layout.elements(), Constant::getNullValue);
  static_assert(offsetof(abi::Context, Shadow) == 0 &&
                offsetof(abi::Context, ValueFlags) + sizeof(uint64_t) ==
                    sizeof(abi::Context));
  Fields[0] = ConstantExpr::getPtrToInt(EmptyShadow, Fields[0]->getType());
  Fields.back() = Fields[0];
  return ConstantStruct::get(&Layout, Fields);
}

/// Weak, so that files which are linked on the device share one.
void defineContext(Module &M, bool Relocatable) {
  GlobalVariable *Declared = M.getGlobalVariable(ContextName);
  Declared->removeDeadConstantUsers();
  if (!Declared->use_empty()) {
    // Another file of the same program may fill the bank.
    const bool InConstant = !Relocatable && constantBankHasRoom(M);
    auto *Context = new GlobalVariable(
        M, Declared->getValueType(), /*isConstant=*/false,
        GlobalValue::WeakAnyLinkage,
        initialContext(M, *cast<StructType>(Declared->getValueType())),
        InConstant ? abi::ConstantContextName : abi::GlobalContextName, nullptr,
        GlobalValue::NotThreadLocal,
        InConstant ? NVPTXAS::ADDRESS_SPACE_CONST
                   : NVPTXAS::ADDRESS_SPACE_GLOBAL,
        /*isExternallyInitialized=*/true);
    Context->setAlignment(Align::Of<abi::Context>());
    Declared->replaceAllUsesWith(
        ConstantExpr::getAddrSpaceCast(Context, Declared->getType()));
  }
  Declared->eraseFromParent();
}

void defineTable(Module &M, StringRef Name, Constant *Contents) {
  GlobalVariable *Declared = M.getGlobalVariable(Name);
  Declared->removeDeadConstantUsers();
  if (!Declared->use_empty()) {
    auto *Table = new GlobalVariable(
        M, Contents->getType(), /*isConstant=*/true,
        GlobalValue::InternalLinkage, Contents, "", nullptr,
        GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_GLOBAL);
    Table->takeName(Declared);
    Table->setAlignment(Align::Of<uint64_t>());
    Declared->replaceAllUsesWith(
        ConstantExpr::getPointerCast(Table, Declared->getType()));
  }
  Declared->eraseFromParent();
}

/// Words make shorter PTX than bytes.
Constant *asWords(std::string Bytes, LLVMContext &Context) {
  Bytes.resize(alignTo(Bytes.size(), sizeof(uint64_t)));
  return ConstantDataArray::getRaw(Bytes, Bytes.size() / sizeof(uint64_t),
                                   Type::getInt64Ty(Context));
}

void inlineCalls(Function &Callee) {
  for (User *Use : make_early_inc_range(Callee.users())) {
    InlineFunctionInfo Info;
    InlineFunction(cast<CallInst>(*Use), Info);
  }
}

void keepWhatIsCalled(Module &M) {
  for (bool HasErased = true; std::exchange(HasErased, false);)
    for (Function &F : make_early_inc_range(M)) {
      if (!isOwn(F))
        continue;
      F.removeFnAttr(Attribute::OptimizeNone);
      F.setLinkage(GlobalValue::InternalLinkage);
      if (F.use_empty()) {
        F.eraseFromParent();
        HasErased = true;
      }
    }
}

/// An attribute in the source may give one function a newer target.
bool targetsAtLeast(const Module &M, unsigned Gpu, unsigned Isa) {
  bool HasTarget = false;
  for (const Function &F : M) {
    const StringRef Features =
        F.getFnAttribute("target-features").getValueAsString();
    if (Features.empty())
      continue;
    HasTarget = true;
    for (const auto &[Prefix, Least] : {std::pair("+sm_", Gpu), {"+ptx", Isa}})
      if (unsigned Number = 0;
          Features.split(Prefix).second.consumeInteger(10, Number) ||
          Number < Least)
        return false;
  }
  return HasTarget;
}

/// The other branch must go even at -O0, since the back end may refuse it.
void answer(Module &M, StringRef Name, bool Answer) {
  Function *Question = M.getFunction(Name);
  if (!Question)
    return;
  while (!Question->use_empty()) {
    auto *Call = cast<CallInst>(Question->user_back());
    Function &Asker = *Call->getFunction();
    replaceAndRecursivelySimplify(
        Call, ConstantInt::getBool(Call->getType(), Answer));
    removeUnreachableBlocks(Asker);
  }
  Question->eraseFromParent();
}

void defineTouch(Function &Touch) {
  IRBuilder<> Builder(BasicBlock::Create(Touch.getContext(), "", &Touch));
  Builder.CreateLoad(
      Builder.getInt32Ty(),
      Builder.CreateIntToPtr(Touch.getArg(0),
                             Builder.getPtrTy(NVPTXAS::ADDRESS_SPACE_GLOBAL)),
      /*isVolatile=*/true);
  Builder.CreateRetVoid();
}

} // namespace

void defineAbstractMethods(Module &M) {
  for (const StringRef Name : {"__cxa_pure_virtual", "__cxa_deleted_virtual"})
    if (Function *F = M.getFunction(Name); F && F->isDeclaration()) {
      F->setLinkage(GlobalValue::InternalLinkage);
      IRBuilder<> Builder(BasicBlock::Create(M.getContext(), "", F));
      Builder.CreateIntrinsic(Intrinsic::trap, {});
      Builder.CreateUnreachable();
    }
}

void link(Module &M, const Options &Opts) {
  const StringRef Bitcode(CudasanBitcodeBegin,
                          CudasanBitcodeEnd - CudasanBitcodeBegin);
  std::unique_ptr<Module> Runtime = cantFail(getLazyBitcodeModule(
      MemoryBufferRef(Bitcode, "cudasan"), M.getContext()));
  Runtime->setTargetTriple(M.getTargetTriple());
  Runtime->setDataLayout(M.getDataLayout());
  for (NamedMDNode &Node : make_early_inc_range(Runtime->named_metadata()))
    Node.eraseFromParent();
  for (Function &F : *Runtime) {
    F.removeFnAttr("target-cpu");
    F.removeFnAttr("target-features");
    if (F.isDeclaration())
      continue;
    markExcluded(F);
    F.addFnAttr(OwnAttribute);
    // It is optimised already, and the rest of the pipeline would undo that.
    F.addFnAttr(Attribute::NoInline);
    F.addFnAttr(Attribute::OptimizeNone);
    // Most of the bitcode serves the other checkers. The linker reads a
    // function of this linkage only if one that it has linked calls it.
    if (!Opts.hasFindings() && F.hasExternalLinkage() &&
        !is_contained(MemoryFunctions, F.getName()))
      F.setLinkage(GlobalValue::LinkOnceODRLinkage);
  }
  // The shadow entry of an object in use is constant, so lookups may move.
  Runtime->getFunction(LookUpName)->setDoesNotAccessMemory();
  Runtime->getFunction(LookUpName)->setSpeculatable();
  Linker::linkModules(M, std::move(Runtime));
  answer(M, "__cudasan_has_wide_atomics",
         Opts.RunsOnCpu || targetsAtLeast(M, 90, 84));
  answer(M, "__cudasan_has_clusters", targetsAtLeast(M, 90, 78));
}

void settleHandoffs(Module &M, bool HasAny) {
  answer(M, "__cudasan_has_handoffs", HasAny);
}

void finish(Module &M, const ModuleState &State, Constant *Globals) {
  settleHandoffs(M, false);
  const Options &Opts = State.Opts;
  constexpr unsigned ListFields = sizeof(abi::VariableList) / sizeof(uint64_t);
  answer(M, "__cudasan_has_variables",
         Opts.RelocatableDeviceCode || !State.VariableLists.empty() ||
             Globals->getType()->getStructNumElements() > ListFields);
  // As a call, a lookup can still move out of a CPU's loop over the threads.
  if (!Opts.RunsOnCpu) {
    inlineCalls(*M.getFunction(LookUpName));
    inlineCalls(*M.getFunction(WideLookUpName));
    inlineCalls(*M.getFunction(SummarizeTensorName));

    Function &Touch = *M.getFunction(TouchName);
    defineTouch(Touch);
    inlineCalls(Touch);
    Touch.eraseFromParent();
  }

  keepWhatIsCalled(M);
  defineContext(M, Opts.RelocatableDeviceCode);
  defineTable(M, TableName, asWords(State.Sites.serialize(), M.getContext()));
  defineTable(M, GroupsName, asWords(State.Groups.bytes(), M.getContext()));
  defineTable(M, GlobalsName, Globals);
}

bool isOwn(const Function &F) { return F.hasFnAttribute(OwnAttribute); }

CallInst *emitCheckerCall(IRBuilderBase &Builder, StringRef Name,
                          ArrayRef<Value *> Arguments) {
  Function *Callee = Builder.GetInsertBlock()->getModule()->getFunction(
      ("__cudasan_" + Name).str());
  SmallVector<Value *> Fitted;
  for (const auto &[Given, Wanted] :
       zip_equal(Arguments, Callee->getFunctionType()->params()))
    Fitted.push_back(Wanted->isIntegerTy()
                         ? Builder.CreateZExtOrTrunc(Given, Wanted)
                         : Given);
  return Builder.CreateCall(Callee, Fitted);
}

Value *emitLinkedRoot(IRBuilderBase &Builder, SiteTable::Chain Text) {
  return Builder.CreateAdd(
      Builder.CreatePtrToInt(
          Builder.GetInsertBlock()->getModule()->getGlobalVariable(TableName),
          Builder.getInt64Ty()),
      Builder.getInt64(abi::LinkedRootTag + sizeof(abi::SiteTableHeader) +
                       Text * sizeof(abi::TextNode)));
}

Origin emitLookUp(IRBuilderBase &Builder, Value *Root) {
  Value *Bounds = emitCall(Builder, LookUpName, Root);
  return {Builder.CreateExtractValue(Bounds, 0, "begin"),
          Builder.CreateExtractValue(Bounds, 1, "end"), Root};
}

bool isLookUp(const Instruction &I) { return calls(I, LookUpName); }

void widenLookUp(CallInst &LookUp, Value *Lists, bool FindsLocals) {
  IRBuilder<> Builder(&LookUp);
  LookUp.replaceAllUsesWith(emitCall(
      Builder, WideLookUpName,
      {LookUp.getArgOperand(0), Lists, Builder.getInt32(FindsLocals)}));
  LookUp.eraseFromParent();
}

Value *emitSummarizeTensor(IRBuilderBase &Builder, Value *Map, Value *IsUsed) {
  return emitQueryOfMap(
      Builder, SummarizeTensorName,
      FixedVectorType::get(Builder.getInt32Ty(), abi::TensorSummaryParts), Map,
      IsUsed);
}

Value *emitMeasureTensorCopy(IRBuilderBase &Builder, Value *Map, Value *IsUsed,
                             ArrayRef<Value *> Coordinates) {
  SmallVector<Value *> All(Coordinates);
  All.resize(abi::MostTensorRank, Builder.getInt32(0));
  return emitQueryOfMap(
      Builder, MeasureTensorName,
      FixedVectorType::get(Builder.getInt64Ty(), abi::TensorExtentParts), Map,
      IsUsed, All);
}

bool summarizesTensor(const Value &V) { return calls(V, SummarizeTensorName); }
bool measuresTensorCopy(const Value &V) { return calls(V, MeasureTensorName); }

bool isFinalReport(const Instruction &I) { return calls(I, ReportGroupName); }

Value *emitGroupCall(IRBuilderBase &Builder, GroupCall Kind, Value *Frame,
                     uint32_t Group) {
  constexpr StringLiteral Names[] = {ReportGroupName, JudgeGroupName,
                                     RecoverGroupName};
  return emitCall(Builder, Names[static_cast<size_t>(Kind)],
                  {Frame, Builder.getInt32(Group)});
}

Value *emitAllocate(IRBuilderBase &Builder, Value *Site, Value *Size) {
  return emitCall(Builder, AllocateName, {Site, Size});
}

void emitFree(IRBuilderBase &Builder, Value *Site, const Trace &Path,
              Value *Pointer, bool Recovers) {
  emitCall(
      Builder, FreeName,
      {Site, Path.CallPath, Path.Launch, Pointer, Builder.getInt32(Recovers)});
}

bool managesHeap(const Function *F) {
  return F->getName() == AllocateName || F->getName() == FreeName;
}

} // namespace runtime
} // namespace cudasan
