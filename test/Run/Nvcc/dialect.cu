// What nvcc offers and Clang does not.
//
// RUN: %cudasan_nvcc -O2 --extended-lambda -rdc=true %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t hints 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t static 2>&1 | FileCheck %s --check-prefix=STATIC

#include "../Inputs/Cases.h"

static_assert(__CUDACC_VER_MAJOR__ >= 12, "libraries ask for the version");

__global__ void copyWithHints(int2 *Out, const int2 *In, int I) {
  // CHECK: out-of-bounds WRITE of size 8 in global memory
  // CHECK: #0 copyWithHints({{.*}}dialect.cu:[[@LINE+1]]
  __stcs(Out + I, __ldlu(In));
}

static void hintsCase(bool Bug) {
  const int2 Pairs[2] = {{1, 2}, {0, 0}};
  int2 *Both = upload(Pairs, 2);
  copyWithHints<<<1, 1>>>(Both, Both, Bug ? 2 : 1);
  EXPECT(result(Both + 1).y == 2);
}

__global__ void storeNan(double *Out) { *Out = nan(""); }

static void mathsCase(bool) {
  double *Out = sequence<double>(1);
  storeNan<<<1, 1>>>(Out);
  EXPECT(!isfinite(result(Out)));
  EXPECT(min(3, size_t(2)) == 2 && max(0.5f, -1) == 0.5f);
}

static __constant__ int Factors[2];

__global__ void scale(int *Out, int I) {
  // STATIC: subscript 1 of 'Factors' is 2, outside 0:1
  int *Copy = new int(Factors[I]);
  *Out = *Copy;
  delete Copy;
}

static void staticCase(bool Bug) {
  const int Values[2] = {5, 6};
  EXPECT_OK(cudaMemcpyToSymbol(Factors, Values, sizeof Values));
  int *Out = sequence(1);
  scale<<<1, 1>>>(Out, Bug ? 2 : 1);
  EXPECT(result(Out) == 6);
}

int main(int Argc, char **Argv) {
  return runCases(
      Argc, Argv,
      {{"hints", hintsCase}, {"maths", mathsCase}, {"static", staticCase}});
}
