// Library code full of pointer tricks gives right answers and no report.
//
// BUILDS: -O2, -O2 -fsanitize=cuda
// RUN: %clangxx_sanitized %build_flags -Wno-pass-failed %s -o %t
// RUN: %run --silent %t

#include "../Inputs/Cases.h"

#include <algorithm>
#include <cub/device/device_scan.cuh>
#include <numeric>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>
#include <vector>

int main() {
  // Odd, so that the last tile of each algorithm is partial.
  const int Count = 100003;
  std::vector<int> Expected(Count), Actual(Count);
  for (int I = 0; I < Count; ++I)
    Expected[I] = I * 7919 % 1009;
  int *Keys = upload(Expected.data(), Count), *Sums = sequence(Count);

  thrust::sort(thrust::device, Keys, Keys + Count);
  size_t Bytes = 0;
  EXPECT_OK(cub::DeviceScan::InclusiveSum(nullptr, Bytes, Keys, Sums, Count));
  char *Scratch = sequence<char>(Bytes);
  EXPECT_OK(cub::DeviceScan::InclusiveSum(Scratch, Bytes, Keys, Sums, Count));
  EXPECT_OK(
      cudaMemcpy(Actual.data(), Sums, Count * sizeof(int), cudaMemcpyDefault));

  std::sort(Expected.begin(), Expected.end());
  std::partial_sum(Expected.begin(), Expected.end(), Expected.begin());
  EXPECT(Actual == Expected);
}
