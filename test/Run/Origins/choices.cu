// A pointer chosen at run time is checked against the object that was chosen.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t select 2>&1 | FileCheck %s --check-prefix=SELECT
// RUN: %run --exit=1 %t spaces 2>&1 | FileCheck %s --check-prefix=SPACES
// RUN: %run --exit=1 %t swap 2>&1 | FileCheck %s --check-prefix=SWAP
// RUN: %run --exit=1 %t walk 2>&1 | FileCheck %s --check-prefix=WALK

#include "../Inputs/Cases.h"

__global__ void storeEither(int *Small, int *Large, bool UseSmall) {
  int *Chosen = UseSmall ? Small : Large;
  // SELECT: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // SELECT: #0 storeEither({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  Chosen[6] = -1;
}

static void selectCase(bool Bug) {
  int *Large = sequence(8);
  // SELECT: is 8 bytes after the 16-byte allocation
  storeEither<<<1, 1>>>(sequence(4), Large, Bug);
  EXPECT(result(Large + 6) == -1);
}

__global__ void anySpace(int *Global, int Space, int I) {
  __shared__ int Shared[4];
  int Local[6];
  int *Chosen = Space == 0 ? Global : Space == 1 ? Shared : Local;
  // SPACES: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in shared memory
  // SPACES: #0 anySpace({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  Chosen[I] = I;
  Global[0] += Chosen[I];
}

static void spacesCase(bool Bug) {
  int *Global = sequence(8);
  anySpace<<<1, 1>>>(Global, 0, 7);
  anySpace<<<1, 1>>>(Global, 2, 5);
  // SPACES: the access is 0 bytes after the 16-byte shared variable 'Shared'
  anySpace<<<1, 1>>>(Global, 1, Bug ? 4 : 3);
  EXPECT(result(Global) == 15);
}

__global__ void pingPong(int *Front, int *Back, int Rounds) {
  for (int Round = 0; Round < Rounds; ++Round) {
    // SWAP: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
    // SWAP: #0 pingPong({{.*}}) {{.*}}.cu:[[@LINE+1]]:
    Front[Round] = -1;
    int *Old = Front;
    Front = Back;
    Back = Old;
  }
}

static void swapCase(bool Bug) {
  int *Even = sequence(7), *Odd = sequence(4);
  // SWAP: is 4 bytes after the 16-byte allocation
  pingPong<<<1, 1>>>(Even, Odd, Bug ? 7 : 5);
  EXPECT(result(Even + 4) == -1 && result(Odd + 3) == -1);
}

__global__ void fillRange(int *Begin, int *End) {
  for (int *P = Begin; P != End; ++P)
    // WALK: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
    // WALK: #0 fillRange({{.*}}) {{.*}}.cu:[[@LINE+1]]:
    *P = -1;
}

static void walkCase(bool Bug) {
  int *Data = sequence(9);
  // WALK: is 0 bytes after the 36-byte allocation
  fillRange<<<1, 1>>>(Data, Data + (Bug ? 12 : 9));
  EXPECT(result(Data + 8) == -1);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"select", selectCase},
                   {"spaces", spacesCase},
                   {"swap", swapCase},
                   {"walk", walkCase}});
}
