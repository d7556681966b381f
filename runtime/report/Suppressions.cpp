// Files that list known errors. See docs/ci.md.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Suppressions.h"

#include "Names.h"
#include "Text.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fmt/format.h>
#include <fnmatch.h>

namespace cudasan {
namespace {

using Spellings = std::vector<std::string>;

std::string withoutSpaces(std::string_view Text) {
  return replaced(replaced(Text, " ", ""), "\t", "");
}

/// The names by which entries of one scope may refer to a bug.
struct Targets {
  Spellings Names;
  /// Only for patterns that have parameters, or `ns::*` would match any
  /// function that returns a type of `ns`.
  Spellings Signatures;

  void addFunction(const std::string &Demangled) {
    if (Demangled.empty())
      return;
    if (const std::string Closed = withBracketsClosed(Demangled);
        Closed != Demangled)
      addSpellings(Closed);
    addSpellings(Demangled);
  }

  void addSpellings(const std::string &Demangled) {
    const FunctionName Name(Demangled);
    Signatures.push_back(withoutSpaces(Demangled));
    for (const Spellings *Scopes : {&Name.Scopes, &Name.BareScopes}) {
      std::string Tail;
      for (auto Scope = Scopes->rbegin(); Scope != Scopes->rend(); ++Scope) {
        Tail.insert(0, withoutSpaces(*Scope) + (Tail.empty() ? "" : "::"));
        Names.push_back(Tail);
        Signatures.push_back(Tail + withoutSpaces(Name.Parameters));
      }
    }
  }

  /// A build may name a file from any directory, so every tail counts.
  void addSource(const Frame &F) {
    const std::string Path = pathOf(F);
    for (std::string_view Tail = Path; !Tail.empty(); takeUntil(Tail, '/')) {
      Names.emplace_back(Tail);
      Names.push_back(fmt::format("{}:{}", Tail, F.Line));
      Names.push_back(fmt::format("{}:{}:{}", Tail, F.Line, F.Column));
    }
    Names.push_back(F.File);
    Names.push_back(fmt::format("{}:{}", F.File, F.Line));
    Names.push_back(location(F));
  }

  bool match(const std::string &Pattern) const {
    // A name that is copied from a report may hold brackets of its own, and
    // has "..." for what the report left out.
    const std::string Glob =
        replaced(replaced(Pattern, "<...>", "<*>"), "(...)", "(*)");
    auto Matches = [&](const std::string &Name) {
      return Name == Pattern || fnmatch(Glob.c_str(), Name.c_str(), 0) == 0;
    };
    return std::any_of(Names.begin(), Names.end(), Matches) ||
           (Pattern.find('(') != std::string::npos &&
            std::any_of(Signatures.begin(), Signatures.end(), Matches));
  }
};

std::string_view withoutComment(std::string_view Line) {
  // The name of a lambda has a # too, but with no space before it.
  return Line.substr(0, startsWith(Line, "#")
                            ? 0
                            : std::min(Line.find(" #"), Line.find("\t#")));
}

std::string_view unquoted(std::string_view Text) {
  const bool IsQuoted =
      Text.size() > 1 && Text.front() == '"' && Text.back() == '"';
  return IsQuoted ? Text.substr(1, Text.size() - 2) : Text;
}

std::string asPattern(std::string Text) {
  for (const std::string Special : {"\\", "*", "?", "["})
    Text = replaced(Text, Special, fmt::format("\\{}", Special));
  for (const char *Unwritable : {"\n", "\r"})
    Text = replaced(Text, Unwritable, "?");
  return replaced(Text, " #", " \\#");
}

} // namespace

std::string Suppression::describe() const {
  return fmt::format("{}:{}: {}", File, Line, Text);
}

std::optional<std::string> Suppressions::load(const std::string &Path) {
  std::string Text;
  if (!readFile(Path, Text))
    return fmt::format("cannot read suppressions from '{}': {}", Path,
                       strerror(errno));
  return parse(Text, Path);
}

std::optional<std::string> Suppressions::parse(std::string_view Text,
                                               const std::string &Path) {
  const std::string Plain = decoded(Text);
  if (Plain.find('\0') != std::string::npos)
    return Path + ": this is not UTF-8 text; save it as UTF-8";
  unsigned Number = 1;
  for (std::string_view Rest = Plain; !Rest.empty(); ++Number) {
    const std::string_view Line =
        trimmed(withoutComment(trimmed(takeUntil(Rest, '\n'))));
    if (Line.empty())
      continue;
    if (const auto Error = parseLine(Line, {Path, Number, ""}))
      return fmt::format("{}:{}: in '{}': {}", Path, Number, Line, *Error);
  }
  return std::nullopt;
}

std::optional<std::string> Suppressions::parseLine(std::string_view Line,
                                                   Suppression New) {
  const std::vector<std::string_view> Scopes = {"fun", "src", "kernel"};
  const std::vector<std::string_view> Kinds = {
#define CUDASAN_KIND(Enumerator, Name, Meaning) Name,
#include "Kinds.inc"
#undef CUDASAN_KIND
  };
  auto Lacks = [](const auto &Names, std::string_view Name) {
    return std::find(Names.begin(), Names.end(), Name) == Names.end();
  };

  if (withoutSpaces(Line) == VersionLine)
    return std::nullopt;
  if (startsWith(Line, "<"))
    return "expected KIND:SCOPE:PATTERN; compute-sanitizer's XML is not read";
  const bool HasColon = Line.find(':') != std::string_view::npos;
  New.Kind = trimmed(takeUntil(Line, ':'));
  const std::string_view Scope = trimmed(takeUntil(Line, ':'));
  const std::string_view Pattern = unquoted(trimmed(Line));

  if (New.Kind == "version")
    return fmt::format("this release reads only '{}'", VersionLine);
  if (!HasColon || !Lacks(Scopes, New.Kind))
    return "expected KIND:SCOPE:PATTERN, as in 'leak:fun:setUp' or "
           "'*:src:vendor/*'";
  if (New.Kind != "*" && Lacks(Kinds, New.Kind))
    return fmt::format("unknown kind '{}'; {}", New.Kind,
                       didYouMean(New.Kind, Kinds));
  if (Pattern.empty())
    return "expected fun:, src: or kernel: after the kind, and then a pattern";
  if (Lacks(Scopes, Scope))
    return fmt::format("unknown scope '{}'; {} The scopes are {}", Scope,
                       didYouMean(Scope == "file" ? "src" : Scope, Scopes),
                       fmt::join(Scopes, ", "));

  New.Text = fmt::format("{}:{}:{}", New.Kind, Scope, Pattern);
  New.By = static_cast<Suppression::Scope>(
      std::find(Scopes.begin(), Scopes.end(), Scope) - Scopes.begin());
  New.Pattern = New.By == Suppression::Scope::Source
                    ? std::string(Pattern.substr(startsWith(Pattern, "./") * 2))
                    : withoutSpaces(demangle(std::string(Pattern)));
  Entries.push_back(std::move(New));
  return std::nullopt;
}

std::vector<const Suppression *> Suppressions::matching(const Bug &B) const {
  if (Entries.empty())
    return {};
  Targets Functions, Sources, Kernels;
  Kernels.addFunction(B.Kernel);
  for (const Stack &Site : B.Sites)
    for (const Frame &F : Site) {
      Functions.addFunction(F.Function);
      Sources.addSource(F);
    }
  const Targets *ByScope[] = {&Functions, &Sources, &Kernels};
  std::vector<const Suppression *> Found;
  for (const Suppression &S : Entries)
    if ((S.Kind == "*" || S.Kind == B.Kind) &&
        ByScope[static_cast<size_t>(S.By)]->match(S.Pattern))
      Found.push_back(&S);
  return Found;
}

std::string suppressionFor(const Bug &B) {
  const Frame At = culprit(B.Sites.front());
  const std::string Name = FunctionName(withBracketsClosed(At.Function)).bare();
  const std::string Path = pathOf(At);
  const std::string File = asPattern(Path.substr(Path.rfind('/') + 1));
  // These names are on too many stacks to tell one bug from another.
  const bool IsCommon = Name == "main" || Name == "??" || Name == "operator()";
  if (!Name.empty() && !IsCommon)
    return fmt::format("{}:fun:{}", B.Kind, asPattern(Name));
  if (At.Line)
    return fmt::format("{}:src:{}:{}", B.Kind, File, At.Line);
  if (!File.empty())
    return fmt::format("{}:src:{}", B.Kind, File);
  if (!B.Kernel.empty())
    return fmt::format(
        "{}:kernel:{}", B.Kind,
        asPattern(FunctionName(withBracketsClosed(B.Kernel)).bare()));
  return fmt::format("# this {} has no function, file or kernel", B.Kind);
}

std::string describeSuppressedStop(const Bug &B, bool OnlyOfKernel) {
  return fmt::format("the {} at {} is suppressed, but {}", B.Kind,
                     location(culprit(B.Sites.front())),
                     OnlyOfKernel ? "has stopped its kernel, so CUDA calls fail"
                                  : "ends the program");
}

} // namespace cudasan
