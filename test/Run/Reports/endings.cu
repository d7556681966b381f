// However the program ends, the report is printed and the status is not 0.
//
// RUN: %clangxx_sanitized -O2 %s -o %t
//
// A clean program keeps its status.
// RUN: %run --silent %t clean return 0
// RUN: %run --silent --exit=3 %t clean return 3
// RUN: %run --silent %t clean _exit 0
// RUN: env CUDASAN_OPTIONS=exitcode=42 %run --silent %t clean sync 0
//
// RUN: %run --exit=1 %t faulty sync 0 2>&1 | FileCheck %s
// RUN: %run --exit=3 %t faulty sync 3 2>&1 | FileCheck %s
// RUN: env CUDASAN_OPTIONS=exitcode=42 %run --exit=42 %t faulty sync 0 2>&1 | FileCheck %s
// RUN: env CUDASAN_OPTIONS=exitcode=0 %run %t faulty sync 0 2>&1 | FileCheck %s
//
// These never synchronise.
// RUN: %run --exit=1 %t faulty return 0 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t faulty exit 0 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t faulty _exit 0 2>&1 | FileCheck %s
// RUN: %run --exit=134 %t faulty abort 0 2>&1 | FileCheck %s
// RUN: %run --exit=137 %t faulty hang 0 2>&1 | FileCheck %s
//
// Changing the status does not cost the program its buffered output.
// RUN: %run --exit=1 %t faulty print 0 | FileCheck %s --check-prefix=OUTPUT

// CHECK: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
// CHECK: SUMMARY: CudaSanitizer: out-of-bounds
// CHECK-NOT: ERROR

#include "../Inputs/Cases.h"

#include <csignal>
#include <unistd.h>

__global__ void fill(int *Out) { Out[threadIdx.x] = -1; }

int main(int Argc, char **Argv) {
  EXPECT(Argc == 4);
  auto EndsBy = [&](const char *How) { return strcmp(Argv[2], How) == 0; };
  int Status = Argv[3][0] - '0';
  fill<<<1, strcmp(Argv[1], "faulty") == 0 ? 5 : 4>>>(sequence(4));

  if (EndsBy("sync"))
    cudaDeviceSynchronize();
  if (EndsBy("exit"))
    exit(Status);
  if (EndsBy("_exit"))
    _exit(Status);
  if (EndsBy("abort"))
    abort();
  if (EndsBy("hang")) {
    sleep(5);
    raise(SIGKILL);
  }
  // OUTPUT: still buffered
  if (EndsBy("print"))
    printf("still buffered");
  return Status;
}
