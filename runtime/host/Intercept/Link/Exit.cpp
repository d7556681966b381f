// Wraps the ways to end a process that run no exit handlers.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Session/Session.h"

#define CUDASAN_WRAP_EXIT(Name)                                                \
  extern "C" [[noreturn]] void __real_##Name(int);                             \
  extern "C" void __wrap_##Name(int Status) {                                  \
    __real_##Name(cudasan::session().exitingAbruptly(Status));                 \
  }
CUDASAN_WRAP_EXIT(_exit)
CUDASAN_WRAP_EXIT(_Exit)
CUDASAN_WRAP_EXIT(quick_exit)
