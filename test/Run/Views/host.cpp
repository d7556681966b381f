// In a plain C++ file, a bad subscript ends the process before the access.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t 4 -1
// RUN: %run --silent %t 1 1
// RUN: %run --exit=1 %t 5 0 2>&1 | FileCheck %s --check-prefix=ABOVE
// RUN: env CUDASAN_OPTIONS=exitcode=7 %run --exit=7 %t 4 -2 2>&1 | FileCheck %s --check-prefix=BELOW
// RUN: %run --exit=1 %t 1 2 2>&1 | FileCheck %s --check-prefix=BEYOND
// RUN: %run --exit=1 %t 3 0 2>&1 | FileCheck %s --check-prefix=UNNAMED

#include <cudasan/cudasan.h>

int main(int, char **Argv) {
  double Storage[12] = {};
  const int I = atoi(Argv[1]), J = atoi(Argv[2]);
  const cudasan::view<double, 2> A(Storage, {{1, 4}, {-1, 1}},
                                   cudasan::column_major, "a");
  // ABOVE: =={{[0-9]+}}==ERROR: CudaSanitizer: out-of-bounds ACCESS of size 8 in host memory
  // ABOVE-NEXT: by host code
  // ABOVE-NEXT: #0 main {{.*}}host.cpp:[[@LINE+5]]
  // ABOVE: subscript 1 of 'a' is 5, outside 1:4
  // ABOVE-NEXT: SUMMARY: CudaSanitizer: out-of-bounds {{.*}}host.cpp:[[@LINE+3]] in main
  // BELOW: subscript 2 of 'a' is -2, outside -1:1
  // BEYOND: subscript 2 of 'a' is 2, outside -1:1
  A(I, J) = 1;

  const cudasan::view<double, 1> Empty(nullptr, {0});
  // UNNAMED: #0 main {{.*}}host.cpp:[[@LINE+3]]
  // UNNAMED: subscript 1 of an array is 0, outside 0:-1
  if (I == 3)
    Empty(J) = 1;
  return Storage[I - 1 + 4 * (J + 1)] == 1 ? 0 : 2;
}
