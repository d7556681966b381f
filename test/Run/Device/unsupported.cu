// What the CPU device lacks is refused where it is reached, and only then.
//
// REQUIRES: cpu
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags -fgpu-rdc %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t matrix 2>&1 | FileCheck %s --check-prefix=MATRIX
// RUN: %run --exit=1 %t texture 2>&1 | FileCheck %s --check-prefix=TEXTURE
// RUN: %run --exit=1 %t launch 2>&1 | FileCheck %s --check-prefix=LAUNCH

#include "../Inputs/Cases.h"

#include <mma.h>

__global__ void matrix(float *Out) {
  using namespace nvcuda::wmma;
  fragment<accumulator, 16, 16, 16, float> Tile;
  fill_fragment(Tile, 1);
  // MATRIX: FATAL: CudaSanitizer: the CPU device does not support {{.*(wmma|tensor)}}
  // MATRIX: matrix(float*) {{.*}}unsupported.cu:[[@LINE+1]]
  store_matrix_sync(Out, Tile, 16, mem_row_major);
}

static void matrixCase(bool Bug) {
  if (Bug)
    matrix<<<1, 32>>>(sequence<float>(256));
}

__global__ void fetch(int *Out, cudaTextureObject_t Texture, bool Reach) {
  // TEXTURE: FATAL: CudaSanitizer: the CPU device does not support {{.*}}texture
  // TEXTURE: fetch(int*, {{.*}}unsupported.cu:[[@LINE+1]]
  *Out = Reach ? tex1Dfetch<int>(Texture, 0) : 7;
}

static void textureCase(bool Bug) {
  int *Out = sequence(1);
  fetch<<<1, 1>>>(Out, 0, Bug);
  EXPECT(result(Out) == 7);
}

__global__ void child() {}

__global__ void parent() {
  // LAUNCH: FATAL: CudaSanitizer: the CPU device does not support {{.*(launch|dynamic parallelism)}}
  // LAUNCH: parent() {{.*}}unsupported.cu:[[@LINE+1]]
  child<<<1, 1>>>(); // NOLINT(modernize-use-nullptr): Clang writes that 0.
}

static void launchCase(bool Bug) {
  if (Bug)
    parent<<<1, 1>>>();
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"matrix", matrixCase},
                   {"texture", textureCase},
                   {"launch", launchCase}});
}
