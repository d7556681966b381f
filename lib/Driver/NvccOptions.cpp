// Reads a command line as nvcc does.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "NvccOptions.h"

#include "HostOptions.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;

namespace cudasan::nvcc {
namespace {

constexpr unsigned DeepestOptionsFile = 16;

const Option *named(StringRef Name) {
  const bool IsLong = Name.consume_front("--");
  if ((!IsLong && !Name.consume_front("-")) || Name.empty())
    return nullptr;
  const Option *Found = find_if(allOptions(), [&](const Option &O) {
    return Name == (IsLong ? O.Long : O.Short);
  });
  return Found == allOptions().end() ? nullptr : Found;
}

/// Clang's -Werror stands alone, or names one of its own warnings.
bool isClangsWerror(ArrayRef<std::string> Rest) {
  auto [Name, Kinds] = StringRef(Rest.front()).split('=');
  if (Name != "-Werror")
    return false;
  if (Kinds.empty() && Rest.size() > 1)
    Kinds = Rest[1];
  return !is_contained({"all-warnings", "cross-execution-space-call", "reorder",
                        "default-stream-launch", "missing-launch-bounds",
                        "ext-lambda-captures-this", "deprecated-declarations"},
                       Kinds.split(',').first);
}

Error unknownOption(StringRef Word) {
  std::string Advice;
  unsigned Least = 3;
  for (const Option &O : allOptions())
    for (const std::string &Name : {"--" + O.Long.str(), "-" + O.Short.str()})
      if (const unsigned Distance = Word.split('=').first.edit_distance(Name);
          Distance < Least) {
        Least = Distance;
        Advice = "; did you mean '" + Name + "'?";
      }
  return createStringError("unknown option '" + Word + "'" + Advice);
}

Error missingValue(StringRef Word) {
  return createStringError("argument to '" + Word + "' is missing");
}

Expected<Argument> readForClang(ArrayRef<std::string> Rest) {
  constexpr size_t MostWords = 4;
  const CommandLine Start(Rest.take_front(MostWords));
  const StringRef Word = Rest.front();
  if (Start.args().size() == 0)
    return missingValue(Word);
  return Argument{nullptr, "", Start.spelling(**Start.args().begin())};
}

Expected<Argument> readOne(ArrayRef<std::string> Rest) {
  const StringRef Word = Rest.front();
  const auto [Name, Value] = Word.split('=');
  const Option *Known = isClangsWerror(Rest) ? nullptr : named(Name);
  if (Known && Name != Word && Known->TakesValue)
    return Argument{Known, Value.str(), {Word.str()}};
  if (Known && Name == Word && !Known->TakesValue)
    return Argument{Known, "", {Word.str()}};
  if (Known && Name == Word) {
    if (Rest.size() == 1)
      return missingValue(Word);
    return Argument{Known, Rest[1], Rest.take_front(2)};
  }

  const StringRef Letter = Word.take_front(2), Joined = Word.substr(2);
  if (is_contained({"-D", "-U", "-I", "-L", "-l"}, Letter) ||
      (Letter == "-t" && all_of(Joined, isDigit)))
    return Argument{named(Letter), Joined.str(), {Word.str()}};
  return readForClang(Rest);
}

Error parseInto(std::vector<Argument> &Parsed, const Words &Command,
                vfs::FileSystem &Files, unsigned Depth) {
  Expected<Words> Expanded = expandResponseFiles(Command, Files);
  if (!Expanded)
    return Expanded.takeError();
  erase(*Expanded, "");
  for (ArrayRef<std::string> Rest = *Expanded; !Rest.empty();) {
    Expected<Argument> Next = readOne(Rest);
    if (!Next)
      return Next.takeError();
    Rest = Rest.drop_front(Next->Spelling.size());
    if (!Next->Known || Next->Known->Does != Action::OptionsFile) {
      Parsed.push_back(std::move(*Next));
      continue;
    }
    for (const std::string &Path : splitList(Next->Value)) {
      if (!Files.exists(Path))
        return createStringError("no such options file: '" + Path + "'");
      if (Depth == DeepestOptionsFile)
        return createStringError("options file '" + Path + "' names itself");
      if (Error E = parseInto(Parsed, {"@" + Path}, Files, Depth + 1))
        return E;
    }
  }
  return Error::success();
}

} // namespace

Expected<std::vector<Argument>> parse(const Words &Command,
                                      vfs::FileSystem &Files) {
  std::vector<Argument> Parsed;
  if (Error E = parseInto(Parsed, Command, Files, 0))
    return E;
  if (any_of(Parsed, [](const Argument &A) {
        return A.Known && A.Known->Does == Action::ForwardUnknown;
      }))
    return Parsed;
  for (const Argument &A : Parsed)
    if (!A.Known && isUnknownToClang(**CommandLine(A.Spelling).args().begin()))
      return unknownOption(A.Spelling.front());
  return Parsed;
}

Words splitList(StringRef List) {
  Words Items(1);
  bool IsQuoted = false;
  while (!List.empty()) {
    if (List.consume_front("\\,")) {
      Items.back() += ',';
    } else if (!IsQuoted && List.consume_front(",")) {
      Items.emplace_back();
    } else {
      IsQuoted ^= List.front() == '"';
      Items.back() += List.front();
      List = List.drop_front();
    }
  }
  erase(Items, "");
  return Items;
}

Words splitOptions(StringRef List) {
  BumpPtrAllocator Allocator;
  StringSaver Saver(Allocator);
  SmallVector<const char *> Tokens;
  for (const std::string &Item : splitList(List))
    cl::TokenizeGNUCommandLine(Item, Saver, Tokens);
  return {Tokens.begin(), Tokens.end()};
}

} // namespace cudasan::nvcc
