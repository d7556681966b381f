// Gives a command's files the meaning that they have for nvcc.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "NvccInputs.h"

#include "clang/Options/Options.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace clang::options;

namespace cudasan::nvcc {
namespace {

/// Empty for what is only linked.
StringRef languageOf(StringRef File, StringRef Chosen) {
  const StringRef Extension = sys::path::extension(File);
  if (is_contained({".o", ".obj", ".a", ".so"}, Extension) ||
      sys::path::filename(File).contains(".so."))
    return "";
  if (!Chosen.empty())
    return Chosen == "cu" ? "cuda" : Chosen;
  return Extension == ".c" ? "c" : "none";
}

/// nvcc puts libraries last, wherever they are written. A group has that
/// effect, and keeps them among the linker's options that they stand between.
bool needsGroup(const CommandLine &Command) {
  bool SeenLibrary = false, IsNeeded = false;
  for (const opt::Arg *A : Command.args()) {
    // lld lets no group hold another.
    if (A->containsValue("--start-group") || A->containsValue("-("))
      return false;
    const bool IsInput = A->getOption().matches(OPT_INPUT);
    if (!IsInput && !A->getOption().matches(OPT_l))
      continue;
    IsNeeded |= SeenLibrary;
    SeenLibrary |= !IsInput || StringRef(A->getValue()).ends_with(".a");
  }
  return IsNeeded && Command.linksProgram();
}

/// nvcc keeps -std from C files. Clang cannot, but has C++17 as its default.
bool mustDropStandard(const opt::ArgList &Args, StringRef Language) {
  bool HasC = false, HasOther = false;
  for (const opt::Arg *Input : Args.filtered(OPT_INPUT))
    if (const StringRef Its = languageOf(Input->getValue(), Language);
        !Its.empty())
      (Its == "c" ? HasC : HasOther) = true;
  const StringRef Standard = Args.getLastArgValue(OPT_std_EQ);
  return HasC && Standard.contains("++") &&
         (!HasOther || !Standard.contains("++2"));
}

/// With -M and -MM, -odir names the directory of the rule's target.
Error placeOutput(Words &Args, const opt::ArgList &Given, StringRef Directory) {
  const bool OnlyListsDependencies = Given.hasArg(OPT_M, OPT_MM);
  if (OnlyListsDependencies && Given.hasArg(OPT_MT)) {
    for (size_t I = 1; I < Args.size(); ++I)
      if (Args[I - 1] == "-MT")
        Args[I] = (Directory + "/" + Args[I]).str();
    return Error::success();
  }
  if (!OnlyListsDependencies && (Given.hasArg(OPT_o) || !Given.hasArg(OPT_c)))
    return Error::success();
  const Words Inputs = Given.getAllArgValues(OPT_INPUT);
  if (Inputs.size() != 1)
    return createStringError("'-odir' is supported only for one source file");
  append_values(
      Args, OnlyListsDependencies ? "-MT" : "-o",
      (Directory + "/" + sys::path::stem(Inputs.front()) + ".o").str());
  return Error::success();
}

} // namespace

Expected<Words> arrangeInputs(const CommandLine &Command, StringRef Language,
                              StringRef OutputDirectory) {
  const opt::ArgList &Given = Command.args();
  const bool DropsStandard = mustDropStandard(Given, Language);
  Words Args;
  StringRef Current = "none";
  for (const opt::Arg *A : Given) {
    if (DropsStandard && A->getOption().matches(OPT_std_EQ))
      continue;
    if (A->getOption().matches(OPT_INPUT)) {
      StringRef Its = languageOf(A->getValue(), Language);
      Its = Its.empty() ? "none" : Its;
      // Clang warns of an -x that is left last once a library is taken out.
      if (std::exchange(Current, Its) != Its)
        append_values(Args, "-x", Its.str());
    }
    append_range(Args, Command.spelling(*A));
  }
  if (needsGroup(Command)) {
    Args.insert(Args.begin(), "-Wl,--start-group");
    Args.emplace_back("-Wl,--end-group");
  }

  if (!OutputDirectory.empty())
    if (Error E = placeOutput(Args, Given, OutputDirectory))
      return E;
  return Args;
}

} // namespace cudasan::nvcc
