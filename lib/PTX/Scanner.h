// Reads the tokens of PTX, and remembers the first error.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_PTX_SCANNER_H
#define CUDASAN_PTX_SCANNER_H

#include "Parser.h"
#include "llvm/ADT/Twine.h"

#include <string>

namespace cudasan::ptx {

/// After an error the text appears to have ended, which stops every loop.
class Scanner {
public:
  Scanner(llvm::StringRef Text, Syntax Form) : Rest(Text), Form(Form) {}

  Syntax syntax() const { return Form; }

  /// The unread text, from its first token on.
  llvm::StringRef peek();
  llvm::StringRef take(size_t Length);
  bool accept(llvm::StringRef Token);
  void expect(llvm::StringRef Token);

  /// An identifier, a number or an argument, with no dot; or nothing.
  llvm::StringRef word();
  /// What follows a dot that directly follows the last token; or nothing.
  llvm::StringRef suffix();
  /// What follows a dot, as "shared::cta".
  llvm::StringRef modifier();

  void fail(const llvm::Twine &Expected) { failAt(peek(), Expected); }
  void failAt(llvm::StringRef Place, const llvm::Twine &Expected);
  llvm::Error takeError() const;

private:
  size_t wordStep(llvm::StringRef Text) const;

  llvm::StringRef Rest;
  Syntax Form;
  std::string Problem;
};

/// The text from the start of \p First to the end of \p Last.
inline llvm::StringRef span(llvm::StringRef First, llvm::StringRef Last) {
  return Last.empty()
             ? First
             : llvm::StringRef(First.data(), Last.end() - First.begin());
}

/// A single value, or an expression.
Operand parseExpression(Scanner &Input);
/// A single value, which leaves a following `|` unread.
Operand parseValue(Scanner &Input);

} // namespace cudasan::ptx

#endif
