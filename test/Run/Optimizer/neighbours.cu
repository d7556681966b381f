// Neighbouring accesses may share a check; the report still names the first bad
// one. Volatile stores before it happen, and at -O0 so do the others.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t third 2>&1 | FileCheck %s --check-prefix=THIRD
// RUN: %run --exit=1 %t volatile 2>&1 | FileCheck %s --check-prefix=THIRD
// RUN: %run --exit=1 %t first 2>&1 | FileCheck %s --check-prefix=FIRST
// RUN: %run --exit=1 %t branch 2>&1 | FileCheck %s --check-prefix=BRANCH

#include "../Inputs/Cases.h"

#include <type_traits>

#ifdef __OPTIMIZE__
constexpr bool IsOptimised = true;
#else
constexpr bool IsOptimised = false;
#endif

template <class Word> __global__ void storeFour(Word *Out) {
  Out[0] = 100;
  Out[1] = 101;
  // THIRD: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // THIRD: #0 void storeFour<{{.*}}>({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  Out[2] = 102;
  Out[3] = 103;
}

template <class Word> static void thirdCase(bool Bug) {
  int *Out, Count = Bug ? 2 : 4;
  EXPECT_OK(cudaMallocHost(&Out, Count * sizeof(int)));
  memset(Out, 0, Count * sizeof(int));
  // THIRD: (element 2 of 2)
  storeFour<Word><<<1, 1>>>(Out);
  EXPECT(cudaDeviceSynchronize() ==
         (Bug ? cudaErrorIllegalAddress : cudaSuccess));
  if (!Bug || !IsOptimised || std::is_volatile_v<Word>)
    EXPECT(Out[0] == 100 && Out[1] == 101);
  EXPECT((Out[2] == 102) == !Bug && (Out[3] == 103) == !Bug);
}

__global__ void smooth(const int *In, int *Out, int I) {
  int Sum = In[I];
  Sum += In[I + 1];
  // FIRST: ERROR: CudaSanitizer: out-of-bounds READ of size 4 in global memory
  // FIRST: #0 smooth({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  Sum += In[I - 1];
  *Out = Sum;
}

static void firstCase(bool Bug) {
  int *Out = sequence(1);
  // FIRST: is 4 bytes before the 12-byte allocation
  smooth<<<1, 1>>>(sequence(3), Out, Bug ? 0 : 1);
  EXPECT(result(Out) == 3);
}

__global__ void storePair(int *Out, bool Both) {
  Out[0] = 5;
  if (Both)
    // BRANCH: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
    // BRANCH: #0 storePair({{.*}}) {{.*}}.cu:[[@LINE+1]]:
    Out[1] = 6;
}

static void branchCase(bool Bug) {
  int *Out = sequence(1);
  storePair<<<1, 1>>>(Out, Bug);
  EXPECT(result(Out) == 5);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"third", thirdCase<int>},
                   {"volatile", thirdCase<volatile int>},
                   {"first", firstCase},
                   {"branch", branchCase}});
}
