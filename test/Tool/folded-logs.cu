// Text folds a library's frames and long names, and JSON keeps them. Both are
// the same bug to `cudasan report` and to suppressions.
//
// The program is built in its own folder, below which `third_party` is.
// RUN: rm -rf %t && mkdir %t && cd %t && cp -r %s %S/Inputs/third_party .
// RUN: %clangxx_cpu -fsanitize=cuda-memory -fsanitize-recover=cuda-memory -O1 folded-logs.cu -o app
// RUN: %run --exit=1 ./app 2> text.log
// RUN: FileCheck %s < text.log
// RUN: env CUDASAN_OPTIONS=json_path=records%%r %run --exit=1 ./app
// RUN: grep '"function":"loops::assign(int&, int)"' records0
// RUN: grep '"kernel":"[^"]*Traits<unsigned long>' records0
//
// The tool prints the text as it was, and merges it with another run's record.
// RUN: %run --exit=1 %report text.log | grep -v 'Bug 1 of 1\|1 bug in\|^$' | diff - text.log
// RUN: %run --exit=1 %report text.log records0 | grep 'Bug 1 of 1, in 2 processes'
// RUN: %python %S/Inputs/mangle.py --cases=30 text.log -- %report
//
// A folded frame is matched at run time, and in text that has a record beside it.
// RUN: echo 'out-of-bounds:fun:loops::assign' > inner.supp
// RUN: env CUDASAN_OPTIONS=suppressions=inner.supp %run ./app
// RUN: %report --suppressions=inner.supp text.log records0 | grep '2 reports suppressed'
// RUN: %run --exit=1 %report --suppressions=inner.supp text.log
// Text alone has the outermost function of each run.
// RUN: echo 'out-of-bounds:fun:loops::store' > outer.supp
// RUN: %report --suppressions=outer.supp text.log
// An entry that is made from folded text works at run time.
// RUN: %run --exit=1 %report --format=suppressions text.log -o made.supp
// RUN: env CUDASAN_OPTIONS=suppressions=made.supp %run ./app

#include "third_party/Loops.h"

void fill(loops::Policy, int *Out) {
  // CHECK: by thread (4,0,0)
  // CHECK-NEXT: #0 fill(loops::{{.*}}<...>{{.*}}::operator()(int) folded-logs.cu:[[@LINE+4]]:
  // CHECK-NEXT: ... calls loops::store (2 library frames)
  // CHECK-NEXT: ... through loops::run (2 library frames)
  // CHECK-NEXT: | loops::forEach
  loops::forEach(5, [=] __device__(int I) { loops::store(Out[I], I); });
}

int main() {
  // CHECK: allocated by cudaMalloc at:
  // CHECK-NEXT: #0 main folded-logs.cu:[[@LINE+2]]
  // CHECK-NEXT: ... calls {{.*}}allocate{{.*}} (2 library frames)
  int *Out = loops::allocate(4);
  // CHECK-NEXT: kernel loops::run<{{.*}}...{{.*}}<<<(1,1,1), (5,1,1)>>> launched at:
  // CHECK-NEXT: #0 fill
  // CHECK-NEXT: ... calls {{.*}}forEach
  // CHECK-NEXT: #1 main
  // CHECK-NEXT: SUMMARY: {{.*}} folded-logs.cu:{{[0-9:]+}} in loops::run<{{.*}}...
  fill({}, Out);
  cudaDeviceSynchronize();
}
