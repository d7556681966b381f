// Brings the device runtime into a module and emits calls to it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Instrumentation/DeviceRuntime.h"

#include "cudasan/Instrumentation/ModuleState.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/Cloning.h"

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

namespace runtime {
namespace {

constexpr StringLiteral LookUpName = "__cudasan_look_up";
constexpr StringLiteral ResolveName = "__cudasan_resolve";
constexpr StringLiteral ReportName = "__cudasan_report";
constexpr StringLiteral ContextName = "__cudasan_context";
constexpr StringLiteral TableName = "__cudasan_sites";

CallInst *emitCall(IRBuilderBase &Builder, StringRef Name,
                   ArrayRef<Value *> Arguments) {
  return Builder.CreateCall(
      Builder.GetInsertBlock()->getModule()->getFunction(Name), Arguments);
}

Origin unpack(IRBuilderBase &Builder, Value *Bounds, Value *Root) {
  return {Builder.CreateExtractValue(Bounds, 0, "begin"),
          Builder.CreateExtractValue(Bounds, 1, "end"), Root};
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
      ArrayType::get(Type::getInt8Ty(M.getContext()), sizeof(abi::Bounds));
  auto *EmptyShadow = new GlobalVariable(
      M, Entry, /*isConstant=*/true, GlobalValue::WeakAnyLinkage,
      Constant::getNullValue(Entry), "__cudasan_empty_shadow", nullptr,
      GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_GLOBAL);
  EmptyShadow->setAlignment(Align::Of<abi::Bounds>());
  auto Fields = map_to_vector(Layout.elements(), Constant::getNullValue);
  static_assert(offsetof(abi::Context, Shadow) == 0);
  Fields[0] = ConstantExpr::getPtrToInt(EmptyShadow, Fields[0]->getType());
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

GlobalVariable *siteTable(Module &M) {
  return M.getOrInsertGlobal(TableName, Type::getInt8Ty(M.getContext()), [&] {
    return new GlobalVariable(
        M, Type::getInt8Ty(M.getContext()),
        /*isConstant=*/true, GlobalValue::ExternalLinkage, nullptr, TableName,
        nullptr, GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_GLOBAL);
  });
}

void defineSiteTable(Module &M, const SiteTable &Sites) {
  GlobalVariable *Table = M.getGlobalVariable(TableName);
  if (!Table)
    return;
  // Words make shorter PTX than bytes.
  std::string Bytes = Sites.serialize();
  Bytes.resize(alignTo(Bytes.size(), sizeof(uint64_t)));
  Table->replaceInitializer(
      ConstantDataArray::getRaw(Bytes, Bytes.size() / sizeof(uint64_t),
                                Type::getInt64Ty(M.getContext())));
  Table->setLinkage(GlobalValue::InternalLinkage);
  Table->setAlignment(Align::Of<uint64_t>());
}

/// A call costs its caller registers. Unoptimised code has calls already, and
/// far more functions, so there the report is shared.
void inlineCalls(Function &Callee) {
  for (User *Use : make_early_inc_range(Callee.users())) {
    auto &Call = cast<CallInst>(*Use);
    InlineFunctionInfo Info;
    if (Callee.getName() != ReportName || !Call.getFunction()->hasOptNone())
      InlineFunction(Call, Info);
  }
  Callee.setLinkage(GlobalValue::InternalLinkage);
  if (Callee.use_empty())
    Callee.eraseFromParent();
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

void link(Module &M) {
  const StringRef Bitcode(CudasanBitcodeBegin,
                          CudasanBitcodeEnd - CudasanBitcodeBegin);
  std::unique_ptr<Module> Runtime = cantFail(
      parseBitcodeFile(MemoryBufferRef(Bitcode, "cudasan"), M.getContext()));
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
    // It is optimised already, and the rest of the pipeline would undo that.
    F.addFnAttr(Attribute::NoInline);
    F.addFnAttr(Attribute::OptimizeNone);
  }
  // The shadow entry of an object in use is constant, so lookups may move.
  Function *LookUp = Runtime->getFunction(LookUpName);
  LookUp->setDoesNotAccessMemory();
  LookUp->setSpeculatable();
  Linker::linkModules(M, std::move(Runtime));
}

void finish(Module &M, const SiteTable &Sites, const Options &Opts) {
  Function *LookUp = M.getFunction(LookUpName);
  if (Opts.RunsOnCpu && !LookUp->use_empty()) {
    // As a call, it can still move out of the loop over a block's threads.
    LookUp->removeFnAttr(Attribute::OptimizeNone);
    LookUp->setLinkage(GlobalValue::InternalLinkage);
  } else {
    inlineCalls(*LookUp);
  }
  for (const StringRef Name : {ResolveName, ReportName})
    inlineCalls(*M.getFunction(Name));
  defineContext(M, Opts.RelocatableDeviceCode);
  defineSiteTable(M, Sites);
}

Origin emitLookUp(IRBuilderBase &Builder, Value *Root) {
  return unpack(Builder, emitCall(Builder, LookUpName, Root), Root);
}

bool isLookUp(const Instruction &I) {
  auto *Call = dyn_cast<CallInst>(&I);
  return Call && Call->getCalledOperand()->getName() == LookUpName;
}

Origin emitResolve(IRBuilderBase &Builder, Value *Address,
                   const Origin &OfRoot) {
  auto *Member = dyn_cast<ExtractValueInst>(OfRoot.Begin);
  auto *From =
      Member ? dyn_cast<Instruction>(Member->getAggregateOperand()) : nullptr;
  const bool MayBeStatic = !From || !isLookUp(*From);
  return unpack(Builder,
                emitCall(Builder, ResolveName,
                         {Address, OfRoot.Begin, OfRoot.End, OfRoot.Root,
                          Builder.getInt1(MayBeStatic)}),
                OfRoot.Root);
}

void emitReport(IRBuilderBase &Builder, const Trace &Path, const Fault &Bad) {
  emitCall(Builder, ReportName,
           {siteTable(*Builder.GetInsertBlock()->getModule()), Path.CallPath,
            Path.Launch, Bad.Site, Bad.Position, Bad.Size, Bad.Object.Begin,
            Bad.Object.End, Bad.Object.Root});
  Builder.CreateUnreachable();
}

} // namespace runtime
} // namespace cudasan
