// The entry point for `clang++ -fpass-plugin` and `opt`.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CPU/Retarget.h"
#include "Instrumentation/ManagedVariables.h"
#include "Instrumentation/NvccDialect.h"
#include "Instrumentation/Pipeline.h"
#include "Instrumentation/StaticVariables.h"
#include "Options.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

namespace {

/// Follows the sanitizer's first stage, on both sides.
struct CpuDevicePass : PassInfoMixin<CpuDevicePass> {
  static bool isRequired() { return true; }

  static PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    if (M.getTargetTriple().isNVPTX())
      cudasan::cpu::nameSubprograms(M);
    else
      cudasan::cpu::linkDeviceCode(M);
    return PreservedAnalyses::none();
  }
};

void registerPasses(PassBuilder &Builder) {
  Builder.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(cudasan::StaticVariablesPass());
        Passes.addPass(cudasan::ManagedVariablesPass());
        Passes.addPass(cudasan::NvccDialectPass());
      });
  if (!cudasan::wantsChecks())
    return;
  cudasan::registerPasses(Builder, cudasan::readOptions);
  Builder.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        if (cudasan::runsOnCpu())
          Passes.addPass(CpuDevicePass());
      });
}

/// Clang hands what should be PTX on to the host's compile.
bool writeCodeForCpu(Module &M, TargetMachine &Target, CodeGenFileType,
                     raw_pwrite_stream &Out) {
  if (!cudasan::runsOnCpu() || !M.getTargetTriple().isNVPTX())
    return false;
  cudasan::cpu::retarget(M, Target, cudasan::isRelocatable());
  WriteBitcodeToFile(M, Out);
  return true;
}

} // namespace

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "cudasan", CUDASAN_VERSION, registerPasses,
          writeCodeForCpu};
}
