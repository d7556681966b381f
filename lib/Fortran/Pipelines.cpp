// Takes a file's HLFIR to LLVM IR for the host and for the device.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Pipelines.h"

#include "Finish.h"
#include "Passes.h"
#include "Support.h"
#include "flang/Optimizer/Dialect/Support/FIRContext.h"
#include "flang/Optimizer/Passes/Pipelines.h"
#include "flang/Optimizer/Support/DataLayout.h"
#include "flang/Optimizer/Support/InitFIR.h"
#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace cudasan::fortran {
namespace {

using Step = std::function<LogicalResult(ModuleOp)>;

struct StepPass : PassWrapper<StepPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StepPass)
  explicit StepPass(Step Run) : Run(std::move(Run)) {}
  void runOnOperation() override {
    if (failed(Run(getOperation())))
      signalPassFailure();
  }

  Step Run;
};

void add(PassManager &Passes, Step Run) {
  Passes.addPass(std::make_unique<StepPass>(std::move(Run)));
}

Step collectInto(DeviceSymbols &Symbols) {
  return [&](ModuleOp Module) {
    Symbols.collect(Module);
    return success();
  };
}

LogicalResult lowerHost(ModuleOp Module, const Settings &With) {
  const llvm::OptimizationLevel Levels[] = {
      llvm::OptimizationLevel::O0, llvm::OptimizationLevel::O1,
      llvm::OptimizationLevel::O2, llvm::OptimizationLevel::O3};
  MLIRToLLVMPassPipelineConfig Config(Levels[With.OptimizationLevel]);
  Config.DebugInfo = With.HasFullDebugInfo
                         ? llvm::codegenoptions::FullDebugInfo
                         : llvm::codegenoptions::DebugLineTablesOnly;
  Config.Underscoring = With.AddsUnderscores;
  Config.EnableOpenMP = With.UsesOpenMP;
  PassManager Passes(Module.getContext(), ModuleOp::getOperationName(),
                     PassManager::Nesting::Implicit);
  (void)applyPassManagerCLOptions(Passes);
  add(Passes, mendHostAccesses);
  add(Passes, lowerHostOperations);
  fir::createMLIRToLLVMPassPipeline(Passes, Config, With.SourceFile);
  return Passes.run(Module);
}

LogicalResult retarget(ModuleOp Module) {
  const llvm::Triple Nvptx("nvptx64-nvidia-cuda");
  fir::setTargetTriple(Module, Nvptx.str());
  Module->removeAttr("fir.target_cpu");
  Module->removeAttr("fir.tune_cpu");
  Module->removeAttr("fir.target_features");
  fir::support::setMLIRDataLayout(Module,
                                  llvm::DataLayout(Nvptx.computeDataLayout()));
  return success();
}

/// flang's conversion to LLVM rejects the NVVM operations that its own front
/// end has made. Meanwhile, inline assembly holds the place of each.
class HiddenNvvm {
public:
  LogicalResult hide(ModuleOp Module) {
    for (Operation *Op : allOf<Operation *>(Module)) {
      if (!isa<NVVM::NVVMDialect>(Op->getDialect()))
        continue;
      Emitter Emit(Op);
      auto Placeholder = Emit.make<LLVM::InlineAsmOp>(
          Op->getResultTypes(), Op->getOperands(), "", "", true, false,
          LLVM::TailCallKind::None, nullptr, nullptr);
      Op->replaceAllUsesWith(Placeholder);
      Op->dropAllReferences();
      Op->remove();
      Hidden.emplace_back(Placeholder, Op);
    }
    return success();
  }

  LogicalResult restore(ModuleOp) {
    for (auto [Placeholder, Op] : Hidden) {
      OpBuilder(Placeholder)
          .insert(Op)
          ->setOperands(Placeholder->getOperands());
      Placeholder->replaceAllUsesWith(Op);
      Placeholder->erase();
    }
    return success();
  }

private:
  SmallVector<std::pair<Operation *, Operation *>> Hidden;
};

/// flang's own pipeline for code generation has no rule by which NVPTX passes
/// complex numbers. It also tells LLVM that no barrier changes an argument.
void addDeviceCodeGeneration(PassManager &Passes, const Settings &With) {
  fir::addBoxedProcedurePass(Passes);
  Passes.addNestedPass<func::FuncOp>(fir::createAbstractResultOpt());
  Passes.addNestedPass<fir::GlobalOp>(fir::createAbstractResultOpt());
  fir::addCodeGenRewritePass(Passes, /*preserveDeclare=*/false);
  // Line tables in PTX would change ptxas's machine code.
  fir::createDebugPasses(Passes,
                         With.RunsOnCpu
                             ? llvm::codegenoptions::DebugLineTablesOnly
                             : llvm::codegenoptions::LocTrackingOnly,
                         llvm::OptimizationLevel::O2, With.SourceFile, 0, "");
  fir::TargetRewritePassOptions Arguments;
  Arguments.noComplexConversion = Arguments.noStructConversion = true;
  Passes.addPass(fir::createTargetRewritePass(Arguments));
  fir::addCompilerGeneratedNamesConversionPass(Passes);
  Passes.addPass(createConvertNVVMToLLVMPass());
  auto Nvvm = std::make_shared<HiddenNvvm>();
  add(Passes, [=](ModuleOp Module) { return Nvvm->hide(Module); });
  fir::FIRToLLVMPassOptions Lowering;
  Lowering.ignoreMissingTypeDescriptors = true;
  Lowering.typeDescriptorsRenamedForAssembly = true;
  Passes.addPass(fir::createFIRToLLVMPass(Lowering));
  add(Passes, [=](ModuleOp Module) { return Nvvm->restore(Module); });
  Passes.addPass(createReconcileUnrealizedCastsPass());
}

/// Device code is always optimised, since only then does flang expand array
/// statements and intrinsics in place, and not as calls of its host library.
LogicalResult lowerDevice(ModuleOp Module, const Settings &With,
                          DeviceSymbols &Symbols) {
  MLIRToLLVMPassPipelineConfig Config(llvm::OptimizationLevel::O3);
  Config.SkipConvertComplexPow = true;
  PassManager Passes(Module.getContext(), ModuleOp::getOperationName(),
                     PassManager::Nesting::Implicit);
  (void)applyPassManagerCLOptions(Passes);
  add(Passes, retarget);
  add(Passes, prepareDeviceCode);
  add(Passes, placeSharedData);
  add(Passes, collectInto(Symbols));
  fir::createHLFIRToFIRPassPipeline(Passes, fir::EnableOpenMP::None,
                                    Config.OptLevel);
  add(Passes, avoidLibraryCalls);
  add(Passes, widenSubscripts);
  if (With.ChecksSubscripts)
    add(Passes, markSubscripts);
  fir::createDefaultFIROptimizerPassPipeline(Passes, Config);
  addDeviceCodeGeneration(Passes, With);
  return Passes.run(Module);
}

} // namespace

std::optional<BothSides> lower(const Settings &With,
                               llvm::LLVMContext &Context) {
  DialectRegistry Registry;
  fir::support::registerDialects(Registry);
  fir::support::addFIRExtensions(Registry);
  registerNVVMDialectTranslation(Registry);
  MLIRContext Mlir(Registry, MLIRContext::Threading::DISABLED);
  fir::support::loadDialects(Mlir);
  fir::support::registerLLVMTranslation(Mlir);
  Mlir.printOpOnDiagnostic(false);
  llvm::SourceMgr Sources;
  const SourceMgrDiagnosticHandler Printer(Sources, &Mlir);

  const OwningOpRef<ModuleOp> Host =
      parseSourceFile<ModuleOp>(With.HlfirFile, &Mlir);
  DeviceSymbols Symbols;
  PassManager Common(&Mlir);
  add(Common, outlineKernelLoops);
  fir::addExternalNameConversionPass(Common, With.AddsUnderscores);
  add(Common, collectInto(Symbols));
  if (!Host || failed(Common.run(*Host)))
    return std::nullopt;
  const OwningOpRef<ModuleOp> Device = Host.get().clone();
  if (failed(lowerDevice(*Device, With, Symbols)) ||
      failed(lowerHost(*Host, With)))
    return std::nullopt;

  BothSides Result = {
      translateModuleToLLVMIR(*Host, Context, With.SourceFile),
      translateModuleToLLVMIR(*Device, Context, With.SourceFile)};
  if (!Result.Host || !Result.Device)
    return std::nullopt;
  passModuleArrays(*Result.Device, Symbols);
  if (!finishDevice(*Result.Device, Symbols, With.DeviceLibrary))
    return std::nullopt;
  finishHost(*Result.Host, Symbols);
  return Result;
}

} // namespace cudasan::fortran
