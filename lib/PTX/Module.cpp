// Parses the declarations of a PTX module, and leaves its functions' bodies as
// text.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Module.h"

#include "Scanner.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;

namespace cudasan::ptx {
namespace {

/// No device has more memory, and sizes below it cannot overflow.
constexpr uint64_t MostElements = uint64_t{1} << 40;
constexpr uint64_t MostAlignment = 1 << 20;

bool isSpace(StringRef Word) {
  return is_contained({"global", "const", "shared", "local", "param", "reg"},
                      Word);
}

class DeclarationParser {
public:
  explicit DeclarationParser(StringRef Text) : Input(Text, Syntax::Module) {}

  Expected<Unit> module() {
    Unit M;
    if (!Input.peek().starts_with(".version"))
      Input.fail("'.version'");
    while (!Input.peek().empty())
      declaration(M);
    if (M.Target.empty())
      Input.fail("'.target'");
    return finish(std::move(M));
  }

  Expected<std::vector<Variable>> onlyVariables() {
    std::vector<Variable> All;
    variables(linkage(), All);
    if (!Input.peek().empty())
      Input.fail("';'");
    return finish(std::move(All));
  }

  Expected<std::vector<InitialValue>> initializer() {
    std::vector<InitialValue> All;
    while (!Input.peek().empty()) {
      if (Input.accept("{") || Input.accept("}") || Input.accept(","))
        continue;
      InitialValue &Next = All.emplace_back();
      const bool IsGeneric = Input.accept("generic(");
      Next.Number = parseValue(Input);
      if (Next.Number.Is == Operand::Kind::Name) {
        Next.Symbol = Next.Number.Name;
        if (IsGeneric)
          Input.expect(")");
        Next.Number.Is = Operand::Kind::Integer;
        Next.Number.Value = Input.accept("+") ? parseValue(Input).Value : 0;
      }
      // As in `0xFF(name)`, which is one byte of an address.
      if (Input.peek().starts_with("("))
        Input.fail("a whole address");
    }
    return finish(std::move(All));
  }

private:
  template <class T> Expected<T> finish(T Parsed) {
    if (Error Failure = Input.takeError())
      return Failure;
    return Parsed;
  }

  /// The word of the directive that comes next, which stays unread.
  StringRef upcoming() {
    Scanner Ahead = Input;
    return Ahead.accept(".") ? Ahead.word() : "";
  }
  bool acceptDirective(StringRef Word) {
    return upcoming() == Word && Input.accept(".") && !Input.word().empty();
  }

  StringRef name() {
    const StringRef Word = Input.word();
    if (Word.empty() || isDigit(Word[0]))
      Input.fail("a name");
    return Word;
  }

  uint64_t number(uint64_t Most) {
    const StringRef Place = Input.peek();
    const Operand Parsed = parseValue(Input);
    if (Parsed.Is == Operand::Kind::Integer && Parsed.Value <= Most)
      return Parsed.Value;
    Input.failAt(Place, "a number up to " + Twine(Most));
    return 0;
  }

  StringRef restOfLine() { return Input.take(Input.peek().find('\n')); }

  /// Reads up to the `}` that closes a `{` which has been read.
  StringRef block() {
    const StringRef Text = Input.peek();
    size_t At = 0;
    for (size_t Depth = 1;
         (At = Text.find_first_of("{}/\"", At)) != StringRef::npos; ++At) {
      const StringRef Here = Text.substr(At);
      Depth += (Here[0] == '{') - (Here[0] == '}');
      if (!Depth) {
        Input.take(At + 1);
        return Text.take_front(At);
      }
      const StringRef End = Here.starts_with("//")   ? "\n"
                            : Here.starts_with("/*") ? "*/"
                            : Here[0] == '"'         ? "\""
                                                     : "";
      if (!End.empty())
        At = std::min(Text.find(End, At + 1), Text.size()) + End.size() - 1;
    }
    Input.failAt("", "'}'");
    return {};
  }

  Linkage linkage() {
    if (acceptDirective("extern"))
      return Linkage::Extern;
    return acceptDirective("visible") || acceptDirective("weak") ||
                   acceptDirective("common")
               ? Linkage::Visible
               : Linkage::Private;
  }

  void declaration(Unit &M) {
    if (acceptDirective("version")) {
      restOfLine();
    } else if (acceptDirective("target")) {
      M.Target = name();
      while (Input.accept(","))
        M.IsDebuggable |= name() == "debug";
    } else if (acceptDirective("address_size")) {
      if (!Input.accept("64"))
        Input.fail("64-bit addresses");
    } else if (acceptDirective("file")) {
      std::string &Path = M.Files[number(UINT32_MAX)];
      Path = restOfLine().split('"').second.rsplit('"').first.str();
    } else if (acceptDirective("section")) {
      const bool HasStrings = Input.peek().starts_with(".debug_str");
      Input.take(Input.peek().find('{'));
      Input.expect("{");
      HasStrings ? strings(M) : void(block());
    } else if (acceptDirective("pragma") || acceptDirective("alias")) {
      Input.take(Input.peek().find(';'));
      Input.expect(";");
    } else if (const Linkage Link = linkage();
               isSpace(upcoming()) || upcoming() == "attribute") {
      variables(Link, M.Variables);
      Input.expect(";");
    } else {
      function(Link, M.Functions.emplace_back());
    }
  }

  void strings(Unit &M) {
    std::string Unnamed, *Current = &Unnamed;
    while (!Input.accept("}")) {
      if (Input.peek().empty())
        return Input.fail("'}'");
      if (!acceptDirective("b8")) {
        Current = &M.Strings[name()];
        Input.expect(":");
        continue;
      }
      do
        if (const char Next = static_cast<char>(number(UINT8_MAX)))
          *Current += Next;
      while (Input.accept(","));
    }
  }

  /// What comes before the name.
  Variable qualifiers(Linkage Link) {
    Variable V;
    V.Link = Link;
    bool IsOpaque = false;
    while (Input.accept(".")) {
      StringRef Word = Input.word();
      if (Word == "align") {
        const uint64_t Bytes = number(MostAlignment);
        // After `.ptr`, it is the alignment of what is pointed to.
        if (!isPowerOf2_64(Bytes))
          Input.fail("an alignment that is a power of two");
        else if (!V.IsPointer)
          V.Alignment = Align(Bytes);
      } else if (Word == "attribute") {
        Input.take(Input.peek().find(')'));
        while (Input.accept(")"))
          ;
      } else if (isSpace(Word)) {
        V.Space = V.Space.empty() ? Word : V.Space;
        V.IsGlobalPointer = V.IsPointer && Word == "global";
      } else if (bitsOfType(Word) >= 8) {
        V.Type = Word;
      } else if (is_contained({"v2", "v4", "v8"}, Word)) {
        V.IsArray = true;
        V.Elements = Word[1] - '0';
      } else {
        V.IsPointer |= Word == "ptr";
        IsOpaque |= Word.ends_with("ref");
      }
    }
    if (V.Space.empty() || (V.Type.empty() && !IsOpaque))
      Input.fail("a state space and a type");
    V.Alignment = std::max(V.Alignment, assumeAligned(V.size()));
    return V;
  }

  Variable declarator(Variable V) {
    V.Name = name();
    while (Input.accept("[")) {
      V.IsArray = true;
      V.Elements *=
          Input.peek().starts_with("]")
              ? 0
              : number(MostElements / std::max<uint64_t>(V.Elements, 1));
      Input.expect("]");
    }
    if (Input.accept("=")) {
      const StringRef Text = Input.peek();
      V.Initializer =
          Input.accept("{") ? block() : Input.take(Text.find_first_of(",;"));
    }
    return V;
  }

  void variables(Linkage Link, std::vector<Variable> &All) {
    const Variable Common = qualifiers(Link);
    do {
      All.push_back(declarator(Common));
      if (Input.accept("<"))
        expandNumbered(All);
    } while (Input.accept(","));
  }

  /// `%P<2>`, as GCC writes it, declares %P0 and %P1.
  void expandNumbered(std::vector<Variable> &All) {
    Variable Each = All.back();
    const StringRef Stem = Each.Name;
    All.pop_back();
    for (uint64_t Index = 0, Count = number(UINT8_MAX); Index < Count;
         ++Index) {
      Each.Name = keepName(Stem + Twine(Index));
      All.push_back(Each);
    }
    Input.expect(">");
  }

  std::vector<Variable> parameters() {
    std::vector<Variable> All;
    if (!Input.accept("(") || Input.accept(")"))
      return All;
    do
      All.push_back(declarator(qualifiers(Linkage::Private)));
    while (Input.accept(","));
    Input.expect(")");
    return All;
  }

  void function(Linkage Link, Routine &F) {
    F.Link = Link;
    F.IsKernel = acceptDirective("entry");
    if (!F.IsKernel && !acceptDirective("func"))
      return Input.fail("a declaration");
    const std::vector<Variable> Results = parameters();
    if (Results.size() > !F.IsKernel)
      return Input.fail("a function with one result at most");
    if (!Results.empty())
      F.Result = Results.front();
    F.Name = name();
    F.Parameters = parameters();
    while (Input.accept(".")) {
      auto &[Word, Numbers] = F.Directives.emplace_back();
      Word = name();
      if (Word == "pragma") {
        Input.take(Input.peek().find(';'));
        Input.expect(";");
      } else if (!Input.peek().empty() && isDigit(Input.peek()[0])) {
        do
          Numbers.push_back(number(UINT16_MAX));
        while (Input.accept(","));
      }
    }
    if (Input.accept("{"))
      F.Body = block();
    else
      Input.expect(";");
  }

  Scanner Input;
};

} // namespace

StringRef keepName(const Twine &Name) {
  static BumpPtrAllocator Storage;
  static UniqueStringSaver Names(Storage);
  return Names.save(Name);
}

Expected<Unit> Unit::parse(StringRef Text) {
  return DeclarationParser(Text).module();
}

Expected<std::vector<Variable>> parseVariables(StringRef Text) {
  return DeclarationParser(Text).onlyVariables();
}

Expected<std::vector<InitialValue>> parseInitializer(StringRef Text) {
  return DeclarationParser(Text).initializer();
}

} // namespace cudasan::ptx
