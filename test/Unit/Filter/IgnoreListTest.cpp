// What an ignore list covers, however its file was saved.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Filter/IgnoreList.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"

#include <gmock/gmock.h>

#include <fstream>

using namespace cudasan;
using namespace std::string_literals;
using testing::HasSubstr;

namespace {

constexpr const char *Load = "_ZN2io4loadIfEET_PS1_"; // io::load<float>

llvm::Expected<IgnoreList> load(const std::string &Text) {
  llvm::SmallString<64> Path;
  EXPECT_FALSE(llvm::sys::fs::createTemporaryFile("ignore", "txt", Path));
  const llvm::FileRemover Remover(Path);
  std::ofstream(Path.c_str()) << Text;
  return IgnoreList::load({Path.str().str()});
}

/// A function of a header, in a file that is compiled from another directory.
constexpr IgnoreList::Definition InHeader = {Load,
                                             "../src/app.cu",
                                             {"/p/build", "../vendor/io.cuh"},
                                             {"/p/build", "../src/app.cu"}};

bool ignores(const std::string &Text,
             const IgnoreList::Definition &Function = InHeader) {
  return llvm::cantFail(load(Text)).ignores(Function);
}

std::string errorOf(const std::string &Text) {
  return toString(load(Text).takeError());
}

TEST(IgnoreList, FunctionsByEitherName) {
  EXPECT_TRUE(ignores("fun:_ZN2io4load*"));
  EXPECT_TRUE(ignores("fun:io::load<float>"));
  EXPECT_TRUE(ignores("fun:load"));
  EXPECT_FALSE(ignores("fun:store"));
  EXPECT_FALSE(IgnoreList().ignores(InHeader));
}

TEST(IgnoreList, SourcesByAnyTailOfThePath) {
  EXPECT_TRUE(ignores("src:*/vendor/*"));
  EXPECT_TRUE(ignores("src:vendor/io.cuh"));
  EXPECT_TRUE(ignores("src:./vendor/*"));
  EXPECT_FALSE(ignores("src:o.cuh"));
  EXPECT_FALSE(ignores("src:*/build/*"));
}

TEST(IgnoreList, MainFileCoversWhatItIncludes) {
  EXPECT_TRUE(ignores("mainfile:app.cu"));
  EXPECT_TRUE(ignores("mainfile:/p/src/*"));
  EXPECT_FALSE(ignores("mainfile:io.cuh"));
  EXPECT_FALSE(ignores("src:app.cu"));
}

TEST(IgnoreList, FunctionWithoutDebugInformationIsTheMainFiles) {
  EXPECT_TRUE(ignores("src:app.cu", {Load, "../src/app.cu"}));
  EXPECT_TRUE(ignores("mainfile:app.cu", {Load, "../src/app.cu"}));
  EXPECT_FALSE(ignores("src:io.cuh", {Load, "../src/app.cu"}));
}

TEST(IgnoreList, GroupSectionIsForEveryChecker) {
  for (const llvm::StringLiteral Checker :
       {llvm::StringLiteral("cuda-memory"), llvm::StringLiteral("cuda-race"),
        llvm::StringLiteral("cuda-init"), llvm::StringLiteral("cuda-sync")}) {
    const auto Ignores = [&](const std::string &Text) {
      return llvm::cantFail(load(Text)).forChecker(Checker).ignores(InHeader);
    };
    EXPECT_TRUE(Ignores("[cuda]\nfun:load"));
    EXPECT_EQ(Ignores("[cuda]\nfun:*\n[cuda-race]\nfun:load=sanitize"),
              Checker != "cuda-race");
  }
}

TEST(IgnoreList, OnlyOurSectionCounts) {
  EXPECT_TRUE(ignores("[cuda-memory]\nfun:load"));
  EXPECT_TRUE(ignores("[{address,cuda-*}]\nfun:load"));
  EXPECT_FALSE(ignores("[address]\nfun:load"));
}

TEST(IgnoreList, LastEntryDecides) {
  EXPECT_FALSE(ignores("src:*\nsrc:io.cuh=sanitize"));
  EXPECT_TRUE(ignores("src:io.cuh=sanitize\nsrc:*"));
  EXPECT_FALSE(ignores("mainfile:*\nfun:load=sanitize"));
  EXPECT_TRUE(ignores("fun:load=sanitize\n[cuda]\nmainfile:*"));
}

TEST(IgnoreList, UntidyFilesReadLikeCleanOnes) {
  EXPECT_TRUE(ignores("\xEF\xBB\xBF"
                      "fun:load\r\n"));
  EXPECT_TRUE(ignores("\n  # note\n [ cuda-memory ] \n\t\n fun : load \t\n"));
  EXPECT_TRUE(ignores("fun:load  # reads its padding"));
  EXPECT_TRUE(ignores("# note\rfun:load\r"));
  EXPECT_TRUE(ignores("\xFF\xFE"
                      "f\0u\0n\0:\0*\0"s));
}

TEST(IgnoreList, ErrorNamesTheLine) {
  EXPECT_THAT(errorOf("\r\nfun:a\r\nload\r\n"), HasSubstr("line 3: 'load'"));
}

TEST(IgnoreList, RefusesWhatWouldHaveNoEffect) {
  EXPECT_THAT(errorOf("fun:a\nfunc:load"),
              HasSubstr("line 2: 'func:load': unknown prefix 'func:'"));
  EXPECT_THAT(errorOf("[cuda]\nglobal:table"),
              HasSubstr("only host sanitizers use 'global:'"));
  EXPECT_THAT(errorOf("fun:load=sanitise"),
              HasSubstr("unknown category '=sanitise'"));
  EXPECT_THAT(errorOf("[cuda-mem]\nfun:load"), HasSubstr("did you mean [cuda"));
  EXPECT_THAT(errorOf("[CUDA-Race]"), HasSubstr("did you mean [cuda-race]?"));
  EXPECT_THAT(errorOf("[cuda-memory|cuda-race]"), HasSubstr("write several"));
  EXPECT_THAT(errorOf("[memcheck]\nfun:load"), HasSubstr("matches no checker"));
  EXPECT_THAT(errorOf("fun:"), HasSubstr("line 1"));
  EXPECT_THAT(errorOf("fun:[a"), HasSubstr("line 1"));
  EXPECT_THAT(errorOf("fun:a\0"s), HasSubstr("not UTF-8 text"));
}

TEST(IgnoreList, MayBeSharedWithHostSanitizers) {
  EXPECT_FALSE(ignores("global:table\ntype:Tile\nsrc:*=init"));
  EXPECT_TRUE(ignores("[address]\nanything:load\n[cuda]\nfun:load"));
  EXPECT_TRUE(ignores("[cfi-vcall|cfi-icall]\nfun:a\n[cuda]\nfun:load"));
  EXPECT_TRUE(ignores("[address]\n[thread]\n[address]\n[cuda]\nfun:load"));
  EXPECT_TRUE(ignores("#!special-case-list-v1\n[cuda|address]\nfun:lo.d"));
}

} // namespace
