// Tests the report of a launch that failed unnoticed.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "report/Records.h"

#include <gmock/gmock.h>

using namespace testing;

namespace cudasan {
namespace {

Report failedLaunch(uint64_t Count) {
  Report R;
  R.Kind = ErrorKind::ApiError;
  R.Kernel = "activate(int*, int)";
  R.Problem = "launch failed with cudaErrorInvalidValue";
  R.Where = {{"main", "absent.cu", "", 23}};
  R.Notes = {{"a block has 1536 threads, and the device allows 1024"}};
  R.Launches = {{{1, 1, 1}, {1536, 1, 1}, {}}};
  R.Count = Count;
  return R;
}

TEST(ApiError, GivesTheShapeAndOneStack) {
  EXPECT_EQ(
      renderText(failedLaunch(1), ""),
      R"(ERROR: CudaSanitizer: api-error launch failed with cudaErrorInvalidValue
  for kernel activate<<<(1,1,1), (1536,1,1)>>>
    #0 main absent.cu:23
a block has 1536 threads, and the device allows 1024
SUMMARY: CudaSanitizer: api-error absent.cu:23 in activate(int*, int)
)");
}

TEST(ApiError, CountsRepeats) {
  EXPECT_THAT(renderText(failedLaunch(2), ""),
              HasSubstr("\nthis launch has failed 2 times\nSUMMARY"));
}

TEST(ApiError, IsRecorded) {
  EXPECT_THAT(Records().error(failedLaunch(2), ""),
              AllOf(HasSubstr(R"("kind":"api-error")"),
                    HasSubstr(R"("problem":"launch failed with)"),
                    HasSubstr(R"("count":2)"),
                    HasSubstr(R"("block_size":[1536,1,1])")));
}

TEST(ApiError, IsSuppressedByKernelOrPlace) {
  const Bug B = bugOf(failedLaunch(1));
  Suppressions Known;
  ASSERT_EQ(Known.parse("api-error:kernel:activate\napi-error:kernel:other\n" +
                            suppressionFor(B),
                        "known.supp"),
            std::nullopt);
  EXPECT_THAT(Known.matching(B),
              ElementsAre(&Known.entries()[0], &Known.entries()[2]));
}

} // namespace
} // namespace cudasan
