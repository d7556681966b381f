// Device IR has names, columns and inlined frames although -g is not given.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// RUN: %clangxx_gpu -O2 -g0 -gno-column-info -fdiscard-value-names \
// RUN:   -fsanitize-cuda-kernel-exclude=fill --cuda-device-only -S -emit-llvm %s -o - | FileCheck %s

// They stay out of the PTX, where they would change the machine code.
// RUN: %clangxx_gpu --cuda-device-only -S %s -o - | not grep -w -F -e .loc -e .file

// CHECK: define {{.*}}fill{{.*}} %Out)
// CHECK: !DILocation(line: [[@LINE+1]], column: 44, {{.*}}inlinedAt:
__device__ void store(int *Where) { *Where = 1; }
__global__ void fill(int *Out) { store(Out); }
