// CUTLASS's default single-precision matrix product.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Timer.h"

#include <cutlass/gemm/device/gemm.h>

int main(int Argc, char **Argv) {
  const Timer Bench(Argc, Argv);
  const int N = 2048;
  const std::vector<float> Elements = randomReals(N * N);
  float *A = upload(Elements), *B = upload(Elements), *C = upload(Elements);
  using Layout = cutlass::layout::ColumnMajor;
  cutlass::gemm::device::Gemm<float, Layout, float, Layout, float, Layout> Gemm;

  Bench.measure("cutlassGemm", C, [&] {
    Gemm({{N, N, N}, {A, N}, {B, N}, {C, N}, {C, N}, {1, 0}});
  });
}
