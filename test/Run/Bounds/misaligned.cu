// An access that the hardware would refuse as misaligned gets its source line.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t vector 2>&1 | FileCheck %s --check-prefix=VECTOR
// RUN: %run --exit=1 %t stride 2>&1 | FileCheck %s --check-prefix=STRIDE
// RUN: %run --exit=1 %t shared 2>&1 | FileCheck %s --check-prefix=SHARED
// RUN: %run --exit=1 %t ptx 2>&1 | FileCheck %s --check-prefix=PTX

#include "../Inputs/Cases.h"

__global__ void sum(float *Out, const float *In, int First) {
  // VECTOR: ERROR: CudaSanitizer: misaligned READ of size 16 in global memory
  // VECTOR: #0 sum({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  const float4 Four = *reinterpret_cast<const float4 *>(In + First);
  *Out = Four.x + Four.y + Four.z + Four.w;
}

static void vectorCase(bool Bug) {
  float *Data = sequence<float>(9);
  // VECTOR: is 4 bytes inside the 36-byte allocation
  // VECTOR: has to be aligned to 16 bytes
  // VECTOR: CUDA says cudaErrorMisalignedAddress
  sum<<<1, 1>>>(Data, Data, Bug ? 1 : 4);
  if (Bug)
    fprintf(stderr, "CUDA says %s\n",
            cudaGetErrorName(cudaDeviceSynchronize()));
  EXPECT(result(Data) == 22);
}

__global__ void walk(int *Out, char *Bytes, int Stride, int Count) {
  for (int I = 0; I < Count; ++I, Bytes += Stride)
    // STRIDE: misaligned WRITE of size 4 in global memory
    // STRIDE: is 6 bytes inside
    *reinterpret_cast<int *>(Bytes) = *Out;
}

static void strideCase(bool Bug) {
  int *Data = sequence(16);
  walk<<<1, 1>>>(Data + 15, reinterpret_cast<char *>(Data), Bug ? 6 : 8, 4);
  EXPECT(result(Data + 6) == 15);
}

__global__ void carve(double *Out, int Flags) {
  extern __shared__ char Space[];
  auto *Sums = reinterpret_cast<double *>(Space + Flags);
  // SHARED: misaligned WRITE of size 8 in shared memory
  // SHARED: at offset 4 of dynamic shared memory 'Space', and has to be aligned to 8 bytes
  Sums[threadIdx.x] = 3;
  __syncthreads();
  *Out = Sums[0];
}

static void sharedCase(bool Bug) {
  double *Out = sequence<double>(1);
  carve<<<1, 1, 64>>>(Out, Bug ? 4 : 8);
  EXPECT(result(Out) == 3);
}

struct __attribute__((packed)) Header {
  char Tag;
  int Length;
};

__global__ void unpack(int *Out, const char *Bytes, int Offset) {
  int Copied;
  memcpy(&Copied, Bytes + 1, sizeof Copied);
  *Out = Copied - reinterpret_cast<const Header *>(Bytes)->Length;
  int Loaded;
  // PTX: misaligned READ of size 4 in global memory
  // PTX: #0 unpack({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  asm("ld.u32 %0, [%1];" : "=r"(Loaded) : "l"(Bytes + Offset));
  *Out += Loaded;
}

static void ptxCase(bool Bug) {
  int *Out = sequence(1);
  unpack<<<1, 1>>>(Out, reinterpret_cast<char *>(sequence(4)), Bug ? 6 : 8);
  EXPECT(result(Out) == 2);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"vector", vectorCase},
                   {"stride", strideCase},
                   {"shared", sharedCase},
                   {"ptx", ptxCase}});
}
