// Local variables have their own bounds, though they share one frame.
//
// BUILDS: -O0, -O3
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t store 2>&1 | FileCheck %s --check-prefix=STORE
// RUN: %run --exit=1 %t load 2>&1 | FileCheck %s --check-prefix=LOAD
// RUN: %run --exit=1 %t under 2>&1 | FileCheck %s --check-prefix=UNDER
// RUN: %run --exit=1 %t scalar 2>&1 | FileCheck %s --check-prefix=SCALAR

#include "../Inputs/Cases.h"

__global__ void twoArrays(int *Out, int Write, int Read) {
  int First[6] = {1, 2, 3, 4, 5, 6}, Second[5] = {};
  // STORE: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in local memory
  // STORE: #0 twoArrays({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  Second[Write] = 10;
  // LOAD: ERROR: CudaSanitizer: out-of-bounds READ of size 4 in local memory
  // LOAD: #0 twoArrays({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  int Value = First[Read];
  *Out = Value + Second[4];
}

static void storeCase(bool Bug) {
  int *Out = sequence(1);
  // STORE: subscript 1 of 'Second' is 5, outside 0:4
  twoArrays<<<1, 1>>>(Out, Bug ? 5 : 4, 0);
  EXPECT(result(Out) == 11);
}

static void loadCase(bool Bug) {
  int *Out = sequence(1);
  // LOAD: subscript 1 of 'First' is 1000, outside 0:5
  twoArrays<<<1, 1>>>(Out, 0, Bug ? 1000 : 5);
  EXPECT(result(Out) == 6);
}

static void underCase(bool Bug) {
  int *Out = sequence(1);
  // UNDER: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in local memory
  // UNDER: subscript 1 of 'Second' is -2, outside 0:4
  twoArrays<<<1, 1>>>(Out, Bug ? -2 : 0, 0);
  EXPECT(result(Out) == 1);
}

__global__ void pickByte(int *Out, int Word, int I) {
  int Copy = Word;
  // SCALAR: ERROR: CudaSanitizer: out-of-bounds READ of size 1 in local memory
  // SCALAR: #0 pickByte({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  *Out = reinterpret_cast<unsigned char *>(&Copy)[I];
}

static void scalarCase(bool Bug) {
  int *Out = sequence(1);
  // SCALAR: the access is 0 bytes after the 4-byte local variable 'Copy'
  pickByte<<<1, 1>>>(Out, 0x44332211, Bug ? 4 : 3);
  EXPECT(result(Out) == 0x44);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"store", storeCase},
                   {"load", loadCase},
                   {"under", underCase},
                   {"scalar", scalarCase}});
}
