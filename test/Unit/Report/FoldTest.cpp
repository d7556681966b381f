// Tests what text reports leave out of names and stacks.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "report/Fold.h"
#include "report/Report.h"
#include "report/Shorten.h"
#include "report/Suppressions.h"

#include <gmock/gmock.h>

using namespace testing;

namespace cudasan {
namespace {

/// \p Name, with a type of 100 characters for each `@`.
std::string padded(std::string_view Name) {
  std::string Long;
  for (const char C : Name)
    Long.append(C == '@' ? 100 : 1, C == '@' ? 'T' : C);
  return Long;
}

TEST(FoldName, KeepsANameThatFits) {
  const std::string Fits = "void f<" + std::string(90, 'T') + ">()";
  ASSERT_EQ(Fits.size(), 100U);
  EXPECT_EQ(foldName(Fits), Fits);
  EXPECT_EQ(foldName("void g" + Fits.substr(5)), "g" + Fits.substr(5));
}

TEST(FoldName, EmptiesBracketsFromTheInsideOut) {
  EXPECT_EQ(foldName(padded("void f<A<B<@>>>(int)")), "f<A<B<...>>>(int)");
  EXPECT_EQ(foldName(padded("void f<A<@>, 4>(A<@>)")), "f<A<...>, 4>(A<...>)");
  EXPECT_EQ(foldName(padded("void f<float, 256>(@)")), "f<float, 256>(...)");
  EXPECT_EQ(foldName(padded("A<@> n::B<int>::f<@>(@) const")),
            "n::B<int>::f<...>(...)");
}

TEST(FoldName, TellsBracketsFromOperators) {
  EXPECT_EQ(foldName(padded("A<@>::operator<<(int)")),
            "A<...>::operator<<(int)");
  EXPECT_EQ(foldName(padded("A<@>::operator->()")), "A<...>::operator->()");
  EXPECT_EQ(foldName(padded("void f<If<((3)>(2)), (1)<(2), @>>(int)")),
            "f<If<...>>(int)");
  EXPECT_EQ(foldName(padded("If<3 < 4, @>::type f<int>(int)")), "f<int>(int)");
  EXPECT_EQ(foldName(padded("(anonymous namespace)::f(@)")), "f(...)");
}

TEST(FoldName, MendsANameThatThePassCutShort) {
  EXPECT_EQ(foldName(padded("void n::f<int, A<@...")), "n::f<int, A<...>>");
}

Frame inUserCode(const std::string &Name, unsigned Line) {
  return {Name, "absent.cu", "", Line};
}
Frame inLibrary(const std::string &Name) {
  return {Name, "lib.h", "", 1, 0, true};
}

Report leakAt(Stack Frames) {
  Report R;
  R.Kind = ErrorKind::Leak;
  R.Api = "cudaMalloc";
  R.Leak = {4, 1};
  R.Where = std::move(Frames);
  return R;
}

TEST(FoldStack, StartsAtTheUsersFrame) {
  const Report R = leakAt({inLibrary("lib::allocate()"),
                           inLibrary("lib::Vector<int>::Vector(int)"),
                           inUserCode("body()", 3),
                           {"??", "(/lib/libpool.so+0x10)", "", 0, 0, true},
                           inUserCode("main", 9)});
  EXPECT_THAT(renderText(R, ""), EndsWith(R"(by cudaMalloc
    #0 body() absent.cu:3
       ... calls lib::Vector::Vector (2 library frames)
       ... through libpool.so (1 library frame)
    #1 main absent.cu:9
SUMMARY: CudaSanitizer: leak absent.cu:3 in body()
)"));
}

TEST(FoldStack, KeepsThePlaceIfAllFramesAreLibraries) {
  const Report R =
      leakAt({inLibrary("a()"), inLibrary("b()"), inLibrary("c()")});
  EXPECT_THAT(renderText(R, ""), HasSubstr(R"(
    #0 a() lib.h:1
       ... through c (2 library frames)
SUMMARY: CudaSanitizer: leak lib.h:1 in a()
)"));
}

TEST(FoldStack, KeepsTheUsersFrameInAReportThatMustBeShort) {
  Stack Frames(40, inLibrary("inner()"));
  Frames.push_back(inUserCode("body()", 3));
  Frames.resize(100, inUserCode("outer()", 5));
  const std::string Text =
      renderWithin(400, leakAt(Frames),
                   [](const Report &Part) { return renderText(Part, ""); });
  EXPECT_LE(Text.size(), 400U);
  EXPECT_THAT(Text, HasSubstr("#0 body() absent.cu:3\n"));
}

bool suppresses(const std::string &Entry, const std::string &Function) {
  Suppressions Known;
  EXPECT_EQ(Known.parse(Entry, "known.supp"), std::nullopt);
  return !Known.matching(bugOf(leakAt({inUserCode(Function, 1)}))).empty();
}

TEST(FoldName, GivesNamesThatSuppressTheWholeOnes) {
  for (const char *Pattern :
       {"void n::f<A<@>, 4>(A<@>*)", "void n::f<int, A<@...",
        "run(@)::'lambda'(int)::operator()(int) const"}) {
    const std::string Whole = padded(Pattern), Short = foldName(Whole);
    for (const std::string &Entry :
         {"leak:fun:" + Short,
          suppressionFor(bugOf(leakAt({inUserCode(Short, 1)}))),
          suppressionFor(bugOf(leakAt({inUserCode(Whole, 1)})))}) {
      EXPECT_TRUE(suppresses(Entry, Whole)) << Entry;
      EXPECT_FALSE(suppresses(Entry, padded("void n::g<A<@>, 4>(A<@>*)")));
    }
  }
}

} // namespace
} // namespace cudasan
