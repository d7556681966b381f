// Turns `.loc` directives into debug locations, from which reports get their
// frames.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SourceLines.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace cudasan::ptx {

static std::array<unsigned, 3> takePosition(StringRef Text) {
  std::array<unsigned, 3> Numbers = {};
  for (unsigned &Number : Numbers) {
    Text = Text.ltrim();
    Text.consumeInteger(10, Number);
  }
  return Numbers;
}

DIFile *SourceLines::file(unsigned Number) {
  const auto Found = Source->Files.find(Number);
  return Builder.createFile(
      Found == Source->Files.end() ? "??" : StringRef(Found->second), "");
}

DISubprogram *SourceLines::subprogram(StringRef Name, DIFile *In) {
  return Builder.createFunction(
      In, Name, Name, In, 0, Builder.createSubroutineType({}), 0,
      DINode::FlagZero,
      DISubprogram::SPFlagDefinition | DISubprogram::SPFlagOptimized);
}

void SourceLines::enter(const Unit &In, Function &F, ArrayRef<Statement> Body) {
  Source = &In;
  Latest.clear();
  Start = nullptr;
  const auto *First = find_if(Body, [](const Statement &S) {
    return S.Is == Statement::Kind::Directive && S.Name == "loc";
  });
  if (First == Body.end())
    return;
  const Position At = takePosition(First->Text.substr(strlen(".loc")));
  // Locations stay in the IR, and do not reach the new PTX.
  if (!std::exchange(HasUnit, true)) {
    Builder.createCompileUnit(
        DISourceLanguageName(dwarf::DW_LANG_C_plus_plus), file(At[0]), "",
        /*isOptimized=*/true, "", 0, "", DICompileUnit::NoDebug);
    M.addModuleFlag(Module::Warning, "Debug Info Version",
                    DEBUG_METADATA_VERSION);
  }
  Outermost = subprogram(F.getName(), file(At[0]));
  F.setSubprogram(Outermost);
  Start = locate(At, Outermost, nullptr);
}

DILocation *SourceLines::locate(Position At, DISubprogram *In,
                                DILocation *Caller) {
  return DILocation::get(M.getContext(), At[1], At[2],
                         Builder.createLexicalBlockFile(In, file(At[0])),
                         Caller);
}

DILocation *SourceLines::read(StringRef Text) {
  const Position At = takePosition(Text.substr(strlen(".loc")));
  const auto [Name, Rest] =
      Text.split("function_name").second.split("inlined_at");
  if (Rest.empty())
    return Latest[At] = locate(At, Outermost, nullptr);

  const Position From = takePosition(Rest);
  DILocation *Caller = Latest[From];
  if (!Caller)
    Caller = locate(From, Outermost, nullptr);
  // Lines that are recovered from a cubin give the name itself.
  const StringRef Label = Name.trim(" \t,");
  const auto Known = Source->Strings.find(Label);
  const StringRef Symbol =
      Known == Source->Strings.end() ? Label : StringRef(Known->second);
  DISubprogram *&In = Inlined[Symbol];
  if (!In)
    In = subprogram(Symbol, file(At[0]));
  return Latest[At] = locate(At, In, Caller);
}

} // namespace cudasan::ptx
