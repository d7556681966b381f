// What an executable, or the preloaded library, exports to see every CUDA call.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Every CUDA call ends in the driver API. A library that was linked with -lcuda
// binds to the functions below. cudart and NVIDIA's other libraries find
// cuGetProcAddress with dlsym, and all else with that. The symbols are weak, so
// a program keeps any that it defines itself.

#include "host/Intercept/Jump.h"

#include <cuda.h>

#define CUDASAN_ROW(Id, Name, ...)                                             \
  CUDASAN_JUMP(".weak", Name, "__cudasan_export_" #Id)
#include "Table.inc"

// Asks __cudasan_choose_dlsym where to go, and goes there with the caller's
// arguments and return address.
asm(R"(
.pushsection .text
.weak dlsym
.globl __cudasan_dlsym
.hidden __cudasan_dlsym
.type dlsym, @function
.p2align 4
dlsym:
__cudasan_dlsym:
  .cfi_startproc
  sub $24, %rsp
  .cfi_adjust_cfa_offset 24
  mov %rdi, (%rsp)
  mov %rsi, 8(%rsp)
  call __cudasan_choose_dlsym
  mov (%rsp), %rdi
  mov 8(%rsp), %rsi
  add $24, %rsp
  .cfi_adjust_cfa_offset -24
  jmp *%rax
  .cfi_endproc
.size dlsym, . - dlsym
.popsection
)");
