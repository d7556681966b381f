// A program that uses cuBLAS keeps its stream-order checks, and hears nothing of
// cuBLAS's own memory.
//
// REQUIRES: gpu, cublas
// RUN: %clangxx_sanitized -O2 %s -o %t -lcublas
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 %run --silent %t
// RUN: %run --exit=1 %t earlier 2>&1 | FileCheck %s --check-prefix=ORDER
// RUN: %run --exit=1 %t between 2>&1 | FileCheck %s --check-prefix=ORDER
// RUN: %run --exit=1 %t waited 2>&1 | FileCheck %s --check-prefix=ORDER
// RUN: %run --exit=1 %t copy 2>&1 | FileCheck %s --check-prefix=COPY
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 %run --exit=1 %t leak 2>&1 \
// RUN:   | FileCheck %s --check-prefix=LEAK --implicit-check-not=ERROR

#include "../Inputs/Streams.h"

#include <cublas_v2.h>

#define EXPECT_BLAS(...) EXPECT((__VA_ARGS__) == CUBLAS_STATUS_SUCCESS)

constexpr int Side = 16, Count = Side * Side;
constexpr float Zero = 0, One = 1;

// ORDER: ERROR: CudaSanitizer: use-after-free of 0x{{.*}} by a kernel
// ORDER-NEXT: #0 fill
// ORDER: nothing orders the free after this use
// ORDER-NOT: ERROR
__global__ void fill(float *Out) { Out[threadIdx.x] = 2; }

/// The handle is never destroyed, so cuBLAS keeps its workspace to the end.
static cublasHandle_t blasIn(cudaStream_t Stream) {
  static cublasHandle_t Handle = nullptr;
  if (!Handle)
    EXPECT_BLAS(cublasCreate(&Handle));
  EXPECT_BLAS(cublasSetStream(Handle, Stream));
  return Handle;
}

static float *filledIn(cudaStream_t Stream) {
  auto *Matrix = reinterpret_cast<float *>(allocateIn(Stream, Count));
  fill<<<1, Count, 0, Stream>>>(Matrix);
  return Matrix;
}

static void square(cublasHandle_t Blas, float *To, const float *From) {
  EXPECT_BLAS(cublasSgemm(Blas, CUBLAS_OP_N, CUBLAS_OP_N, Side, Side, Side,
                          &One, From, Side, From, Side, &Zero, To, Side));
}

/// Also makes cuBLAS load its kernels, which may wait for the device.
static void multiplyAndWait(cudaStream_t Stream) {
  float *Matrix = filledIn(Stream), *Square = unwritten<float>(Count);
  square(blasIn(Stream), Square, Matrix);
  EXPECT_OK(cudaFreeAsync(Matrix, Stream));
  EXPECT(result(Square) == 4 * Side);
  EXPECT_OK(cudaFree(Square));
}

static void earlierCase(bool Bug) {
  cudaStream_t Using = newStream(), Freeing = newStream();
  multiplyAndWait(Using);
  float *Matrix = filledIn(Using);
  if (!Bug)
    order(Using, Freeing);
  EXPECT_OK(cudaFreeAsync(Matrix, Freeing));
}

static void betweenCase(bool Bug) {
  cudaStream_t Using = newStream(), Freeing = newStream();
  multiplyAndWait(Using);
  float *Square = unwritten<float>(Count), *Matrix = filledIn(Using);
  square(blasIn(Using), Square, Matrix);
  if (!Bug)
    order(Using, Freeing);
  EXPECT_OK(cudaFreeAsync(Matrix, Freeing));
  EXPECT_OK(cudaFree(Square));
}

// Only cuBLAS waits for the stream, to return its result to the host.
static void waitedCase(bool Bug) {
  cudaStream_t Using = newStream(), Freeing = newStream();
  float *Vector = filledIn(Using), Product = 0;
  EXPECT_BLAS(cublasSdot(blasIn(Using), Count, Vector, 1, Vector, 1, &Product));
  EXPECT(Product == 4 * Count);
  if (Bug)
    fill<<<1, Count, 0, Using>>>(Vector);
  EXPECT_OK(cudaFreeAsync(Vector, Freeing));
}

// COPY: ERROR: CudaSanitizer: api-range WRITE of size 20
// COPY: is 0 bytes after the 16-byte allocation
static void copyCase(bool Bug) {
  float Host[5] = {}, *Device = unwritten<float>(4);
  const cublasStatus_t Status =
      cublasSetVector(4 + Bug, sizeof(float), Host, 1, Device, 1);
  EXPECT((Status != CUBLAS_STATUS_SUCCESS) == Bug);
  cudaGetLastError();
  EXPECT_OK(cudaFree(Device));
}

// LEAK: ERROR: CudaSanitizer: leak of 12 bytes in 1 allocation
static void leakCase(bool Bug) {
  multiplyAndWait(newStream());
  if (Bug)
    unwritten<float>(3);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"earlier", earlierCase},
                   {"between", betweenCase},
                   {"waited", waitedCase},
                   {"copy", copyCase},
                   {"leak", leakCase}});
}
