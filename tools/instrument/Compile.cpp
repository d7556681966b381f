// Runs the sanitizer's pipeline and a back end over a lifted module.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Compile.h"

#include "CPU/Retarget.h"
#include "Instrumentation/Core/DefaultPipeline.h"
#include "Instrumentation/Pipeline.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Program.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace cudasan {
namespace {

/// The newest that LLVM knows.
constexpr unsigned NewestVersion = 90;

/// The newest PTX that a driver takes, from the table in the PTX manual. The
/// original may claim a newer one, and still run as machine code.
unsigned versionFor(unsigned CudaVersion) {
  const unsigned Major = CudaVersion / 1000, Minor = CudaVersion % 1000 / 10;
  return 10 * (Major - 4) + Minor - (Major == 12 && Minor >= 6);
}

/// Code for `sm_90a` keeps its target. Any other gets the device's, whose newer
/// instructions the checks can use.
std::string targetFor(ArrayRef<ptx::Unit> Linked, unsigned Device) {
  for (const ptx::Unit &In : Linked)
    if (!isDigit(In.Target.back()))
      return In.Target.str();
  return "sm_" + utostr(Device);
}

} // namespace

Compiler::Compiler(Module &M, ArrayRef<ptx::Unit> Linked, const Request &Asked)
    : M(M), Asked(Asked), Target(targetFor(Linked, Asked.Architectures.Device)),
      Version(versionFor(Asked.CudaVersion)) {
  M.getContext().setDiagnosticHandlerCallBack(
      [](const DiagnosticInfo *Found, void *Kept) {
        std::string &Text = *static_cast<std::string *>(Kept);
        if (Found->getSeverity() != DS_Error || !Text.empty())
          return;
        raw_string_ostream Out(Text);
        DiagnosticPrinterRawOStream Printer(Out);
        Found->print(Printer);
      },
      &Problem);
  std::string Missing;
  const llvm::Target &NVPTX =
      *TargetRegistry::lookupTarget(M.getTargetTriple(), Missing);
  const std::unique_ptr<MCSubtargetInfo> Known(
      NVPTX.createMCSubtargetInfo(M.getTargetTriple(), "", ""));
  // The text gets the real target afterwards.
  const std::string Processor =
      Known->isCPUStringValid(Target) ? Target : "sm_90";
  const std::string Features =
      formatv("+ptx{0},+{1}", std::min(Version, NewestVersion), Processor);
  TargetOptions Settings;
  Settings.MCOptions.AsmVerbose = false;
  Machine.reset(NVPTX.createTargetMachine(M.getTargetTriple(), Processor,
                                          Features, Settings, std::nullopt));
  for (Function &F : M)
    if (!F.isDeclaration()) {
      F.addFnAttr("target-cpu", Processor);
      F.addFnAttr("target-features", Features);
    }
}

Error Compiler::takeError() {
  return Problem.empty()
             ? Error::success()
             : createStringError("LLVM cannot compile it: " + Problem);
}

Error Compiler::optimize(std::optional<Options> Checks) {
  // Whoever made the PTX has chosen these already.
  PipelineTuningOptions Tuning;
  Tuning.LoopUnrolling = Tuning.LoopInterleaving = Tuning.LoopVectorization =
      Tuning.SLPVectorization = false;
  PassInstrumentationCallbacks Callbacks;
  // The device runtime is optimised already, and marked `optnone` to say so.
  OptNoneInstrumentation SkipsOptNone(/*DebugLogging=*/false);
  SkipsOptNone.registerCallbacks(Callbacks);
  PassBuilder Builder(Machine.get(), Tuning, std::nullopt, &Callbacks);
  if (Checks) {
    Checks->LiftedFrom.emplace()[Asked.Kernel].Registers = Asked.Registers;
    registerPasses(Builder,
                   [&]() -> Expected<Options> { return std::move(*Checks); });
  }
  runDefaultPipeline(Builder, M, OptimizationLevel::O2);
  return takeError();
}

Expected<std::string> Compiler::emitPTX() {
  SmallString<0> Text;
  raw_svector_ostream Out(Text);
  legacy::PassManager Passes;
  Machine->addPassesToEmitFile(Passes, Out, nullptr,
                               CodeGenFileType::AssemblyFile);
  Passes.run(M);
  if (Error Failure = takeError())
    return Failure;
  return formatv(".version {0}.{1}\n.target {2}\n{3}", Version / 10,
                 Version % 10, Target, Text.substr(Text.find(".address_size")));
}

Expected<std::string> Compiler::emitLibrary() {
  cpu::retarget(M, *Machine, /*Relocatable=*/false);
  M.setTargetTriple(Triple(sys::getProcessTriple()));
  M.setDataLayout(M.getTargetTriple().computeDataLayout());
  if (Error Failure = takeError())
    return Failure;

  SmallString<128> Bitcode, Library;
  if (const std::error_code Failure =
          sys::fs::createTemporaryFile("cudasan", "bc", Bitcode))
    return errorCodeToError(Failure);
  Library = Bitcode.str().str() + ".so";
  const FileRemover RemoveBitcode(Bitcode), RemoveLibrary(Library);
  if (Error Failure = writeToOutput(Bitcode, [&](raw_ostream &Out) {
        WriteBitcodeToFile(M, Out);
        return Error::success();
      }))
    return Failure;
  if (sys::ExecuteAndWait(Asked.Clang, {Asked.Clang, "-O1", "-w", "-shared",
                                        "-fPIC", Bitcode, "-o", Library}))
    return createStringError("'" + Asked.Clang +
                             "' did not compile the code for the CPU device");
  const auto Bytes = MemoryBuffer::getFile(Library);
  if (!Bytes)
    return errorCodeToError(Bytes.getError());
  return (*Bytes)->getBuffer().str();
}

} // namespace cudasan
