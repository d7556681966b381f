// Prints the results of everyday kernels, in the form that compare.py reads.

#include "../../Inputs/Cases.h"

#include <algorithm>
#include <random>
#include <vector>

constexpr int Side = 64, Tile = 16, Count = Side * Side, BlockSize = 256;

template <class T> __global__ void product(const T *A, const T *B, T *C) {
  __shared__ T Left[Tile][Tile], Right[Tile][Tile];
  int X = threadIdx.x, Y = threadIdx.y;
  int Row = blockIdx.y * Tile + Y, Column = blockIdx.x * Tile + X;
  T Sum = 0;
  for (int Start = 0; Start < Side; Start += Tile) {
    Left[Y][X] = A[Row * Side + Start + X];
    Right[Y][X] = B[(Start + Y) * Side + Column];
    __syncthreads();
    for (int K = 0; K < Tile; ++K)
      Sum += Left[Y][K] * Right[K][X];
    __syncthreads();
  }
  C[Row * Side + Column] = Sum;
}

template <class T> __global__ void stencil(const T *In, T *Out) {
  int X = blockIdx.x * Tile + threadIdx.x, Y = blockIdx.y * Tile + threadIdx.y;
  int I = Y * Side + X;
  if (X == 0 || Y == 0 || X == Side - 1 || Y == Side - 1)
    Out[I] = In[I];
  else
    Out[I] =
        (3 * In[I] + In[I - 1] + In[I + 1] + In[I - Side] + In[I + Side]) / 7;
}

/// The potential at each body, and the pull on it.
__global__ void gravity(const float4 *Bodies, float4 *Out) {
  __shared__ float4 Near[BlockSize];
  int I = blockIdx.x * BlockSize + threadIdx.x;
  float4 Me = Bodies[I], Sum = {};
  for (int Start = 0; Start < Count / 4; Start += BlockSize) {
    Near[threadIdx.x] = Bodies[Start + threadIdx.x];
    __syncthreads();
    for (float4 Other : Near) {
      // The bodies pull on points beside the cloud, so that nothing cancels.
      float X = Other.x + Me.x, Y = Other.y + Me.y, Z = Other.z + Me.z;
      float Inverse = rsqrtf(X * X + Y * Y + Z * Z + 0.01f);
      float Pull = Other.w * Inverse * Inverse * Inverse;
      Sum = {Sum.x + X * Pull, Sum.y + Y * Pull, Sum.z + Z * Pull,
             Sum.w + Other.w * Inverse};
    }
    __syncthreads();
  }
  Out[I] = Sum;
}

template <class T> __device__ T warpScan(T Value) {
  for (int Step = 1; Step < 32; Step *= 2) {
    T Below = __shfl_up_sync(~0U, Value, Step);
    if (threadIdx.x % 32 >= Step)
      Value += Below;
  }
  return Value;
}

template <class T> __device__ T blockScan(T Value) {
  __shared__ T Totals[BlockSize / 32];
  Value = warpScan(Value);
  if (threadIdx.x % 32 == 31)
    Totals[threadIdx.x / 32] = Value;
  __syncthreads();
  for (unsigned Warp = 0; Warp < threadIdx.x / 32; ++Warp)
    Value += Totals[Warp];
  return Value;
}

template <class T> __global__ void scan(const T *In, T *Out) {
  int I = blockIdx.x * BlockSize + threadIdx.x;
  Out[I] = blockScan(In[I]);
}

template <class T> __global__ void reduce(const T *In, T *Sum) {
  T SoFar = blockScan(In[blockIdx.x * BlockSize + threadIdx.x]);
  if (threadIdx.x == BlockSize - 1)
    atomicAdd(Sum, SoFar);
}

template <class T> __global__ void bitonicStep(T *Keys, int Run, int Distance) {
  int I = blockIdx.x * BlockSize + threadIdx.x, Other = I ^ Distance;
  if (Other > I && (Keys[I] > Keys[Other]) == !(I & Run)) {
    T Mine = Keys[I];
    Keys[I] = Keys[Other];
    Keys[Other] = Mine;
  }
}

template <class T>
static void print(const char *Name, const char *Type, const T *Device,
                  int Size) {
  waitForKernels();
  std::vector<T> Values(Size);
  EXPECT_OK(
      cudaMemcpy(Values.data(), Device, Size * sizeof(T), cudaMemcpyDefault));
  if constexpr (std::is_integral_v<T>) {
    unsigned long long Hash = 0;
    for (T Value : Values)
      Hash = Hash * 1000003 + Value;
    printf("exact %s.%s %llx\n", Name, Type, Hash);
  } else {
    printf("approx %s.%s", Name, Type);
    for (T Value : Values)
      printf(" %a", Value);
    puts("");
  }
}

/// Integers below 2^24, or positive reals up to 1.
template <class T> static T *randomValues(unsigned Seed) {
  std::mt19937 Random(Seed);
  std::vector<T> Values(Count);
  for (T &Value : Values)
    Value = T(Random() % (1 << 24)) / (std::is_integral_v<T> ? 1 : 16777215);
  return upload(Values.data(), Count);
}

template <class T> static void runAll(const char *Type) {
  const dim3 Grid(Side / Tile, Side / Tile), Block(Tile, Tile);
  const int Blocks = Count / BlockSize;
  T *A = randomValues<T>(1), *B = randomValues<T>(2), *Out = sequence<T>(Count);

  reduce<<<Blocks, BlockSize>>>(A, Out);
  print("reduce", Type, Out, 1);
  scan<<<Blocks, BlockSize>>>(A, Out);
  print("scan", Type, Out, Count);
  product<<<Grid, Block>>>(A, B, Out);
  print("product", Type, Out, Count);
  for (int Step = 0; Step < 20; ++Step, std::swap(B, Out))
    stencil<<<Grid, Block>>>(B, Out);
  print("stencil", Type, B, Count);
  for (int Run = 2; Run <= Count; Run *= 2)
    for (int Distance = Run / 2; Distance > 0; Distance /= 2)
      bitonicStep<<<Blocks, BlockSize>>>(A, Run, Distance);
  print("sort", Type, A, Count);
}

int main() {
  runAll<unsigned>("unsigned");
  runAll<float>("float");
  runAll<double>("double");
  float *Out = sequence<float>(Count);
  gravity<<<Count / 4 / BlockSize, BlockSize>>>(
      reinterpret_cast<float4 *>(randomValues<float>(3)),
      reinterpret_cast<float4 *>(Out));
  print("gravity", "float", Out, Count);
}
