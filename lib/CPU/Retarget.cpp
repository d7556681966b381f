// Makes a finished NVPTX module fit to be compiled as part of the host's.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Retarget.h"

#include "CPU/Core/RunningThread.h"
#include "Lowering.h"
#include "cudasan/ABI/Bounded.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/IPO/ExpandVariadics.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace cudasan::cpu {
namespace {

/// The host's own settings must win when the two modules are linked.
void dropModuleSettings(Module &M) {
  M.setModuleInlineAsm("");
  removeFromUsedLists(M, [](Constant *) { return true; });
  for (NamedMDNode &Node : make_early_inc_range(M.named_metadata()))
    if (Node.getName() != "llvm.dbg.cu")
      Node.eraseFromParent();
  M.addModuleFlag(Module::Warning, "Debug Info Version",
                  DEBUG_METADATA_VERSION);
}

/// A kernel's checks may all lie in other files, which share one context. A
/// file with no checked function has no version, and so must not name the
/// context: the link would take it for an object of 0.1.0.
void referToContext(Module &M) {
  const bool HasVersion = any_of(M.globals(), [](const GlobalVariable &Each) {
    return Each.getName().starts_with(abi::VersionPrefix);
  });
  if (HasVersion && !M.getNamedValue(abi::GlobalContextName))
    new GlobalVariable(
        M, Type::getInt8Ty(M.getContext()), /*isConstant=*/false,
        GlobalValue::ExternalWeakLinkage, nullptr, abi::GlobalContextName,
        nullptr, GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_GLOBAL);
}

/// No access of a GPU needs more, so code gets away with claiming more. Thrust
/// does for the storage that it keeps in global memory. AVX would fault.
void capAlignment(Instruction &I) {
  const auto Capped = [](MaybeAlign Claimed) {
    return std::min(Claimed.valueOrOne(), VectorAlignment);
  };
  if (isa<LoadInst, StoreInst>(I))
    setLoadStoreAlignment(&I, Capped(getLoadStoreAlignment(&I)));
  if (auto *Range = dyn_cast<MemIntrinsic>(&I))
    Range->setDestAlignment(Capped(Range->getDestAlign()));
  if (auto *Copy = dyn_cast<MemTransferInst>(&I))
    Copy->setSourceAlignment(Capped(Copy->getSourceAlign()));
}

void adoptHostConventions(Function &F) {
  AttributeMask OfGpu;
  for (const Attribute &A : F.getAttributes().getFnAttrs())
    if (A.isStringAttribute())
      OfGpu.addAttribute(A);
  F.removeFnAttrs(OfGpu);
  // Fused multiply-add and half-precision conversions, as on a GPU.
  F.addFnAttr("target-cpu", "x86-64-v3");
  F.addFnAttr("target-features", "+cx16");
  // Reports show stacks.
  F.addFnAttr("disable-tail-calls", "true");
  F.setUWTableKind(UWTableKind::Default);
  // Host instrumentation does not expect fibers.
  for (const Attribute::AttrKind Kind :
       {Attribute::DisableSanitizerInstrumentation,
        Attribute::NoSanitizeCoverage, Attribute::NoProfile})
    F.addFnAttr(Kind);

  for_each(instructions(F), capAlignment);
  for (Instruction &I : instructions(F))
    if (auto *Local = dyn_cast<AllocaInst>(&I);
        Local && Local->getAllocatedType()->isAggregateType())
      Local->setAlignment(std::max(Local->getAlign(), VectorAlignment));
    else if (getAtomicSyncScopeID(&I) > SyncScope::System)
      setAtomicSyncScopeID(&I, SyncScope::System);
}

/// A function may have a host form under the same name. Device code is linked
/// only within one executable or library.
void separateFromHost(GlobalValue &Symbol, bool Relocatable) {
  if (auto *Object = dyn_cast<GlobalObject>(&Symbol))
    Object->setComdat(nullptr);
  if (auto *Variable = dyn_cast<GlobalVariable>(&Symbol)) {
    Variable->setNoSanitizeMetadata();
    // With its host shadow, a large one could push the rest out of reach.
    constexpr uint64_t LargestNear = 1 << 20;
    if (Variable->isDeclaration() ? !Variable->hasExternalWeakLinkage()
                                  : Symbol.getDataLayout().getTypeAllocSize(
                                        Variable->getValueType()) > LargestNear)
      Variable->setCodeModel(CodeModel::Large);
    if (!Variable->isDeclaration())
      Variable->setAlignment(
          std::max(Variable->getAlign().valueOrOne(), VectorAlignment));
  }
  Symbol.setName(Symbol.getName() + abi::cpu::SymbolSuffix);
  if (!Relocatable && !Symbol.isDeclaration() && !Symbol.hasLocalLinkage())
    Symbol.setLinkage(GlobalValue::InternalLinkage);
  if (!Symbol.hasLocalLinkage())
    Symbol.setVisibility(GlobalValue::HiddenVisibility);
  if (Symbol.hasExternalWeakLinkage())
    Symbol.setDSOLocal(false);
}

/// ptxas would stop the build here. It also drops what a kernel cannot reach,
/// so this only warns.
void warnOfGpuLimits(Module &M, const SharedLayout &Shared) {
  auto Check = [&](const Twine &Holder, uint64_t Bytes, uint64_t Most,
                   StringRef Memory) {
    if (Bytes > Most)
      M.getContext().diagnose(DiagnosticInfoGeneric(
          Holder + " has " + Twine(Bytes) + " bytes of " + Memory +
              " memory, and a GPU allows " + Twine(Most),
          DS_Warning));
  };
  for (const auto &[Kernel, Used] : Shared.Kernels)
    if (!Kernel.contains(abi::EntrySuffix))
      Check(demangle(Kernel), Used.StaticBytes, 48 << 10, "static shared");
  uint64_t ConstantBytes = 0;
  for (const GlobalVariable &Variable : M.globals())
    if (Variable.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_CONST &&
        !Variable.isDeclaration())
      ConstantBytes +=
          M.getDataLayout().getTypeAllocSize(Variable.getValueType());
  Check(M.getSourceFileName(), ConstantBytes, 64 << 10, "constant");
}

unsigned architectureOf(const TargetMachine &Gpu) {
  unsigned Number = 0;
  Gpu.getTargetCPU().substr(strlen("sm_")).consumeInteger(10, Number);
  return Number;
}

} // namespace

void nameSubprograms(Module &M) {
  constexpr unsigned NameOperand = 2;
  for (const Function &F : M)
    if (DISubprogram *Scope = F.getSubprogram();
        Scope && Scope->getLinkageName().empty())
      Scope->replaceOperandWith(
          NameOperand, MDString::get(M.getContext(), demangle(F.getName())));
}

void retarget(Module &M, TargetMachine &Gpu, bool Relocatable) {
  dropModuleSettings(M);
  // Device code has the GPU's form of va_list.
  ModuleAnalysisManager NoAnalyses;
  ExpandVariadicsPass(ExpandVariadicsMode::Lowering).run(M, NoAnalyses);
  for (Function &F : M)
    if (!F.isDeclaration()) {
      removeUnreachableBlocks(F);
      matchGpuArithmetic(F);
      keepLanesInStep(F);
      passOnWrittenInputs(F);
    }
  spellAsPTX(M, Gpu);
  lowerDeviceOperations(M, Relocatable);
  const SharedLayout Shared = lowerSharedMemory(M, Relocatable);
  warnOfGpuLimits(M, Shared);
  addYields(M);
  orderConvergence(M);
  passRunningThread(M);

  for (Function &F : make_early_inc_range(M))
    if (F.isDeclaration() && F.use_empty())
      F.eraseFromParent();
  if (Relocatable)
    referToContext(M);
  describeModule(M, Shared, architectureOf(Gpu));

  for (Function &F : M)
    if (!F.isDeclaration())
      adoptHostConventions(F);
  for (GlobalValue &Symbol : M.global_values())
    if (Symbol.getName() != DescriptorName &&
        !Symbol.getName().starts_with("llvm.") &&
        !(Symbol.isDeclaration() && isOfRuntime(Symbol)))
      separateFromHost(Symbol, Relocatable);
}

} // namespace cudasan::cpu
