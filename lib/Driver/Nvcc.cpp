// Turns a command for nvcc into one for Clang.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Nvcc.h"

#include "CompileArgs.h"
#include "HostOptions.h"
#include "NvccArchitectures.h"
#include "NvccArithmetic.h"
#include "NvccIdentity.h"
#include "NvccInputs.h"
#include "Rewrite.h"
#include "SanitizerArgs.h"

#include "clang/Options/Options.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cudasan::nvcc {
namespace {

/// What nvcc accepts, at most with a warning, and Clang by default does not.
constexpr StringLiteral Leniency =
    "-Wno-c++11-narrowing -Wno-register -Wno-invalid-constexpr "
    "-Wno-error=non-pod-varargs -Wno-error=reserved-user-defined-literal "
    "-Wno-missing-template-arg-list-after-template-kw -Wno-pass-failed "
    "-Wno-deprecated-attributes -Wno-unknown-warning-option -Qunused-arguments";

/// nvcc and GCC keep the meaning of code that the standard leaves undefined,
/// and that Clang would optimise away: a kernel that reads a float through an
/// int pointer, a function that ends without returning its value, a shuffle of
/// a variable that only the source lane has set, or host code that checks a
/// kernel's result against an `i * i` that has overflowed too.
constexpr StringLiteral Meaning =
    "-Xarch_device -fno-strict-aliasing -fno-strict-return "
    "-Xclang -no-enable-noundef-analysis -Xarch_host -fwrapv";

/// The back end would call a library to convert between __int128 and double,
/// and the device has none.
constexpr StringLiteral WideConversions =
    "-Xarch_device -Wp,-mllvm,-expand-fp-convert-bits=64";

void appendText(Words &Args, StringRef Text, StringRef Value = "") {
  SmallVector<StringRef> Templates;
  SplitString(Text, Templates);
  for (StringRef Word : Templates)
    Args.push_back(Word.consume_back("{}") ? (Word + Value).str() : Word.str());
}

/// nvcc reads -DA,B as two macros, and cannot compile -DPAIR=1,2 at all.
Words splitDefinitions(StringRef List) {
  const Words Items = splitList(List);
  const auto IsDefinition = [](StringRef Item) {
    const StringRef Name = Item.split('=').first;
    return !Name.empty() && !isDigit(Name.front()) &&
           all_of(Name, [](char C) { return isAlnum(C) || C == '_'; });
  };
  return Items.size() == 1 || all_of(Items, IsDefinition) ? Items
                                                          : Words{List.str()};
}

/// MPI's and Cray's wrappers add paths and libraries.
bool isCompilerWrapper(StringRef Path) {
  const StringRef Name = sys::path::filename(Path);
  return Name.starts_with("mpi") || Name == "CC";
}

bool isForNvcc(const Argument &A) {
  if (A.Known)
    return !A.Known->Short.empty();
  const StringRef Word = A.Spelling.front();
  return !Word.starts_with("--cuda-path=") && !Word.starts_with("-fsanitize") &&
         !Word.starts_with("-fno-sanitize");
}

std::string help() {
  std::string Text =
      "usage: cudasan-nvcc [options] files\n\n"
      "Builds with Clang and -fsanitize=cuda-memory. Takes the options of "
      "nvcc,\nof Clang and of cudasan-clang++, but for these.\n";
  for (const auto &[Does, Heading] :
       {std::pair(Action::Delegate, "Left to the toolkit's nvcc"),
        {Action::Ignore, "Accepted, with no effect"},
        {Action::Warn, "Ignored with a warning"},
        {Action::Refuse, "Refused"}}) {
    Text += formatv("\n{0}:\n", Heading).str();
    for (const Option &O : allOptions())
      if (O.Does == Does)
        Text += "  --" + O.Long.str() + "\n";
  }
  return Text;
}

/// Meson tries the program that it has just built with `nvcc --run "a.exe"`,
/// in which the quotes are part of the word.
bool namesOnlyAProgram(const CommandLine &Command) {
  const Words Inputs =
      Command.args().getAllArgValues(clang::options::OPT_INPUT);
  return Inputs.size() == 1 && StringRef(Inputs[0]).trim('"').ends_with(".exe");
}

/// All that `nvcc -dryrun` shows for every architecture, but for __NVCC__ and
/// __NVCC_DIAG_PRAGMA_SUPPORT__. Those tell headers that they may use nvcc's
/// front end's own extensions, and Thrust and CUB would then not compile.
Words macrosOfNvcc(const CommandLine &Command, const Toolkit &Cuda) {
  Words Macros = {"-D__CUDASAN_NVCC__=1", "-D__CUDACC_VER_BUILD__=0",
                  "-Xarch_device", "-DCUDA_DOUBLE_MATH_FUNCTIONS"};
  for (const std::string Name : {"-D__CUDACC_VER", "-D__CUDA_API_VER"})
    append_values(
        Macros, Name + "_MAJOR__=" + utostr(Cuda.Version.getMajor()),
        Name + "_MINOR__=" + utostr(Cuda.Version.getMinor().value_or(0)));
  if (Cuda.Version >= VersionTuple(12, 8))
    Macros.emplace_back("-D__CUDACC_DEVICE_ATOMIC_BUILTINS__=1");
  if (Command.usesRelocatableDeviceCode())
    Macros.emplace_back("-D__CUDACC_RDC__");
  // CUTLASS drops __grid_constant__ when it sees Clang. Its tensor maps are
  // then copied to local memory, where TMA faults on them.
  Macros.emplace_back("-DCUTLASS_GRID_CONSTANT_SUPPORTED=");
  return Macros;
}

class Translator {
public:
  Translator(const Installation &Self, vfs::FileSystem &Files)
      : Self(Self), Files(Files) {}

  Expected<Translation> run(ArrayRef<Argument> Command);

private:
  Error read(const Argument &A);
  Error choose(const Argument &A);
  Error delegate(ArrayRef<Argument> Command, const Argument &Cause,
                 const Toolkit &Cuda);
  Expected<Words> assemble(ArrayRef<Argument> Command, const Toolkit &Cuda);
  const Argument *last(Action Does) const { return Latest.lookup(Does); }

  const Installation &Self;
  vfs::FileSystem &Files;
  Translation Result;
  Words Args, ForHost;
  DenseMap<Action, const Argument *> Latest;
};

Error Translator::choose(const Argument &A) {
  SmallVector<StringRef> Allowed;
  for (const StringRef Choice : split(A.Known->Text, '|')) {
    const auto [Value, Text] = Choice.split(':');
    if (Value == A.Value) {
      appendText(Args, Text);
      return Error::success();
    }
    Allowed.push_back(Value);
  }
  return createStringError("invalid value in '" + join(A.Spelling, " ") +
                           "'; expected " + join(Allowed, " or "));
}

Error Translator::read(const Argument &A) {
  if (!A.Known) {
    Expected<Words> Forwarded =
        translateHostOptions(A.Spelling, Result.Warnings);
    if (!Forwarded)
      return Forwarded.takeError();
    append_range(Args, *Forwarded);
    return Error::success();
  }
  Latest[A.Known->Does] = &A;
  const std::string Quoted = "'" + join(A.Spelling, " ") + "'";
  const auto AppendEach = [&](StringRef Text, const Words &Values) {
    for (const std::string &Value : Values)
      appendText(Args, Text, Value);
  };
  switch (A.Known->Does) {
  case Action::Replace:
  case Action::Verbose:
    appendText(Args, A.Known->Text, A.Value);
    break;
  case Action::ReplaceEach:
    AppendEach(A.Known->Text, splitList(A.Value));
    break;
  case Action::Choose:
    return choose(A);
  case Action::Warn:
    Result.Warnings.push_back("ignoring " + Quoted +
                              ", which Clang has no equivalent of");
    break;
  case Action::Refuse:
    return createStringError(Quoted + " is not supported");
  case Action::Define:
    AppendEach("-D{}", splitDefinitions(A.Value));
    break;
  case Action::HostCompiler:
    if (isCompilerWrapper(A.Value))
      Result.Warnings.push_back(
          "ignoring " + Quoted +
          "; give the paths and libraries that it adds with -I, -L and -l");
    break;
  case Action::HostOptions:
    append_range(ForHost, splitOptions(A.Value));
    break;
  case Action::LinkerOptions:
    // CMake gives each path by itself, and unquoted.
    AppendEach("-Xlinker {}", StringRef(A.Value).starts_with("/")
                                  ? splitList(A.Value)
                                  : splitOptions(A.Value));
    break;
  case Action::PtxasOptions:
    AppendEach("-Xcuda-ptxas {}", splitOptions(A.Value));
    break;
  default:
    break;
  }
  return Error::success();
}

Error Translator::delegate(ArrayRef<Argument> Command, const Argument &Cause,
                           const Toolkit &Cuda) {
  Result = {};
  Result.Program = Cuda.Root + "/bin/nvcc";
  if (!Files.exists(Result.Program))
    return createStringError("'" + Cause.Spelling.front() + "' needs '" +
                             Result.Program + "', which does not exist");
  for (const Argument &A : Command)
    if (isForNvcc(A))
      append_range(Result.Arguments, A.Spelling);
  if (!Cause.Known->Text.empty())
    Result.Warnings.push_back("'" + Cause.Spelling.front() +
                              "' is left to nvcc, so its " +
                              Cause.Known->Text.str() + " are not checked");
  return Error::success();
}

Expected<Words> Translator::assemble(ArrayRef<Argument> Command,
                                     const Toolkit &Cuda) {
  Words All = {"-fsanitize=cuda-memory"};
  appendText(All, Leniency);
  appendText(All, Meaning);
  appendText(All, WideConversions);
  append_range(All, arithmeticArgs(Command));
  Expected<Words> Host = translateHostOptions(ForHost, Result.Warnings);
  if (!Host)
    return Host.takeError();
  append_range(All, *Host);
  append_range(All, Args);

  const auto ValueOf = [&](Action Does) {
    return last(Does) ? last(Does)->Value : "";
  };
  if (Error E = arrangeInputs(CommandLine(All), ValueOf(Action::Language),
                              ValueOf(Action::OutputDirectory))
                    .moveInto(All))
    return E;
  const CommandLine Given(All);
  Expected<SanitizerArgs> Sanitize = SanitizerArgs::parse(Given);
  if (!Sanitize)
    return Sanitize.takeError();
  Words Warnings;
  Expected<Architectures> Chosen = architectures(
      Command,
      {Cuda, Given.usesRelocatableDeviceCode() && Given.makesObjects(),
       Sanitize->Device},
      Given.compilesCuda() ? Result.Warnings : Warnings);
  if (!Chosen)
    return Chosen.takeError();

  // nvcc gives every kind of source the toolkit's headers.
  addSystemHeaders(All, Cuda.Root + "/include");
  addSystemHeaders(All, Cuda.Root + "/include/cccl");
  if (!Given.compilesCuda())
    return All;
  append_range(All, architectureArgs(*Chosen));
  // First, so that the command's own -D and -U win.
  const Words Macros = macrosOfNvcc(Given, Cuda);
  All.insert(All.begin(), Macros.begin(), Macros.end());
  append_values(All, "-Xarch_device", "-imacros" + Self.nvccPreludeHeader());
  // nvcc's -O is for the host alone.
  const bool Debugs = last(Action::DeviceDebug);
  append_values(All, "-Xarch_device",
                Debugs && !last(Action::OptimizeDevice) ? "-O0" : "-O3");
  if (Debugs)
    append_values(All, "-Xarch_device", "-g", "-D__CUDACC_DEBUG__");
  return All;
}

Expected<Translation> Translator::run(ArrayRef<Argument> Command) {
  for (const Argument &A : Command)
    if (Error E = read(A))
      return E;
  if (last(Action::Help))
    return Translation{help(), "", {}, {}};
  Expected<Toolkit> Cuda = toolkitFor(CommandLine(Args), Self, Files);
  if (!Cuda)
    return Cuda.takeError();
  if (last(Action::Version))
    return Translation{version(*Cuda), "", {}, {}};
  if (last(Action::Run) && !namesOnlyAProgram(CommandLine(Args)))
    return createStringError(
        "'" + last(Action::Run)->Spelling.front() +
        "' is not supported; build the program, then run it");
  if (const Argument *Cause =
          last(last(Action::Run) ? Action::Run : Action::Delegate)) {
    if (Error E = delegate(Command, *Cause, *Cuda))
      return E;
    return Result;
  }

  Expected<Words> ForClang = assemble(Command, *Cuda);
  if (!ForClang)
    return ForClang.takeError();
  Expected<SanitizerArgs> Sanitize =
      SanitizerArgs::parse(CommandLine(std::move(*ForClang)));
  if (!Sanitize)
    return Sanitize.takeError();
  if (last(Action::PrintToolkit))
    return Translation{Cuda->Root + "\n", "", {}, {}};
  if (last(Action::Verbose))
    Result.Profile =
        profile(*Cuda, Self.standInToolkit(Sanitize->Device), Files);
  Sanitize->LinksDeviceCode = !last(Action::NoDeviceLink);
  if (Error E =
          completeCommand(*Sanitize, Self, Files).moveInto(Result.Arguments))
    return E;
  return Result;
}

} // namespace

Expected<Translation> translate(const Words &Command, const Installation &Self,
                                vfs::FileSystem &Files) {
  Expected<std::vector<Argument>> Parsed = parse(Command, Files);
  if (!Parsed)
    return Parsed.takeError();
  return Translator(Self, Files).run(*Parsed);
}

} // namespace cudasan::nvcc
