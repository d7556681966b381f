// Times checked kernels on the CPU device against plain loops, and measures
// its memory. Prints milliseconds or KiB; fails if a result is wrong.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Usage: cpu saxpy|product, or: cpu straight|barriers BLOCKS

#include "Timer.h"

#include <chrono>
#include <fstream>

using Floats = std::vector<float>;

constexpr int Elements = 16 << 20, Side = 512, Tile = 16, BlockSize = 64;

__global__ void saxpy(const float *X, float *Y, float A, int N) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < N)
    Y[I] = A * X[I] + Y[I];
}

__noinline__ void saxpyLoop(const float *X, float *Y, float A, int N) {
  for (int I = 0; I < N; ++I)
    Y[I] = A * X[I] + Y[I];
}

__global__ void product(const float *A, const float *B, float *C, int N) {
  __shared__ float Left[Tile][Tile], Right[Tile][Tile];
  int X = threadIdx.x, Y = threadIdx.y;
  int Row = blockIdx.y * Tile + Y, Column = blockIdx.x * Tile + X;
  float Sum = 0;
  for (int Start = 0; Start < N; Start += Tile) {
    Left[Y][X] = A[Row * N + Start + X];
    Right[Y][X] = B[(Start + Y) * N + Column];
    __syncthreads();
    for (int K = 0; K < Tile; ++K)
      Sum += Left[Y][K] * Right[K][X];
    __syncthreads();
  }
  C[Row * N + Column] = Sum;
}

/// In the order that suits a CPU: the inner loop runs along rows.
__noinline__ void productLoop(const float *A, const float *B, float *C, int N) {
  std::fill_n(C, N * N, 0);
  for (int Row = 0; Row < N; ++Row)
    for (int K = 0; K < N; ++K)
      for (int Column = 0; Column < N; ++Column)
        C[Row * N + Column] += A[Row * N + K] * B[K * N + Column];
}

template <bool HasBarriers> __global__ void countBlocks(int *Count) {
  int Ends = threadIdx.x == 0;
  if (HasBarriers) {
    __shared__ int Flags[BlockSize];
    Flags[threadIdx.x] = Ends;
    __syncthreads();
    Ends = Flags[BlockSize - 1 - threadIdx.x];
  }
  if (Ends)
    atomicAdd(Count, 1);
}

/// Small integers, with which no order or fusion of operations rounds.
static Floats pattern(int Count, int Period) {
  Floats Values(Count);
  for (int I = 0; I < Count; ++I)
    Values[I] = I % Period;
  return Values;
}

template <class T>
static void verify(const T *Device, const std::vector<T> &Expected) {
  std::vector<T> Actual(Expected.size());
  cudaMemcpy(Actual.data(), Device, Actual.size() * sizeof(T),
             cudaMemcpyDefault);
  if (cudaGetLastError() == cudaSuccess && Actual == Expected)
    return;
  std::fputs("the kernel's result is wrong\n", stderr);
  std::exit(1);
}

template <class F> static double milliseconds(F Run) {
  const auto Start = std::chrono::steady_clock::now();
  Run();
  cudaDeviceSynchronize();
  return std::chrono::duration<double, std::milli>(
             std::chrono::steady_clock::now() - Start)
      .count();
}

/// They take turns, so that other load on the machine affects both.
template <class F, class G> static void printMedians(F Loop, G Kernel) {
  constexpr int Rounds = 7;
  std::vector<double> Loops(Rounds), Kernels(Rounds);
  for (int Round = 0; Round < Rounds; ++Round) {
    Loops[Round] = milliseconds(Loop);
    Kernels[Round] = milliseconds(Kernel);
  }
  std::sort(Loops.begin(), Loops.end());
  std::sort(Kernels.begin(), Kernels.end());
  std::printf("%f %f\n", Loops[Rounds / 2], Kernels[Rounds / 2]);
}

static void timeSaxpy() {
  Floats X = pattern(Elements, 13), Y = pattern(Elements, 7);
  float *DeviceX = upload(X), *DeviceY = upload(Y);
  printMedians(
      [&] { saxpyLoop(X.data(), Y.data(), 2, Elements); },
      [&] { saxpy<<<Elements / 256, 256>>>(DeviceX, DeviceY, 2, Elements); });
  verify(DeviceY, Y);
}

static void timeProduct() {
  Floats A = pattern(Side * Side, 13), B = pattern(Side * Side, 7),
         C(Side * Side);
  float *DeviceA = upload(A), *DeviceB = upload(B), *DeviceC = upload(C);
  const dim3 Grid(Side / Tile, Side / Tile), Block(Tile, Tile);
  printMedians(
      [&] { productLoop(A.data(), B.data(), C.data(), Side); },
      [&] { product<<<Grid, Block>>>(DeviceA, DeviceB, DeviceC, Side); });
  verify(DeviceC, C);
}

static void printPeakMemory(void (*Kernel)(int *), int Blocks) {
  int *Count = upload(std::vector{0});
  Kernel<<<Blocks, BlockSize>>>(Count);
  verify(Count, {Blocks});
  // getrusage would include the peak of the process that started this one.
  std::ifstream Status("/proc/self/status");
  std::string Word;
  while (Status >> Word && Word != "VmHWM:") {
  }
  Status >> Word;
  std::puts(Word.c_str());
}

int main(int Argc, char **Argv) {
  const std::string_view Mode = Argc > 1 ? Argv[1] : "";
  if (Mode == "saxpy")
    timeSaxpy();
  else if (Mode == "product")
    timeProduct();
  else if (Argc == 3 && (Mode == "straight" || Mode == "barriers"))
    printPeakMemory(Mode == "barriers" ? countBlocks<true> : countBlocks<false>,
                    std::strtol(Argv[2], nullptr, 10));
  else
    return 2;
}
