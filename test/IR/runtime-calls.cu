// ptxas compiles the device runtime once for a file, unless that would harm the
// program's own calls. The slow path that comes back is then called indirectly.
//
// DEFINE: %{assemble} = %clangxx_gpu --cuda-device-only -nogpuinc -nogpulib -include %S/Inputs/Cuda.h -O2 -c %s -o %t
// DEFINE: %{copies} = llvm-readelf --symbols --wide %t | FileCheck %s --check-prefix
// RUN: %{assemble} && %{copies}=ONCE
// RUN: %{assemble} -DDIVIDES && %{copies}=EACH
// RUN: %{assemble} -DDIVIDES -DMANY && %{copies}=ONCE
// RUN: %{assemble} -DDIVIDES -DMANY -fsanitize-cuda-kernel-exclude=first && %{copies}=EACH
// RUN: %{assemble} -DMANY -fsanitize-cuda-kernel-exclude=first && %{copies}=ONCE
// RUN: %{assemble} -DCALLS -DMANY && %{copies}=EACH
// RUN: %{assemble} -DCALLS -O0 && %{copies}=ONCE
// RUN: %{assemble} -DRECURSES -O0 && %{copies}=EACH
// ONCE: {{ }}__cudasan_judge_group{{$}}
// EACH: $__cudasan_judge_group{{$}}
//
// RUN: %device_sanitized -O2 -DDIVIDES %s -o - | FileCheck %s --check-prefix=INDIRECT --implicit-check-not='call.uni __cudasan_judge'
// INDIRECT: ld.global{{.*}} [__cudasan_judge_group_address]
//
// The program's own choice of ptxas stands.
// RUN: not %{assemble} --ptxas-path=%t.missing 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: cudasan-ptxas: error: cannot run '{{.*}}.missing': No such file

// It stays in the PTX whether it is called or not.
__device__ __noinline__ float twice(float X) { return 2 * X; }

#ifdef RECURSES
__device__ float power(float X, int N) { return N ? X * power(X, N - 1) : 1; }
#endif

extern "C" __global__ void first(float *Data, float Factor) {
#if defined(DIVIDES)
  Data[threadIdx.x] /= Factor;
#elif defined(CALLS)
  Data[threadIdx.x] = twice(Factor);
#elif defined(RECURSES)
  Data[threadIdx.x] = power(Factor, threadIdx.x);
#else
  Data[threadIdx.x] *= Factor;
#endif
}

#ifdef MANY
template <int Value> __global__ void store(int *Out) { *Out = Value; }
#define FOUR(First)                                                            \
  template __global__ void store<First>(int *);                                \
  template __global__ void store<(First) + 1>(int *);                          \
  template __global__ void store<(First) + 2>(int *);                          \
  template __global__ void store<(First) + 3>(int *);
FOUR(0) FOUR(4)
#endif
