// Host code that computes with unwritten device memory is reported, with the copy
// that brought it. To copy such memory, and to leave it alone, is no error.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize=cuda-init %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t tail 2>&1 | FileCheck %s --check-prefix=TAIL
// RUN: %run --exit=1 %t staged 2>&1 | FileCheck %s --check-prefix=STAGED
// RUN: %run --exit=1 %t managed 2>&1 | FileCheck %s --check-prefix=MANAGED
// RUN: %run --exit=1 %t returned 2>&1 | FileCheck %s --check-prefix=RETURNED
// RUN: %run --exit=2 %t library 2>&1 | FileCheck %s --check-prefix=LIBRARY

#include "../Inputs/Cases.h"

#include <vector>

constexpr int Capacity = 64;

__global__ void setOnes(int *Values) { Values[threadIdx.x] = 1; }

static int *withOnes(int Count) {
  int *Values = unwritten<int>(Capacity);
  setOnes<<<1, Count>>>(Values);
  return Values;
}

[[gnu::noinline]] static int sumOf(const int *Values, int Count) {
  int Sum = 0;
  for (int I = 0; I < Count; ++I)
    // TAIL: ERROR: CudaSanitizer: uninitialized value is used by the host
    // TAIL-NEXT: host.cu:[[@LINE+1]]
    Sum += Values[I];
  return Sum;
}

static void tailCase(bool Bug) {
  int Host[Capacity];
  const int *Device = withOnes(40);
  // TAIL: is 160 bytes inside the 256-byte allocation
  // TAIL: nothing had written it when cudaMemcpy copied it to the host, at:
  // TAIL-NEXT: host.cu:[[@LINE+2]]
  // TAIL: allocated by cudaMalloc
  EXPECT_OK(cudaMemcpy(Host, Device, sizeof Host, cudaMemcpyDefault));
  EXPECT(sumOf(Host, Bug ? Capacity : 40) == 40 || Bug);
}

static void stagedCase(bool Bug) {
  int *Pinned;
  EXPECT_OK(cudaMallocHost(&Pinned, Capacity * sizeof(int)));
  // STAGED: when cudaMemcpyAsync copied it
  EXPECT_OK(cudaMemcpyAsync(Pinned, withOnes(40), Capacity * sizeof(int),
                            cudaMemcpyDefault));
  waitForKernels();
  EXPECT(sumOf(Pinned, 40 + Bug) == 40 || Bug);
}

static void managedCase(bool Bug) {
  int *Managed;
  EXPECT_OK(cudaMallocManaged(&Managed, Capacity * sizeof(int)));
  setOnes<<<1, 40>>>(Managed);
  waitForKernels();
  // MANAGED: nothing has written it
  // MANAGED: allocated by cudaMallocManaged
  EXPECT(sumOf(Managed, 40 + Bug) == 40 || Bug);
}

__global__ void twice(int *Values) { Values[threadIdx.x] *= 2; }

// It is still unwritten when it comes back.
static void returnedCase(bool Bug) {
  std::vector<int> Host(Capacity);
  EXPECT_OK(cudaMemcpy(Host.data(), withOnes(40), Capacity * sizeof(int),
                       cudaMemcpyDefault));
  // RETURNED: (element 40 of 64)
  twice<<<1, 40 + Bug>>>(upload(Host.data(), Capacity));
}

// The C library has no checks.
static void libraryCase(bool Bug) {
  int Host[Capacity], Zeros[8] = {};
  const int *Device = withOnes(40);
  // LIBRARY: WARNING: CudaSanitizer: the program has failed, and cudaMemcpy at {{.*}}host.cu:[[@LINE+1]]{{.*}} from offset 160 of the 256-byte allocation
  EXPECT_OK(cudaMemcpy(Host, Device, sizeof Host, cudaMemcpyDefault));
  int (*volatile Compare)(const void *, const void *, size_t) = memcmp;
  EXPECT(!Bug || Compare(Host + 40, Zeros, sizeof Zeros) == 0);
}

struct Padded {
  int Key;
  double Value;
};

__global__ void setMembers(Padded *Records) {
  Records[threadIdx.x].Key = 1;
  Records[threadIdx.x].Value = 2;
}

static void paddingCase(bool) {
  Padded *Device = unwritten<Padded>(Capacity);
  setMembers<<<1, Capacity>>>(Device);
  std::vector<Padded> Host(Capacity);
  EXPECT_OK(cudaMemcpy(Host.data(), Device, Capacity * sizeof(Padded),
                       cudaMemcpyDefault));
  double Sum = 0;
  for (const Padded Each : std::vector<Padded>(Host.rbegin(), Host.rend()))
    Sum += Each.Key + Each.Value;
  EXPECT(Sum == 3 * Capacity);
}

struct Hit {
  int IsFound;
  float Distance;
};

__global__ void trace(Hit *Hits) {
  Hits[threadIdx.x].IsFound = threadIdx.x % 2;
  if (threadIdx.x % 2)
    Hits[threadIdx.x].Distance = threadIdx.x;
}

// The optimiser compares each distance, and then discards some answers.
static void guardedCase(bool) {
  Hit *Device = unwritten<Hit>(Capacity), Host[Capacity];
  trace<<<1, Capacity>>>(Device);
  EXPECT_OK(cudaMemcpy(Host, Device, sizeof Host, cudaMemcpyDefault));
  float Nearest = 100;
  for (const auto [IsFound, Distance] : Host)
    if (IsFound && Distance < Nearest)
      Nearest = Distance;
  EXPECT(Nearest == 1);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"padding", paddingCase},
                   {"guarded", guardedCase},
                   {"tail", tailCase},
                   {"staged", stagedCase},
                   {"managed", managedCase},
                   {"returned", returnedCase},
                   {"library", libraryCase}});
}
