// Each subscript is checked, although the access stays inside its object.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %clangxx_sanitized %build_flags -fno-sanitize-cuda-subscripts %s -o %t.off
// RUN: %run --silent %t.off shared
// RUN: %run --exit=1 %t.off flexible 2>&1 | FileCheck %s --check-prefix=FLEXIBLE
// RUN: %run --silent %t
// RUN: %run --exit=1 %t shared 2>&1 | FileCheck %s --check-prefix=SHARED
// RUN: %run --exit=1 %t local 2>&1 | FileCheck %s --check-prefix=LOCAL
// RUN: %run --exit=1 %t constant 2>&1 | FileCheck %s --check-prefix=CONSTANT
// RUN: %run --exit=1 %t atomic 2>&1 | FileCheck %s --check-prefix=ATOMIC
// RUN: %run --exit=1 %t ptx 2>&1 | FileCheck %s --check-prefix=PTX
// RUN: %run --exit=1 %t copy 2>&1 | FileCheck %s --check-prefix=COPY
// RUN: %run --exit=1 %t member 2>&1 | FileCheck %s --check-prefix=MEMBER
// RUN: %run --exit=1 %t parameter 2>&1 | FileCheck %s --check-prefix=PARAMETER
// RUN: %run --exit=1 %t flagged 2>&1 | FileCheck %s --check-prefix=FLAGGED
// RUN: %run --exit=1 %t flexible 2>&1 | FileCheck %s --check-prefix=FLEXIBLE

#include "../Inputs/Cases.h"

__global__ void tile(int *Out, int Row, int Column) {
  __shared__ int Tile[4][8];
  for (int I = 0; I < 32; ++I)
    reinterpret_cast<int *>(Tile)[I] = I;
  // SHARED: ERROR: CudaSanitizer: out-of-bounds READ of size 4 in shared memory
  // SHARED: #0 tile({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  *Out = Tile[Row][Column];
}

static void sharedCase(bool Bug) {
  int *Out = sequence(1);
  // SHARED: subscript 2 of 'Tile' is 8, outside 0:7
  tile<<<1, 1>>>(Out, Bug ? 0 : 1, Bug ? 8 : 0);
  EXPECT(result(Out) == 8);
}

__global__ void cube(int *Out, int Middle) {
  int Cube[2][3][4] = {};
  // LOCAL: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in local memory
  // LOCAL: subscript 2 of 'Cube' is -1, outside 0:2
  Cube[1][Middle][3] = 5;
  *Out = Cube[1][0][3];
}

static void localCase(bool Bug) {
  int *Out = sequence(1);
  cube<<<1, 1>>>(Out, Bug ? -1 : 0);
  EXPECT(result(Out) == 5);
}

__constant__ int Weights[2][2] = {{1, 2}, {3, 4}};
__device__ int Counts[3][2];

__global__ void weigh(int *Out, int Column, int Bin) {
  // CONSTANT: out-of-bounds READ of size 4 in constant memory
  // CONSTANT: subscript 2 of 'Weights' is 2, outside 0:1
  *Out = Weights[0][Column];
  // ATOMIC: out-of-bounds WRITE of size 4 in global memory
  // ATOMIC: subscript 2 of 'Counts' is 2, outside 0:1
  // ATOMIC: SUMMARY: {{.*}}.cu:[[@LINE+1]]:
  atomicAdd(&Counts[threadIdx.x][Bin], 1);
}

static void constantCase(bool Bug) {
  int *Out = sequence(1);
  weigh<<<1, 1>>>(Out, Bug ? 2 : 1, 0);
  EXPECT(result(Out) == 2);
}

static void atomicCase(bool Bug) {
  weigh<<<1, 1>>>(sequence(1), 0, Bug ? 2 : 1);
}

__global__ void copy(int *Out, int Column, size_t Bytes) {
  const int Rows[2][2] = {{1, 2}, {3, 4}};
  // Its size may be zero.
  memcpy(Out, &Rows[0][Column + 1], Bytes);
  // COPY: subscript 2 of 'Rows' is 2, outside 0:1
  memcpy(Out, &Rows[0][Column], sizeof(int));
}

static void copyCase(bool Bug) {
  int *Out = sequence(1);
  copy<<<1, 1>>>(Out, Bug ? 2 : 1, 0);
  EXPECT(result(Out) == 2);
}

struct Hits {
  int Ids[4];
  int Count;
};

__global__ void record(Hits *All, int Slot) {
  // MEMBER: out-of-bounds WRITE of size 4 in global memory
  // MEMBER: subscript 1 of 'All.Ids' is 4, outside 0:3
  // MEMBER: allocated by cudaMalloc
  All[threadIdx.x].Ids[Slot] = -1;
}

static void memberCase(bool Bug) {
  int *Words = sequence(5);
  record<<<1, 1>>>(reinterpret_cast<Hits *>(Words), Bug ? 4 : 3);
  EXPECT(result(Words + 4) == 4);
}

__global__ void pick(int *Out, Hits Given, int Slot) {
  // PARAMETER: out-of-bounds READ of size 4 in parameter memory
  // PARAMETER: subscript 1 of 'Given.Ids' is 4, outside 0:3
  *Out = Given.Ids[Slot];
}

static void parameterCase(bool Bug) {
  int *Out = sequence(1);
  pick<<<1, 1>>>(Out, {{5, 6, 7, 8}, 4}, Bug ? 4 : 3);
  EXPECT(result(Out) == 8);
}

struct Packet {
  int Length;
  int Data[1];
};

/// None of these is a subscript that is out of range.
__global__ void oddities(int *Out, const Packet *Long, int Index) {
  __shared__ int Tile[2][4];
  int *Flat = &Tile[0][0];
  for (int I = 0; I < 8; ++I)
    Flat[I] = I;
  const int *End = &Tile[0][Index + 1];
  // FLEXIBLE: out-of-bounds READ of size 4 in global memory
  // FLEXIBLE: is 0 bytes after the 16-byte allocation
  *Out = Long->Data[Index - 1] + End[-1] + (&Tile[0][0])[Index + 3];
}

union Storage {
  Packet Header;
  int Words[8];
};

struct Flagged {
  int Ids[4];
  bool IsSet;
};

__global__ void overlaid(int *Out, Flagged *Given, int Index) {
  __shared__ int Buffer[8];
  Storage Local;
  reinterpret_cast<Packet *>(Buffer)->Data[Index] = 1;
  reinterpret_cast<Packet *>(Buffer + 2)->Data[Index] = 2;
  Local.Header.Data[Index] = 4;
  // FLAGGED: subscript 1 of 'Given.Ids' is 4, outside 0:3
  *Out = Buffer[4] + Buffer[6] + Local.Words[4] + Given->Ids[Index];
}

static void flaggedCase(bool Bug) {
  int *Out = sequence(1);
  overlaid<<<1, 1>>>(Out, reinterpret_cast<Flagged *>(sequence(5)),
                     Bug ? 4 : 3);
  EXPECT(result(Out) == 7 + 3);
}

static void flexibleCase(bool Bug) {
  int *Out = sequence(1);
  oddities<<<1, 1>>>(Out, reinterpret_cast<Packet *>(sequence(4)), Bug ? 4 : 3);
  EXPECT(result(Out) == 3 + 3 + 6);
}

__global__ void storeIf(int Column, int IsWanted) {
  __shared__ int Rows[2][4];
  // PTX: subscript 2 of 'Rows' is 4, outside 0:3
  asm volatile(
      "{ .reg .pred p; setp.ne.s32 p, %1, 0; @p st.shared.u32 [%0], 1; }" ::"r"(
          unsigned(__cvta_generic_to_shared(&Rows[0][Column]))),
      "r"(IsWanted));
}

static void ptxCase(bool Bug) { storeIf<<<1, 1>>>(4, Bug); }

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"shared", sharedCase},
                   {"local", localCase},
                   {"constant", constantCase},
                   {"atomic", atomicCase},
                   {"copy", copyCase},
                   {"ptx", ptxCase},
                   {"member", memberCase},
                   {"parameter", parameterCase},
                   {"flagged", flaggedCase},
                   {"flexible", flexibleCase}});
}
