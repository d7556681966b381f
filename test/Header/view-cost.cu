// Without the sanitizer, a view takes no more PTX instructions than the same
// indexing written out.
//
// DEFINE: %{compare} = awk -f %S/Inputs/no-longer.awk
// RUN: %clangxx_plain -O2 -Wall -Wextra -Werror --cuda-device-only -S %s -o %t.ptx
// RUN: %{compare} %t.ptx | FileCheck %s --check-prefixes=CHECK,CLANG
// RUN: %if nvcc %{ %nvcc -arch=%arch -I%prefix/include -Werror all-warnings -ptx %s -o %t.nvcc.ptx %}
// RUN: %if nvcc %{ %{compare} %t.nvcc.ptx | FileCheck %s %}

#include <cudasan/cudasan.h>

using namespace cudasan;

#define KERNEL extern "C" __global__ void

// CHECK: columns: no longer
KERNEL columnsRaw(float *A, int64_t Rows, int64_t Row0, int64_t Column0,
                  int64_t I, int64_t J) {
  A[I - Row0 + (J - Column0) * Rows] = A[I + 1 - Row0 + (J - Column0) * Rows];
}
KERNEL columnsView(view<float, 2, column_major> A, int64_t I, int64_t J) {
  A(I, J) = A(I + 1, J);
}

// CHECK: strides: no longer
KERNEL stridesRaw(float *A, int64_t Offset, int64_t S0, int64_t S1, int64_t I,
                  int64_t J) {
  A[Offset + I * S0 + J * S1] += 1;
}
KERNEL stridesView(view<float, 2> A, int64_t I, int64_t J) { A(I, J) += 1; }

// nvcc multiplies out the strides of a view that the kernel itself makes.
// CLANG: built: no longer
KERNEL builtRaw(float *A, unsigned N, unsigned M, int64_t I, int64_t J,
                int64_t K) {
  A[(I * N + J) * M + K] = 1;
}
KERNEL builtView(float *A, unsigned N, unsigned M, int64_t I, int64_t J,
                 int64_t K) {
  view<float, 3>(A, {2, N, M}, "a")(I, J, K) = 1;
}

__constant__ view<float, 2> Table;

KERNEL inEveryMemory() {
  __shared__ view<const float, 2> Copy;
  Copy = Table.with_lower_bounds(1, 1);
  __syncthreads();
  Table(0, 0) = Copy(2, 2) + Copy.size();
}
