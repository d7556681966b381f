// With AddressSanitizer, the pageable side of a copy is known too.
//
// RUN: %clangxx_sanitized -fsanitize=address -O1 %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t copies 2>&1 | FileCheck %s

#include "Inputs/Refused.h"

extern "C" const char *__asan_default_options() {
  return "protect_shadow_gap=0:detect_leaks=0";
}

constexpr cudaMemcpyKind Any = cudaMemcpyDefault;

static char Table[10];

static void copiesCase(bool Bug) {
  char *Device = sequence<char>(64), *Heap = new char[20], Local[30];
  // CHECK: api-range WRITE of size 21 in host memory
  // CHECK: 0 bytes after the 20-byte heap block
  REFUSED_IF(Bug, cudaMemcpy(Heap, Device, 20 + Bug, Any));
  // CHECK: 0 bytes after the 30-byte stack variable 'Local'
  REFUSED_IF(Bug, cudaMemcpy2D(Local, 13, Device, 8, 4 + Bug, 3, Any));
  // CHECK: api-range READ of size 11 in host memory
  // CHECK: 0 bytes after the 10-byte global variable 'Table'
  REFUSED_IF(Bug, cudaMemcpy(Device, Table, 10 + Bug, Any));
  // CHECK: 0 bytes inside the 20-byte heap block
  // CHECK-NEXT: AddressSanitizer has it as freed
  delete[] Heap;
  REFUSED_IF(Bug, cudaMemcpy(Device, Heap, Bug, Any));
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv, {{"copies", copiesCase}});
}
