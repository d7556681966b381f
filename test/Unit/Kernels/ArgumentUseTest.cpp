// Tests the evaluation of the guards on a kernel's accesses.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Core/ArgumentUse.h"

#include <gtest/gtest.h>

namespace cudasan {
namespace {

using Op = abi::GuardOp;
using Steps = std::vector<abi::GuardStep>;

bool passes(const Steps &Guard, int32_t Argument = 0,
            abi::Dim3 Grid = {4, 1, 1}, abi::Dim3 Block = {32, 1, 1}) {
  const ArgumentUse Use = {0, 0, {}, Guard};
  EXPECT_TRUE(Use.isWellFormed(1));
  void *const Arguments[] = {&Argument};
  return Use.isReached(Grid, Block, Arguments);
}

/// `blockIdx * blockDim + threadIdx`, compared with the argument.
Steps comparingIndex(Op Comparison, uint64_t Axis = 0) {
  return {{Op::BlockIndex, 32, {}, Axis}, {Op::BlockSize, 32, {}, Axis},
          {Op::Mul, 32, {0, 1}, 0},       {Op::ThreadIndex, 32, {}, Axis},
          {Op::Add, 32, {2, 3}, 0},       {Op::Argument, 32, {0}, 0},
          {Comparison, 1, {4, 5}, 0}};
}

/// The result of an operation on bytes, found by trying each value.
std::optional<int> resultOf(Op Operation, int8_t Left, int8_t Right) {
  for (int Result = INT8_MIN; Result <= INT8_MAX; ++Result)
    if (passes({{Op::Constant, 8, {}, static_cast<uint64_t>(Left)},
                {Op::Constant, 8, {}, static_cast<uint64_t>(Right)},
                {Operation, 8, {0, 1}, 0},
                {Op::Argument, 8, {0}, 0},
                {Op::Equal, 1, {2, 3}, 0}},
               Result))
      return Result;
  return std::nullopt;
}

TEST(ArgumentUse, AnUnguardedAccessNeedsOnlyAThread) {
  EXPECT_TRUE(passes({}));
  EXPECT_FALSE(passes({}, 0, {1, 0, 1}));
  EXPECT_FALSE(passes(comparingIndex(Op::SignedLess), 1, {1, 1, 1}, {0, 1, 1}));
}

TEST(ArgumentUse, AnEmptyRangeLetsNoThreadThrough) {
  EXPECT_TRUE(passes(comparingIndex(Op::SignedLess), 1));
  EXPECT_FALSE(passes(comparingIndex(Op::SignedLess), 0));
  EXPECT_FALSE(passes(comparingIndex(Op::SignedLess), -1));
  EXPECT_TRUE(passes(comparingIndex(Op::UnsignedLess), -1));
}

TEST(ArgumentUse, TheFirstSecondMiddleAndLastThreadsAreTried) {
  for (int32_t Thread = -1; Thread <= 128; ++Thread) {
    const bool IsTried =
        Thread == 0 || Thread == 1 || Thread == 64 || Thread == 127;
    EXPECT_EQ(passes(comparingIndex(Op::Equal), Thread), IsTried) << Thread;
    EXPECT_EQ(
        passes(comparingIndex(Op::Equal, 2), Thread, {3, 1, 16}, {2, 1, 8}),
        IsTried)
        << Thread;
  }
  EXPECT_FALSE(passes(comparingIndex(Op::Equal), 1, {1, 1, 1}, {1, 1, 1}));
}

TEST(ArgumentUse, ArithmeticIsThatOfItsWidth) {
  EXPECT_EQ(resultOf(Op::Add, 127, 1), -128);
  EXPECT_EQ(resultOf(Op::Sub, 3, 5), -2);
  EXPECT_EQ(resultOf(Op::Mul, 16, 17), 16);
  EXPECT_EQ(resultOf(Op::UDiv, -8, 3), 82);
  EXPECT_EQ(resultOf(Op::SDiv, -8, 3), -2);
  EXPECT_EQ(resultOf(Op::URem, -8, 3), 2);
  EXPECT_EQ(resultOf(Op::SRem, -8, 3), -2);
  EXPECT_EQ(resultOf(Op::Shl, 3, 7), -128);
  EXPECT_EQ(resultOf(Op::LShr, -8, 2), 62);
  EXPECT_EQ(resultOf(Op::AShr, -8, 2), -2);
  EXPECT_EQ(resultOf(Op::And, 6, 3), 2);
  EXPECT_EQ(resultOf(Op::Or, 6, 3), 7);
  EXPECT_EQ(resultOf(Op::Xor, 6, 3), 5);
}

TEST(ArgumentUse, UndefinedArithmeticHasNoResult) {
  EXPECT_EQ(resultOf(Op::UDiv, 1, 0), std::nullopt);
  EXPECT_EQ(resultOf(Op::SRem, 1, 0), std::nullopt);
  EXPECT_EQ(resultOf(Op::SDiv, -128, -1), std::nullopt);
  EXPECT_EQ(resultOf(Op::Shl, 1, 8), std::nullopt);
}

TEST(ArgumentUse, OnlySignExtensionKeepsANumberNegative) {
  for (const Op Cast : {Op::SignExtend, Op::Resize})
    EXPECT_EQ(passes({{Op::Argument, 32, {0}, 0},
                      {Cast, 64, {0}, 0},
                      {Op::Constant, 64, {}, 0},
                      {Op::SignedLess, 1, {1, 2}, 0}},
                     -5),
              Cast == Op::SignExtend);
}

TEST(ArgumentUse, AnUnknownValueCountsOnlyWhereItCannotMatter) {
  const auto Holds = [](const Steps &Rest, bool Flag) {
    Steps Guard = {{Op::Unknown, 1, {}, 0},
                   {Op::Argument, 1, {0}, 0},
                   {Op::Constant, 1, {}, 1}};
    Guard.insert(Guard.end(), Rest.begin(), Rest.end());
    return passes(Guard, Flag);
  };
  for (const bool Flag : {false, true}) {
    EXPECT_FALSE(Holds({{Op::Xor, 1, {0, 2}, 0}}, Flag));
    EXPECT_FALSE(Holds({{Op::And, 1, {0, 1}, 0}}, Flag));
    EXPECT_EQ(Holds({{Op::Or, 1, {0, 1}, 0}}, Flag), Flag);
    EXPECT_EQ(Holds({{Op::And, 1, {0, 1}, 0}, {Op::Xor, 1, {3, 2}, 0}}, Flag),
              !Flag);
    EXPECT_EQ(Holds({{Op::Select, 1, {1, 2, 0}, 0}}, Flag), Flag);
    EXPECT_FALSE(Holds({{Op::Select, 1, {0, 1, 2}, 0}}, Flag));
  }
}

TEST(ArgumentUse, ArgumentsThatAreNotKnownProveNothing) {
  const ArgumentUse Use = {0, 0, {}, comparingIndex(Op::Equal)};
  EXPECT_FALSE(Use.isReached({1, 1, 1}, {1, 1, 1}, nullptr));
}

} // namespace
} // namespace cudasan
