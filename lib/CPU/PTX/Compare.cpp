// Comparisons and selections.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Formats.h"

using namespace llvm;

namespace cudasan::cpu {

namespace {
using Comparison = std::pair<StringLiteral, CmpInst::Predicate>;
} // namespace

static CmpInst::Predicate takeComparison(Operation &Op,
                                         ArrayRef<Comparison> Choices) {
  for (auto [Name, Predicate] : Choices)
    if (Op.take(Name))
      return Predicate;
  Op.refuse();
  return Choices.front().second;
}

CmpInst::Predicate takeIntegerComparison(Operation &Op, bool Signed) {
  static constexpr Comparison Choices[] = {
      {"eq", CmpInst::ICMP_EQ},  {"ne", CmpInst::ICMP_NE},
      {"lt", CmpInst::ICMP_SLT}, {"le", CmpInst::ICMP_SLE},
      {"gt", CmpInst::ICMP_SGT}, {"ge", CmpInst::ICMP_SGE},
      {"lo", CmpInst::ICMP_ULT}, {"ls", CmpInst::ICMP_ULE},
      {"hi", CmpInst::ICMP_UGT}, {"hs", CmpInst::ICMP_UGE}};
  CmpInst::Predicate Predicate = takeComparison(Op, Choices);
  return Signed ? Predicate : ICmpInst::getUnsignedPredicate(Predicate);
}

/// Compares operands 1 and 2, in each lane.
static Value *emitComparison(Operation &Op, DataType Type) {
  static constexpr Comparison Choices[] = {
      {"eq", CmpInst::FCMP_OEQ},  {"ne", CmpInst::FCMP_ONE},
      {"lt", CmpInst::FCMP_OLT},  {"le", CmpInst::FCMP_OLE},
      {"gt", CmpInst::FCMP_OGT},  {"ge", CmpInst::FCMP_OGE},
      {"equ", CmpInst::FCMP_UEQ}, {"neu", CmpInst::FCMP_UNE},
      {"ltu", CmpInst::FCMP_ULT}, {"leu", CmpInst::FCMP_ULE},
      {"gtu", CmpInst::FCMP_UGT}, {"geu", CmpInst::FCMP_UGE},
      {"num", CmpInst::FCMP_ORD}, {"nan", CmpInst::FCMP_UNO}};
  if (!Type.is(DataType::Float))
    return Op.CreateICmp(takeIntegerComparison(Op, Type.isSigned()),
                         Op.read(1, Type), Op.read(2, Type));
  Format As{Type, Op.take("ftz")};
  return Op.CreateFCmp(takeComparison(Op, Choices), readFloat(Op, 1, As),
                       readFloat(Op, 2, As));
}

/// Combines \p Truth with operand 3, if the instruction has one.
static Value *combine(Operation &Op, Value *Truth) {
  StringRef How = Op.takeAny({"and", "or", "xor"});
  if (How.empty())
    return Truth;
  return Op.CreateBinOp(How == "and"  ? Instruction::And
                        : How == "or" ? Instruction::Or
                                      : Instruction::Xor,
                        Truth,
                        Op.CreateSelect(Op.read(3, Pred),
                                        constantLike(Truth, 1),
                                        constantLike(Truth, 0)));
}

/// The second result is the upper lane's, or else the opposite comparison's.
static void setPredicate(Operation &Op) {
  Value *Truth =
      emitComparison(Op, Op.takeType(DataType::Scalar | DataType::Packed));
  if (!Truth->getType()->isVectorTy())
    Truth = Op.CreateInsertElement(Op.CreateVectorSplat(2, Truth),
                                   Op.CreateNot(Truth), 1);
  Truth = combine(Op, Truth);
  auto [First, Second] = Op.pair(0);
  Op.write(First, Op.CreateExtractElement(Truth, uint64_t(0)));
  Op.write(Second, Op.CreateExtractElement(Truth, 1));
}

/// True is 1.0 in a float, and all ones in an integer.
static void setValue(Operation &Op) {
  DataType Result =
      Op.takeType(DataType::Integer | DataType::Float | DataType::Packed);
  DataType Compared = Op.takeType(DataType::Scalar | DataType::Packed);
  Value *Truth = combine(Op, emitComparison(Op, Compared));
  unsigned Lanes = Truth->getType()->isVectorTy() ? 2 : 1;
  if (!Result.is(DataType::Float))
    return Op.result(resize(Op, Truth, Result.totalBits() / Lanes, true));
  // From unsigned integers, a GPU does not give the manual's 1.0.
  if (Result.Lanes != Lanes ||
      !(Compared.is(DataType::Float) || Compared.isSigned()))
    return Op.refuse();
  Type *Float = Truth->getType()->getWithNewType(Op.getFloatTy());
  Op.result(Op.CreateSelect(Truth,
                            encode(Op, ConstantFP::get(Float, 1), {Result}),
                            Constant::getNullValue(Op.bitsType(Result))));
}

static Value *readIsNotNegative(Operation &Op, unsigned Index) {
  if (Op.require({"s32", "f32"}) == "s32")
    return Op.CreateIsNotNeg(Op.read(Index, S32));
  Value *Number = readFloat(Op, Index, {F32, Op.take("ftz")});
  return Op.CreateFCmpOGE(Number, numberLike(Number, 0));
}

static void select(Operation &Op) {
  DataType Type = Op.takeType(DataType::Scalar);
  Value *First =
      Op.name() == "selp" ? Op.read(3, Pred) : readIsNotNegative(Op, 3);
  Op.result(Op.CreateSelect(First, Op.read(1, Type), Op.read(2, Type)));
}

static void testClass(Operation &Op) {
  // PTX counts zero as normal.
  const std::pair<StringLiteral, FPClassTest> Classes[] = {
      {"finite", fcFinite},
      {"infinite", fcInf},
      {"number", ~fcNan},
      {"notanumber", fcNan},
      {"normal", fcNormal | fcZero},
      {"subnormal", fcSubnormal}};
  Value *A =
      readFloat(Op, 1, {Op.takeType(DataType::Single | DataType::Double)});
  for (auto [Name, Class] : Classes)
    if (Op.take(Name))
      return Op.result(Op.createIsFPClass(A, Class));
  Op.refuse();
}

ArrayRef<Handler> comparisonHandlers() {
  static const Handler Handlers[] = {
      {"selp", select}, {"set", setValue},    {"setp", setPredicate},
      {"slct", select}, {"testp", testClass},
  };
  return Handlers;
}

} // namespace cudasan::cpu
