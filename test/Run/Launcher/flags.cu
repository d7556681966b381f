// Filters, recovery, child processes, the cache, and what is said of missing lines.
//
// REQUIRES: nvcc
// RUN: %nvcc_plain -O2 %s -o %t
// RUN: rm -rf %t.cache
// DEFINE: %{launch} = env CUDASAN_CACHE_DIR=%t.cache %cudasan_run
//
// RUN: %run --exit=1 %{launch} %t 2>&1 | FileCheck %s --check-prefix=LINES --implicit-check-not=second
// LINES: #0 first(int*)
// LINES: HINT: {{.*}}-lineinfo
//
// A second run, in a child, makes nothing new.
// RUN: ls -i %t.cache > %t.before
// RUN: %run --exit=1 %{launch} sh -c '%t; exit $?' 2>&1 | FileCheck %s --check-prefix=FIRST
// RUN: ls -i %t.cache | diff - %t.before
//
// RUN: %run --exit=1 %{launch} -fsanitize-recover=cuda-memory %t 2>&1 | FileCheck %s --check-prefixes=FIRST,SECOND
// RUN: %run --exit=1 %{launch} -fsanitize-cuda-kernel-exclude=first %t 2>&1 | FileCheck %s --check-prefix=SECOND --implicit-check-not=first
// RUN: %run --exit=1 %{launch} -fsanitize-cuda-kernel=second %t 2>&1 | FileCheck %s --check-prefix=SECOND --implicit-check-not=first
// FIRST: #0 first(int*)
// SECOND: #0 second(int*)

#include "../Inputs/Cases.h"

__global__ void first(int *Values) { Values[0] = Values[1]; }
__global__ void second(int *Values) { Values[0] = Values[2]; }

int main() {
  int *Values = sequence(1);
  first<<<1, 1>>>(Values);
  waitForKernels();
  second<<<1, 1>>>(Values);
  waitForKernels();
}
