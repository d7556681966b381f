// The plugin works in an unwrapped Clang, with none of the driver's flags.
//
// BUILDS: -O0, -O2
// RUN: %device_plain %build_flags -fpass-plugin=%plugin %s -o %t.ptx
// RUN: FileCheck %s --input-file=%t.ptx --implicit-check-not=//cudasan
// RUN: %ptxas --gpu-name %arch %t.ptx -o /dev/null

// CHECK-DAG: __cudasan_kernels[
// CHECK-DAG: __cudasan_{{report|judge}}_group
extern "C" __global__ void fill(int *Out) { Out[threadIdx.x] = 1; }
