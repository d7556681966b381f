// The GPU architectures that a command for nvcc names.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Driver/NvccArchitectures.h"

#include "cudasan/Driver/Architectures.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace llvm;

namespace cudasan::nvcc {
namespace {

/// 90 for "sm_90a", and 0 for "native".
unsigned numberOf(StringRef Name) {
  unsigned Number = 0;
  return Name.split('_').second.take_while(isDigit).getAsInteger(10, Number)
             ? 0
             : Number;
}

/// The names in "[sm_80,sm_90]", and in "arch=compute_80,code=sm_80" after
/// "code=".
Words namesIn(StringRef List) {
  SmallVector<StringRef> Names;
  SplitString(List, Names, ",[]\"'\\ ");
  return {Names.begin(), Names.end()};
}

Expected<Words> generatedCode(const Argument &GenCode) {
  Words Names;
  bool InCode = false;
  for (const std::string &Item : namesIn(GenCode.Value)) {
    StringRef Name = Item;
    InCode = Name.consume_front("code=") || (InCode && !Name.contains('='));
    if (InCode && !Name.empty())
      Names.push_back(Name.str());
  }
  if (Names.empty())
    return createStringError("'" + join(GenCode.Spelling, " ") +
                             "' lacks code=");
  return Names;
}

/// As they were written.
Expected<Words> namedArchitectures(ArrayRef<Argument> Command) {
  Words Names, Architecture, Code;
  for (const Argument &A : Command) {
    if (!A.Known)
      continue;
    if (A.Known->Does == Action::Architecture) {
      Architecture = {A.Value};
    } else if (A.Known->Does == Action::Code) {
      append_range(Code, namesIn(A.Value));
    } else if (A.Known->Does == Action::ClangArchitecture) {
      append_range(Names, namesIn(A.Value));
    } else if (A.Known->Does == Action::NoClangArchitecture) {
      for (Words *List : {&Names, &Architecture, &Code})
        erase_if(*List, [&](const std::string &Name) {
          return A.Value == "all" || is_contained(namesIn(A.Value), Name);
        });
    } else if (A.Known->Does == Action::GenerateCode) {
      Expected<Words> Generated = generatedCode(A);
      if (!Generated)
        return Generated.takeError();
      append_range(Names, *Generated);
    }
  }
  append_range(Names, Code.empty() ? Architecture : Code);
  return Names;
}

} // namespace

Expected<Words> architectures(ArrayRef<Argument> Command, bool IsRelocatable,
                              const Toolkit &Cuda) {
  Expected<Words> Named = namedArchitectures(Command);
  if (!Named)
    return Named.takeError();
  const Words Generations = oneOfEachGeneration(Cuda);
  std::set<std::string> Names;
  for (const StringRef Name : *Named) {
    const auto [Kind, Model] = Name.split('_');
    if (Name == "all" || Name == "all-major")
      Names.insert(Generations.begin(), Generations.end());
    else if (Name == "native")
      Names.insert(Name.str());
    else if (!is_contained({"sm", "compute", "lto"}, Kind) || !numberOf(Name) ||
             Model.ltrim("0123456789").size() > 1)
      return createStringError("unknown GPU architecture '" + Name + "'");
    // Lists often begin with GPUs that the checks cannot run on.
    else if (numberOf(Name) < numberOf(Generations.front()))
      Names.insert(Generations.front());
    // Clang has no families, but their features are among those of the 'a'
    // form.
    else if (Model.ends_with("f"))
      Names.insert("sm_" + Model.drop_back().str() + "a");
    else
      Names.insert("sm_" + Model.str());
  }

  // Such a build relies on PTX, which Clang drops from relocatable code.
  const bool IsOnlyPtx = all_of(
      *Named, [](StringRef Name) { return Name.starts_with("compute_"); });
  if (IsRelocatable && IsOnlyPtx)
    for (const std::string &Generation : Generations)
      if (any_of(*Named, [&](StringRef Name) {
            return isDigit(Name.back()) &&
                   numberOf(Name) < numberOf(Generation);
          }))
        Names.insert(Generation);
  return Words(Names.begin(), Names.end());
}

} // namespace cudasan::nvcc
