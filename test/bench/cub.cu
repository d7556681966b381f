// CUB's prefix sum.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Timer.h"

#include <cub/device/device_scan.cuh>

int main(int Argc, char **Argv) {
  const Timer Bench(Argc, Argv);
  const int N = 1 << 26;
  const std::vector<int> Terms = randomInts(N, 16);
  int *In = upload(Terms), *Out = upload(Terms);
  size_t Bytes = 0;
  cub::DeviceScan::ExclusiveSum(nullptr, Bytes, In, Out, N);
  char *Temporary = upload(std::vector<char>(Bytes));

  Bench.measure("cubScan", Out, [&] {
    cub::DeviceScan::ExclusiveSum(Temporary, Bytes, In, Out, N);
  });
}
