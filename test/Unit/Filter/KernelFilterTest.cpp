// Which kernels a filter selects, and which filters are refused.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Filter/KernelFilter.h"

#include <gmock/gmock.h>

using namespace cudasan;
using testing::HasSubstr;

namespace {

constexpr const char *Fill = "_Z4fillPi";
constexpr const char *Scale = "_ZN4blas5scaleIfEEvPT_"; // blas::scale<float>
constexpr const char *Tile = "_Z4tileIjLi4EEvPT_";      // tile<unsigned int, 4>
constexpr const char *Hidden = "_ZN12_GLOBAL__N_14hideEPi";
constexpr const char *StaticRdc = "_ZL4fillPi__intern__d06547ef823673e";

bool matches(const char *Spec, const char *Name) {
  return llvm::cantFail(KernelSpec::parse(Spec)).matches(Name);
}

TEST(KernelSpec, KeysApplyToTheMangledName) {
  EXPECT_TRUE(matches("kne=_Z4fillPi", Fill));
  EXPECT_TRUE(matches("kernel_name=_Z4fillPi", Fill));
  EXPECT_FALSE(matches("kne=fill", Fill));
  EXPECT_TRUE(matches("kns=4fill", Fill));
  EXPECT_TRUE(matches("kernel_substring=ill", Fill));
  EXPECT_FALSE(matches("kns=blas::", Scale));
}

TEST(KernelSpec, RegexIsSearchedFor) {
  EXPECT_TRUE(matches("regex=fil{1,2}P", Fill));
  EXPECT_TRUE(matches("regex=scale|fill", Fill));
  EXPECT_FALSE(matches("regex=^fill", Fill));
  EXPECT_TRUE(matches(R"(regex=^_Z\d+[\w]+$)", Fill));
  EXPECT_FALSE(matches(R"(regex=\d\d)", Fill));
}

TEST(KernelSpec, PairsInAListMustAllHold) {
  EXPECT_TRUE(matches("kns=blas, kns=scale", Scale));
  EXPECT_FALSE(matches("kns=fill,kns=scale", Scale));
}

TEST(KernelSpec, GlobsInAListAreAlternatives) {
  EXPECT_TRUE(matches("fill,scale", Scale));
  EXPECT_TRUE(matches("{fill,scale}", Fill));
  EXPECT_FALSE(matches("fill,scale", Tile));
}

TEST(KernelSpec, GlobCoversTheWholeName) {
  EXPECT_TRUE(matches("fill", Fill));
  EXPECT_TRUE(matches("f*", Fill));
  EXPECT_TRUE(matches(Fill, Fill));
  EXPECT_FALSE(matches("fil", Fill));
  EXPECT_FALSE(matches("*int*", Fill));
  EXPECT_FALSE(matches("void*", Scale));
  EXPECT_TRUE(matches("extern_c", "extern_c"));
  EXPECT_FALSE(matches("float", "f"));
}

TEST(KernelSpec, ScopesAndTemplateArgumentsAreOptional) {
  for (const char *Spec : {"scale", "blas::scale", "scale<float>",
                           "blas::scale<float>", "blas::*"})
    EXPECT_TRUE(matches(Spec, Scale)) << Spec;
  for (const char *Spec : {"scale<double>", "lapack::scale", "blas"})
    EXPECT_FALSE(matches(Spec, Scale)) << Spec;
  EXPECT_TRUE(matches("tile<unsigned int,4>", Tile));
  EXPECT_TRUE(matches("tile<*, 4>", Tile));
  EXPECT_TRUE(matches("hide", Hidden));
  EXPECT_TRUE(matches("(anonymous namespace)::hide", Hidden));
  EXPECT_FALSE(matches("T>", "_Z1kIN2ns1TEEvv")); // k<ns::T>
}

TEST(KernelSpec, PerFileSuffixIsIgnored) {
  EXPECT_TRUE(matches("fill", StaticRdc));
  EXPECT_TRUE(matches("kne=_ZL4fillPi", StaticRdc));
  EXPECT_TRUE(matches("regex=Pi$", StaticRdc));
  EXPECT_FALSE(matches("kns=intern", StaticRdc));
  EXPECT_FALSE(matches("regex=intern", StaticRdc));
}

TEST(KernelSpec, MalformedTextIsQuoted) {
  for (const std::string Spec :
       {"", " ", "a,,b", "kns=", "=a", "knx=a", "kns=a,b", "regex=(",
        R"(regex=\bk)", "fill[", "fill(int*)"})
    EXPECT_THAT(toString(KernelSpec::parse(Spec).takeError()),
                HasSubstr("'" + Spec + "'"));
}

TEST(KernelFilter, ExclusionWins) {
  const KernelFilter Filter =
      llvm::cantFail(KernelFilter::parse({"fill", "scale"}, {"kns=blas"}));
  EXPECT_TRUE(Filter.checks(Fill));
  EXPECT_FALSE(Filter.checks(Scale));
  EXPECT_FALSE(Filter.checks(Tile));
  EXPECT_TRUE(llvm::cantFail(KernelFilter::parse({}, {"fill"})).checks(Tile));
}

} // namespace
