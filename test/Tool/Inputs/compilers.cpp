// Stands in for NVRTC and nvJitLink, and prints the options that it is given.

#include <cstdio>

#define COMPILER(Name)                                                         \
  extern "C" int Name(void *, unsigned Count, const char *const *Options) {    \
    std::printf(#Name ":");                                                    \
    for (unsigned I = 0; I < Count; ++I)                                       \
      std::printf(" %s", Options[I]);                                          \
    std::puts("");                                                             \
    return 0;                                                                  \
  }
// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
COMPILER(nvrtcCompileProgram)
COMPILER(__nvJitLinkCreate_13_0)
// NOLINTEND(readability-identifier-naming)
