// Tests the text of each kind of report.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "report/Report.h"

#include <fstream>
#include <gmock/gmock.h>
#include <unistd.h>

using namespace testing;

namespace cudasan {
namespace {

Stack inMain(unsigned Line) { return {{"main", "absent.cu", "", Line}}; }

Report overflow() {
  Report R;
  R.BadAccess = {"WRITE", "global", 4, {1, 2, 3}, {4, 5, 6}, 7};
  R.Where = {{"store(int*)", "lib.h", "", 4, 30, true},
             {"fill(int*)", "absent.cu", "", 9, 3}};
  R.Kernel = "void fill<int>(int (*)())";
  R.Address = 0x1ffc;
  R.Near = {"allocation", 4, 4092, "y"};
  return R;
}

TEST(TextReport, OutOfBounds) {
  Report R = overflow();
  R.Allocated = {"cudaMalloc", inMain(14)};
  R.Launches = {{{1, 1, 1}, {2, 1, 1}, inMain(16)}, {{}, {}, inMain(15)}};
  EXPECT_EQ(
      renderText(R, "==1=="),
      R"(==1==ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  by thread (1,2,3) of block (4,5,6), device 7
    #0 fill(int*) absent.cu:9:3
       ... calls store (1 library frame)
0x1ffc is 4088 bytes after the 4-byte allocation that argument 'y' points into (element 1023 of 1)
allocated by cudaMalloc at:
    #0 main absent.cu:14
kernel fill<int><<<(1,1,1), (2,1,1)>>> launched at:
    #0 main absent.cu:16
or, by an earlier launch that looks the same, at:
    #0 main absent.cu:15
SUMMARY: CudaSanitizer: out-of-bounds absent.cu:9:3 in void fill<int>(int (*)())
)");
}

TEST(TextReport, BeforeAStaticObject) {
  Report R = overflow();
  R.Address.reset();
  R.Near = {"shared variable 'tile'", 64, -8, ""};
  EXPECT_THAT(renderText(R, ""),
              HasSubstr("\nthe access is 8 bytes before the 64-byte shared "
                        "variable 'tile' (element -2 of 16)\n"));
}

TEST(TextReport, UseAfterFree) {
  Report R = overflow();
  R.Kind = ErrorKind::UseAfterFree;
  R.Near = {"allocation", 10, 4, ""};
  R.Freed = {"cudaFree", inMain(3)};
  EXPECT_THAT(
      renderText(R, ""),
      AllOf(
          StartsWith("ERROR: CudaSanitizer: use-after-free WRITE of"),
          HasSubstr("\n0x1ffc is 4 bytes inside the 10-byte allocation\nfreed "
                    "by cudaFree at:\n    #0 main absent.cu:3\n")));
}

TEST(TextReport, WildPointer) {
  Report R = overflow();
  R.Kind = ErrorKind::WildPointer;
  R.Address = 16;
  R.Near.reset();
  EXPECT_THAT(renderText(R, ""),
              HasSubstr("\n0x10 is 16 bytes after a null pointer\nSUMMARY: "
                        "CudaSanitizer: wild-pointer "));
}

TEST(TextReport, BadFrees) {
  Report R;
  R.Kind = ErrorKind::InvalidFree;
  R.Api = "cudaFree";
  R.Address = 0x200;
  R.Where = inMain(5);
  EXPECT_EQ(renderText(R, ""),
            R"(ERROR: CudaSanitizer: invalid-free of 0x200 by cudaFree
    #0 main absent.cu:5
0x200 is not the start of a live allocation
SUMMARY: CudaSanitizer: invalid-free absent.cu:5 in main
)");
  R.Kind = ErrorKind::DoubleFree;
  R.Near = {"allocation", 24, 0, ""};
  EXPECT_THAT(
      renderText(R, ""),
      EndsWith("\n0x200 is 0 bytes inside the 24-byte allocation\nSUMMARY: "
               "CudaSanitizer: double-free absent.cu:5 in main\n"));
}

TEST(TextReport, Leak) {
  Report R;
  R.Kind = ErrorKind::Leak;
  R.Api = "cudaMalloc";
  R.Leak = {8, 1};
  R.Where = inMain(5);
  EXPECT_EQ(
      renderText(R, ""),
      R"(ERROR: CudaSanitizer: leak of 8 bytes in 1 allocation by cudaMalloc
    #0 main absent.cu:5
SUMMARY: CudaSanitizer: leak absent.cu:5 in main
)");
}

TEST(TextReport, TheCaretAllowsForTabsAndUnicode) {
  const std::string Name = "cudasan-source-" + std::to_string(getpid());
  std::ofstream(TempDir() + Name) << "first\n\t\u00e9 = y[i];\r\n";
  Report R = overflow();
  R.Where = {{"fill", Name, TempDir(), 2, 7}};
  EXPECT_THAT(renderText(R, ""),
              HasSubstr("      2 | \t\u00e9 = y[i];\n        | \t    ^\n"));
  // The file has changed since it was compiled.
  for (const unsigned Line : {1, 3}) {
    R.Where[0].Line = Line;
    EXPECT_THAT(renderText(R, ""), Not(HasSubstr(" | ")));
  }
  unlink((TempDir() + Name).c_str());
}

} // namespace
} // namespace cudasan
