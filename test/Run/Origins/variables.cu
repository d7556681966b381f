// A variable keeps its bounds in memory, and through calls that are not direct.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t struct 2>&1 | FileCheck %s --check-prefix=STRUCT
// RUN: %run --exit=1 %t lambda 2>&1 | FileCheck %s --check-prefix=LAMBDA
// RUN: %run --exit=1 %t virtual 2>&1 | FileCheck %s --check-prefix=VIRTUAL
// RUN: %run --exit=1 %t global 2>&1 | FileCheck %s --check-prefix=GLOBAL
// RUN: %run --exit=1 %t biased 2>&1 | FileCheck %s --check-prefix=BIASED

#include "../Inputs/Cases.h"

struct Slice {
  int *Data;
  int Unused;
};

__device__ __noinline__ void store(Slice To, int Index) { To.Data[Index] = 1; }

__global__ void inStruct(int *Out, int Index) {
  __shared__ int First[8], Second[8];
  Second[0] = 2;
  // STRUCT: out-of-bounds WRITE of size 4 in shared memory
  // STRUCT: #1 inStruct({{.*}}) {{.*}}.cu:[[@LINE+2]]:
  // STRUCT: 0 bytes after the 32-byte shared variable 'First'
  store({First, 0}, Index);
  store({Second, 0}, 1);
  *Out = First[7] + Second[0];
}

static void structCase(bool Bug) {
  int *Out = sequence(1);
  inStruct<<<1, 1>>>(Out, Bug ? 8 : 7);
  EXPECT(result(Out) == 3);
}

template <class Task> __device__ __noinline__ int run(const Task &Work) {
  return Work();
}

__global__ void captured(int *Out, int Index) {
  int Local[4] = {1, 2, 3, 4};
  const int *Pointer = Local;
  // LAMBDA: out-of-bounds READ of size 4 in local memory
  // LAMBDA: 0 bytes after the 16-byte local variable 'Local'
  *Out = run([=] { return Pointer[Index]; });
}

static void lambdaCase(bool Bug) {
  int *Out = sequence(1);
  captured<<<1, 1>>>(Out, Bug ? 4 : 3);
  EXPECT(result(Out) == 4);
}

struct Reader {
  __device__ virtual int at(const int *From, int I) const { return From[I]; }
};
struct Doubler : Reader {
  __device__ int at(const int *From, int I) const override {
    // VIRTUAL: out-of-bounds READ of size 4 in local memory
    // VIRTUAL: #0 Doubler::at({{.*}} {{.*}}.cu:[[@LINE+2]]:
    // VIRTUAL: #{{[12]}} {{.*}}overridden(
    return 2 * From[I];
  }
};

__global__ void overridden(int *Out, const Reader *volatile *Slot, int Index) {
  const Doubler Object;
  *Slot = &Object;
  const int Local[2] = {*Out, 4};
  // VIRTUAL: 4 bytes before the 8-byte local variable 'Local'
  *Out = (*Slot)->at(Local, Index);
}

static void virtualCase(bool Bug) {
  int *Out = sequence(1);
  overridden<<<1, 1>>>(Out, reinterpret_cast<const Reader **>(sequence(2)),
                       Bug ? -1 : 1);
  EXPECT(result(Out) == 8);
}

__device__ int Table[4] = {1, 2, 3, 4};
__device__ int *Published = Table;

__global__ void published(int *Out, int Index) {
  // GLOBAL: out-of-bounds READ of size 4 in global memory
  // GLOBAL: global variable 'Table'
  *Out = Published[Index];
}

static void globalCase(bool Bug) {
  int *Out = sequence(1);
  published<<<1, 1>>>(Out, Bug ? 4 : 3);
  EXPECT(result(Out) == 4);
}

/// Counts from 1, so that each pointer may lie in the other array.
__global__ void biased(int *Out, int *volatile *Slots, int Last) {
  __shared__ int Lower[4], Upper[4];
  Slots[0] = Lower - 1;
  Slots[1] = Upper - 1;
  for (int Which = 0; Which < 2; ++Which)
    for (int I = 1; I <= Last; ++I)
      // BIASED: out-of-bounds WRITE of size 4 in shared memory
      Slots[Which][I] = I;
  *Out = Lower[3] + Upper[0];
}

static void biasedCase(bool Bug) {
  int *Out = sequence(1);
  biased<<<1, 1>>>(Out, reinterpret_cast<int **>(sequence(4)), Bug ? 12 : 4);
  EXPECT(result(Out) == 5);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"struct", structCase},
                   {"lambda", lambdaCase},
                   {"virtual", virtualCase},
                   {"global", globalCase},
                   {"biased", biasedCase}});
}
