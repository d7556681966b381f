// Which kernels are checked: -fsanitize-cuda-kernel and its -exclude form.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "KernelFilter.h"
#include "SourceName.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/GlobPattern.h"
#include "llvm/Support/Regex.h"

#include <memory>

using namespace llvm;

namespace cudasan {
namespace {

using NameMatcher = std::function<bool(StringRef)>;

constexpr size_t MaxGlobAlternatives = 1024;

/// Splits at each comma outside brackets, which leaves `regex=a{1,2}` and
/// `tile<int, 4>` whole.
SmallVector<StringRef> splitList(StringRef Text) {
  SmallVector<StringRef> Items;
  size_t Start = 0;
  int Depth = 0;
  for (size_t I = 0; I < Text.size(); ++I) {
    if (Text[I] == '\\') {
      ++I;
    } else if (StringRef("<([{").contains(Text[I])) {
      ++Depth;
    } else if (StringRef(">)]}").contains(Text[I])) {
      --Depth;
    } else if (Text[I] == ',' && Depth <= 0) {
      Items.push_back(Text.slice(Start, I).trim());
      Start = I + 1;
    }
  }
  Items.push_back(Text.substr(Start).trim());
  return Items;
}

std::string withoutSpaces(StringRef Text) {
  std::string Result = Text.str();
  erase_if(Result, isSpace);
  return Result;
}

Expected<NameMatcher> parseRegex(StringRef Pattern) {
  // LLVM's regular expressions are POSIX's, which read `\d` as the letter d.
  static constexpr std::pair<StringLiteral, StringLiteral> Classes[] = {
      {"\\d", "[0-9]"},
      {"\\D", "[^0-9]"},
      {"\\w", "[[:alnum:]_]"},
      {"\\W", "[^[:alnum:]_]"}};
  std::string Posix;
  bool InSet = false;
  while (!Pattern.empty()) {
    const StringRef Token = Pattern.take_front(Pattern[0] == '\\' ? 2 : 1);
    Pattern = Pattern.drop_front(Token.size());
    InSet = Token == "[" || (InSet && Token != "]");
    if (Token.size() == 1 || !isAlpha(Token[1])) {
      Posix += Token;
      continue;
    }
    const auto *Class = find_if(
        Classes, [&](const auto &Entry) { return Entry.first == Token; });
    if (Class == std::end(Classes) || (InSet && isUpper(Token[1])))
      return createStringError("'" + Token + "' is not supported here");
    Posix += InSet ? Class->second.drop_front().drop_back()
                   : StringRef(Class->second);
  }

  auto Expression = std::make_shared<Regex>(Posix);
  if (std::string Why; !Expression->isValid(Why))
    return createStringError(Why);
  return [Expression](StringRef Name) {
    return Expression->match(withoutFileSuffix(Name));
  };
}

Expected<NameMatcher> parseKeyValue(StringRef Item) {
  const StringRef Key = Item.split('=').first.rtrim();
  const std::string Value = Item.split('=').second.ltrim().str();
  if (!Item.contains('='))
    return createStringError("'" + Item + "' is not of the form key=value");
  if (!is_contained({"kne", "kernel_name", "kns", "kernel_substring", "regex"},
                    Key))
    return createStringError("unknown key '" + Key +
                             "'; the keys are kne (kernel_name), kns "
                             "(kernel_substring) and regex");
  if (Value.empty())
    return createStringError("'" + Key + "' has no value");

  if (Key == "regex")
    return parseRegex(Value);
  if (Key == "kne" || Key == "kernel_name")
    return [Value](StringRef Name) {
      return Name == Value || withoutFileSuffix(Name) == Value;
    };
  return [Value](StringRef Name) {
    return withoutFileSuffix(Name).contains(Value);
  };
}

Expected<NameMatcher> parseGlob(StringRef Item) {
  if (Item.ends_with(")"))
    return createStringError("give the kernel's name without its parameters, "
                             "or pick one overload with kne=MANGLED_NAME");
  // Spaces are dropped on both sides, so `tile<int,4>` finds `tile<int, 4>`.
  // GlobPattern refers to its text, which must live as long as it does.
  auto Text = std::make_shared<std::string>(withoutSpaces(Item));
  Expected<GlobPattern> Glob = GlobPattern::create(*Text, MaxGlobAlternatives);
  if (!Glob)
    return Glob.takeError();
  return [Text, Glob = std::move(*Glob)](StringRef Name) {
    return *Text == withoutFileSuffix(Name) ||
           any_of(sourceNames(Name), [&](StringRef Spelling) {
             return Glob.match(withoutSpaces(Spelling));
           });
  };
}

Expected<NameMatcher> parseList(StringRef Text) {
  const bool HasKeys = Text.contains('=');
  std::vector<NameMatcher> Matchers;
  for (const StringRef Item : splitList(Text)) {
    if (Item.empty())
      return createStringError("expected a kernel name or key=value");
    Expected<NameMatcher> Matcher =
        HasKeys ? parseKeyValue(Item) : parseGlob(Item);
    if (!Matcher)
      return Matcher.takeError();
    Matchers.push_back(std::move(*Matcher));
  }
  // As in compute-sanitizer, key=value pairs narrow one another. Names are
  // alternatives, since no kernel has two.
  return [HasKeys, Matchers = std::move(Matchers)](StringRef Name) {
    const auto Matches = [&](const NameMatcher &Match) { return Match(Name); };
    return HasKeys ? all_of(Matchers, Matches) : any_of(Matchers, Matches);
  };
}

Error parseAll(ArrayRef<std::string> Texts, std::vector<KernelSpec> &Specs) {
  for (const std::string &Text : Texts)
    if (Error E = KernelSpec::parse(Text).moveInto(Specs.emplace_back()))
      return E;
  return Error::success();
}

} // namespace

Expected<KernelSpec> KernelSpec::parse(StringRef Text) {
  KernelSpec Spec;
  Spec.Text = Text.str();
  if (Error E = parseList(Text).moveInto(Spec.Matcher))
    return createStringError("invalid kernel filter '" + Text +
                             "': " + toString(std::move(E)));
  return Spec;
}

bool KernelSpec::matches(StringRef MangledName) const {
  return Matcher(MangledName);
}

std::vector<KernelSpec> KernelSpec::alternatives() const {
  if (text().contains('='))
    return {*this};
  std::vector<KernelSpec> Names;
  for (const StringRef Name : splitList(Text))
    Names.push_back(cantFail(parse(Name)));
  return Names;
}

Expected<KernelFilter> KernelFilter::parse(ArrayRef<std::string> Included,
                                           ArrayRef<std::string> Excluded) {
  KernelFilter Filter;
  if (Error E = parseAll(Included, Filter.Included))
    return E;
  if (Error E = parseAll(Excluded, Filter.Excluded))
    return E;
  return Filter;
}

bool KernelFilter::checks(StringRef MangledName) const {
  const auto Matches = [&](const KernelSpec &Spec) {
    return Spec.matches(MangledName);
  };
  return none_of(Excluded, Matches) &&
         (Included.empty() || any_of(Included, Matches));
}

} // namespace cudasan
