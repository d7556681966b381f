// The ignore list and the attribute remove a function's own checks, and no others.
//
// RUN: printf '[cuda-memory]\nfun:listed\n' > %t.fun
// RUN: printf '[address]\nfun:listed\n' > %t.other
// RUN: printf 'src:*ignored.cu\n' > %t.src
// RUN: printf '[cuda]\nmainfile:ignored.cu\n' > %t.main
// RUN: printf 'func:listed\n' > %t.typo
// DEFINE: %{check} = FileCheck %s --check-prefixes
// RUN: %device_sanitized -O2 -fsanitize-ignorelist=%t.fun %s -o - | %{check}=CHECK,REST,IGNORED
// RUN: %device_sanitized -O2 -fsanitize-ignorelist=%t.other %s -o - | %{check}=CHECK,REST,CHECKED
// RUN: %device_sanitized -O2 -fsanitize-ignorelist=%t.src %s -o - | %{check}=CHECK,IGNORED,NONE
// RUN: %device_sanitized -O2 -fsanitize-ignorelist=%t.main %s -o - | %{check}=CHECK,IGNORED,NONE
// RUN: not %device_sanitized -O2 -fsanitize-ignorelist=%t.typo %s -o - 2>&1 | %{check}=TYPO
// TYPO: error: {{.*}}.typo': line 1: 'func:listed': unknown prefix 'func:'
// RUN: %device_sanitized -O2 -Rpass-missed=cudasan -Xclang -verify %s -o /dev/null

#include <cudasan/cudasan.h>

// CHECK-LABEL: .entry listed(
// CHECKED: __cudasan_{{report|judge}}_group
// IGNORED-NOT: __cudasan_{{report|judge}}_group
extern "C" __global__ void listed(int *Out) { *Out = 1; }

CUDASAN_NO_SANITIZE static __device__ void trusted(int *Out) {
  *Out = 1; // expected-remark {{in the ignore list or marked}}
}
static __device__ void ordinary(int *Out) { *Out = 1; }

// CHECK-LABEL: .entry callsTrusted(
// CHECK-NOT: __cudasan_{{report|judge}}_group
extern "C" __global__ void callsTrusted(int *Out) { trusted(Out); }

// CHECK-LABEL: .entry callsOrdinary(
// REST: __cudasan_{{report|judge}}_group
// NONE-NOT: __cudasan_{{report|judge}}_group
extern "C" CUDASAN_NO_SANITIZE __global__ void callsOrdinary(int *Out) {
  ordinary(Out);
}
