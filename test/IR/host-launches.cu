// Host code tells the runtime of a failed launch whose status it discards, and
// of kernels that need the race shadow.
//
// BUILDS: -O0, -O2
// DEFINE: %{host} = %clangxx_gpu %build_flags --cuda-host-only -S -emit-llvm -Xclang -fcuda-include-gpubinary -Xclang %t.fatbin %s -o -
// RUN: echo > %t.fatbin
// RUN: %{host} | FileCheck %s --implicit-check-not=@__cudasan_checks_races \
// RUN:   --implicit-check-not='call void @__cudasan_launch_result_dropped'
// RUN: %{host} -Xclang -fgpu-default-stream=per-thread -fsanitize=cuda-race \
// RUN:   | FileCheck %s --check-prefixes=CHECK,RACE

// RACE: @__cudasan_checks_races = weak hidden {{.*}}constant i8 1

#include <cuda.h>

// CHECK-LABEL: define {{.*}}__device_stub__fill
// CHECK: [[STATUS:%.*]] = {{.*}}call {{.*}}@cudaLaunchKernel
// CHECK: icmp ne i32 [[STATUS]], 0
// CHECK: call void @__cudasan_launch_result_dropped(i32 [[STATUS]])
__global__ void fill() {}

struct CleansUp {
  ~CleansUp();
};

extern "C" {

// CHECK-LABEL: define {{.*}}@drops(
// CHECK-COUNT-9: call void @__cudasan_launch_result_dropped
void drops(const cudaLaunchConfig_t *Config, CUfunction Kernel) {
  const CleansUp NeedsInvokes;
  cudaLaunchKernel(fill, 1, 1, nullptr);
  (void)cudaLaunchKernel(static_cast<const void *>(Kernel), 1, 1, nullptr, 0,
                         0);
  cudaLaunchKernelEx(Config, fill);
  cudaLaunchKernelExC(Config, Kernel, nullptr);
  cudaLaunchCooperativeKernel(fill, 1, 1, nullptr);
  cuLaunchKernel(Kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);
  cuLaunchKernelEx(nullptr, Kernel, nullptr, nullptr);
  cuLaunchCooperativeKernel(Kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr);
  [[maybe_unused]] const cudaError_t Unread =
      cudaLaunchKernelExC(Config, Kernel, nullptr);
}

// CHECK-LABEL: define {{.*}}@reads(
cudaError_t reads(const cudaLaunchConfig_t *Config, cudaError_t *Kept) {
  if (cudaLaunchKernel(fill, 1, 1, nullptr) != cudaSuccess)
    return cudaErrorUnknown;
  *Kept = cudaLaunchKernelEx(Config, fill);
  const cudaError_t Status = cudaLaunchCooperativeKernel(fill, 1, 1, nullptr);
  return Status;
}
}

// CHECK: declare extern_weak void @__cudasan_launch_result_dropped(i32)
