// Reads the tokens of PTX, and remembers the first error.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Scanner.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace cudasan::ptx {

/// How many characters at the start of \p Text continue a word.
size_t Scanner::wordStep(StringRef Text) const {
  if (Text.empty())
    return 0;
  if (Form == Syntax::Module && Text[0] == '$')
    return 1;
  if (Text.starts_with("${"))
    return Text.find('}') + 1; // Zero if it is not closed.
  if (Text.starts_with("$"))
    return Text.size() > 1 && (Text[1] == '$' || isDigit(Text[1])) ? 2 : 0;
  return isAlnum(Text[0]) || Text[0] == '_';
}

StringRef Scanner::peek() {
  while (true) {
    Rest = Rest.ltrim();
    if (Rest.starts_with("//"))
      Rest = Rest.substr(Rest.find('\n'));
    else if (!Rest.starts_with("/*"))
      return Rest;
    else if (const size_t End = Rest.find("*/", 2); End != StringRef::npos)
      Rest = Rest.substr(End + 2);
    else
      failAt(Rest, "the end of the comment");
  }
}

StringRef Scanner::take(size_t Length) {
  const StringRef Taken = Rest.take_front(Length);
  Rest = Rest.substr(Length);
  return Taken;
}

bool Scanner::accept(StringRef Token) {
  peek();
  const StringRef Escaped = Token == "{"   ? "$("
                            : Token == "|" ? "$|"
                            : Token == "}" ? "$)"
                                           : Token;
  return Rest.consume_front(Token) || Rest.consume_front(Escaped);
}

void Scanner::expect(StringRef Token) {
  if (!accept(Token))
    fail("'" + Token + "'");
}

StringRef Scanner::word() {
  const size_t Start = peek().starts_with("%");
  size_t Length = Start;
  while (const size_t Step = wordStep(Rest.substr(Length)))
    Length += Step;
  return take(Length == Start ? 0 : Length);
}

StringRef Scanner::suffix() {
  if (!Rest.starts_with(".") || !wordStep(Rest.substr(1)))
    return {};
  take(1);
  return word();
}

StringRef Scanner::modifier() {
  const StringRef First = word();
  StringRef Last = First;
  while (!Last.empty() && accept("::"))
    Last = word();
  if (Last.empty())
    fail("a modifier");
  // In `bar.warp.sync$0;` the argument is an operand: its register starts with
  // `%`, which ends the modifier. In `ld.u$2 $0, [$1];` it completes one.
  const size_t Argument = Last.rfind('$');
  const StringRef Next = Rest.ltrim();
  if (Argument && Argument != StringRef::npos && Last[Argument - 1] != '$' &&
      !Next.empty() && StringRef(",;|").contains(Next[0])) {
    Rest =
        StringRef(Last.data() + Argument, Rest.end() - Last.data() - Argument);
    Last = Last.take_front(Argument);
  }
  return span(First, Last);
}

void Scanner::failAt(StringRef Place, const Twine &Expected) {
  constexpr size_t Quoted = 32;
  if (Problem.empty())
    Problem =
        ("expected " + Expected + " at " +
         (Place.empty()
              ? "the end"
              : "'" + Place.take_front(Quoted).split('\n').first.str() + "'"))
            .str();
  Rest = Rest.substr(Rest.size());
}

Error Scanner::takeError() const {
  return Problem.empty() ? Error::success() : createStringError(Twine(Problem));
}

} // namespace cudasan::ptx
