// Accesses by inline PTX are held to the objects that their addresses came from.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t vector 2>&1 | FileCheck %s --check-prefix=VECTOR
// RUN: %run --exit=1 %t guard 2>&1 | FileCheck %s --check-prefix=GUARD
// RUN: %run --exit=1 %t reduce 2>&1 | FileCheck %s --check-prefix=REDUCE
// RUN: %run --exit=1 %t shared 2>&1 | FileCheck %s --check-prefix=SHARED
// RUN: %run --exit=1 %t walk 2>&1 | FileCheck %s --check-prefix=WALK
// RUN: %run --exit=1 %t source 2>&1 | FileCheck %s --check-prefix=SOURCE
// RUN: %run --exit=1 %t destination 2>&1 | FileCheck %s --check-prefix=DESTINATION
// RUN: %run --exit=1 %t word 2>&1 | FileCheck %s --check-prefix=WORD

#include "../Inputs/Cases.h"

__global__ void sumQuad(int *Data) {
  int A, B, C, D;
  // VECTOR: out-of-bounds READ of size 16 in global memory
  // VECTOR: #0 sumQuad({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  asm volatile("ld.global.nc.v4.s32 {%0, %1, %2, %3}, [%4+%5];"
               : "=r"(A), "=r"(B), "=r"(C), "=r"(D)
               : "l"(Data), "n"(16));
  *Data = A + B + C + D;
}

static void vectorCase(bool Bug) {
  // VECTOR: 28-byte allocation
  int *Data = sequence(Bug ? 7 : 8);
  sumQuad<<<1, 1>>>(Data);
  EXPECT(result(Data) == 4 + 5 + 6 + 7);
}

__global__ void fillBelow(int *Out, int Limit) {
  // GUARD: out-of-bounds WRITE of size 4 in global memory
  // GUARD: by thread (5,0,0)
  // GUARD: #0 fillBelow({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  asm volatile("{ .reg .pred p; setp.lt.s32 p, %1, %2; @p st.u32 [%0], 9; }"
               :
               : "l"(Out + threadIdx.x), "r"(threadIdx.x), "r"(Limit)
               : "memory");
}

static void guardCase(bool Bug) {
  int *Out = sequence(5);
  fillBelow<<<1, 32>>>(Out, Bug ? 6 : 5);
  EXPECT(result(Out + 4) == 9);
}

__global__ void addTo(int *Bins, int Index) {
  // REDUCE: out-of-bounds WRITE of size 4 in global memory
  // REDUCE: #0 addTo({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  asm volatile("{ .reg .u64 a; cvta.to.global.u64 a, %0;"
               "mad.wide.s32 a, %1, 4, a; red.global.add.s32 [a], 10; }"
               :
               : "l"(Bins), "r"(Index)
               : "memory");
}

static void reduceCase(bool Bug) {
  int *Bins = sequence(4);
  addTo<<<1, 2>>>(Bins, Bug ? 4 : 3);
  EXPECT(result(Bins + 3) == 23);
}

__device__ unsigned sharedAddress(const void *Pointer) {
  unsigned Address;
  asm("{ .reg .u64 t; cvta.to.shared.u64 t, %1; cvt.u32.u64 %0, t; }"
      : "=r"(Address)
      : "l"(Pointer));
  return Address;
}

__global__ void poke(int *Out, int Index) {
  __shared__ int First[8], Second[8];
  First[7] = Second[7] = 1;
  unsigned Address = sharedAddress(First) + 4 * Index;
  // SHARED: out-of-bounds WRITE of size 4 in shared memory
  // SHARED: #0 poke({{.*}}) {{.*}}.cu:[[@LINE+2]]:
  // SHARED: 0 bytes after the 32-byte shared variable 'First'
  asm volatile("st.shared.u32 [%0+4], 5;" ::"r"(Address) : "memory");
  *Out = First[7] + Second[Index + 1];
}

static void sharedCase(bool Bug) {
  int *Out = sequence(1);
  poke<<<1, 1>>>(Out, Bug ? 7 : 6);
  EXPECT(result(Out) == 6);
}

__global__ void alternate(int *Out, int Steps) {
  __shared__ int Long[8], Short[2];
  unsigned Now = __cvta_generic_to_shared(Long);
  unsigned Next = __cvta_generic_to_shared(Short);
  for (int I = 0; I < Steps; ++I) {
    // WALK: out-of-bounds WRITE of size 4 in shared memory
    // WALK: #0 alternate({{.*}}) {{.*}}.cu:[[@LINE+2]]:
    // WALK: 0 bytes after the 8-byte shared variable 'Short'
    asm volatile("st.shared.u32 [%0], %1;" ::"r"(Now), "r"(I) : "memory");
    const unsigned Moved = Now + 4;
    Now = Next;
    Next = Moved;
  }
  *Out = 10 * Long[2] + Short[1];
}

static void walkCase(bool Bug) {
  int *Out = sequence(1);
  alternate<<<1, 1>>>(Out, Bug ? 6 : 5);
  EXPECT(result(Out) == 43);
}

/// Threads past the end copy nothing, and fill their quad with zeros.
__global__ void stage(int *Data, int Count) {
  extern __shared__ __align__(16) int Tile[];
  const int First = 4 * threadIdx.x;
  const unsigned To = __cvta_generic_to_shared(Tile + First);
  const size_t From = __cvta_generic_to_global(Data + First);
  const int Bytes = 4 * max(0, min(4, Count - First));
  // SOURCE: out-of-bounds READ of size 12 in global memory
  // SOURCE: #0 stage({{.*}}) {{.*}}.cu:[[@LINE+3]]:
  // DESTINATION: out-of-bounds WRITE of size 16 in shared memory
  // DESTINATION: #0 stage({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
               "cp.async.wait_all;" ::"r"(To),
               "l"(From), "r"(Bytes)
               : "memory");
  __syncthreads();
  if (threadIdx.x == 0)
    *Data = Tile[5] + Tile[6] + Tile[11];
}

static void sourceCase(bool Bug) {
  int *Data = sequence(6);
  stage<<<1, 3, 48>>>(Data, Bug ? 7 : 6);
  EXPECT(result(Data) == 5);
}

static void destinationCase(bool Bug) {
  int *Data = sequence(7);
  // DESTINATION: 60-byte dynamic shared memory 'Tile'
  stage<<<1, 4, Bug ? 60 : 64>>>(Data, 7);
  EXPECT(result(Data) == 11);
}

__global__ void setFlag(char *Flags, int Index) {
  // WORD: out-of-bounds WRITE of size 4 in global memory
  // WORD: 3 bytes after the 5-byte allocation
  atomicOr(reinterpret_cast<unsigned *>(Flags) + Index / 4, 8 << Index % 4 * 8);
}

static void wordCase(bool Bug) {
  char *Flags = sequence<char>(5);
  setFlag<<<1, 1>>>(Flags, Bug ? 8 : 4);
  EXPECT(result(Flags + 4) == 12);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"vector", vectorCase},
                   {"guard", guardCase},
                   {"reduce", reduceCase},
                   {"shared", sharedCase},
                   {"walk", walkCase},
                   {"source", sourceCase},
                   {"destination", destinationCase},
                   {"word", wordCase}});
}
