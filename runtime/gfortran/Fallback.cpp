// Says so when a gfortran program's offloaded regions have run on the host.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <cstdio>
#include <cstdlib>
#include <strings.h>
#include <unistd.h>

extern "C" {
/// GCC's table of the offloaded regions in this executable or library.
__attribute__((weak,
               visibility("hidden"))) extern void *const __offload_func_table[],
    *const __offload_funcs_end[];
// NOLINTNEXTLINE(readability-identifier-naming): the name is OpenMP's.
__attribute__((weak)) int omp_get_num_devices();

/// Tells the host runtime that this program's kernels check their subscripts.
__attribute__((visibility("hidden"))) extern const char __cudasan_gfortran = 1;
}

/// libgomp falls back without a word. Asking it at the start would have CUDA
/// look for GPUs before the program has chosen one.
__attribute__((destructor)) static void warnOfFallback() {
  if (&__offload_func_table[0] == &__offload_funcs_end[0] ||
      !omp_get_num_devices)
    return;
  const char *Wanted = getenv("ACC_DEVICE_TYPE");
  if (!omp_get_num_devices() || (Wanted && !strcasecmp(Wanted, "host")))
    fprintf(stderr,
            "==%d==WARNING: CudaSanitizer: libgomp used no GPU, so offloaded "
            "regions ran on the host\n",
            getpid());
}
