// A race check replaces its cell in one atomic where the GPU has such a thing,
// and is inlined unless the kernel has many. Those call a copy for their kind.
//
// DEFINE: %{race} = %device_sanitized -fno-sanitize=cuda-memory -fsanitize=cuda-race --no-offload-arch=all %s -o -
// RUN: %{race} -O0 --offload-arch=sm_90 --cuda-feature=+ptx84 | FileCheck %s --check-prefix=WIDE
// RUN: %{race} -O0 --offload-arch=sm_89 | FileCheck %s --check-prefix=NARROW --implicit-check-not=b128
// WIDE: atom.{{.*}}.cas.b128
// NARROW: atom.{{.*}}.cas.b64
//
// RUN: %{race} -O2 --offload-arch=sm_90 -emit-llvm | FileCheck %s

__device__ int Words[1 << 16];

template <int Count> __device__ void write() {
#pragma unroll
  for (int I = 0; I < Count; ++I)
    Words[I * 256 + threadIdx.x] = I;
}

// This must not decide what the rest may use.
#if __CUDA_ARCH__ < 900
[[gnu::target("sm_100")]] __device__ int forNewerGpus() { return 1; }
#endif

// CHECK-LABEL: @few(
// CHECK-NOT: call {{.*}}@__cudasan_check_race
extern "C" __global__ void few() { write<16>(); }

// CHECK-LABEL: @many(
// CHECK-COUNT-128: call {{.*}}@__cudasan_check_race{{[0-9]+}}(
extern "C" __global__ void many() { write<128>(); }
