// What changes the key that -E shows to ccache, and what leaves it alone.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Driver/CacheKey.h"

#include "InventedFiles.h"

using namespace cudasan;

namespace {

class CacheKey : public InventedFiles {
protected:
  /// Empty if none is added.
  std::string keyOf(const std::string &Command) {
    const Words Given =
        wordsOf("-include " + Self.cacheKeyHeader() + " " + Command);
    const auto RunClang = [&](const Words &Arguments) {
      DeviceCommand = llvm::join(Arguments, " ");
      return DeviceText;
    };
    const Words Keyed = cantFail(withCacheKey(Given, RunClang, Self, Files));
    return Keyed == Given ? "" : Keyed.back();
  }

  std::string DeviceText = "int a;", DeviceCommand;
};

TEST_F(CacheKey, IsOnlyForPreprocessingAFile) {
  EXPECT_THAT(keyOf("-E a.cu"),
              testing::StartsWith("-D__CUDASAN_CACHE_KEY__="));
  for (const char *Command : {"-c a.cu", "-E -M a.cu", "-E -x cuda -"})
    EXPECT_EQ(keyOf(Command), "");
}

TEST_F(CacheKey, FollowsTheOptionsButNotThePathsOfACheckout) {
  const std::string Plain = keyOf("-E a.cu");
  EXPECT_NE(keyOf("-E a.cu -Xclang -mllvm -Xclang -cudasan-race"), Plain);
  EXPECT_EQ(keyOf("-E /b/a.cu -I/b -ffile-prefix-map=/b=. -o /tmp/1.i"), Plain);
}

TEST_F(CacheKey, FollowsTheVersion) {
  const std::string First = keyOf("-E a.cu");
  Self.ObjectVersion = "fedcba9876543210";
  EXPECT_NE(keyOf("-E a.cu"), First);
}

TEST_F(CacheKey, FollowsTheTextOfIgnoreLists) {
  const std::string Command = "-E a.cu -Xclang -fdepfile-entry=list";
  add("/list", "fun:a");
  add("/other/list", "fun:b");
  const std::string First = keyOf(Command);
  ASSERT_FALSE(Files.setCurrentWorkingDirectory("/other"));
  EXPECT_NE(keyOf(Command), First);
}

TEST_F(CacheKey, FollowsTheDevicesSideWhichWritesNoFile) {
  const std::string First = keyOf("-E a.cu -o a.i -MD -MF a.d");
  EXPECT_THAT(DeviceCommand,
              testing::EndsWith(".h -E a.cu --offload-device-only"));
  DeviceText = "int b;";
  EXPECT_NE(keyOf("-E a.cu"), First);
}

} // namespace
