// A kernel gives the same reports whether it is told its arguments' bounds or
// looks them up.
//
// RUN: %clangxx_sanitized -O2 %s -o %t
// RUN: %run --silent %t
// RUN: env CUDASAN_OPTIONS=host_bounds=0 %run --silent %t
// RUN: %run --exit=1 %t signed 2>&1 | FileCheck %s --check-prefix=SIGNED
// RUN: env CUDASAN_OPTIONS=host_bounds=0 %run --exit=1 %t signed 2>&1 | FileCheck %s --check-prefix=SIGNED
// RUN: %run --exit=1 %t unsigned 2>&1 | FileCheck %s --check-prefix=UNSIGNED
// RUN: env CUDASAN_OPTIONS=host_bounds=0 %run --exit=1 %t unsigned 2>&1 | FileCheck %s --check-prefix=UNSIGNED
// RUN: %run --exit=1 %t interior 2>&1 | FileCheck %s --check-prefix=INTERIOR
// RUN: env CUDASAN_OPTIONS=host_bounds=0 %run --exit=1 %t interior 2>&1 | FileCheck %s --check-prefix=INTERIOR
// RUN: %run --exit=1 %t member 2>&1 | FileCheck %s --check-prefix=MEMBER
// RUN: env CUDASAN_OPTIONS=host_bounds=0 %run --exit=1 %t member 2>&1 | FileCheck %s --check-prefix=MEMBER
// RUN: %run --exit=1 %t alignment 2>&1 | FileCheck %s --check-prefix=ALIGNMENT
// RUN: env CUDASAN_OPTIONS=host_bounds=0 %run --exit=1 %t alignment 2>&1 | FileCheck %s --check-prefix=ALIGNMENT
// RUN: %run --exit=1 %t again 2>&1 | FileCheck %s --check-prefix=AGAIN
// RUN: env CUDASAN_OPTIONS=host_bounds=0 %run --exit=1 %t again 2>&1 | FileCheck %s --check-prefix=AGAIN

#include "../Inputs/Cases.h"

template <class Index> __global__ void store(int *Out, Index I) { Out[I] = -1; }

static void signedCase(bool Bug) {
  int *Out = sequence(4);
  // SIGNED: 4 bytes before the 16-byte allocation
  // SIGNED: kernel store<int><<<
  store<<<1, 1>>>(Out, Bug ? -1 : 0);
  EXPECT(result(Out) == -1);
}

static void unsignedCase(bool Bug) {
  int *Out = sequence(4);
  // UNSIGNED: 17179869164 bytes after the 16-byte allocation
  store<<<1, 1>>>(Out, Bug ? ~0U : 3U);
  EXPECT(result(Out + 3) == -1);
}

static void interiorCase(bool Bug) {
  int *Out = sequence(4);
  store<<<1, 1>>>(Out + 2, -2);
  store<<<1, 1>>>(Out - 1, 2);
  // INTERIOR: 0 bytes after the 16-byte allocation
  store<<<1, 1>>>(Out + 2, Bug ? 2 : 1);
  EXPECT(result(Out) + result(Out + 1) + result(Out + 3) == -3);
}

struct Pair {
  char Tag;
  int *From, *To;
};

__global__ void copy(Pair Arrays) {
  Arrays.To[threadIdx.x] = Arrays.From[threadIdx.x];
}

static void memberCase(bool Bug) {
  int *To = sequence(4);
  // MEMBER: out-of-bounds WRITE
  // MEMBER: by thread (4,0,0)
  copy<<<1, Bug ? 5 : 4>>>({0, sequence(8) + 1, To});
  EXPECT(result(To + 3) == 4);
}

static void alignmentCase(bool Bug) {
  char *Bytes = sequence<char>(16);
  // ALIGNMENT: misaligned WRITE of size 4
  store<<<1, 1>>>(reinterpret_cast<int *>(Bytes + (Bug ? 2 : 4)), 0);
  EXPECT(result(Bytes + 4) == -1);
}

// Bounds belong to a launch, not to the kernel.
static void againCase(bool Bug) {
  int *Out = sequence(4);
  store<<<1, 1>>>(Out, 3);
  if (Bug)
    EXPECT_OK(cudaFree(Out));
  // AGAIN: use-after-free WRITE
  store<<<1, 1>>>(Out, 3);
  EXPECT(result(Out + 3) == -1);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"signed", signedCase},
                   {"unsigned", unsignedCase},
                   {"interior", interiorCase},
                   {"member", memberCase},
                   {"alignment", alignmentCase},
                   {"again", againCase}});
}
