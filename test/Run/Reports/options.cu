// The run-time options that change what is reported, and where.
//
// RUN: %clangxx_sanitized -O2 %s -o %t
//
// RUN: %run --silent %t jump
// RUN: env CUDASAN_OPTIONS=strict_origins=1 %run --exit=1 %t jump 2>&1 | FileCheck %s --check-prefix=JUMP
// RUN: env CUDASAN_OPTIONS=strict_origins=1 %run --silent %t
//
// RUN: env CUDASAN_OPTIONS=abort_on_error=1 %run --exit=134 %t overrun 2>&1 | FileCheck %s --check-prefix=REPORT
// RUN: env CUDASAN_OPTIONS=abort_on_error=1 %run --silent %t
//
// RUN: rm -rf %t.logs && mkdir %t.logs
// RUN: env CUDASAN_OPTIONS=log_path=%t.logs/report:exitcode=9 %run --silent --exit=9 %t overrun
// RUN: ls %t.logs > %t.all
// RUN: cat %t.logs/report.* >> %t.all
// RUN: FileCheck %s --check-prefixes=LOG,REPORT < %t.all
//
// The silent runs above show that the address is not reused by default.
// RUN: env CUDASAN_OPTIONS=quarantine_size_mb=0 %run %t | FileCheck %s --check-prefix=REUSED

#include "../Inputs/Cases.h"

__global__ void store(int *Out, ptrdiff_t I) { Out[I] = -1; }

// An interior pointer might be a biased one of the other allocation.
static void jumpCase(bool Bug) {
  int *Mine = sequence(8) + 1, *Other = sequence(16);
  // JUMP: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // JUMP: the 32-byte allocation
  store<<<1, 1>>>(Bug ? Mine : Other + 1, Bug ? Other + 2 - Mine : 1);
  EXPECT(result(Other + 2) == -1);
}

static void overrunCase(bool Bug) {
  // LOG: report.[[#PID:]]
  // LOG: ==[[#PID]]==
  // REPORT: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // REPORT: SUMMARY: CudaSanitizer
  store<<<1, 1>>>(sequence(4), Bug ? 4 : 3);
  if (cudaDeviceSynchronize() != cudaSuccess)
    exit(0);
}

static void reuseCase(bool) {
  int *Old = sequence(16);
  EXPECT_OK(cudaFree(Old));
  int *New = sequence(16);
  // REUSED: the address was reused
  if (New == Old)
    puts("the address was reused");
  store<<<1, 1>>>(New, 15);
  EXPECT(result(New + 15) == -1);
}

int main(int Argc, char **Argv) {
  return runCases(
      Argc, Argv,
      {{"jump", jumpCase}, {"overrun", overrunCase}, {"reuse", reuseCase}});
}
