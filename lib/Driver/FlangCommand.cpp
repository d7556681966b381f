// Takes a command of cudasan-flang apart.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "FlangCommand.h"

#include "clang/Options/Options.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace clang::options;

namespace cudasan {
namespace {

bool isFortranSource(StringRef Path) {
  return is_contained({".cuf", ".f", ".for", ".fpp", ".f77", ".f90", ".f95",
                       ".f03", ".f08", ".f18"},
                      sys::path::extension(Path).lower());
}

/// nvfortran's `-gpu=cc80,lineinfo`.
Error addGpuOptions(StringRef List, Words &ForClang) {
  for (StringRef Each : split(List, ','))
    if (Each.consume_front("cc"))
      ForClang.push_back("--offload-arch=" +
                         (Each == "native" ? Each : "sm_" + Each).str());
    else if (!is_contained({"lineinfo", "rdc"}, Each))
      return createStringError("'-gpu=" + Each +
                               "' is not supported; expected ccXY, ccnative, "
                               "lineinfo or rdc");
  return Error::success();
}

unsigned levelOf(const opt::ArgList &Args) {
  const opt::Arg *Last = Args.getLastArg(OPT_O_Group);
  if (!Last || Last->getOption().matches(OPT_O0))
    return 0;
  unsigned Level = 2;
  if (Last->getOption().matches(OPT_O))
    to_integer(Last->getValue(), Level);
  return std::min(Level, 3U);
}

Words loweringOptions(const opt::ArgList &Args, const SanitizerArgs &Sanitize) {
  Words Options = {"-host-level=" + std::to_string(levelOf(Args))};
  const auto AddIf = [&](bool Holds, const char *Option) {
    if (Holds)
      Options.emplace_back(Option);
  };
  AddIf(Args.hasArg(OPT_g_Flag), "-full-debug-info");
  AddIf(Args.hasArg(OPT_fopenmp), "-uses-openmp");
  AddIf(any_of(Args,
               [](const opt::Arg *A) {
                 return A->getSpelling() == "-fno-underscoring";
               }),
        "-no-underscores");
  AddIf(Sanitize.Device == DeviceKind::CPU, "-cpu-device");
  AddIf(Sanitize.ChecksSubscripts &&
            is_contained(Sanitize.Checkers, "cuda-memory"),
        "-check-subscripts");
  return Options;
}

} // namespace

Expected<FlangCommand> FlangCommand::parse(const Words &Arguments,
                                           vfs::FileSystem &Files) {
  FlangCommand Result;
  if (Error E =
          SanitizerArgs::parse(Arguments, Files).moveInto(Result.Sanitize))
    return E;
  const CommandLine Command(std::exchange(Result.Sanitize.ForClang, {}));
  if (!Command.unfinishedOption().empty())
    return createStringError(
        "argument to '" + Command.unfinishedOption().front() + "' is missing");
  const opt::ArgList &Args = Command.args();
  bool AllAreCuda = false;
  for (const opt::Arg *A : Args) {
    const ArrayRef<std::string> Spelling = Command.spelling(*A);
    StringRef First = Spelling.front();
    const unsigned Id = A->getOption().getID();
    if (First == "-cuda" || First == "-Mcuda") {
      AllAreCuda = true;
    } else if (First.consume_front("-gpu=")) {
      if (Error E = addGpuOptions(First, Result.Sanitize.ForClang))
        return E;
    } else if (is_contained({OPT_offload_arch_EQ, OPT_no_offload_arch_EQ,
                             OPT_cuda_path_EQ, OPT_Xcuda_ptxas},
                            Id)) {
      append_range(Result.Sanitize.ForClang, Spelling);
    } else if (Id == OPT_o) {
      Result.Output = A->getValue();
    } else if (Id != OPT_c) {
      // The operand of an option that only flang knows looks like an input.
      const bool IsOperand =
          !Result.ForLink.empty() &&
          is_contained({"-J", "-module-dir", "-Xflang", "-mmlir",
                        "-fintrinsic-modules-path"},
                       Result.ForLink.back());
      const bool IsInput = Id == OPT_INPUT && !IsOperand;
      if (IsInput && isFortranSource(First))
        Result.Sources.push_back({First.str(), false, Result.ForLink.size()});
      Result.HasInputs |= IsInput;
      append_range(Result.ForLink, Spelling);
      if (!IsInput && !A->getOption().hasFlag(LinkerInput))
        append_range(Result.ForCompile, Spelling);
    }
  }
  for (Source &Each : Result.Sources)
    Each.IsCuda =
        AllAreCuda || StringRef(Each.Path).ends_with_insensitive(".cuf");
  Result.Makes = Args.hasArg(OPT_E, OPT_fsyntax_only) ? Goal::FrontEndOnly
                 : Args.hasArg(OPT_c, OPT_S)          ? Goal::Objects
                                                      : Goal::Program;
  if (Args.hasArg(OPT_S, OPT_emit_llvm))
    return createStringError("'-S' and '-emit-llvm' are not supported");
  if (Result.Makes != Goal::Program && Result.Sources.size() > 1 &&
      !Result.Output.empty())
    return createStringError(
        "cannot specify -o when generating multiple output files");
  Result.OptimizationLevel = levelOf(Args);
  Result.ForLowering = loweringOptions(Args, Result.Sanitize);
  return Result;
}

} // namespace cudasan
