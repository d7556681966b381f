// Asks ptxas how many registers and how much stack each function uses.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Resources.h"

#include "DefaultPipeline.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Program.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace cudasan {
namespace {

/// Mirrors Clang's defaults for CUDA. Flags that change them mostly reach the
/// IR as attributes.
std::unique_ptr<TargetMachine> createMachine(const Module &M,
                                             OptimizationLevel Level) {
  auto Setting = [&](StringRef Name) {
    const auto Holder =
        find_if(M, [&](const Function &F) { return F.hasFnAttribute(Name); });
    return Holder == M.end() ? ""
                             : Holder->getFnAttribute(Name).getValueAsString();
  };
  std::string Error;
  const Target *NVPTX =
      TargetRegistry::lookupTarget(M.getTargetTriple(), Error);
  if (!NVPTX)
    return nullptr;
  TargetOptions Options;
  Options.AllowFPOpFusion = FPOpFusion::Fast;
  return std::unique_ptr<TargetMachine>(NVPTX->createTargetMachine(
      M.getTargetTriple(), Setting("target-cpu"), Setting("target-features"),
      Options, std::nullopt, std::nullopt,
      static_cast<CodeGenOptLevel>(Level.getSpeedupLevel())));
}

void optimize(Module &M, TargetMachine &Machine, OptimizationLevel Level) {
  PipelineTuningOptions Tuning;
  Tuning.LoopUnrolling = Tuning.LoopInterleaving = Tuning.LoopVectorization =
      Tuning.SLPVectorization = Level.getSpeedupLevel() > 1;
  PassBuilder Builder(&Machine, Tuning);
  runDefaultPipeline(Builder, M, Level);
}

bool writePTX(Module &M, TargetMachine &Machine, StringRef Path) {
  std::error_code Error;
  raw_fd_ostream File(Path, Error);
  legacy::PassManager Passes;
  if (Error || Machine.addPassesToEmitFile(Passes, File, nullptr,
                                           CodeGenFileType::AssemblyFile))
    return false;
  Passes.run(M);
  return true;
}

ResourceTable parseLog(StringRef Log) {
  ResourceTable Table;
  for (StringRef Entry : drop_begin(split(Log, "Compiling entry function '")))
    Entry.split(": Used ").second.consumeInteger(
        10, Table[Entry.split('\'').first].Registers);
  for (StringRef Entry : drop_begin(split(Log, "Function properties for "))) {
    const auto [Name, Rest] = Entry.split('\n');
    // The back end has respelt each dot, which PTX does not allow in a name.
    Rest.ltrim().consumeInteger(
        10, Table[join(split(Name, "_$_"), ".")].FrameBytes);
  }
  return Table;
}

/// The log has no registers for device functions. A cubin's .nv.info has
/// records of a format byte, a kind byte and a 16-bit value or payload size.
void addDeviceFunctions(const object::ObjectFile &Cubin, ResourceTable &Table) {
  constexpr uint8_t HasPayload = 4, RegisterCount = 0x2F;
  // Symbol 0 is null, and is not listed.
  const auto Symbols = to_vector(Cubin.symbols());
  for (const object::SectionRef &Section : Cubin.sections()) {
    if (expectedToOptional(Section.getName()) != ".nv.info")
      continue;
    const DataExtractor Info(
        expectedToOptional(Section.getContents()).value_or(""),
        /*IsLittleEndian=*/true, 8);
    for (uint64_t At = 0; Info.isValidOffsetForDataOfSize(At, 4);) {
      const uint8_t Format = Info.getU8(&At), Kind = Info.getU8(&At);
      const uint16_t Size = Info.getU16(&At);
      uint64_t Payload =
          std::exchange(At, At + (Format == HasPayload ? Size : 0));
      const uint32_t Symbol = Info.getU32(&Payload) - 1;
      if (Kind == RegisterCount && Symbol < Symbols.size())
        if (unsigned &Count =
                Table[expectedToOptional(Symbols[Symbol].getName())
                          .value_or("")]
                    .Registers;
            !Count)
          Count = Info.getU32(&Payload);
    }
  }
}

/// A copy is a function whose name starts with `$`, in its kernel's section.
void addCopiedFunctions(const object::ObjectFile &Cubin, ResourceTable &Table) {
  for (const object::SymbolRef &Symbol : Cubin.symbols()) {
    const auto Section = expectedToOptional(Symbol.getSection());
    if (!expectedToOptional(Symbol.getName()).value_or("").starts_with("$") ||
        !Section || *Section == Cubin.section_end())
      continue;
    if (StringRef Name = expectedToOptional((*Section)->getName()).value_or("");
        Name.consume_front(".text."))
      Table[Name].MakesCalls = true;
  }
}

/// \p MakePlain is null for a module that has been optimised already.
ResourceTable measure(const std::string &Bitcode, FunctionEdit MakePlain,
                      OptimizationLevel Level, const Assembler &Ptxas) {
  // The real compilation gives the same diagnostics.
  LLVMContext Context;
  Context.setDiagnosticHandlerCallBack([](const DiagnosticInfo *, void *) {});
  const std::unique_ptr<Module> M =
      cantFail(parseBitcodeFile(MemoryBufferRef(Bitcode, "plain"), Context));
  // Debuggable code has other register counts; line directives change nothing.
  const bool Debuggable =
      any_of(M->debug_compile_units(), [](const DICompileUnit *Unit) {
        return !Unit->isDebugDirectivesOnly();
      });
  if (!Debuggable)
    StripDebugInfo(*M);
  const std::unique_ptr<TargetMachine> Machine = createMachine(*M, Level);

  SmallString<128> PTX, Cubin, Log;
  const bool HaveFiles =
      !sys::fs::createTemporaryFile("cudasan", "ptx", PTX) &&
      !sys::fs::createTemporaryFile("cudasan", "cubin", Cubin) &&
      !sys::fs::createTemporaryFile("cudasan", "log", Log);
  const FileRemover RemovePTX(PTX), RemoveCubin(Cubin), RemoveLog(Log);
  if (!Machine || !HaveFiles)
    return {};
  if (MakePlain) {
    for_each(*M, MakePlain);
    optimize(*M, *Machine, Level);
  }
  if (!writePTX(*M, *Machine, PTX))
    return {};

  const std::string Optimization =
      Debuggable ? "-g" : "-O" + utostr(Level.getSpeedupLevel());
  SmallVector<StringRef> Command = {
      Ptxas.Path, "-v", Optimization, "--gpu-name", Machine->getTargetCPU(),
      PTX,        "-o", Cubin};
  if (Debuggable)
    append_values(Command, "--dont-merge-basicblocks", "--return-at-end");
  append_range(Command, Ptxas.Arguments);
  sys::ExecuteAndWait(Ptxas.Path, Command, std::nullopt,
                      {StringRef(), Log.str(), Log.str()});
  const auto Text = MemoryBuffer::getFile(Log);
  ResourceTable Table = parseLog(Text ? (*Text)->getBuffer() : "");
  if (const auto File =
          expectedToOptional(object::ObjectFile::createObjectFile(Cubin))) {
    addDeviceFunctions(*File->getBinary(), Table);
    addCopiedFunctions(*File->getBinary(), Table);
  }
  return Table;
}

std::string bitcodeOf(const Module &M) {
  std::string Bitcode;
  raw_string_ostream Stream(Bitcode);
  // The optimiser's choices depend on the order of uses.
  WriteBitcodeToFile(M, Stream, /*ShouldPreserveUseListOrder=*/true);
  return Bitcode;
}

} // namespace

std::shared_future<ResourceTable> measurePlainBuild(const Module &M,
                                                    FunctionEdit MakePlain,
                                                    OptimizationLevel Level,
                                                    const Assembler &Ptxas) {
  return std::async(std::launch::async, measure, bitcodeOf(M), MakePlain, Level,
                    Ptxas);
}

ResourceTable measureFinishedModule(const Module &M, OptimizationLevel Level,
                                    const Assembler &Ptxas) {
  return measure(bitcodeOf(M), nullptr, Level, Ptxas);
}

} // namespace cudasan
