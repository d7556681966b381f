// Tests what a suppression matches, and how its file is read.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "report/Suppressions.h"

#include <gmock/gmock.h>

using namespace testing;

namespace cudasan {
namespace {

const Bug Overflow = {"out-of-bounds",
                      {{{"float math::at<float, 2>(float const*, int)",
                         "src/math.cuh", "/project", 12, 3},
                        {"(anonymous namespace)::Step::operator()(int) const",
                         "src/step [old].cu", "/project", 40, 1}}},
                      "void solver::relax<4>(float*)"};

bool hides(const std::string &Text, const Bug &B = Overflow) {
  Suppressions Known;
  EXPECT_EQ(Known.parse(Text, "file"), std::nullopt) << Text;
  return !Known.matching(B).empty();
}

std::string errorIn(const std::string &Text) {
  return Suppressions().parse(Text, "file").value_or("");
}

TEST(Suppressions, MatchByFunctionFileOrKernel) {
  for (const char *Entry :
       {"*:fun:at", "*:fun:math::*", "*:fun:at<float,2>",
        "*:fun:at(float const*, int)", "*:fun:Step::operator()",
        "*:src:math.cuh", "*:src:./src/*", "*:src:math.cuh:12",
        "*:src:math.cuh:12:3", "*:src:step [old].cu", "*:kernel:relax",
        "out-of-bounds:kernel:*<4>"})
    EXPECT_TRUE(hides(Entry)) << Entry;
  for (const char *Entry :
       {"*:fun:a", "*:fun:at<int,2>", "*:src:ath.cuh", "*:src:math.cuh:1",
        "*:src:math.cuh:12:4", "*:kernel:at", "leak:fun:at"})
    EXPECT_FALSE(hides(Entry)) << Entry;
}

TEST(Suppressions, ReadAsTheyAreTyped) {
  for (const char *Text :
       {"\xEF\xBB\xBF*:fun:at", "version: 1\r\n\r\n\t* : fun : at \r\n",
        "# why\r*:fun:at\r", "*:fun:\"at\" # why"})
    EXPECT_TRUE(hides(Text)) << Text;
}

TEST(Suppressions, MayBeSavedAsUtf16) {
  using namespace std::string_literals;
  const Bug Accented = {"leak", {{{"f", "\u00E9.cu", "", 3, 0}}}, ""};
  const std::string Little = "*\0:\0s\0r\0c\0:\0\xE9\0*\0"s;
  EXPECT_TRUE(hides("\xFF\xFE" + Little, Accented));
  EXPECT_TRUE(hides("\xFE\xFF\0"s + Little.substr(0, 15), Accented));
  EXPECT_FALSE(hides("\xFF\xFE" + Little));
  EXPECT_THAT(errorIn(Little), HasSubstr("not UTF-8 text"));
}

TEST(Suppressions, AGeneratedEntryHidesItsBug) {
  for (const Bug &B : {Overflow,
                       {"leak", {{{"main", "a [*] #1.cu", "", 3, 0}}}, ""},
                       {"leak", {{{"??", "(/lib/a.so+0x10)", "", 0, 0}}}, ""},
                       {"misaligned", {{}}, "void k<1>()"}})
    EXPECT_TRUE(hides(suppressionFor(B), B)) << suppressionFor(B);
}

TEST(Suppressions, ABadLineIsQuotedWithTheNearestName) {
  EXPECT_THAT(errorIn("\nleek:fun:f"), AllOf(StartsWith("file:2: in 'leek:fun"),
                                             HasSubstr("mean 'leak'?")));
  EXPECT_THAT(errorIn("leak:file:a.cu"), HasSubstr("mean 'src'?"));
  EXPECT_THAT(errorIn("fun:f"), HasSubstr("expected KIND:SCOPE:PATTERN"));
  EXPECT_THAT(errorIn("version:2"), HasSubstr("reads only 'version:1'"));
}

} // namespace
} // namespace cudasan
