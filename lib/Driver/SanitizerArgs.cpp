// Separates cudasan's flags from those that Clang knows.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SanitizerArgs.h"

#include "Filter/IgnoreList.h"
#include "Filter/KernelFilter.h"

#include "clang/Options/Options.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <map>
#include <set>

using namespace llvm;
using namespace clang::options;

namespace cudasan {
namespace {

constexpr StringLiteral Memory = "cuda-memory";
constexpr StringLiteral AllCheckers = "cuda";
constexpr StringLiteral Checkers[] = {Memory, "cuda-race", "cuda-init",
                                      "cuda-sync"};

StringRef nearestChecker(StringRef Typed) {
  return *min_element(Checkers, [&](StringRef A, StringRef B) {
    return Typed.edit_distance(A) < Typed.edit_distance(B);
  });
}

/// The state that a flag and its -fno- form leave. The last one wins.
struct CheckerSet {
  std::set<StringRef> Ours;
  std::set<std::string> Clangs;
  /// Whether one of ours was named, to turn it either on or off.
  bool Chosen = false;

  void update(StringRef Name, bool Enable) {
    for (const StringRef Checker : Checkers) {
      const bool Named = Name == Checker || Name == AllCheckers;
      Chosen |= Named;
      if (Enable && Named)
        Ours.insert(Checker);
      else if (!Enable && (Named || Name == "all"))
        Ours.erase(Checker);
    }
    if (Name.starts_with(AllCheckers))
      return;
    if (Enable)
      Clangs.insert(Name.str());
    else if (Name == "all")
      Clangs.clear();
    else
      Clangs.erase(Name.str());
  }
};

class Parser {
public:
  Expected<SanitizerArgs> parse(const CommandLine &Command);

private:
  Error read(const opt::Arg &A, ArrayRef<std::string> Spelling);
  Error readWrapped(const opt::Arg &A, ArrayRef<std::string> Spelling);
  Error readList(const opt::Arg &A, CheckerSet &Set, bool Enable);
  Error readOwnFlag(StringRef Flag);
  Error validate() const;

  SanitizerArgs Result;
  CheckerSet Enabled;
  CheckerSet Recovering;
  std::string Device = "gpu";
};

Error Parser::readList(const opt::Arg &A, CheckerSet &Set, bool Enable) {
  SmallVector<StringRef> Others;
  for (const StringRef Name : A.getValues()) {
    Set.update(Name, Enable);
    if (!Name.starts_with(AllCheckers))
      Others.push_back(Name);
    else if (Name != AllCheckers && !is_contained(Checkers, Name))
      return createStringError("unknown checker '" + Name + "' in '" +
                               A.getSpelling() + "'; did you mean '" +
                               nearestChecker(Name) + "'?");
    else
      Result.Mentioned = true;
  }
  if (!Others.empty())
    Result.ForClang.push_back(A.getSpelling().str() + join(Others, ","));
  return Error::success();
}

Error Parser::readOwnFlag(StringRef Flag) {
  Result.Mentioned = true;
  if (Flag.consume_front("-fsanitize-cuda-kernel="))
    Result.IncludedKernels.push_back(Flag.str());
  else if (Flag.consume_front("-fsanitize-cuda-kernel-exclude="))
    Result.ExcludedKernels.push_back(Flag.str());
  else if (Flag.consume_front("-fsanitize-cuda-device="))
    Device = Flag.str();
  else if (Flag == "-fsanitize-cuda-subscripts" ||
           Flag == "-fno-sanitize-cuda-subscripts")
    Result.ChecksSubscripts = !Flag.starts_with("-fno-");
  else if (Flag == "-fsanitize-cuda-global-races" ||
           Flag == "-fno-sanitize-cuda-global-races")
    Result.ChecksGlobalRaces = !Flag.starts_with("-fno-");
  else
    return createStringError(
        "unknown argument '" + Flag +
        "'; expected -fsanitize-cuda-kernel=SPEC, "
        "-fsanitize-cuda-kernel-exclude=SPEC, "
        "-f[no-]sanitize-cuda-subscripts, -f[no-]sanitize-cuda-global-races or "
        "-fsanitize-cuda-device=gpu|cpu");
  return Error::success();
}

/// Device checks need the host's half, so our flags count for both sides
/// whichever -Xarch_* they come after.
Error Parser::readWrapped(const opt::Arg &A, ArrayRef<std::string> Spelling) {
  if (!StringRef(A.getValue()).contains("sanitize") ||
      StringRef(A.getValue()).contains("list")) {
    append_range(Result.ForClang, Spelling);
    return Error::success();
  }
  const CommandLine Inner({A.getValue()});
  const size_t Size = Result.ForClang.size();
  for (const opt::Arg *Wrapped : Inner.args())
    if (Error E = read(*Wrapped, Inner.spelling(*Wrapped)))
      return E;
  if (Result.ForClang.size() > Size)
    Result.ForClang.insert(Result.ForClang.end() - 1, Spelling.front());
  return Error::success();
}

Error Parser::read(const opt::Arg &A, ArrayRef<std::string> Spelling) {
  switch (A.getOption().getID()) {
  case OPT_fsanitize_EQ:
    return readList(A, Enabled, true);
  case OPT_fno_sanitize_EQ:
    return readList(A, Enabled, false);
  case OPT_fsanitize_recover_EQ:
    return readList(A, Recovering, true);
  case OPT_fno_sanitize_recover_EQ:
    return readList(A, Recovering, false);
  case OPT_Xarch_host:
  case OPT_Xarch_device:
    return readWrapped(A, Spelling);
  case OPT_fsanitize_ignorelist_EQ:
    Result.IgnoreLists.emplace_back(A.getValue());
    return Error::success();
  case OPT_fno_sanitize_ignorelist:
    Result.IgnoreLists.clear();
    break;
  case OPT__DASH_DASH:
    // Otherwise the options that we append would be taken for files.
    for (const StringRef File : A.getValues())
      Result.ForClang.push_back(
          (File.starts_with("-") && File != "-" ? "./" : "") + File.str());
    return Error::success();
  case OPT_UNKNOWN:
    if (const StringRef Flag = Spelling.front();
        Flag.starts_with("-fsanitize-cuda-") ||
        Flag.starts_with("-fno-sanitize-cuda-"))
      return readOwnFlag(Spelling.front());
    break;
  default:
    break;
  }
  append_range(Result.ForClang, Spelling);
  return Error::success();
}

Error Parser::validate() const {
  if (Device != "gpu" && Device != "cpu")
    return createStringError(
        "invalid value '" + Device +
        "' in '-fsanitize-cuda-device='; expected 'gpu' or 'cpu'");
  // A build with no checks, run with no report, would look like a clean one.
  if (Device == "cpu" && !Enabled.Chosen)
    return createStringError(
        "'-fsanitize-cuda-device=cpu' needs -fsanitize=" + Memory +
        ", or -fno-sanitize=" + Memory + " to leave the kernels unchecked");
  if (Enabled.Ours.empty())
    return Error::success();

  if (Error E =
          KernelFilter::parse(Result.IncludedKernels, Result.ExcludedKernels)
              .takeError())
    return E;
  return IgnoreList::load(Result.IgnoreLists).takeError();
}

Expected<SanitizerArgs> Parser::parse(const CommandLine &Command) {
  for (const opt::Arg *A : Command.args())
    if (Error E = read(*A, Command.spelling(*A)))
      return E;
  if (Error E = validate())
    return E;
  if (Result.Mentioned && !Command.unfinishedOption().empty())
    return createStringError(
        "argument to '" + Command.unfinishedOption().front() + "' is missing");

  Result.Checkers = Words(Enabled.Ours.begin(), Enabled.Ours.end());
  Result.Recovers = Recovering.Ours.count(Memory) != 0;
  Result.Device = Device == "cpu" ? DeviceKind::CPU : DeviceKind::GPU;
  if (!Enabled.Clangs.empty())
    for (const std::string &Path : Result.IgnoreLists)
      Result.ForClang.push_back("-fsanitize-ignorelist=" + Path);
  return std::move(Result);
}

} // namespace

Expected<SanitizerArgs> SanitizerArgs::parse(const CommandLine &Command) {
  return Parser().parse(Command);
}

Expected<SanitizerArgs> SanitizerArgs::parse(const Words &Arguments,
                                             vfs::FileSystem &Files) {
  Expected<Words> Expanded = expandResponseFiles(Arguments, Files);
  if (!Expanded)
    return Expanded.takeError();
  return parse(CommandLine(std::move(*Expanded)));
}

} // namespace cudasan
