// Kernels whose shapes are hard on a checker, each for the reason given.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Timer.h"

/// With an interior pointer, a failed check may come back.
__global__ void stridedScale(float *Out, long OutStep, const float *In,
                             long InStep, long N) {
  const long I = blockIdx.x * static_cast<long>(blockDim.x) + threadIdx.x;
  if (I < N)
    Out[I * OutStep] = 3.F * In[I * InStep];
}

/// Atomics whose results are unused, from few threads.
__global__ void scatterAdd(unsigned *Bins, unsigned Mask, int Steps) {
  unsigned State = blockIdx.x * blockDim.x + threadIdx.x;
  for (int S = 0; S < Steps; ++S) {
    State = State * 1664525U + 1013904223U;
    atomicAdd(&Bins[State >> 8 & Mask], 1U);
  }
}

using Byte = unsigned char;

/// Many lookups in small tables, each with an address of its own.
__global__ void byteTables(const Byte *__restrict__ In, Byte *__restrict__ Out,
                           const Byte *__restrict__ A,
                           const Byte *__restrict__ B,
                           const Byte *__restrict__ C,
                           const Byte *__restrict__ D, int Rounds) {
  const int First = (blockIdx.x * blockDim.x + threadIdx.x) * 8;
  Byte Now[8], Next[8];
#pragma unroll
  for (int J = 0; J < 8; ++J)
    Now[J] = In[First + J];
  for (int R = 0; R < Rounds; ++R) {
#pragma unroll
    for (int J = 0; J < 8; ++J)
      Next[J] = A[Now[J]] + (B[Now[(J + 1) % 8]] ^ C[Now[(J + 3) % 8]]) +
                (D[Now[(J + 6) % 8]] >> 1);
#pragma unroll
    for (int J = 0; J < 8; ++J)
      Now[J] = Next[J] + R;
  }
#pragma unroll
  for (int J = 0; J < 8; ++J)
    Out[First + J] = Now[J];
}

/// Unrolled accesses at a run-time stride, some under a condition, whose values
/// stay in registers.
__global__ void stridedColumns(const double *In, double *Out, unsigned Step,
                               unsigned Mirror) {
  const unsigned Here = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned There = Here ^ Mirror;
  double Column[32];
#pragma unroll
  for (unsigned R = 0; R < 32; ++R) {
    Column[R] = In[R * Step + Here];
    if (blockIdx.x % 8)
      Column[R] += In[R * Step + There];
  }
  __syncwarp();
#pragma unroll
  for (unsigned R = 0; R < 32; ++R)
    Out[R * Step + Here] = Column[31 - R];
}

/// Blocks of half a warp, whose time is all latency: strided copies round a
/// short loop with a barrier, which ptxas unrolls in the plain build.
__global__ void shortSweeps(const int *__restrict__ In, int *__restrict__ Out,
                            int Pitch) {
  __shared__ int Cell[17 * 17];
  const int T = threadIdx.x;
  const int Corner = blockIdx.y * 16 * Pitch + blockIdx.x * 16 + T;
  Cell[T + 1] = Cell[(T + 1) * 17] = T;
  for (int R = 0; R < 16; ++R)
    Cell[(R + 1) * 17 + T + 1] = In[Corner + R * Pitch] & 255;
  __syncthreads();
  for (int Front = 0; Front < 16; ++Front) {
    if (const int At = (Front - T + 1) * 17 + T + 1; T <= Front)
      Cell[At] += min(Cell[At - 1], Cell[At - 17]);
    __syncthreads();
  }
  for (int R = 0; R < 16; ++R)
    Out[Corner + R * Pitch] = Cell[(R + 1) * 17 + T + 1];
}

/// Pointers that are chosen in each pass, from arguments and from parts of a
/// workspace. One is aligned by hand.
__global__ void __launch_bounds__(1024)
    chosenBuffers(const float *In, char *Workspace, float *Out, int Length,
                  int Passes) {
  __shared__ int Counts[2048];
  In += size_t{blockIdx.x} * Length;
  Workspace += size_t{blockIdx.x} * Length * 2 * sizeof(float);
  for (int I = threadIdx.x; I < 2048; I += blockDim.x)
    Counts[I] = 0;
  __syncthreads();
  for (int Pass = 0; Pass < Passes; ++Pass) {
    auto *Halves = reinterpret_cast<float *>(Workspace);
    const float *From = Pass == 0 ? In : Halves + (Pass + 1) % 2 * Length;
    float *To = Pass + 1 == Passes ? nullptr : Halves + Pass % 2 * Length;
    const auto *Wide = reinterpret_cast<const float4 *>(
        (reinterpret_cast<size_t>(From) + 15) & ~size_t{15});
    for (int I = threadIdx.x; I < Length / 4; I += blockDim.x) {
      const float4 Four = Wide[I];
      const float Parts[4] = {Four.x, Four.y, Four.z, Four.w};
#pragma unroll
      for (int J = 0; J < 4; ++J) {
        const int Bucket = __float_as_uint(Parts[J]) >> Pass % 8 & 2047;
        if (Bucket % 4)
          atomicAdd(&Counts[Bucket], 1);
        if (To)
          To[4 * I + J] = Parts[J] * 0.75F + 0.125F;
      }
    }
    __syncthreads();
  }
  Out[blockIdx.x * blockDim.x + threadIdx.x] =
      Counts[threadIdx.x] + Counts[threadIdx.x + 1024];
}

// The other four are hard on race checks.

/// Each thread writes one byte of its own.
__global__ void ownElement(const Byte *In, Byte *Out, int Width) {
  const int X = blockIdx.x * blockDim.x + threadIdx.x;
  const int Y = blockIdx.y * blockDim.y + threadIdx.y;
  if (X < Width)
    Out[Y * Width + X] = In[Y * Width + X] / 2 + 7;
}

/// The maths library's cos reads a table, and has a slow path that is not
/// inlined.
__global__ void libraryCall(double *Out, double Frequency) {
  const int I = blockIdx.x * blockDim.x + threadIdx.x;
  Out[I] = cos(Frequency * (I % 4096));
}

/// Each thread has a column of shared memory to itself, and picks the row by
/// data.
__global__ void privateColumns(const int *Keys, int *Out, int N) {
  __shared__ int Tally[16][256];
  const int T = threadIdx.x, I = blockIdx.x * 256 + T;
  for (auto &Row : Tally)
    Row[T] = 0;
#pragma unroll
  for (int K = 0; K < 24; ++K)
    ++Tally[Keys[(I + K) & (N - 1)] & 15][T];
  int Most = 0;
  for (const auto &Row : Tally)
    Most = max(Most, Row[T]);
  Out[I] = Most;
}

/// A block for each row, a tree in shared memory, and a result that all threads
/// read.
__global__ void rowScale(const float *In, float *Out, int Columns) {
  __shared__ float Part[256];
  const size_t Row = size_t{blockIdx.x} * Columns;
  float Top = 0;
  for (int J = threadIdx.x; J < Columns; J += 256)
    Top = fmaxf(Top, In[Row + J]);
  Part[threadIdx.x] = Top;
  __syncthreads();
  for (unsigned S = 128; S > 0; S /= 2) {
    if (threadIdx.x < S)
      Part[threadIdx.x] = fmaxf(Part[threadIdx.x], Part[threadIdx.x + S]);
    __syncthreads();
  }
  for (int J = threadIdx.x; J < Columns; J += 256)
    Out[Row + J] = In[Row + J] * Part[0];
}

template <class To, class From> static To *as(From *Pointer) {
  return reinterpret_cast<To *>(Pointer);
}

int main(int Argc, char **Argv) {
  const Timer Bench(Argc, Argv);
  constexpr int N = 1 << 26, Side = 8192;
  const std::vector<int> Thousandths = randomInts(N, 1000);
  std::vector<float> Reals(N);
  std::transform(Thousandths.begin(), Thousandths.end(), Reals.begin(),
                 [](int Value) { return Value / 1000.F; });
  float *X = upload(Reals), *Y = upload(Reals), *Z = upload(Reals);
  int *Keys = upload(randomInts(N / 4, 1 << 30));
  double *Doubles =
      upload(std::vector<double>(Reals.begin(), Reals.begin() + N / 2));
  Byte *Tables[4];
  for (int I = 0; I < 4; ++I)
    Tables[I] = upload(std::vector<Byte>(Thousandths.begin() + I * 256,
                                         Thousandths.begin() + (I + 1) * 256));

  Bench.measure("stridedWhole", Z,
                [&] { stridedScale<<<N / 256, 256>>>(Z, 1, X, 1, N); });
  Bench.measure("stridedInterior", Z, [&] {
    stridedScale<<<N / 256, 256>>>(Z + 1, 1, X + 1, 1, N - 1);
  });
  Bench.measure("scatterAdd", Z, [&] {
    scatterAdd<<<1, 128>>>(as<unsigned>(Z), Timer::HashedBytes / 4 - 1, 8192);
  });
  Bench.measure("byteTables", Z, [&] {
    byteTables<<<N / 64 / 256, 256>>>(as<Byte>(Keys), as<Byte>(Z), Tables[0],
                                      Tables[1], Tables[2], Tables[3], 32);
  });
  Bench.measure("stridedColumns", Z, [&] {
    stridedColumns<<<N / 64 / 32, 32>>>(Doubles, as<double>(Z), N / 64, 32);
  });
  Bench.measure("shortSweeps", Z, [&] {
    shortSweeps<<<dim3(Side / 32, Side / 32), 16>>>(Keys, as<int>(Z), Side / 2);
  });
  Bench.measure("chosenBuffers", Z, [&] {
    chosenBuffers<<<16, 1024>>>(X, as<char>(Y), Z, 1 << 17, 8);
  });
  Bench.measure("ownElement", Z, [&] {
    ownElement<<<dim3(Side / 32, Side / 8), dim3(32, 8)>>>(as<Byte>(Keys),
                                                           as<Byte>(Z), Side);
  });
  Bench.measure("libraryCall", Z, [&] {
    libraryCall<<<N / 2 / 256, 256>>>(as<double>(Z), 0.001);
  });
  Bench.measure("privateColumns", Z, [&] {
    privateColumns<<<N / 8 / 256, 256>>>(Keys, as<int>(Z), N / 4);
  });
  Bench.measure("rowScale", Z,
                [&] { rowScale<<<N / 4096, 256>>>(X, Z, 4096); });
}
