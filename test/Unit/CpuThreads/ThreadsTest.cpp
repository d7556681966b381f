// Tests the parts of the CPU device that need no kernel.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cpu/RangeAllocator.h"
#include "cpu/Threads/FiberStack.h"
#include "cpu/Threads/PrintBuffer.h"

#include <gmock/gmock.h>
#include <random>

using namespace testing;

namespace cudasan::cpu {
namespace {

TEST(RangeAllocator, NeverOverlapsAndMergesWhatComesBack) {
  constexpr uint64_t Begin = 4096, Size = 1 << 16;
  RangeAllocator Ranges;
  Ranges.give(Begin, Size);
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  std::map<uint64_t, uint64_t> Live;
  for (int Step = 0; Step < 5000; ++Step) {
    const uint64_t Wanted = 1 + Random() % 900, Alignment = 1 << Random() % 10;
    const uint64_t Taken = Ranges.take(Wanted, Alignment);
    if (!Taken) {
      const auto Victim =
          std::next(Live.begin(), static_cast<int>(Random() % Live.size()));
      Ranges.give(Victim->first, Victim->second);
      Live.erase(Victim);
      continue;
    }
    ASSERT_EQ(Taken % Alignment, 0U);
    const auto Next = Live.lower_bound(Taken);
    ASSERT_LE(Taken + Wanted, Next == Live.end() ? Begin + Size : Next->first);
    ASSERT_GE(Taken, Next == Live.begin()
                         ? Begin
                         : std::prev(Next)->first + std::prev(Next)->second);
    Live[Taken] = Wanted;
  }
  for (const auto &[Address, Bytes] : Live)
    Ranges.give(Address, Bytes);
  EXPECT_EQ(Ranges.take(Size, 1), Begin);
  EXPECT_EQ(Ranges.take(1, 1), 0U);
}

TEST(FiberStack, FibersKeepTheirLocalsAtOneAddress) {
  static FiberStack Stack;
  struct Fiber {
    int Given, Kept = 0;
    uintptr_t Address = 0;
    SavedFiber Saved = {};
  } First = {1}, Second = {2};
  for (Fiber *Each : {&First, &Second})
    Stack.start(
        [](void *Argument) {
          auto &Self = *static_cast<Fiber *>(Argument);
          volatile int Local = Self.Given;
          Self.Address = reinterpret_cast<uintptr_t>(&Local);
          Stack.suspend(Self.Saved);
          Self.Kept = Local;
        },
        Each);
  Stack.resume(First.Saved);
  Stack.resume(Second.Saved);
  EXPECT_EQ(First.Address, Second.Address);
  EXPECT_THAT(std::pair(First.Kept, Second.Kept), Pair(1, 2));
}

TEST(PrintBuffer, ReadsEachArgumentAtItsOwnAlignment) {
  const struct {
    int Width = 4, Small = -7, Letter = 'x';
    double Real = 1.5;
    const char *Text = "ab";
    int64_t Large = int64_t{1} << 40;
  } Packed;
  PrintBuffer Output;
  internal::CaptureStdout();
  EXPECT_EQ(Output.print("%*d|%c|%.2f|%-3s|%lld|%%|%n|%",
                         reinterpret_cast<const char *>(&Packed)),
            6);
  EXPECT_EQ(Output.print(nullptr, nullptr), -1);
  printf("host first ");
  Output.flush();
  EXPECT_EQ(internal::GetCapturedStdout(),
            "host first   -7|x|1.50|ab |1099511627776|%|%n|%");
}

} // namespace
} // namespace cudasan::cpu
