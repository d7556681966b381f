// The ways to end a process that run no exit handlers, for a preloaded library.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Python's multiprocessing ends each of its workers in this way.

#include "host/Session/Session.h"
#include "host/Support/ProcessWide.h"

#include <dlfcn.h>

using namespace cudasan;

static int finalStatus(int Status) {
  Session *Started = startedSession();
  return Started ? Started->exitingAbruptly(Status) : Status;
}

#pragma GCC visibility push(default)
extern "C" {

// NOLINTBEGIN(readability-identifier-naming)
void _exit(int Status) { exitAtOnce(finalStatus(Status)); }
void _Exit(int Status) noexcept { exitAtOnce(finalStatus(Status)); }
void quick_exit(int Status) noexcept {
  reinterpret_cast<void (*)(int)>(libcDlsym()(RTLD_NEXT, "quick_exit"))(
      finalStatus(Status));
  __builtin_unreachable();
}

/// Tells Process.cpp that this copy is in every child process, whether that
/// uses CUDA or not.
[[gnu::visibility("hidden")]] extern const char __cudasan_is_preloaded = 1;
// NOLINTEND(readability-identifier-naming)

} // extern "C"
#pragma GCC visibility pop
