// Tests where reports go.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Support/Reporter.h"

#include <csignal>
#include <fcntl.h>
#include <gmock/gmock.h>
#include <thread>
#include <unistd.h>

using namespace testing;

namespace cudasan {
namespace {

TEST(ReporterDeathTest, FallsBackToStandardErrorAndAborts) {
  RuntimeOptions Options;
  Options.LogPath = "/dev/null/log";
  Options.AbortOnError = true;
  EXPECT_EXIT(
      Reporter(Options).report({}), KilledBySignal(SIGABRT),
      "cannot write '/dev/null/log.[0-9]+': Not a directory\n==[0-9]+==ERROR");
}

/// Exits with 0 if the reader got it all.
[[noreturn]] void printThroughAFullPipe() {
  int Ends[2];
  if (pipe(Ends) || fcntl(Ends[1], F_SETFL, O_NONBLOCK))
    _exit(2);
  dup2(Ends[1], STDERR_FILENO);
  close(Ends[1]);
  constexpr ssize_t Size = 1 << 20;
  std::thread([] {
    Reporter(RuntimeOptions()).print(std::string(Size, 'x'));
    close(STDERR_FILENO);
  }).detach();
  ssize_t Total = 0;
  char Buffer[256];
  for (ssize_t Got = 0; (Got = read(Ends[0], Buffer, sizeof Buffer)) > 0;)
    Total += Got;
  _exit(Total < Size);
}

TEST(ReporterDeathTest, WaitsForANonBlockingPipe) {
  EXPECT_EXIT(printThroughAFullPipe(), ExitedWithCode(0), "");
}

} // namespace
} // namespace cudasan
