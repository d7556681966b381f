// No image or PTX module, however garbled, crashes the code that reads it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Image/Image.h"
#include "PTX/Lift/Lift.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/MemoryBuffer.h"

#include <gtest/gtest.h>

#include <random>

using namespace llvm;
using namespace cudasan;

namespace {

std::string contentsOf(const Twine &Path) {
  return cantFail(errorOrToExpected(MemoryBuffer::getFile(Path)))
      ->getBuffer()
      .str();
}

unsigned rounds() {
  const char *Asked = getenv("PTX_MUTATIONS");
  return Asked ? std::stoul(Asked) : 4000;
}

/// Whether \p Text is lifted. Whatever is must be valid IR.
bool lifts(StringRef Text, StringRef Kernel = "kernel",
           bool ExposesAll = false) {
  if (getenv("PTX_MUTATIONS"))
    cantFail(writeToOutput("last-mutation.ptx", [&](raw_ostream &Out) {
      Out << Text;
      return Error::success();
    }));
  const auto Parsed = expectedToOptional(ptx::Unit::parse(Text));
  LLVMContext Context;
  const auto Lifted = Parsed ? expectedToOptional(ptx::lift(
                                   *Parsed, {Kernel, ExposesAll}, Context))
                             : std::nullopt;
  EXPECT_FALSE(Lifted && verifyModule(*Lifted->Code, &errs())) << Text.str();
  return Lifted.has_value();
}

/// Words and single characters.
std::vector<StringRef> tokensOf(StringRef Text) {
  const auto IsInWord = [](char C) {
    return isAlnum(C) || C == '%' || C == '_';
  };
  std::vector<StringRef> Tokens;
  for (; !Text.empty(); Text = Text.drop_front(Tokens.back().size()))
    Tokens.push_back(
        Text.take_front(std::max<size_t>(1, Text.take_while(IsInWord).size())));
  return Tokens;
}

TEST(MutatedModules, TheSampleIsFoundInEachImage) {
  for (const char *Path : {SAMPLE_PTX, SAMPLE_IMAGES "/sample.cubin",
                           SAMPLE_IMAGES "/sample.fatbin"}) {
    const std::vector<std::string> Found =
        cantFail(findPTX(contentsOf(Path), {90}));
    ASSERT_EQ(Found.size(), 1U) << Path;
    EXPECT_NE(Found[0].find("fma.rn.f32"), std::string::npos) << Path;
    EXPECT_NE(Found[0].find("sample.cu"), std::string::npos) << Path;
    EXPECT_TRUE(lifts(Found[0])) << Path;
  }
  EXPECT_TRUE(
      cantFail(findPTX(contentsOf(SAMPLE_IMAGES "/sample.fatbin"), {80}))
          .empty());
}

TEST(MutatedModules, PTXIsLiftedOrRefused) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  std::mt19937 Random(1);
  const std::string Sample = contentsOf(SAMPLE_PTX);
  const std::vector<StringRef> Original = tokensOf(Sample);
  const StringRef Extremes[] = {
      "0",    "3",    "4294967296", "18446744073709551615",
      "b128", "pred", "v8",         "_"};
  unsigned Lifted = 0;
  for (unsigned Round = 0; Round < rounds(); ++Round) {
    std::vector<StringRef> Tokens = Original;
    for (unsigned Edits = 1 + Random() % 3; Edits; --Edits) {
      StringRef &At = Tokens[Random() % Tokens.size()];
      StringRef Other = Original[Random() % Original.size()];
      // A token of the same sort gets past the parser more often.
      for (int Try = 0;
           Try < 20 && !At.empty() && (Other[0] == '%') != (At[0] == '%');
           ++Try)
        Other = Original[Random() % Original.size()];
      const unsigned Choice = Random() % 4;
      At = Choice == 0   ? ""
           : Choice == 1 ? Extremes[Random() % std::size(Extremes)]
                         : Other;
    }
    Lifted += lifts(join(Tokens, ""), Round % 3 ? "kernel" : "", Round % 2);
  }
  EXPECT_GT(Lifted, rounds() / 20);
  EXPECT_LT(Lifted, rounds());
}

TEST(MutatedModules, AnImageIsReadOrRefused) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  std::mt19937 Random(1);
  for (const char *Path :
       {SAMPLE_IMAGES "/sample.cubin", SAMPLE_IMAGES "/sample.fatbin"}) {
    const std::string Original = contentsOf(Path);
    unsigned Refused = 0;
    for (unsigned Round = 0; Round < rounds(); ++Round) {
      std::string Image = Original;
      for (unsigned Edits = 1 + Random() % 8; Edits; --Edits)
        Image[Random() % Image.size()] =
            static_cast<char>(Random() % 2 ? 0xff : Random());
      if (Round % 8 == 0)
        Image.resize(Random() % Image.size());
      const auto Found = expectedToOptional(findPTX(Image, {90}));
      Refused += !Found;
      if (Found && !Found->empty())
        lifts(Found->front());
    }
    EXPECT_GT(Refused, rounds() / 20) << Path;
    EXPECT_LT(Refused, rounds()) << Path;
  }
}

} // namespace
