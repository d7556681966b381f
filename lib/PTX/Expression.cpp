// Parses the values of PTX, and folds its constant expressions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Scanner.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace cudasan::ptx {
namespace {

using Kind = Operand::Kind;

/// An integer constant is of type .s64 or .u64.
struct Typed : Operand {
  bool Unsigned = false;
};

Typed make(Kind Is, uint64_t Value = 0, bool Unsigned = false) {
  Typed Made;
  Made.Is = Is;
  Made.Value = Value;
  Made.Unsigned = Unsigned;
  return Made;
}

struct Operator {
  StringRef Token;
  unsigned Precedence;
};

/// Each comes before the ones that it begins with.
constexpr Operator Operators[] = {
    {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5},  {"==", 6},
    {"!=", 6}, {"<<", 8}, {">>", 8}, {"<=", 7}, {">=", 7}, {"<", 7},
    {">", 7},  {"+", 9},  {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};

std::optional<Typed> foldIntegers(StringRef Op, const Typed &Left,
                                  const Typed &Right) {
  const uint64_t A = Left.Value;
  const uint64_t B = Right.Value;
  const bool IsShift = Op == "<<" || Op == ">>";
  const bool Unsigned = Left.Unsigned || (Right.Unsigned && !IsShift);
  const auto SignedA = static_cast<int64_t>(A);
  const auto SignedB = static_cast<int64_t>(B);
  if (IsShift ? B >= 64 : (Op == "/" || Op == "%") && !B)
    return std::nullopt;
  if (Op == "<<")
    return make(Kind::Integer, A << B, Unsigned);
  if (Op == ">>")
    return make(Kind::Integer, Unsigned ? A >> B : SignedA >> B, Unsigned);
  if (Op == "%") // Unlike C's, it takes its operands as unsigned.
    return make(Kind::Integer, A % B);
  if (Op == "/")
    return make(Kind::Integer,
                Unsigned        ? A / B
                : SignedB == -1 ? -A
                                : SignedA / SignedB,
                Unsigned);

  const bool Less = Unsigned ? A < B : SignedA < SignedB;
  if (const auto Truth = StringSwitch<std::optional<bool>>(Op)
                             .Case("||", A || B)
                             .Case("&&", A && B)
                             .Case("==", A == B)
                             .Case("!=", A != B)
                             .Case("<", Less)
                             .Case(">=", !Less)
                             .Case("<=", Less || A == B)
                             .Case(">", !Less && A != B)
                             .Default(std::nullopt))
    return make(Kind::Integer, *Truth);
  return make(Kind::Integer,
              StringSwitch<uint64_t>(Op)
                  .Case("|", A | B)
                  .Case("^", A ^ B)
                  .Case("&", A & B)
                  .Case("+", A + B)
                  .Case("-", A - B)
                  .Default(A * B),
              Unsigned);
}

std::optional<Typed> fold(StringRef Op, Typed Left, Typed Right) {
  if (Left.Is == Kind::Integer && Right.Is == Kind::Integer)
    return foldIntegers(Op, Left, Right);
  if (Left.Is == Kind::Float64 && Right.Is == Kind::Float64) {
    const auto A = bit_cast<double>(Left.Value);
    const auto B = bit_cast<double>(Right.Value);
    if (const auto Result = StringSwitch<std::optional<double>>(Op)
                                .Case("+", A + B)
                                .Case("-", A - B)
                                .Case("*", A * B)
                                .Case("/", A / B)
                                .Default(std::nullopt))
      return make(Kind::Float64, bit_cast<uint64_t>(*Result));
  }
  for (const Kind Side : {Left.Is, Right.Is})
    if (!is_contained({Kind::Argument, Kind::Name, Kind::Integer, Kind::Sum},
                      Side))
      return std::nullopt;
  Typed Sum = make(Kind::Sum);
  Sum.Name = Op;
  Sum.Parts.push_back(std::move(Left));
  Sum.Parts.push_back(std::move(Right));
  return Sum;
}

class ExpressionParser {
public:
  explicit ExpressionParser(Scanner &Input) : Input(Input) {}

  Typed conditional() {
    const SaveAndRestore Nested(Depth, Depth + 1);
    Typed Condition = binary(0);
    if (Condition.Is != Kind::Integer || !Input.accept("?"))
      return Condition;
    Typed Then = conditional();
    Input.expect(":");
    Typed Else = conditional();
    Then.Unsigned = Else.Unsigned = Then.Unsigned || Else.Unsigned;
    return Condition.Value ? Then : Else;
  }

  Typed unary() {
    constexpr unsigned MaxDepth = 100;
    const SaveAndRestore Nested(Depth, Depth + 1);
    if (Depth > MaxDepth)
      Input.fail("a simpler expression");
    if (Input.accept("+"))
      return unary();
    if (Input.accept("~"))
      return apply("^", unary(), make(Kind::Integer, ~0ULL, true));
    if (Input.accept("-"))
      return negative(unary());
    if (Input.accept("!"))
      return opposite(unary());
    return Input.accept("(") ? parenthesised() : primary();
  }

private:
  Typed binary(unsigned Above) {
    const SaveAndRestore Nested(Depth);
    Typed Left = unary();
    while (true) {
      const StringRef Next = Input.peek();
      const Operator *Op = find_if(Operators, [&](const Operator &Known) {
        return Next.starts_with(Known.Token);
      });
      if (Op == std::end(Operators) || Op->Precedence <= Above)
        return Left;
      const StringRef Token = Input.take(Op->Token.size());
      Left = apply(Token, std::move(Left), binary(Op->Precedence));
      Depth += Left.Is == Kind::Sum;
    }
  }

  Typed apply(StringRef Op, Typed Left, Typed Right) {
    if (std::optional<Typed> Result =
            fold(Op, std::move(Left), std::move(Right)))
      return std::move(*Result);
    Input.fail("valid operands of '" + Op + "' to end");
    return {};
  }

  Typed negative(Typed Value) {
    if (Value.Is != Kind::Float32 && Value.Is != Kind::Float64)
      return apply("-", make(Kind::Integer), std::move(Value));
    Value.Value ^= uint64_t{1} << (Value.Is == Kind::Float32 ? 31 : 63);
    return Value;
  }

  Typed opposite(Typed Value) {
    if (Value.Is != Kind::Name && Value.Is != Kind::Argument)
      return apply("==", std::move(Value), make(Kind::Integer));
    Value.Negated = !Value.Negated;
    return Value;
  }

  Typed parenthesised() {
    const bool ToUnsigned = Input.accept(".u64");
    const bool IsCast = ToUnsigned || Input.accept(".s64");
    if (IsCast)
      Input.expect(")");
    Typed Inner = IsCast ? unary() : conditional();
    if (IsCast)
      Inner.Unsigned = ToUnsigned;
    else
      Input.expect(")");
    return Inner;
  }

  Typed primary() {
    const StringRef Text = Input.peek();
    if (!Text.empty() && (isDigit(Text[0]) || Text[0] == '.'))
      return number(Text);
    const StringRef Word = Input.word();
    if (Word.empty())
      Input.fail("an operand");
    if (Word == "_")
      return make(Kind::Sink);

    Typed Result = make(Kind::Argument);
    Result.Name = Input.suffix();
    StringRef Index = Word;
    if (Index.consume_front("${") && Index.consume_back("}"))
      Index = Index.split(':').first;
    else
      Index.consume_front("$");
    if (Input.syntax() == Syntax::Module ||
        Index.getAsInteger(10, Result.Value)) {
      Result.Is = Kind::Name;
      Result.Name = span(Word, Result.Name);
    }
    return Result;
  }

  Typed number(StringRef Text) {
    auto IsPart = [](char C) { return isAlnum(C) || C == '.'; };
    StringRef Digits = Text.take_while(IsPart);
    const bool HasRadix = Digits.size() > 1 && Digits[0] == '0' &&
                          StringRef("xbfd").contains(toLower(Digits[1]));
    if (!HasRadix && Digits.ends_with_insensitive("e"))
      Digits = span(Digits, Text.substr(Digits.size() + 1).take_while(IsPart));
    Input.take(Digits.size());

    Typed Result = make(Kind::Integer);
    bool Invalid = false;
    if (Digits.consume_front_insensitive("0f")) {
      Result.Is = Kind::Float32;
      Invalid = Digits.size() != 8 || Digits.getAsInteger(16, Result.Value);
    } else if (Digits.consume_front_insensitive("0d")) {
      Result.Is = Kind::Float64;
      Invalid = Digits.size() != 16 || Digits.getAsInteger(16, Result.Value);
    } else if (!HasRadix && Digits.find_first_of(".eE") != StringRef::npos) {
      double Real = 0;
      Invalid = Digits.getAsDouble(Real);
      Result = make(Kind::Float64, bit_cast<uint64_t>(Real));
    } else {
      Result.Unsigned = Digits.consume_back_insensitive("u");
      Invalid = Digits.getAsInteger(0, Result.Value);
      Result.Unsigned |= static_cast<int64_t>(Result.Value) < 0;
    }
    if (Invalid)
      Input.failAt(Text, "a number");
    return Result;
  }

  Scanner &Input;
  /// Bounds both the parser's recursion and the height of the result.
  unsigned Depth = 0;
};

} // namespace

Operand parseExpression(Scanner &Input) {
  return ExpressionParser(Input).conditional();
}

Operand parseValue(Scanner &Input) { return ExpressionParser(Input).unary(); }

} // namespace cudasan::ptx
