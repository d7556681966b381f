// The ignore list and CUDASAN_NO_SANITIZE exempt a function's own accesses, and
// neither its callers' nor its callees', even after inlining.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags -fsanitize-ignorelist=%S/../Inputs/ignorelist.txt %s -o %t
// RUN: %run --silent %t
// RUN: %run --silent %t exempt
// RUN: %run --exit=1 %t caller 2>&1 | FileCheck %s --check-prefix=CALLER
// RUN: %run --exit=1 %t callee 2>&1 | FileCheck %s --check-prefix=CALLEE

#include "../Inputs/Cases.h"
#include "../Inputs/Vendor.h"

#include <cudasan/cudasan.h>

#ifndef __CUDASAN__
#error "the driver defines __CUDASAN__"
#endif

__device__ void putListed(int *To, int I) { To[I] = -1; }

__device__ void putChecked(int *To, int I) {
  // CALLEE: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // CALLEE: #0 putChecked(int*, int) {{.*}}.cu:[[@LINE+1]]:
  To[I] = -1;
}

CUDASAN_NO_SANITIZE __device__ void putMarked(int *To, int Own, int InCallee) {
  To[Own] = -1;
  putChecked(To, InCallee);
}

__global__ void putAll(int *Out, int Exempt, int InCaller, int InCallee) {
  putListed(Out, Exempt);
  putVendor(Out, Exempt);
  putMarked(Out, Exempt, InCallee);
  // CALLER: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // CALLER: #0 putAll({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  Out[InCaller] = -1;
}

static void putAt(int Exempt, int InCaller, int InCallee) {
  int *Out = sequence(4);
  putAll<<<1, 1>>>(Out, Exempt, InCaller, InCallee);
  EXPECT(result(Out + 3) == -1);
}

// The stray stores land in the allocation's padding, and harm nothing.
static void exemptCase(bool Bug) { putAt(Bug ? 4 : 3, 3, 3); }
static void callerCase(bool Bug) { putAt(3, Bug ? 4 : 3, 3); }
static void calleeCase(bool Bug) { putAt(3, 3, Bug ? 4 : 3); }

int main(int Argc, char **Argv) {
  return runCases(
      Argc, Argv,
      {{"exempt", exemptCase}, {"caller", callerCase}, {"callee", calleeCase}});
}
