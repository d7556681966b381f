// Bounds follow a pointer into functions that are not inlined.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t global 2>&1 | FileCheck %s --check-prefix=GLOBAL
// RUN: %run --exit=1 %t shared 2>&1 | FileCheck %s --check-prefix=SHARED
// RUN: %run --exit=1 %t local 2>&1 | FileCheck %s --check-prefix=LOCAL
// RUN: %run --exit=1 %t returned 2>&1 | FileCheck %s --check-prefix=RETURNED
// RUN: %run --exit=1 %t reference 2>&1 | FileCheck %s --check-prefix=REFERENCE
// RUN: %run --exit=1 %t recursive 2>&1 | FileCheck %s --check-prefix=RECURSIVE
// RUN: %run --exit=1 %t virtual 2>&1 | FileCheck %s --check-prefix=VIRTUAL

#include "../Inputs/Cases.h"

__device__ __noinline__ void put(int *To, int I) {
  // GLOBAL: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // GLOBAL: #0 put({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  To[I] = I;
}

__global__ void putEverywhere(int *Out, int InGlobal, int InShared,
                              int InLocal) {
  __shared__ int Tile[8];
  int Scratch[4];
  // GLOBAL-NEXT: #1 putEverywhere({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  put(Out, InGlobal);
  // SHARED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in shared memory
  // SHARED: #0 put(int*, int)
  // SHARED-NEXT: #1 putEverywhere({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  put(Tile, InShared);
  // LOCAL: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in local memory
  // LOCAL: #0 put(int*, int)
  // LOCAL-NEXT: #1 putEverywhere({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  put(Scratch, InLocal);
  Out[0] = Tile[7] + Scratch[3];
}

static void putAt(int InGlobal, int InShared, int InLocal) {
  int *Out = sequence(16);
  putEverywhere<<<1, 1>>>(Out, InGlobal, InShared, InLocal);
  EXPECT(result(Out) == 10);
}

// GLOBAL: is 0 bytes after the 64-byte allocation
static void globalCase(bool Bug) { putAt(Bug ? 16 : 15, 7, 3); }

// SHARED: the access is 0 bytes after the 32-byte shared variable 'Tile'
static void sharedCase(bool Bug) { putAt(15, Bug ? 8 : 7, 3); }

// LOCAL: the access is 0 bytes after the 16-byte local variable 'Scratch'
static void localCase(bool Bug) { putAt(15, 7, Bug ? 4 : 3); }

__device__ __noinline__ int *rowOf(int *Matrix, int Row) {
  return Matrix + Row * 4;
}

__global__ void putInRow(int *Matrix, int Row) {
  int *Cells = rowOf(Matrix, Row);
  // RETURNED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // RETURNED: #0 putInRow({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  Cells[1] = -1;
}

static void returnedCase(bool Bug) {
  int *Matrix = sequence(12);
  // RETURNED: is 4 bytes after the 48-byte allocation
  putInRow<<<1, 1>>>(Matrix, Bug ? 3 : 2);
  EXPECT(result(Matrix + 9) == -1);
}

__device__ __noinline__ int treeSum(const int *Tree, int At, int Count) {
  if (At >= Count)
    return 0;
  // RECURSIVE: ERROR: CudaSanitizer: out-of-bounds READ of size 4 in shared memory
  // RECURSIVE: #0 treeSum({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  int Sum = Tree[At];
  Sum += treeSum(Tree, 2 * At + 1, Count);
  return Sum + treeSum(Tree, 2 * At + 2, Count);
}

__global__ void sumTree(int *Out, int Count) {
  __shared__ int Heap[6];
  for (int I = 0; I < 6; ++I)
    Heap[I] = I;
  *Out = treeSum(Heap, 0, Count);
}

static void recursiveCase(bool Bug) {
  // The driver cannot work out how much stack a recursive kernel needs.
  EXPECT_OK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  int *Out = sequence(1);
  // RECURSIVE: the access is 0 bytes after the 24-byte shared variable 'Heap'
  sumTree<<<1, 1>>>(Out, Bug ? 7 : 6);
  EXPECT(result(Out) == 15);
}

struct Quad {
  int Items[4];
  __device__ __noinline__ int &operator[](int I) { return *(Items + I); }
};

__global__ void subscript(int *Out, int I) {
  __shared__ Quad Staged;
  // REFERENCE: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in shared memory
  // REFERENCE: #0 subscript(int*, int) {{.*}}.cu:[[@LINE+1]]:
  Staged[I] = 7;
  *Out = Staged[3];
}

static void referenceCase(bool Bug) {
  int *Out = sequence(1);
  // REFERENCE: is 0 bytes after the 16-byte shared variable 'Staged'
  subscript<<<1, 1>>>(Out, Bug ? 4 : 3);
  EXPECT(result(Out) == 7);
}

// Abstract, because plain Clang cannot build that at -O0.
struct Writer {
  __device__ virtual void write(int *To, int I) const = 0;
};

struct FirstWriter : Writer {
  __device__ void write(int *To, int I) const override { To[0] = I; }
};

struct IndexedWriter : Writer {
  __device__ void write(int *To, int I) const override {
    // VIRTUAL: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
    // VIRTUAL: #0 {{.*}}write(int*, int){{.*}}.cu:[[@LINE+1]]:
    To[I] = -1;
  }
};

__global__ void dispatch(int *Out, bool Indexed, int I) {
  FirstWriter First;
  IndexedWriter WithIndex;
  const Writer *Writers[] = {&First, &WithIndex};
  Writers[Indexed]->write(Out, I);
}

static void virtualCase(bool Bug) {
  int *Out = sequence(4);
  dispatch<<<1, 1>>>(Out, false, 4);
  // VIRTUAL: is 0 bytes after the 16-byte allocation
  dispatch<<<1, 1>>>(Out, true, Bug ? 4 : 3);
  EXPECT(result(Out) == 4 && result(Out + 3) == -1);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"global", globalCase},
                   {"shared", sharedCase},
                   {"local", localCase},
                   {"returned", returnedCase},
                   {"reference", referenceCase},
                   {"recursive", recursiveCase},
                   {"virtual", virtualCase}});
}
