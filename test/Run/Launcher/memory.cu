// `cudasan run` finds bad accesses in a program that nvcc built, whether the PTX
// is kept as such, or only in a cubin's debug sections.
//
// REQUIRES: nvcc
// BUILDS: -O2, -O2 -code=%arch, -G
// RUN: %nvcc_plain -g -lineinfo %build_flags %s -o %t
// RUN: %run --silent %cudasan_run %t
// DEFINE: %{case} = global
// DEFINE: %{check} = %run --exit=1 %cudasan_run %t %{case} 2>&1 | FileCheck %s --check-prefix=%{case}
// RUN: %{check}
// REDEFINE: %{case} = jump
// RUN: %{check}
// REDEFINE: %{case} = freed
// RUN: %{check}
// REDEFINE: %{case} = shared
// RUN: %{check}
// REDEFINE: %{case} = variable
// RUN: %{check}
// REDEFINE: %{case} = graph
// RUN: %{check}

#include "../Inputs/Cases.h"

#include <cstdint>

__global__ void store(int *Values, long Index) {
  // global: out-of-bounds WRITE of size 4 in global memory
  // global: #0 store(int*, long) {{.*}}memory.cu:[[@LINE+1]]
  Values[Index] = 7;
}

static void globalCase(bool Bug) {
  // global: is 0 bytes after the 40-byte allocation
  // global: launched at:
  // global-NEXT: #0 globalCase(bool) {{.*}}memory.cu:[[@LINE+2]]
  int *Values = sequence(10);
  store<<<1, 1>>>(Values, 9 + Bug);
  EXPECT(result(Values + 9) == 7);
}

__global__ void storeAcross(int *Values, uintptr_t Distance) {
  *reinterpret_cast<int *>(reinterpret_cast<uintptr_t>(Values) + Distance) =
      *Values + 5;
}

/// An index may not lead to another allocation, but integer arithmetic may.
static void jumpCase(bool Bug) {
  int *First = sequence(10), *Second = sequence(10);
  const uintptr_t Distance =
      reinterpret_cast<uintptr_t>(Second) - reinterpret_cast<uintptr_t>(First);
  storeAcross<<<1, 1>>>(First, Distance);
  EXPECT(result(Second) == 5);
  // jump: out-of-bounds WRITE of size 4 in global memory
  store<<<1, 1>>>(First, Bug ? static_cast<long>(Distance) / 4 : 0);
}

static void freedCase(bool Bug) {
  int *Values = sequence(10);
  if (Bug)
    EXPECT_OK(cudaFree(Values));
  // freed: use-after-free WRITE of size 4
  store<<<1, 1>>>(Values, 0);
}

__global__ void reverse(int *Values, int Last) {
  __shared__ int Tile[32];
  Tile[threadIdx.x] = Values[threadIdx.x];
  __syncthreads();
  // shared: out-of-bounds READ of size 4 in shared memory
  // shared: memory.cu:[[@LINE+2]]
  // shared: 0 bytes after the 128-byte shared variable 'Tile'
  Values[threadIdx.x] = Tile[Last - threadIdx.x];
}

static void sharedCase(bool Bug) {
  int *Values = sequence(32);
  reverse<<<1, 32>>>(Values, 31 + Bug);
  EXPECT(result(Values) == 31);
}

__device__ int Counts[4];
__device__ int *Third = Counts + 2;
__constant__ int Step;
__managed__ int Total;

__global__ void count(int Index) {
  // variable: out-of-bounds READ of size 4 in global memory
  // variable: memory.cu:[[@LINE+2]]
  // variable: 0 bytes after the 16-byte {{.*}}variable 'Counts'
  Total += Counts[Index];
  *Third += Step;
}

/// The checked kernel uses the variables that the host knows.
static void variableCase(bool Bug) {
  int Values[] = {1, 2, 3, 4};
  EXPECT_OK(cudaMemcpyToSymbol(Counts, Values, sizeof Values));
  EXPECT_OK(cudaMemcpyToSymbol(Step, Values + 1, sizeof Step));
  Total = 10;
  count<<<1, 1>>>(3 + Bug);
  waitForKernels();
  EXPECT_OK(cudaMemcpyFromSymbol(Values, Counts, sizeof Values));
  EXPECT(Total == 14 && Values[2] == 5);
}

static void graphCase(bool Bug) {
  int *Values = sequence(10);
  cudaStream_t Stream;
  cudaGraph_t Graph;
  cudaGraphExec_t Executable;
  EXPECT_OK(cudaStreamCreate(&Stream));
  EXPECT_OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  // graph: out-of-bounds WRITE of size 4 in global memory
  store<<<1, 1, 0, Stream>>>(Values, 9 + Bug);
  EXPECT_OK(cudaStreamEndCapture(Stream, &Graph));
  EXPECT_OK(cudaGraphInstantiateWithFlags(&Executable, Graph, 0));
  EXPECT_OK(cudaGraphLaunch(Executable, Stream));
  EXPECT(result(Values + 9) == 7);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"global", globalCase},
                   {"jump", jumpCase},
                   {"freed", freedCase},
                   {"shared", sharedCase},
                   {"variable", variableCase},
                   {"graph", graphCase}});
}
