// Reports are saved as JSON Lines, merged, suppressed and coloured.
//
// RUN: %clangxx_sanitized -O2 -fsanitize-recover=cuda-memory %s -o %t
//
// RUN: %run --silent %t
// RUN: rm -rf %t.d
// RUN: env CUDASAN_OPTIONS=json_path=%t.d/%%q{JOB}-%%r.json:log_path=%t.d/%%p.log JOB=a %run --silent --exit=1 %t all
// RUN: %python -m json.tool --json-lines %t.d/a-0.json | FileCheck %s --check-prefix=JSON
// JSON: "cudasan": 1,
// JSON-NEXT: "type": "start",
// JSON: "type": "error",
// JSON: "kind": "out-of-bounds",
// JSON-NEXT: "kernel": "void math::scale<int>(int*, int)",
// JSON: "operation": "WRITE",
// JSON: "function": "store(int*, int)",
// JSON: "size": 16,
// JSON-NEXT: "offset": 16,
// JSON: "role": "allocated",
// JSON: "kind": "double-free",
//
// A process's text and its JSON are one report, and a second process adds none.
// RUN: env CUDASAN_OPTIONS=json_path=%t.d/ %run --exit=1 %t all 2>/dev/null
// RUN: %run --exit=1 %report %t.d | FileCheck %s --check-prefix=MERGED
// MERGED: Bug 1 of 2, in 2 processes
// MERGED: Bug 2 of 2, in 2 processes
// MERGED: 2 bugs in 3 logs
//
// What is generated suppresses, in the process and afterwards.
// RUN: %run --exit=1 %report --format=suppressions -o %t.supp %t.d
// RUN: env CUDASAN_OPTIONS=suppressions=%t.supp %run --silent %t all
// RUN: %run %report --suppressions=%t.supp %t.d | FileCheck %s --check-prefix=HIDDEN
// HIDDEN: 0 bugs in 3 logs; 4 reports suppressed
//
// RUN: env CUDASAN_OPTIONS=gen_suppressions=1 %run --exit=1 %t all 2>&1 | FileCheck %s --check-prefix=GENERATED
// GENERATED: suppress with out-of-bounds:fun:store
// GENERATED: suppress with double-free:fun:freeTwice
//
// An entry hides its own kind only.
// RUN: printf '*:kernel:scale\r\n\r\n  leak : src : saved.cu  # later\r\n' > %t.supp
// RUN: env CUDASAN_OPTIONS=suppressions=%t.supp:print_suppressions=1 %run --exit=1 %t all 2>&1 | FileCheck %s --check-prefix=SOME --implicit-check-not=out-of-bounds
// SOME: ERROR: CudaSanitizer: double-free
// SOME: .supp:1: *:kernel:scale matched 1 report
// SOME: .supp:3: leak:src:saved.cu matched nothing
//
// RUN: echo 'out-of-bound:fun:store' > %t.supp
// RUN: env CUDASAN_OPTIONS=suppressions=%t.supp %run --exit=1 %t 2>&1 | FileCheck %s --check-prefix=TYPO
// TYPO: .supp:1: in 'out-of-bound:fun:store': {{.*}}did you mean 'out-of-bounds'?
//
// RUN: env TERM=xterm %run script -qc "%t all" /dev/null | tr '\033' @ | FileCheck %s --check-prefix=COLOUR
// RUN: env TERM=xterm NO_COLOR=1 %run script -qc "%t all" /dev/null | tr '\033' @ | FileCheck %s --check-prefix=PLAIN
// RUN: env CUDASAN_OPTIONS=color=always %run --exit=1 %t all 2>&1 | tr '\033' @ | FileCheck %s --check-prefix=COLOUR
// COLOUR: @[1;31m=={{[0-9]+}}==ERROR
// PLAIN: {{^}}=={{[0-9]+}}==ERROR

#include "../Inputs/Cases.h"

__device__ void store(int *Out, int I) { Out[I] = -1; }

namespace math {
template <class T> __global__ void scale(T *Out, int I) { store(Out, I); }
} // namespace math

__attribute__((noinline)) static void freeTwice(int *Block) {
  cudaFree(Block);
  cudaFree(Block);
}

int main(int Argc, char **) {
  const bool Bug = Argc > 1;
  int *Out = sequence(4);
  math::scale<<<1, 1>>>(Out, Bug ? 4 : 3);
  waitForKernels();
  if (Bug)
    freeTwice(Out);
}
