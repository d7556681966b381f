// Makes flang's LLVM IR for the device like Clang's.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Finish.h"
#include "PTX/Attributes.h"
#include "cudasan/ABI/ManagedVariable.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/WithColor.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/IPO/Internalize.h"

using namespace llvm;

namespace cudasan::fortran {
namespace {

void describeProcedure(Function &F, const DeviceProcedure &Procedure) {
  F.setName(Procedure.DeviceName);
  if (DISubprogram *Scope = F.getSubprogram())
    Scope->replaceLinkageName(MDString::get(F.getContext(), F.getName()));
  if (!Procedure.IsKernel)
    return;
  F.setCallingConv(CallingConv::PTX_Kernel);
  F.addFnAttr(ptx::ArraysAttribute);
  if (Procedure.MostThreads)
    F.addFnAttr("nvvm.maxntid", std::to_string(Procedure.MostThreads));
  for (auto [Each, Name] : zip(F.args(), Procedure.Arguments))
    Each.setName(Name);
  for (Argument &Each : F.args()) {
    Each.addAttr(Attribute::NoUndef);
    if (Each.hasByValAttr())
      Each.addAttr(Attribute::getWithAlignment(
          F.getContext(),
          F.getDataLayout().getABITypeAlign(Each.getParamByValType())));
  }
}

GlobalVariable *moveToSpace(GlobalVariable *Old, unsigned Space) {
  auto *New = new GlobalVariable(*Old->getParent(), Old->getValueType(),
                                 Old->isConstant(), Old->getLinkage(),
                                 Old->hasInitializer() ? Old->getInitializer()
                                                       : nullptr,
                                 "", Old, GlobalValue::NotThreadLocal, Space);
  New->takeName(Old);
  New->setAlignment(Old->getAlign());
  Old->replaceAllUsesWith(ConstantExpr::getAddrSpaceCast(New, Old->getType()));
  Old->eraseFromParent();
  return New;
}

void placeVariable(GlobalVariable *Variable, Storage Kind) {
  Variable = moveToSpace(
      Variable, Kind == Storage::Shared     ? NVPTXAS::ADDRESS_SPACE_SHARED
                : Kind == Storage::Constant ? NVPTXAS::ADDRESS_SPACE_CONST
                                            : NVPTXAS::ADDRESS_SPACE_GLOBAL);
  if (Variable->getName() == DynamicSharedName)
    return Variable->setAlignment(Align(16));
  Variable->setName(deviceName(Variable->getName()));
  if (Kind == Storage::Shared) {
    Variable->setInitializer(UndefValue::get(Variable->getValueType()));
    return Variable->setLinkage(GlobalValue::InternalLinkage);
  }
  Variable->setLinkage(GlobalValue::ExternalLinkage);
  Variable->setExternallyInitialized(!Variable->isDeclaration());
  // No kernel allocates, so a loop may keep the bounds in registers.
  Variable->setConstant(Kind == Storage::Constant ||
                        Kind == Storage::Allocatable);
  if (Kind == Storage::Managed)
    Variable->setSection(abi::ManagedSection);
}

/// CUDA's atomics order nothing else, and are atomic within the device.
void relaxAtomics(Function &F) {
  const SyncScope::ID Device = F.getContext().getOrInsertSyncScopeID("device");
  for (Instruction &I : instructions(F))
    if (auto *Update = dyn_cast<AtomicRMWInst>(&I)) {
      Update->setOrdering(AtomicOrdering::Monotonic);
      Update->setSyncScopeID(Device);
    } else if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I)) {
      Swap->setSuccessOrdering(AtomicOrdering::Monotonic);
      Swap->setSyncScopeID(Device);
    }
}

/// The name in libdevice of a function of the C library, or of an intrinsic
/// that the NVPTX back end lacks. Empty for any other.
std::string libdeviceName(const Function &F) {
  static const StringSet<> Known = {
      "acos",  "acosh",  "asin", "asinh", "atan",  "atan2",  "atanh",   "cos",
      "cosh",  "erf",    "erfc", "exp",   "exp10", "exp2",   "expm1",   "fmod",
      "hypot", "j0",     "j1",   "jn",    "ldexp", "lgamma", "llround", "log",
      "log10", "log1p",  "log2", "pow",   "powi",  "sin",    "sinh",    "tan",
      "tanh",  "tgamma", "y0",   "y1",    "yn"};
  StringRef Name = F.getName();
  if (!F.isDeclaration() || F.arg_empty())
    return "";
  const Type *Real = F.getArg(F.arg_size() - 1)->getType();
  if (!Real->isFloatingPointTy())
    Real = F.getArg(0)->getType();
  if (Name.consume_front("llvm."))
    Name = Name.split('.').first;
  else if (Real->isFloatTy())
    Name.consume_back("f");
  if (Name == "lround")
    Name = "llround";
  if (!Known.contains(Name) || !(Real->isFloatTy() || Real->isDoubleTy()))
    return "";
  return ("__nv_" + Name + (Real->isFloatTy() ? "f" : "")).str();
}

void useLibdevice(Module &M) {
  for (Function &F : make_early_inc_range(M)) {
    const std::string Name = libdeviceName(F);
    if (Name.empty())
      continue;
    Type *Result = F.getReturnType();
    const FunctionCallee Callee = M.getOrInsertFunction(
        Name, FunctionType::get(Result->isIntegerTy()
                                    ? Type::getInt64Ty(M.getContext())
                                    : Result,
                                F.getFunctionType()->params(), false));
    for (User *By : make_early_inc_range(F.users()))
      if (auto *Call = dyn_cast<CallInst>(By)) {
        // The back end turns a constant power into multiplications.
        if (F.getIntrinsicID() == Intrinsic::powi &&
            isa<Constant>(Call->getArgOperand(1)))
          continue;
        IRBuilder<> Builder(Call);
        Value *New =
            Builder.CreateCall(Callee, SmallVector<Value *>(Call->args()));
        Call->replaceAllUsesWith(
            Result->isIntegerTy() ? Builder.CreateTrunc(New, Result) : New);
        Call->eraseFromParent();
      }
  }
}

bool linkLibrary(Module &M, StringRef Path) {
  SMDiagnostic Problem;
  std::unique_ptr<Module> Library = parseIRFile(Path, Problem, M.getContext());
  if (!Library) {
    Problem.print("cudasan-flang", errs());
    return false;
  }
  if (NamedMDNode *Flags = Library->getModuleFlagsMetadata())
    Flags->eraseFromParent();
  for (Function &F : *Library) {
    F.removeFnAttr("target-cpu");
    F.removeFnAttr("target-features");
  }
  return !Linker::linkModules(M, std::move(Library), Linker::LinkOnlyNeeded,
                              [](Module &Linked, const StringSet<> &Added) {
                                internalizeModule(
                                    Linked, [&](const GlobalValue &Symbol) {
                                      return !Added.contains(Symbol.getName());
                                    });
                              });
}

bool refuseUse(GlobalValue &Symbol, const Twine &What) {
  convertUsersOfConstantsToInstructions(&Symbol);
  std::string Place;
  for (const User *By : Symbol.users())
    if (const auto *I = dyn_cast<Instruction>(By); I && I->getDebugLoc())
      Place = (I->getDebugLoc()->getFilename() + ":" +
               Twine(I->getDebugLoc().getLine()))
                  .str();
  WithColor::error(errs(), Place)
      << "cudasan-flang does not support " << What << " in device code\n";
  return false;
}

/// A link error would name the symbol, but not the line, and the CPU device
/// would run the host's function.
bool checkDefined(Module &M, const StringSet<> &OnDevice) {
  bool IsComplete = true;
  for (Function &F : M) {
    StringRef Name = F.getName();
    if (!F.isDeclaration() || F.isIntrinsic() || OnDevice.contains(Name) ||
        Name.starts_with("__nv_") ||
        is_contained({"malloc", "free", "vprintf", "__assertfail",
                      "__cudasan_check_subscript"},
                     Name))
      continue;
    IsComplete = refuseUse(
        F, Name.consume_front("_FortranA")
               ? "what flang's library does in '" + Name + "'"
               : "a call of '" + Name + "', which is no device procedure,");
  }
  for (GlobalVariable &Variable : M.globals())
    if (!Variable.getAddressSpace() && !Variable.isConstant() &&
        !Variable.getName().starts_with("llvm."))
      IsComplete = refuseUse(
          Variable, "the host variable '" +
                        demangle(deviceName(Variable.getName())) + "'");
  return IsComplete;
}

} // namespace

bool finishDevice(Module &M, const DeviceSymbols &Symbols, StringRef Library) {
  StringSet<> OnDevice;
  for (const auto &[Name, Procedure] : Symbols.Procedures)
    if (Function *F = M.getFunction(Name)) {
      describeProcedure(*F, Procedure);
      OnDevice.insert(F->getName());
    }
  for (const auto &[Name, Kind] : Symbols.Variables)
    if (GlobalVariable *Variable = M.getNamedGlobal(Name))
      placeVariable(Variable, Kind);
  for (GlobalVariable &Variable : M.globals()) {
    Variable.setComdat(nullptr);
    // Another file's kernel may read a module's constant array.
    if (!Variable.getAddressSpace() && !Variable.isDeclaration() &&
        !(Variable.isConstant() && Variable.hasExternalLinkage()))
      Variable.setLinkage(GlobalValue::InternalLinkage);
  }
  for (Function &F : M) {
    F.setComdat(nullptr);
    if (F.hasLinkOnceLinkage())
      F.setLinkage(GlobalValue::InternalLinkage);
    if (!F.isIntrinsic()) {
      F.setConvergent();
      F.setDoesNotThrow();
    }
    relaxAtomics(F);
  }
  M.getComdatSymbolTable().clear();
  lowerPrints(M);
  if (!linkLibrary(M, Library))
    return false;
  useLibdevice(M);
  ModuleAnalysisManager NoAnalyses;
  GlobalDCEPass().run(M, NoAnalyses);
  if (!checkDefined(M, OnDevice))
    return false;
  for (GlobalVariable &Variable : make_early_inc_range(M.globals()))
    if (!Variable.getAddressSpace())
      moveToSpace(&Variable, NVPTXAS::ADDRESS_SPACE_GLOBAL);
  return true;
}

} // namespace cudasan::fortran
