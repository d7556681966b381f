// What the parser of inline PTX reads, and what it refuses.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "PTX/Parser.h"

#include "llvm/ADT/StringExtras.h"

#include <gmock/gmock.h>

#include <random>

using namespace cudasan::ptx;
using llvm::StringRef;
using testing::HasSubstr;

namespace {

std::string show(const Operand &Op);

std::string show(const std::vector<Operand> &List, StringRef Separator) {
  return llvm::join(
      llvm::map_range(List, [](const Operand &Op) { return show(Op); }),
      Separator);
}

std::string show(const Operand &Op) {
  const std::string Not = Op.Negated ? "!" : "";
  switch (Op.Is) {
  case Operand::Kind::Argument:
    return Not + "#" + std::to_string(Op.Value) + Op.Name.str();
  case Operand::Kind::Name:
    return Not + Op.Name.str();
  case Operand::Kind::Integer:
    return std::to_string(static_cast<int64_t>(Op.Value));
  case Operand::Kind::Float32:
    return "f:" + llvm::utohexstr(Op.Value);
  case Operand::Kind::Float64:
    return "d:" + llvm::utohexstr(Op.Value);
  case Operand::Kind::Sink:
    return "sink";
  case Operand::Kind::Vector:
    return "{" + show(Op.Parts, ",") + "}";
  case Operand::Kind::Pair:
    return "pair(" + show(Op.Parts, ",") + ")";
  case Operand::Kind::Address:
    return "[" + show(Op.Parts, ",") + "]";
  case Operand::Kind::Sum:
    break;
  }
  return "(" + show(Op.Parts, Op.Name) + ")";
}

std::string show(const Statement &S) {
  static const char *const Kinds[] = {"", "reg ", "label ", "{", "}", "."};
  std::string Text = S.Guard ? "@" + show(*S.Guard) + " " : "";
  Text += Kinds[static_cast<int>(S.Is)] + S.Name.str();
  for (const StringRef Modifier : S.Modifiers)
    Text += "/" + Modifier.str();
  if (S.Count)
    Text += "*" + std::to_string(S.Count);
  return S.Operands.empty() ? Text : Text + " " + show(S.Operands, " ");
}

std::string read(StringRef Text) {
  auto Parsed = parse(Text);
  if (!Parsed)
    return "error: " + llvm::toString(Parsed.takeError());
  return llvm::join(
      llvm::map_range(*Parsed, [](const Statement &S) { return show(S); }),
      "; ");
}

constexpr std::pair<const char *, const char *> Readings[] = {
    {"", ""},
    {"ld.shared::cta.v2.u32 {$0, ${1:r}}, [$12+8];",
     "ld/shared::cta/v2/u32 {#0,#1} [(#12+8)]"},
    {"ld .global. nc .L2::128B\t.u32 $0,[ $1 ] ;",
     "ld/global/nc/L2::128B/u32 #0 [#1]"},
    {"// [a]\n exit; /* ; */ trap; // no end", "exit; trap"},
    {"{{ .reg .pred p, q<3>; .reg.b32 %r<4>; }};",
     "{; {; reg p/pred; reg q/pred*3; reg %r/b32*4; }; }"},
    {"$( mov.b32 $(a,b$), $1; setp.eq.u32 p$|q, a, b; $)",
     "{; mov/b32 {a,b} #1; setp/eq/u32 pair(p,q) a b; }"},
    {"mov.b32 $0, {{a, _}};", "mov/b32 #0 {a,sink}"},
    {"} {", "}; {"},
    {"$$L__BB0_1:\n@!%p1 bra $$L__BB0_1;",
     "label $$L__BB0_1; @!%p1 bra $$L__BB0_1"},
    {"L${:uid} : @ $0 bra.uni L${:uid};",
     "label L${:uid}; @#0 bra/uni L${:uid}"},
    {"st.u8 [%rd1+-4], %tid.x;", "st/u8 [(%rd1+-4)] %tid.x"},
    {"ld.u8 a, [$1+$2*4-1];", "ld/u8 a [((#1+(#2*4))-1)]"},
    {"ld.u8 a, [b].unified;", "ld/u8 a [b]"},
    {"elect.sync _|p, 0xffffffff;", "elect/sync pair(sink,p) 4294967295"},
    {"bar.sync $0+1, 1|2;", "bar/sync (#0+1) 3"},
    {"vote.all.pred p, !q;", "vote/all/pred p !q"},
    {"vadd.u32 $0, $1.b0, -$2;", "vadd/u32 #0 #1b0 (0-#2)"},
    {"tex.2d.v4.f32 {a,b}|p, [$4, {x, y}];",
     "tex/2d/v4/f32 pair({a,b},p) [#4,{x,y}]"},
    {"call.uni (r), f, (a, b); call g, ();", "call/uni {r} f {a,b}; call g {}"},
    {".pragma \"a;b\"; .loc 1 2 3\n .shared .align 4 .b8 s[2] = {1, 2}; ret;",
     ".pragma; .loc; .shared/align; ret"},
    {".func f() { ret; }", ".func; {; ret; }"},
    {"x 0x1F, 017, 0b101, 7U, 0, 0xE+1;", "x 31 15 5 7 0 15"},
    {"x 0f3F800000, -0F3f800000, 0d3FF0000000000000;",
     "x f:3F800000 f:BF800000 d:3FF0000000000000"},
    {"x 1.0, -.5, 5e-1, 1./4.;",
     "x d:3FF0000000000000 d:BFE0000000000000 d:3FE0000000000000 "
     "d:3FD0000000000000"},
    {"x 1+2*3, (1+2)*3, 7-2-1, 1<<4|1, ~0, !5, 7%4, 2>1?8:9, 6&3^1;",
     "x 7 9 4 17 -1 0 3 8 3"},
    {"x -8/2, -8>>1, -1<0, -1<0U, (.u64)-8>>62, (.s64)~0>>9, (1<<63)/-1<0;",
     "x -4 -4 1 0 3 -1 1"},
};

TEST(PTXParser, Reads) {
  for (const auto &[Text, Reading] : Readings)
    EXPECT_EQ(read(Text), Reading) << Text;
}

TEST(PTXParser, ErrorsQuoteThePlace) {
  EXPECT_EQ(read("ld.u32 a, [b;"), "error: expected ']' at ';'");
  EXPECT_EQ(read("mov.u32 a, b"), "error: expected ';' at the end");
  EXPECT_EQ(read("mov.u32 a, 09;"), "error: expected a number at '09;'");
  for (const char *Text :
       {"ld.u32 a, [];", "ld.u32 a, [{b}];", "ld. ;", "ld.a:: ;", "mov a,;",
        "@;", "/* exit;", ".reg a;", ".reg .b32 a<x>;", ".pragma \"a;",
        "x 1/0;", "x 1<<64;", "x 0f3F;", "x 99999999999999999999;", "x ${0;",
        "x $;", "x 1.0+a;", "4;", "x a b;"})
    EXPECT_THAT(read(Text), HasSubstr("error: expected")) << Text;
}

TEST(PTXParser, RefusesWhatWouldExhaustTheStack) {
  for (const char *Piece : {"(", "-", "a+", "1?", "0?0:", "{", "["}) {
    std::string Text = "x ";
    for (int I = 0; I < 100000; ++I)
      Text += Piece;
    EXPECT_THAT(read(Text + "1;"), HasSubstr("error: expected")) << Piece;
  }
}

TEST(PTXParser, MutatedTextIsReadOrRefused) {
  constexpr StringRef Alphabet = "${}[]()|!@%.,;:<>+-*/\"\n 0fe_x";
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  std::mt19937 Random(1);
  unsigned Refused = 0;
  constexpr unsigned Rounds = 20000;
  for (unsigned Round = 0; Round < Rounds; ++Round) {
    std::string Text = Readings[Random() % std::size(Readings)].first;
    for (unsigned Edits = 1 + Random() % 3; Edits; --Edits) {
      const size_t At = Random() % (Text.size() + 1);
      const size_t Removed = Random() % 3;
      const size_t Added = Random() % 2;
      Text.replace(At, Removed, Added, Alphabet[Random() % Alphabet.size()]);
    }
    Refused += StringRef(read(Text)).starts_with("error: expected");
  }
  EXPECT_GT(Refused, Rounds / 10);
  EXPECT_LT(Refused, Rounds - Rounds / 10);
}

TEST(PTXParser, FindsModifiers) {
  const Statement Load =
      llvm::cantFail(parse("ld.shared :: cta.u32 a, [b];")).front();
  EXPECT_TRUE(Load.has("shared::cta"));
  EXPECT_TRUE(Load.has("u32"));
  EXPECT_FALSE(Load.has("shared"));
  EXPECT_FALSE(Load.has("ld"));
}

TEST(PTXParser, KnowsTheWidthsOfTypes) {
  EXPECT_EQ(bitsOfType("pred"), 1U);
  EXPECT_EQ(bitsOfType("e4m3x2"), 16U);
  EXPECT_EQ(bitsOfType("bf16x2"), 32U);
  EXPECT_EQ(bitsOfType("b128"), 128U);
  for (const char *Other : {"v4", "x2", "sat", "b", ""})
    EXPECT_EQ(bitsOfType(Other), 0U) << Other;
}

} // namespace
