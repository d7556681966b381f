// Bad accesses are reported even where the optimiser would delete them.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t load 2>&1 | FileCheck %s --check-prefix=LOAD
// RUN: %run --exit=1 %t shared 2>&1 | FileCheck %s --check-prefix=SHARED
// RUN: %run --exit=1 %t local 2>&1 | FileCheck %s --check-prefix=LOCAL
// RUN: %run --exit=1 %t fixed 2>&1 | FileCheck %s --check-prefix=FIXED

#include "../Inputs/Cases.h"

__global__ void unusedLoad(const int *In, int I) {
  // LOAD: ERROR: CudaSanitizer: out-of-bounds READ of size 4 in global memory
  // LOAD: #0 unusedLoad({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  [[maybe_unused]] int Unused = In[I];
}

static void loadCase(bool Bug) {
  unusedLoad<<<1, 1>>>(sequence(4), Bug ? 4 : 3);
}

__global__ void writeOnlyShared() {
  [[maybe_unused]] __shared__ int Unread[16];
  // SHARED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in shared memory
  // SHARED: #0 writeOnlyShared({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  Unread[threadIdx.x] = 1;
}

// SHARED: subscript 1 of 'Unread' is 16
static void sharedCase(bool Bug) { writeOnlyShared<<<1, Bug ? 17 : 16>>>(); }

__global__ void writeOnlyLocal(int I) {
  [[maybe_unused]] int Unread[4];
  // LOCAL: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in local memory
  // LOCAL: #0 writeOnlyLocal({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  Unread[I] = 1;
}

// LOCAL: subscript 1 of 'Unread' is 4
static void localCase(bool Bug) { writeOnlyLocal<<<1, 1>>>(Bug ? 4 : 3); }

// With a constant bad index, the optimiser may drop the whole kernel.
template <int Last> __global__ void fixedSum(int *Out) {
  int Terms[4], Sum = 0;
  for (int I = 0; I <= Last; ++I)
    // FIXED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in local memory
    // FIXED: #0 {{.*}}fixedSum<4>{{.*}}.cu:[[@LINE+1]]:
    Terms[I] = I;
  for (int Term : Terms)
    Sum += Term;
  *Out = Sum;
}

static void fixedCase(bool Bug) {
  int *Out = sequence(1);
  // FIXED: subscript 1 of 'Terms' is 4
  if (Bug)
    fixedSum<4><<<1, 1>>>(Out);
  else
    fixedSum<3><<<1, 1>>>(Out);
  EXPECT(result(Out) == 6);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"load", loadCase},
                   {"shared", sharedCase},
                   {"local", localCase},
                   {"fixed", fixedCase}});
}
