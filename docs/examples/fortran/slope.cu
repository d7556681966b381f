// A kernel that reads past a column's end, and stays inside the allocation.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <ISO_Fortran_binding.h>
#include <cudasan/cudasan.h>

__global__ void differences(cudasan::view<float, 2> a) {
  const int i = a.lower(0) + blockIdx.x * blockDim.x + threadIdx.x;
  // The last element has no next one: this should be i < a.upper(0).
  if (i <= a.upper(0))
    a(i, 1) = a(i + 1, -1) - a(i, -1);
}

extern "C" void slope(const CFI_cdesc_t *array) {
  const cudasan::view<float, 2> a(array, "a");
  differences<<<(a.extent(0) + 255) / 256, 256>>>(a);
  cudaDeviceSynchronize();
}
