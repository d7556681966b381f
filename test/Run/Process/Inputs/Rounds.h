// A kernel that races with its own earlier runs, unless they are told apart.

#ifndef CUDASAN_TEST_ROUNDS_H
#define CUDASAN_TEST_ROUNDS_H

#include "../../Inputs/Streams.h"

constexpr int Blocks = 4, Lanes = 32;

/// Each block writes one row, and another row in the next round. With \p Bug,
/// all blocks write the same row in the last of three rounds.
static __global__ void rotate(int *Rows, const int *Round, bool Bug) {
  const int Row = Bug && *Round == 2 ? 0 : (blockIdx.x + *Round) % Blocks;
  Rows[Row * Lanes + threadIdx.x] = *Round * Blocks + blockIdx.x;
}

struct Rotation {
  int *Rows = sequence(Blocks * Lanes), *Round = sequence(1);

  Rotation() { waitForKernels(); }
  void expectRounds(int Count) const {
    EXPECT(result(Round) == Count);
    EXPECT(result(Rows) / Blocks == Count - 1);
  }
};

#endif
