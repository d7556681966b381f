// Under `cudasan run`, NVRTC and nvJitLink get -lineinfo, which makes their
// cubins keep the PTX. That holds for calls by name and through dlsym.
//
// RUN: rm -rf %t.d && mkdir %t.d
// RUN: %real_clangxx -shared -fPIC %S/Inputs/compilers.cpp -o %t.d/libnvrtc.so
// RUN: %real_clangxx -x c++ %s -L%t.d -lnvrtc -Wl,-rpath=%t.d -o %t
// RUN: %run %prefix/bin/cudasan run %t | FileCheck %s --match-full-lines
// CHECK: nvrtcCompileProgram: -O3 -lineinfo
// CHECK-NEXT: nvrtcCompileProgram: -O3 -G
// CHECK-NEXT: __nvJitLinkCreate_13_0: -lineinfo
// CHECK-NEXT: nvrtcCompileProgram: -O3 -lineinfo
// CHECK-NEXT: __nvJitLinkCreate_13_0: -O3 -lineinfo

#include <dlfcn.h>
#include <initializer_list>

using Compile = int(void *, unsigned, const char *const *);
// NOLINTNEXTLINE(readability-identifier-naming): the names are NVIDIA's.
extern "C" Compile nvrtcCompileProgram, __nvJitLinkCreate_13_0;

int main() {
  const char *Options[] = {"-O3", "-G"};
  int Failures = nvrtcCompileProgram(nullptr, 1, Options);
  Failures += nvrtcCompileProgram(nullptr, 2, Options);
  Failures += __nvJitLinkCreate_13_0(nullptr, 0, nullptr);

  void *Library = dlopen("libnvrtc.so", RTLD_LAZY);
  for (const char *Name : {"nvrtcCompileProgram", "__nvJitLinkCreate_13_0"})
    Failures +=
        reinterpret_cast<Compile *>(dlsym(Library, Name))(nullptr, 1, Options);
  return Failures;
}
