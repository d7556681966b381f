// Parses the statements of inline PTX, or of a function in a PTX module.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Parser.h"

#include "Scanner.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstrTypes.h"

using namespace llvm;

namespace cudasan::ptx {
namespace {

class StatementParser {
public:
  StatementParser(StringRef Text, Syntax Form) : Input(Text, Form) {}

  Expected<std::vector<Statement>> run() {
    while (!Input.peek().empty()) {
      if (Input.accept("{"))
        add(Statement::Kind::OpenScope);
      else if (Input.accept("}"))
        add(Statement::Kind::CloseScope);
      else if (Input.peek().starts_with("."))
        directive();
      else if (!Input.accept(";"))
        labelOrInstruction();
    }
    if (Error Failure = Input.takeError())
      return Failure;
    return std::move(Parsed);
  }

private:
  Statement &add(Statement::Kind Is, StringRef Name = {}) {
    Statement &Added = Parsed.emplace_back();
    Added.Is = Is;
    Added.Name = Name;
    return Added;
  }

  StringRef name(StringRef Expected) {
    const StringRef Place = Input.peek();
    const StringRef Word = Input.word();
    if (Word.empty() || isDigit(Word[0]))
      Input.failAt(Place, Expected);
    return Word;
  }

  SmallVector<StringRef, 4> modifiers() {
    SmallVector<StringRef, 4> Found;
    while (Input.accept("."))
      Found.push_back(Input.modifier());
    return Found;
  }

  void directive() {
    const StringRef Dot = Input.take(1), Name = name("a directive");
    if (Name == "reg")
      return registers();
    Statement &Directive = add(Statement::Kind::Directive, Name);
    if (is_contained({"loc", "file", "version", "target"}, Name)) {
      Directive.Text = span(Dot, Input.take(Input.peek().find('\n')));
      return;
    }
    Directive.Modifiers = modifiers();
    // A brace opens a function's body, unless it opens an initialiser.
    for (bool Initialised = false; !Input.accept(";");) {
      const StringRef Next = Input.peek();
      if (Next.empty())
        return Input.fail("';'");
      if (Next[0] == '{' && !Initialised)
        return;
      Initialised |= Next[0] == '=';
      const size_t Length =
          Next[0] == '"' ? Next.substr(1).split('"').first.size() + 2 : 1;
      Directive.Text = span(Dot, Input.take(Length));
    }
  }

  void registers() {
    const SmallVector<StringRef, 4> Type = modifiers();
    if (Type.empty())
      Input.fail("a type");
    do {
      Statement &Register = add(Statement::Kind::Register, name("a register"));
      Register.Modifiers = Type;
      if (!Input.accept("<"))
        continue;
      const StringRef Place = Input.peek();
      if (Input.word().getAsInteger(0, Register.Count))
        Input.failAt(Place, "a number of registers");
      Input.expect(">");
    } while (Input.accept(","));
    Input.expect(";");
  }

  void labelOrInstruction() {
    Statement &Next = add(Statement::Kind::Instruction);
    if (Input.accept("@"))
      Next.Guard = parseValue(Input);
    Next.Name = name("an instruction");
    if (!Next.Guard && Input.accept(":")) {
      Next.Is = Statement::Kind::Label;
      return;
    }
    Next.Modifiers = modifiers();
    if (Input.accept(";"))
      return;
    do {
      Next.Operands.push_back(Next.Name == "call" && Input.accept("(")
                                  ? list(Operand::Kind::Vector, ")")
                              : Next.Operands.empty() ? destination()
                                                      : operand());
    } while (Input.accept(","));
    Input.expect(";");
  }

  /// Only here does `|` pair two operands.
  Operand destination() {
    const StringRef Next = Input.peek();
    const bool IsPlain =
        !Next.empty() && !Next.starts_with("$(") &&
        (isAlpha(Next[0]) || StringRef("_%$").contains(Next[0]));
    Scanner Ahead = Input;
    Operand First = IsPlain ? parseValue(Ahead) : Operand();
    if (IsPlain && Ahead.accept("|")) {
      Input = Ahead;
    } else {
      First = operand();
      if (!Input.accept("|"))
        return First;
    }
    Operand Pair;
    Pair.Is = Operand::Kind::Pair;
    Pair.Parts = {std::move(First), parseValue(Input)};
    return Pair;
  }

  Operand operand() {
    if (!Input.accept("["))
      return element();
    const StringRef Place = Input.peek();
    Operand Address = list(Operand::Kind::Address, "]");
    if (Address.Parts.empty() ||
        !is_contained({Operand::Kind::Argument, Operand::Kind::Name,
                       Operand::Kind::Integer, Operand::Kind::Sum},
                      Address.Parts[0].Is))
      Input.failAt(Place, "an address");
    Address.Name = Input.suffix();
    return Address;
  }

  Operand element() {
    if (!Input.accept("{"))
      return parseExpression(Input);
    const bool Doubled = Input.accept("{");
    Operand Vector = list(Operand::Kind::Vector, "}");
    if (Doubled)
      Input.expect("}");
    return Vector;
  }

  Operand list(Operand::Kind Is, StringRef Close) {
    Operand List;
    List.Is = Is;
    if (Input.accept(Close))
      return List;
    do {
      List.Parts.push_back(
          Is == Operand::Kind::Address ? element() : parseExpression(Input));
    } while (Input.accept(","));
    Input.expect(Close);
    return List;
  }

  Scanner Input;
  std::vector<Statement> Parsed;
};

} // namespace

bool Statement::has(StringRef Modifier) const {
  return any_of(Modifiers, [&](StringRef Written) {
    // There may be spaces around a `::`.
    return equal(make_filter_range(Written, [](char C) { return !isSpace(C); }),
                 Modifier);
  });
}

Expected<std::vector<Statement>> parse(StringRef Text, Syntax Form) {
  return StatementParser(Text, Form).run();
}

Value *valueOf(const Operand &Op, CallBase &Call, IntegerType *Wanted) {
  if (Op.Is == Operand::Kind::Integer)
    return ConstantInt::get(
        Wanted, APInt(64, Op.Value).sextOrTrunc(Wanted->getBitWidth()));
  Type *Result = Call.getType();
  const uint64_t Input =
      Op.Value - (Result->isStructTy() ? Result->getStructNumElements()
                                       : !Result->isVoidTy());
  return Op.Is == Operand::Kind::Argument && Input < Call.arg_size() &&
                 Call.getArgOperand(Input)->getType() == Wanted
             ? Call.getArgOperand(Input)
             : nullptr;
}

unsigned bitsOfType(StringRef Modifier) {
  const unsigned Lanes = Modifier.consume_back("x2")   ? 2
                         : Modifier.consume_back("x4") ? 4
                                                       : 1;
  return Lanes *
         StringSwitch<unsigned>(Modifier)
             .Cases({"pred", "b1"}, 1)
             .Cases({"s4", "u4", "e2m1"}, 4)
             .Cases({"b8", "s8", "u8", "e4m3", "e5m2", "e2m3", "e3m2", "ue8m0"},
                    8)
             .Cases({"b16", "s16", "u16", "f16", "bf16"}, 16)
             .Cases({"b32", "s32", "u32", "f32", "tf32"}, 32)
             .Cases({"b64", "s64", "u64", "f64"}, 64)
             .Case("b128", 128)
             .Default(0);
}

} // namespace cudasan::ptx
