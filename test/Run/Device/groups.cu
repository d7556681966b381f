// Cooperative groups, from tiles up to the grid.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t

#include "Inputs/EachThread.h"

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

template <int Size> static void tiles() {
  expectEach(
      {2, 128},
      [] __device__(int I) {
        auto Tile = cg::tiled_partition<Size>(cg::this_thread_block());
        long long Total = cg::reduce(Tile, I, cg::plus<int>());
        int SoFar = cg::inclusive_scan(Tile, I);
        Tile.sync();
        return Total << 32 | SoFar << 8 | Tile.shfl(I, 1);
      },
      [](int I) {
        int First = I / Size * Size;
        return 1LL * sumFrom(First, First + Size - 1) << 32 |
               sumFrom(First, I) << 8 | (First + 1);
      });
}

static void partitions() {
  expectEach(
      {1, 64},
      [] __device__(int I) {
        if (I % 4 != 1)
          return 0U;
        auto Active = cg::coalesced_threads();
        return 1000 * Active.shfl(I, 0) + 10 * Active.size() +
               Active.thread_rank();
      },
      [](int I) {
        return I % 4 != 1 ? 0 : 1000 * (I / 32 * 32 + 1) + 80 + I % 32 / 4;
      });
  expectEach(
      {1, 32},
      [] __device__(int I) {
        auto Warp = cg::tiled_partition<32>(cg::this_thread_block());
        return cg::reduce(cg::labeled_partition(Warp, I % 3), I,
                          cg::greater<int>());
      },
      [](int I) { return I + (31 - I) / 3 * 3; });
}

static void blockCopy() {
  int *In = sequence(256);
  expectEach(
      {4, 64},
      [=] __device__(int) {
        __shared__ int Copy[64];
        auto Block = cg::this_thread_block();
        cg::memcpy_async(Block, Copy, In + 64 * blockIdx.x, sizeof Copy);
        cg::wait(Block);
        return Copy[63 - Block.thread_rank()];
      },
      [](int I) { return I ^ 63; });
}

// In each round, a value moves on to the next block.
static void grid() {
  constexpr int Count = 24 * 96;
  int *Ring = zeros(Count);
  expectEach(
      {{4, 3, 2}, 96, 0, true},
      [=] __device__(int I) {
        auto Grid = cg::this_grid();
        for (int Round = 0; Round < 5; ++Round) {
          Ring[Grid.thread_rank()] = I;
          Grid.sync();
          I = Ring[(Grid.thread_rank() + 97) % Grid.size()];
          Grid.sync();
        }
        return I;
      },
      [](int I) { return (I + 5 * 97) % Count; });
  expectEach(
      {2, 1, 0, true},
      [] __device__(int) { return cg::this_grid().is_valid(); },
      [](int) { return true; });
}

int main() {
  tiles<4>();
  tiles<32>();
#if __CUDA_ARCH_LIST__ >= 800
  tiles<64>();
#endif
  partitions();
  blockCopy();
  grid();
}
