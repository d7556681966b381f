// A library that was built without the sanitizer frees one of our allocations,
// and allocates a larger one. A checked executable sees both calls. They go
// unseen in a plain executable, or under RTLD_DEEPBIND: then the address comes
// back at once, and its old bounds must not be held against it.
//
// REQUIRES: gpu
// RUN: rm -rf %t && mkdir %t
// RUN: %clangxx_plain -O2 -DLIBRARY -fPIC -shared %s -o %t/libgrow.so
// RUN: %clangxx_sanitized -O2 -fPIC -c %s -o %t/main.o
// RUN: %clangxx_sanitized %t/main.o -o %t/checked
// RUN: %clangxx_sanitized -shared %t/main.o -o %t/libchecked.so
// RUN: %real_clangxx -o %t/plain -L%t -lchecked '-Wl,-rpath,$ORIGIN'
//
// RUN: %run %t/checked %t/libgrow.so local none 2>&1 | FileCheck %s --check-prefix=MOVED
// RUN: %run --exit=1 %t/checked %t/libgrow.so local stale 2>&1 | FileCheck %s --check-prefix=STALE
// RUN: %run --exit=1 %t/checked %t/libgrow.so local overflow 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: %run %t/checked %t/libgrow.so deep none 2>&1 | FileCheck %s --check-prefix=SAME
// RUN: %run --exit=1 %t/checked %t/libgrow.so deep overflow 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: %run %t/plain %t/libgrow.so local none 2>&1 | FileCheck %s --check-prefix=SAME
// RUN: %run --exit=1 %t/plain %t/libgrow.so local overflow 2>&1 | FileCheck %s --check-prefix=OVERFLOW

// MOVED: another address
// SAME: the same address
// STALE: ERROR: CudaSanitizer: use-after-free WRITE of size 4
// STALE: freed by cuMemFree at:
// OVERFLOW: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4
// OVERFLOW: is 0 bytes after the 512-byte allocation

#include "../Inputs/Cases.h"

#include <dlfcn.h>
#include <string_view>

#ifdef LIBRARY
extern "C" int *grow(int *Old, int Count) {
  EXPECT_OK(cudaFree(Old));
  return unwritten<int>(Count);
}
#else
__global__ void fill(int *Out) { Out[threadIdx.x] = -1; }

int main(int, char **Argv) {
  const std::string_view Binding = Argv[2], Bug = Argv[3];
  void *Library =
      dlopen(Argv[1], RTLD_NOW | (Binding == "deep" ? RTLD_DEEPBIND : 0));
  EXPECT(Library != nullptr);
  auto *Grow = reinterpret_cast<int *(*)(int *, int)>(dlsym(Library, "grow"));
  int *Small = sequence(4);
  fill<<<1, 4>>>(Small);
  // As large as the small block with its padding.
  int *Large = Grow(Small, 128);
  puts(Large == Small ? "the same address" : "another address");
  fill<<<1, 128 + (Bug == "overflow")>>>(Large);
  if (Bug == "stale")
    fill<<<1, 4>>>(Small);
  EXPECT(result(Large + 127) == -1);
  EXPECT_OK(cudaFree(Large));
}
#endif
