// Blocks from malloc and new in device code have bounds and a lifetime.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t overflow 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: %run --exit=1 %t later 2>&1 | FileCheck %s --check-prefix=LATER
// RUN: %run --exit=1 %t again 2>&1 | FileCheck %s --check-prefix=AGAIN
// RUN: %run --exit=1 %t twice 2>&1 | FileCheck %s --check-prefix=TWICE
// RUN: %run --exit=1 %t inside 2>&1 | FileCheck %s --check-prefix=INSIDE
// RUN: %run --exit=1 %t foreign 2>&1 | FileCheck %s --check-prefix=FOREIGN
// RUN: %run --exit=1 %t churn 2>&1 | FileCheck %s --check-prefix=CHURN

#include "../Inputs/Cases.h"

#include <new>

__global__ void scratch(int *Out, int Index) {
  // OVERFLOW: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // OVERFLOW: #0 scratch({{.*}}) {{.*}}.cu:[[@LINE+5]]:
  // OVERFLOW: is 0 bytes after the 12-byte block of the device heap
  // OVERFLOW: allocated by malloc at:
  // OVERFLOW-NEXT: .cu:[[@LINE+1]]:
  auto *Block = static_cast<int *>(malloc(3 * sizeof(int)));
  Block[Index] = 4;
  atomicAdd(Out, Block[2]);
  free(Block);
}

static void overflowCase(bool Bug) {
  int *Out = sequence(1);
  scratch<<<8, 64>>>(Out, Bug ? 3 : 2);
  EXPECT(result(Out) == 4 * 512);
}

__global__ void create(int **Slot) { *Slot = new int[4]{1, 2, 3, 4}; }
__global__ void destroy(int **Slot, int Offset) { delete[] (*Slot + Offset); }
__global__ void read(int *Out, int **Slot) { *Out = (*Slot)[1]; }

static int **slot() { return reinterpret_cast<int **>(sequence(2)); }

static void laterCase(bool Bug) {
  int *Out = sequence(1), **Slot = slot(), **Other = slot();
  create<<<1, 1>>>(Slot);
  if (Bug)
    destroy<<<1, 1>>>(Slot, 0);
  // It would have the same address.
  create<<<1, 1>>>(Other);
  // LATER: use-after-free READ of size 4 in global memory
  // LATER: is 4 bytes inside the 16-byte block of the device heap
  // LATER: freed by free at:
  // LATER: allocated by malloc at:
  read<<<1, 1>>>(Out, Slot);
  EXPECT(result(Out) == 2);
}

__global__ void again(int *Out, bool FreesEarly) {
  auto *Block = static_cast<int *>(malloc(sizeof(int)));
  *Block = 8;
  if (FreesEarly)
    free(Block);
  // AGAIN: use-after-free READ of size 4
  // AGAIN: #0 again({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  *Out = *Block;
}

static void againCase(bool Bug) {
  int *Out = sequence(1);
  again<<<1, 1>>>(Out, Bug);
  EXPECT(result(Out) == 8);
}

static void twiceCase(bool Bug) {
  int **Slot = slot();
  create<<<1, 1>>>(Slot);
  // TWICE: ERROR: CudaSanitizer: double-free of 0x{{.*}} by free
  // TWICE-NEXT: by thread
  // TWICE: freed by free at:
  destroy<<<1, Bug ? 2 : 1>>>(Slot, 0);
}

static void insideCase(bool Bug) {
  int **Slot = slot();
  create<<<1, 1>>>(Slot);
  // INSIDE: invalid-free of 0x{{.*}} by free
  // INSIDE: is 4 bytes inside the 16-byte block
  destroy<<<1, 1>>>(Slot, Bug ? 1 : 0);
}

static void foreignCase(bool Bug) {
  int *Pointer = Bug ? sequence(1) : nullptr;
  // FOREIGN: invalid-free of 0x{{.*}} by free
  destroy<<<1, 1>>>(upload(&Pointer, 1), 0);
}

/// In all, far more than the heap holds; and at once, half of it.
__global__ void churn(int *Failures, int Extra) {
  constexpr int Bytes = 16 << 10;
  for (int Round = 0; Round < 40; ++Round) {
    auto *Block = static_cast<char *>(malloc(Bytes));
    if (!Block) {
      atomicAdd(Failures, 1);
      continue;
    }
    // CHURN: is 0 bytes after the 16384-byte block
    Block[Bytes - 1 + (Round == 39 ? Extra : 0)] = 1;
    free(Block);
  }
}

static void churnCase(bool Bug) {
  int *Failures = sequence(1);
  churn<<<4, 64>>>(Failures, Bug);
  EXPECT(result(Failures) == 0);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"overflow", overflowCase},
                   {"later", laterCase},
                   {"again", againCase},
                   {"twice", twiceCase},
                   {"inside", insideCase},
                   {"foreign", foreignCase},
                   {"churn", churnCase}});
}
