// Links that would lose the runtime or the device code if done naively.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// RUN: rm -rf %t && split-file %s %t && cd %t
// RUN: %clangxx_gpu -fgpu-rdc -c kernel.cu callee.cu
// RUN: llvm-ar rc libkernels.a kernel.o callee.o

// Device code is found in an archive, with no -fgpu-rdc on the link line.
// RUN: %cudasan_clangxx -fsanitize=cuda-memory main.cpp -L. -lkernels -o app
// RUN: llvm-readelf -S app | FileCheck %s --check-prefix=DEVICE
// RUN: llvm-readelf -d app | not grep -e libcudart -e LLVM
// DEVICE: .nvFatBinSegment

// A moved copy wraps CUDA's calls from its own files, whatever its path holds.
// The user's choice of cudart stands.
// RUN: mkdir -p 'a b,c/lib' && cp -a %prefix/bin 'a b,c' && cp -a %prefix/lib/cudasan 'a b,c/lib'
// RUN: '%t/a b,c/bin/clang++' -fsanitize=cuda-memory main.cpp -Wl,--as-needed libkernels.a -lcudart -o app
// RUN: llvm-objdump -d --disassemble-symbols=launch app | FileCheck %s --check-prefix=WRAPPED
// RUN: llvm-readelf -d app | FileCheck %s --check-prefix=SHARED
// WRAPPED: <__wrap_cudaMalloc
// SHARED: libcudart.so

// A response file may expand to more than a command line can hold.
// RUN: awk 'BEGIN { printf "-fsanitize=cuda-memory -DLONG=%%0200000d", 7 }' > long.rsp
// RUN: %cudasan_clangxx @long.rsp -E -dM main.cpp | FileCheck %s --check-prefix=LONG
// LONG: #define LONG 000{{0*}}7
// LONG: #define __CUDASAN__ 1

//--- kernel.cu
__device__ int next(int);
__global__ void fill(int *Out) { *Out = next(1); }
extern "C" void launch() {
  int *Out;
  cudaMalloc((void **)&Out, sizeof(int));
  fill<<<1, 1>>>(Out);
}

//--- callee.cu
__device__ int next(int Value) { return Value + 1; }

//--- main.cpp
extern "C" void launch();
int main() { launch(); }
