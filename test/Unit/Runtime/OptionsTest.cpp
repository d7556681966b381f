// Tests the parsing of run-time options.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Support/Options.h"

#include <gmock/gmock.h>

using namespace testing;

namespace cudasan {
namespace {

std::string errorOf(std::string_view Text) {
  return RuntimeOptions().parse(Text).value_or("");
}

TEST(Options, TakeAnySeparatorAndTheLastValue) {
  RuntimeOptions Options;
  EXPECT_EQ(
      Options.parse(
          ":exitcode=3,detect_leaks=yes\n help=true::exitcode=255 help=0"),
      std::nullopt);
  EXPECT_EQ(Options.ExitCode, 255);
  EXPECT_TRUE(Options.DetectLeaks);
  EXPECT_FALSE(Options.Help);
  EXPECT_EQ(Options.QuarantineSizeMB, 256U);
}

TEST(Options, QuotesKeepSeparators) {
  RuntimeOptions Options;
  EXPECT_EQ(Options.parse("log_path='a:b \"c':exitcode=\"2\""), std::nullopt);
  EXPECT_EQ(Options.LogPath, "a:b \"c");
  EXPECT_EQ(Options.ExitCode, 2);
}

TEST(Options, ErrorsQuoteTheText) {
  EXPECT_EQ(errorOf(""), "");
  EXPECT_EQ(errorOf("exitkode=7"),
            "unknown option 'exitkode'; did you mean 'exitcode'? help=1 "
            "lists them all");
  EXPECT_EQ(errorOf("help:exitcode=1"),
            "expected name=value, not 'help'; did you mean 'help=...'?");
  EXPECT_EQ(errorOf("log_path='a:b"), "no closing quote after 'a:b'");
  EXPECT_EQ(errorOf("help=2"), "bad value '2' for help: expected 0 or 1");
  EXPECT_EQ(errorOf("log_path="), "bad value '' for log_path: expected a path");
  for (const std::string Value : {"256", "-1", "1x", ""})
    EXPECT_EQ(errorOf("exitcode=" + Value),
              "bad value '" + Value +
                  "' for exitcode: expected a number from 0 to 255");
}

TEST(Options, HelpGivesDefaults) {
  EXPECT_THAT(RuntimeOptions::help(),
              AllOf(HasSubstr("  exitcode (default: 1)\n      Exit"),
                    HasSubstr("log_path (default: stderr)")));
}

} // namespace
} // namespace cudasan
