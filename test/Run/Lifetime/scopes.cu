// A local variable is dead once its scope has ended, or its function returned.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t block 2>&1 | FileCheck %s --check-prefix=BLOCK
// RUN: %run --exit=1 %t idle 2>&1 | FileCheck %s --check-prefix=IDLE
// RUN: %run --exit=1 %t loop 2>&1 | FileCheck %s --check-prefix=LOOP
// RUN: %run --exit=1 %t return 2>&1 | FileCheck %s --check-prefix=RETURN
// RUN: %run --exit=1 %t stored 2>&1 | FileCheck %s --check-prefix=STORED
// RUN: %run --exit=1 %t temporary 2>&1 | FileCheck %s --check-prefix=TEMPORARY
// RUN: %run --exit=1 %t turn 2>&1 | FileCheck %s --check-prefix=TURN

#include "../Inputs/Cases.h"

__global__ void inner(int *Out, bool Escapes, int Index) {
  int Outer[4] = {1, 2, 3, 4};
  const int *Chosen = Outer;
  {
    int Inner[4] = {5, 6, 7, *Out};
    if (Escapes)
      Chosen = Inner;
  }
  // BLOCK: ERROR: CudaSanitizer: use-after-scope READ of size 4 in local memory
  // BLOCK: #0 inner({{.*}}) {{.*}}.cu:[[@LINE+3]]:
  // BLOCK: local variable 'Inner'
  // BLOCK: its scope has ended
  *Out = Chosen[Index];
}

static void blockCase(bool Bug) {
  int *Out = sequence(1);
  inner<<<1, 1>>>(Out, Bug, 2);
  EXPECT(result(Out) == 3);
}

/// Once optimised, nothing is left inside the scope.
__global__ void idle(int *Out, const int *Chosen, bool Escapes, int Index) {
  {
    int Unset[4];
    if (Escapes)
      Chosen = Unset;
  }
  if (Index < 0)
    return;
  // IDLE: use-after-scope READ
  // IDLE: local variable 'Unset'
  *Out = Chosen[Index];
}

static void idleCase(bool Bug) {
  int *Out = sequence(4);
  idle<<<1, 1>>>(Out, Out, Bug, 2);
  EXPECT(result(Out) == 2);
}

__global__ void previous(int *Out, int Count, int KeepsOldAt) {
  const int *Last = Out;
  for (int I = 0; I < Count; ++I) {
    // LOOP: use-after-scope READ of size 4 in local memory
    const int Before = *Last;
    int Value[2] = {Before + 1, I};
    *Out = Value[I & 1];
    Last = I == KeepsOldAt ? Value : Out;
  }
}

static void loopCase(bool Bug) {
  int *Out = sequence(1);
  previous<<<1, 1>>>(Out, 5, Bug ? 2 : -1);
  EXPECT(result(Out) == 4);
}

__device__ __noinline__ const int *either(const int *Given, bool Own) {
  int Scratch[2] = {*Given, 9};
  const int *Result = Own ? Scratch : Given;
  return Result;
}

__global__ void returned(int *Out, bool Own) {
  const int Mine = 6;
  // RETURN: use-after-scope READ of size 4 in local memory
  // RETURN: #0 returned({{.*}}) {{.*}}.cu:[[@LINE+2]]:
  // RETURN: local variable 'Scratch'
  *Out = *either(&Mine, Own);
}

static void returnCase(bool Bug) {
  int *Out = sequence(1);
  returned<<<1, 1>>>(Out, Bug);
  EXPECT(result(Out) == 6);
}

__device__ __noinline__ void publish(const int **To, int Value, bool Own) {
  const int Scratch[2] = {Value, Value};
  if (Own)
    *To = Scratch;
}

__global__ void stored(int *Out, const int **Slot, bool Own) {
  const int Mine = 7;
  *Slot = &Mine;
  publish(Slot, *Out, Own);
  // STORED: use-after-scope READ of size 4 in local memory
  // STORED: a variable of a function that has returned
  *Out = **Slot;
}

static void storedCase(bool Bug) {
  int *Out = sequence(1);
  stored<<<1, 1>>>(Out, reinterpret_cast<const int **>(sequence(2)), Bug);
  EXPECT(result(Out) == 7);
}

__device__ __noinline__ const int &larger(const int &A, const int &B) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): as std::max does.
  return A < B ? B : A;
}

__global__ void temporary(int *Out, int Other) {
  const int Five = 5;
  const int &Larger = larger(Five, Other + 1);
  // TEMPORARY: use-after-scope READ of size 4 in local memory
  *Out = Larger;
}

static void temporaryCase(bool Bug) {
  int *Out = sequence(1);
  temporary<<<1, 1>>>(Out, Bug ? 8 : 1);
  EXPECT(result(Out) == 5);
}

/// A plain build gives the two arrays one address.
__global__ void inTurn(int *Out, const int *Chosen, int Which, int Index) {
  {
    int First[8] = {1, 2, 3, 4, 5, 6, 7, *Out};
    if (Which == 0)
      Chosen = First;
    *Out = Chosen[Index];
  }
  {
    int Second[8] = {8, 7, 6, 5, 4, 3, 2, *Out};
    if (Which == 1)
      Chosen = Second;
    // TURN: use-after-scope READ
    // TURN: local variable 'First'
    *Out += Chosen[Index];
  }
}

static void turnCase(bool Bug) {
  int *Out = sequence(1);
  inTurn<<<1, 1>>>(Out, sequence(8), !Bug, 2);
  EXPECT(result(Out) == 2 + 6);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"block", blockCase},
                   {"idle", idleCase},
                   {"loop", loopCase},
                   {"return", returnCase},
                   {"stored", storedCase},
                   {"turn", turnCase},
                   {"temporary", temporaryCase}});
}
