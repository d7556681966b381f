// Accesses through a lambda's captures are checked, and keep their frames, when
// the sanitizer inlines a function that LLVM has found too large.
//
// BUILDS: -O0, -O2
// DEFINE: %{never} = -mllvm -inline-threshold=-9999 -mllvm -inlinehint-threshold=-9999
// RUN: %clangxx_sanitized %build_flags %{never} %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t local 2>&1 | FileCheck %s --check-prefix=LOCAL
// RUN: %run --exit=1 %t global 2>&1 | FileCheck %s --check-prefix=GLOBAL

#include "../Inputs/Cases.h"

__global__ void copyTwice(int *Out, int From, int To) {
  int Table[4] = {From, 5, 6, 7};
  const int *Row = Table;
  auto Copy = [&](int Step) {
    // LOCAL: ERROR: CudaSanitizer: out-of-bounds READ of size 4 in local memory
    // LOCAL: #0 {{.*}}operator(){{.*}}.cu:[[@LINE+1]]:
    const int Value = Row[From + Step];
    // GLOBAL: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
    // GLOBAL: #0 {{.*}}operator(){{.*}}.cu:[[@LINE+1]]:
    Out[To + Step] = Value;
  };
  Copy(0);
  // LOCAL-NEXT: #1 copyTwice({{.*}}) {{.*}}.cu:[[@LINE+2]]:
  // GLOBAL-NEXT: #1 copyTwice({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  Copy(1);
}

static void copyAt(int From, int To) {
  int *Out = sequence(16);
  copyTwice<<<1, 1>>>(Out, From, To);
  EXPECT(result(Out + 14) == 6 && result(Out + 15) == 7);
}

// LOCAL: the access is 0 bytes after the 16-byte local variable 'Table'
static void localCase(bool Bug) { copyAt(Bug ? 3 : 2, 14); }

// GLOBAL: is 0 bytes after the 64-byte allocation
static void globalCase(bool Bug) { copyAt(2, Bug ? 15 : 14); }

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv, {{"local", localCase}, {"global", globalCase}});
}
