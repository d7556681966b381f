// Shuffles, votes, matches and reductions, with partial masks and widths.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t

#include "Inputs/EachThread.h"

constexpr Shape TwoWarps = {1, 64};
constexpr unsigned EveryThird = 0x49249249;

/// The lanes of the thread's warp whose rank satisfies \p Holds.
template <class F> static unsigned lanesWhere(int Rank, F Holds) {
  unsigned Mask = 0;
  for (int Lane = 0; Lane < 32; ++Lane)
    Mask |= unsigned(Holds(Rank / 32 * 32 + Lane)) << Lane;
  return Mask;
}

static void shuffles() {
  for (int W : {32, 8, 2}) {
    expectEach(
        TwoWarps,
        [=] __device__(int I) {
          return __shfl_sync(AllLanes, I, 3 * I + 1, W);
        },
        [=](int I) { return I / W * W + (3 * I + 1) % W; });
    expectEach(
        TwoWarps,
        [=] __device__(int I) { return __shfl_up_sync(AllLanes, I, 3, W); },
        [=](int I) { return I % W < 3 ? I : I - 3; });
    expectEach(
        TwoWarps,
        [=] __device__(int I) { return __shfl_down_sync(AllLanes, I, 3, W); },
        [=](int I) { return I % W + 3 < W ? I + 3 : I; });
    // A group may read from earlier groups, but not from later ones.
    expectEach(
        TwoWarps,
        [=] __device__(int I) { return __shfl_xor_sync(AllLanes, I, 9, W); },
        [=](int I) { return (I ^ 9) / W > I / W ? I : I ^ 9; });
  }
  expectEach(
      TwoWarps,
      [] __device__(int I) {
        return __shfl_xor_sync(AllLanes, I * 0x1p40 + 1, 1);
      },
      [](int I) { return (1LL * (I ^ 1) << 40) + 1; });

  // Lanes that are not in the mask go their own way.
  expectEach(
      TwoWarps,
      [] __device__(int I) {
        if (I % 32 % 3 == 0)
          return __shfl_sync(EveryThird, I, 30 - I % 32);
        return __shfl_sync(~EveryThird, -I, 1);
      },
      [](int I) {
        return I % 32 % 3 == 0 ? I / 32 * 32 + 30 - I % 32 : -(I / 32 * 32 + 1);
      });

  // A warp is made of consecutive ranks, whatever the block's shape.
  expectEach(
      {1, {4, 4, 4}},
      [] __device__(int I) {
        for (int Step = 16; Step > 0; Step /= 2)
          I += __shfl_xor_sync(AllLanes, I, Step);
        return I;
      },
      [](int I) { return sumFrom(I & 32, I | 31); });
}

static void votes() {
  expectEach(
      TwoWarps,
      [] __device__(int I) { return __ballot_sync(AllLanes, I % 5 == 0); },
      [](int I) { return lanesWhere(I, [](int J) { return J % 5 == 0; }); });
  expectEach(
      {1, 96},
      [] __device__(int I) {
        int All = __all_sync(AllLanes, I < 40);
        int Any = __any_sync(AllLanes, I < 40);
        return 100 * All + 10 * Any + __uni_sync(AllLanes, I < 40);
      },
      [](int I) { return I < 32   ? 111
                         : I < 64 ? 10
                                  : 1; });
  expectEach(
      TwoWarps,
      [] __device__(int I) { return __ballot_sync(0xffU << (I & 24), I % 2); },
      [](int I) { return 0xaaU << (I & 24); });
  // The last warp has only 8 lanes.
  expectEach(
      {1, 40}, [] __device__(int) { return __ballot_sync(AllLanes, true); },
      [](int I) { return I < 32 ? AllLanes : 0xff; });
}

static void matches() {
  expectEach(
      TwoWarps,
      [] __device__(int I) {
        return __match_any_sync(AllLanes, 1LL * (I % 5) << 32);
      },
      [](int I) {
        return lanesWhere(I, [=](int J) { return J % 5 == I % 5; });
      });
  expectEach(
      TwoWarps,
      [] __device__(int I) {
        int Same;
        unsigned Mask = __match_all_sync(0xffffU << (I & 16), I < 40, &Same);
        return 2LL * Mask + Same;
      },
      [](int I) { return I / 16 == 2 ? 0 : 2LL * (0xffffU << (I & 16)) + 1; });
}

static void reductions() {
#if __CUDA_ARCH_LIST__ >= 800
  expectEach(
      TwoWarps,
      [] __device__(int I) { return __reduce_add_sync(0xffU << (I & 24), I); },
      [](int I) { return sumFrom(I & ~7, I | 7); });
  expectEach(
      {1, 32},
      [] __device__(int I) {
        int Least = __reduce_min_sync(AllLanes, I - 5);
        return 100 * Least + __reduce_max_sync(AllLanes, I - 5);
      },
      [](int) { return -500 + 26; });
  expectEach(
      {1, 32},
      [] __device__(int I) {
        unsigned Least = __reduce_min_sync(AllLanes, I - 5U);
        return Least + __reduce_max_sync(AllLanes, I - 5U);
      },
      [](int) { return ~0U; });
  expectEach(
      {1, 32},
      [] __device__(int I) {
        if (I % 3 != 0)
          return __reduce_and_sync(~EveryThird, ~(1U << I));
        unsigned Any = __reduce_or_sync(EveryThird, 1U << I);
        return __reduce_xor_sync(EveryThird, Any);
      },
      [](int) { return EveryThird; });
#endif
}

static void activeLanes() {
  expectEach(
      {1, 40}, [] __device__(int) { return __activemask(); },
      [](int I) { return I < 32 ? AllLanes : 0xff; });
  expectEach(
      TwoWarps,
      [] __device__(int I) { return I % 3 == 0 ? __activemask() : 0; },
      [](int I) {
        return I % 3 == 0 ? lanesWhere(I, [](int J) { return J % 3 == 0; }) : 0;
      });

  // Whichever lanes are active, each gets a slot of its own.
  int *Next = zeros(1), *Slots = zeros(1000);
  expectEach(
      {10, 100},
      [=] __device__(int I) {
        int Collisions = 0;
        for (int Round = 0; Round < I % 4 - 1; ++Round) {
          unsigned Active = __activemask(), Lane = threadIdx.x % 32;
          unsigned Leader = __ffs(Active) - 1;
          int First = Lane == Leader ? atomicAdd(Next, __popc(Active)) : 0;
          First = __shfl_sync(Active, First, Leader);
          Collisions +=
              atomicAdd(&Slots[First + __popc(Active & ((1U << Lane) - 1))], 1);
        }
        return Collisions;
      },
      [](int) { return 0; });
  EXPECT(result(Next) == 750);
}

static void warpBarrier() {
  expectEach(
      TwoWarps,
      [] __device__(int I) {
        __shared__ int Values[64];
        Values[I] = I;
        __syncwarp(0xfU << (I & 28));
        int Neighbour = Values[I ^ 3];
        __syncwarp();
        Values[I] = Neighbour;
        __syncwarp();
        return Values[I ^ 16];
      },
      [](int I) { return I ^ 19; });
}

int main() {
  shuffles();
  votes();
  matches();
  reductions();
  activeLanes();
  warpBarrier();
}
