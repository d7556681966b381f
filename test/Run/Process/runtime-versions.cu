// A library whose copy of the runtime has another version is refused as it is
// loaded, before any of its code runs.
//
// RUN: rm -rf %t && mkdir %t
// RUN: %clangxx_sanitized -O1 -DLIBRARY -fPIC -shared %s -o %t/libsame.so
// RUN: %python %S/Inputs/change_version.py %t/libsame.so %t/libother.so
// RUN: %clangxx_sanitized -O1 -c %s -o %t/main.o
// RUN: %clangxx_sanitized %t/main.o -o %t/checked
// RUN: %clangxx_sanitized %t/main.o -o %t/linked -L%t -Wl,--no-as-needed -lother '-Wl,-rpath,$ORIGIN'
// RUN: %real_clangxx -x c++ %s -o %t/plain
//
// RUN: %run %t/checked %t/libsame.so 2>&1 | FileCheck %s --check-prefix=RAN
// RUN: %run --exit=1 %t/checked %t/libother.so 2>&1 | FileCheck %s -DFIRST=checked
// RUN: %run --exit=1 %t/linked 2>&1 | FileCheck %s -DFIRST=linked
//
// Either version works alone.
// RUN: %run %t/plain %t/libother.so 2>&1 | FileCheck %s --check-prefix=RAN
// RUN: %run --exit=1 %t/plain %t/libsame.so %t/libother.so 2>&1 | FileCheck %s -DFIRST=libsame.so

// RAN-NOT: CudaSanitizer
// RAN: the library has started
// RAN-NEXT: the kernel has run
// CHECK: CudaSanitizer: '{{.*}}/[[FIRST]]' and '{{.*}}/libother.so' were linked by different builds of cudasan, {{.*}}; rebuild both with one
// CHECK-NOT: {{.}}

#ifdef LIBRARY
#include "../Inputs/Cases.h"

__global__ void fill(int *Out) { *Out = 7; }

__attribute__((constructor)) static void start() {
  fputs("the library has started\n", stderr);
}

extern "C" void launch() {
  int *Out = sequence(1);
  fill<<<1, 1>>>(Out);
  EXPECT(result(Out) == 7);
  fputs("the kernel has run\n", stderr);
}
#else
#include <dlfcn.h>

int main(int Argc, char **Argv) {
  for (int I = 1; I < Argc; ++I)
    reinterpret_cast<void (*)()>(dlsym(dlopen(Argv[I], RTLD_NOW), "launch"))();
}
#endif
