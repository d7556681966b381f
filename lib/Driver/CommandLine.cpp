// A Clang command line, read with Clang's own option table.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CommandLine.h"

#include "clang/Options/Options.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Option/OptTable.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace clang::options;

namespace cudasan {

Expected<Words> expandResponseFiles(const Words &Arguments,
                                    vfs::FileSystem &Files) {
  SmallVector<const char *> Argv;
  for (const std::string &Word : Arguments)
    Argv.push_back(Word.c_str());
  BumpPtrAllocator Allocator;
  cl::ExpansionContext Context(Allocator, cl::TokenizeGNUCommandLine);
  if (Error E = Context.setVFS(&Files).expandResponseFiles(Argv))
    return E;
  return Words(Argv.begin(), Argv.end());
}

CommandLine::CommandLine(Words Arguments) : Storage(std::move(Arguments)) {
  std::vector<const char *> Argv;
  Argv.reserve(Storage.size());
  for (const std::string &Word : Storage)
    Argv.push_back(Word.c_str());
  unsigned MissingIndex = 0;
  unsigned MissingCount = 0;
  Args = clang::getDriverOptTable().ParseArgs(Argv, MissingIndex, MissingCount,
                                              opt::Visibility(ClangOption));
  NumParsed = MissingCount ? MissingIndex : Storage.size();
  classifyInputs();
}

void CommandLine::classifyInputs() {
  StringRef Language = "none";
  for (const opt::Arg *A : Args) {
    const opt::Option Option = A->getOption();
    if (Option.matches(OPT_x))
      Language = A->getValue();
    HasLinkableInput |= Option.hasFlag(LinkerInput);
    if (!Option.matches(OPT_INPUT) && !Option.matches(OPT__DASH_DASH))
      continue;
    for (const StringRef File : A->getValues()) {
      if (Language != "none") {
        HasCudaInput |= Language == "cu" || Language.starts_with("cuda");
        HasCxxInput |= Language == "c++";
        HasLinkableInput |= !Language.ends_with("header");
        continue;
      }
      const StringRef Extension = sys::path::extension(File);
      HasCxxInput |=
          is_contained({".cpp", ".cc", ".cxx", ".c++", ".C", ".c"}, Extension);
      HasCudaInput |= is_contained({".cu", ".cui"}, Extension);
      HasLinkableInput |=
          !is_contained({".h", ".H", ".hh", ".hpp", ".hxx"}, Extension);
    }
  }
}

ArrayRef<std::string> CommandLine::spelling(const opt::Arg &A) const {
  const auto Next = partition_point(Args.getArgs(), [&](const opt::Arg *Other) {
    return Other->getIndex() <= A.getIndex();
  });
  const size_t End =
      Next == Args.getArgs().end() ? NumParsed : (*Next)->getIndex();
  return ArrayRef(Storage).slice(A.getIndex(), End - A.getIndex());
}

ArrayRef<std::string> CommandLine::unfinishedOption() const {
  return ArrayRef(Storage).drop_front(NumParsed);
}

Words CommandLine::wordsFor(Side S) const {
  const ID Wrapper = S == Side::Host ? OPT_Xarch_host : OPT_Xarch_device;
  Words Result;
  for (const opt::Arg *A : Args) {
    if (A->getOption().matches(Wrapper))
      Result.emplace_back(A->getValue());
    else
      append_range(Result, spelling(*A));
  }
  return Result;
}

bool CommandLine::usesRelocatableDeviceCode() const {
  return Args.hasFlag(OPT_fgpu_rdc, OPT_fno_gpu_rdc, false);
}

bool CommandLine::makesObjects() const {
  const opt::Arg *Sides = Args.getLastArg(
      OPT_offload_device_only, OPT_offload_host_only, OPT_offload_host_device);
  if (HasCudaInput && Sides &&
      Sides->getOption().matches(OPT_offload_device_only))
    return false;
  return !Args.hasArg(OPT_E, OPT_M, OPT_MM, OPT_S, OPT_fsyntax_only,
                      OPT__precompile, OPT__analyze, OPT_emit_ast,
                      OPT_extract_api, OPT_module_file_info, OPT_verify_pch,
                      OPT_fmodule_header, OPT_fmodule_header_EQ);
}

bool CommandLine::linksProgram() const {
  if (!HasLinkableInput || !makesObjects() ||
      Args.hasArg(OPT_c, OPT_r, OPT_emit_static_lib))
    return false;
  for (const opt::Arg *A : Args.filtered(OPT_Wl_COMMA, OPT_Xlinker))
    if (A->containsValue("-r") || A->containsValue("--relocatable"))
      return false;
  return true;
}

} // namespace cudasan
