// A plain library's calls are seen, however it finds the driver's functions:
// from a checked executable, and from a plain one under the preloaded runtime.
// The driver is a mock, so this tests the build for the GPU on any machine.
//
// REQUIRES: lld
// DEFINE: %{plain} = %real_clangxx -O1 -I%cuda_root/include
// DEFINE: %{link} = -L%t '-Wl,-rpath,$ORIGIN'
// RUN: rm -rf %t && mkdir %t && cp %prefix/lib/cudasan/libcudasan-preload.so %t
// RUN: %{plain} -fPIC -shared %S/../Inputs/MockDriver.cpp -o %t/libcuda.so.1 -Wl,-Bsymbolic,-soname,libcuda.so.1
// RUN: %{plain} -fPIC -shared -DLIBRARY %s -o %t/libuser.so %{link} -l:libcuda.so.1
// RUN: %{plain} -c %s -o %t/main.o
// RUN: %{plain} %t/main.o -o %t/plain %{link} -luser
// RUN: %clangxx_gpu %t/main.o -o %t/bfd -fuse-ld=bfd %{link} -luser
// RUN: %clangxx_gpu %t/main.o -o %t/lld -fuse-ld=lld %{link} -luser
// RUN: %clangxx_gpu %t/main.o -o %t/asan -fsanitize=address %{link} -luser
// RUN: %{plain} -DOPENS %s -c -o %t/opens.o
// RUN: %clangxx_gpu %t/opens.o -o %t/opens %{link}
//
// Alone, the mock refuses the second free, and nothing notices the copy.
// RUN: %run %t/plain symbol bugs 2>&1 | FileCheck %s --check-prefix=ALONE
// ALONE: {{^}}the copy gave 0, and the second free 1
//
// DEFINE: %{program} =
// DEFINE: %{test} = \
// DEFINE:   %run --silent %{program} symbol none && \
// DEFINE:   %run --silent %{program} dlsym none && \
// DEFINE:   %run --silent %{program} proc-address none && \
// DEFINE:   %run --exit=1 %{program} symbol bugs 2>&1 | FileCheck %s && \
// DEFINE:   %run --exit=1 %{program} dlsym bugs 2>&1 | FileCheck %s && \
// DEFINE:   %run --exit=1 %{program} proc-address bugs 2>&1 | FileCheck %s
// REDEFINE: %{program} = %t/bfd
// RUN: %{test}
// REDEFINE: %{program} = %t/lld
// RUN: %{test}
// REDEFINE: %{program} = %t/asan
// RUN: %{test}
// REDEFINE: %{program} = %t/opens
// RUN: %{test}
// REDEFINE: %{program} = env LD_PRELOAD=%t/libcudasan-preload.so %t/plain
// RUN: %{test}
// Two copies of the runtime report each error once.
// REDEFINE: %{program} = env LD_PRELOAD=%t/libcudasan-preload.so %t/bfd
// RUN: %{test}

// CHECK-NOT: {{.}}
// CHECK: {{^==[0-9]+}}==ERROR: CudaSanitizer: api-range WRITE of size 17 in global memory
// CHECK-NEXT: by cuMemcpyHtoD{{$}}
// CHECK-NEXT: #0 useDriver
// CHECK: is 0 bytes after the 16-byte allocation
// CHECK-NEXT: allocated by cuMemAlloc at:
// CHECK-NEXT: #0 useDriver
// CHECK-NOT: ERROR
// CHECK: ERROR: CudaSanitizer: double-free of 0x{{.*}} by cuMemFree
// CHECK: freed by cuMemFree at:
// CHECK-NOT: ERROR
// CHECK: the copy gave 1, and the second free 1

#include "../Inputs/Routes.h"

#include <cstdio>
#include <cstring>

extern "C" int useDriver(Route Way, bool Bugs);

#ifdef LIBRARY
int useDriver(Route Way, bool Bugs) {
  const char Text[] = "sixteen letters!";
  CUdeviceptr Block = 0;
  if (FIND(Way, cuMemAlloc)(&Block, 16) ||
      FIND(Way, cuMemcpyHtoD)(Block, Text, 16) ||
      memcmp(reinterpret_cast<void *>(Block), Text, 16) != 0)
    return 2;
  const int Copied = FIND(Way, cuMemcpyHtoD)(Block, Text, 16 + Bugs);
  if (FIND(Way, cuMemFree)(Block))
    return 2;
  if (Bugs)
    fprintf(stderr, "the copy gave %d, and the second free %d\n", Copied,
            FIND(Way, cuMemFree)(Block));
  return 0;
}
#else
int main(int, char **Argv) {
#ifdef OPENS
  // The linker has not seen which functions this library needs.
  auto *Use = reinterpret_cast<decltype(&useDriver)>(
      dlsym(dlopen("libuser.so", RTLD_NOW), "useDriver"));
#else
  auto *Use = useDriver;
#endif
  return Use(!strcmp(Argv[1], "symbol")  ? Route::Symbol
             : !strcmp(Argv[1], "dlsym") ? Route::Dlsym
                                         : Route::ProcAddress,
             !strcmp(Argv[2], "bugs"));
}
#endif
