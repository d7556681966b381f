// An access through a null argument is a wild pointer; merely passing one is fine.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t store 2>&1 | FileCheck %s --check-prefix=STORE
// RUN: %run --exit=1 %t member 2>&1 | FileCheck %s --check-prefix=MEMBER
// RUN: %run --exit=1 %t choice 2>&1 | FileCheck %s --check-prefix=CHOICE

#include "../Inputs/Cases.h"

__global__ void storeIf(int *Optional, int *Out, bool Wanted) {
  if (Wanted)
    // STORE: ERROR: CudaSanitizer: wild-pointer WRITE of size 4
    // STORE: #0 storeIf({{.*}}) {{.*}}.cu:[[@LINE+1]]:
    *Optional = 1;
  *Out = 2;
}

static void storeCase(bool Bug) {
  int *Out = sequence(1);
  // STORE: SUMMARY: CudaSanitizer: wild-pointer {{.*}} in storeIf(int*, int*, bool)
  storeIf<<<1, 1>>>(nullptr, Out, Bug);
  EXPECT(result(Out) == 2);
}

__global__ void loadFar(const double *In, double *Out) {
  // MEMBER: ERROR: CudaSanitizer: wild-pointer READ of size 8
  // MEMBER: #0 loadFar({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  *Out = In[100];
}

static void memberCase(bool Bug) {
  double *Out = sequence<double>(1);
  loadFar<<<1, 1>>>(Bug ? nullptr : sequence<double>(101), Out);
  EXPECT(result(Out) == 100);
}

__device__ void setSecond(int *Second) {
  // CHOICE: ERROR: CudaSanitizer: wild-pointer WRITE of size 4
  *Second = 7;
}

__global__ void chosen(int2 *Pair, bool Lost) {
  int2 *Chosen = Lost ? nullptr : Pair;
  setSecond(&Chosen->y);
}

static void choiceCase(bool Bug) {
  int *Pair = sequence(2);
  chosen<<<1, 1>>>(reinterpret_cast<int2 *>(Pair), Bug);
  EXPECT(result(Pair + 1) == 7);
}

int main(int Argc, char **Argv) {
  return runCases(
      Argc, Argv,
      {{"store", storeCase}, {"member", memberCase}, {"choice", choiceCase}});
}
