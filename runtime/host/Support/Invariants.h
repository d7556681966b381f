// Assertions, and the annotations and checks of the session's lock.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_SUPPORT_INVARIANTS_H
#define CUDASAN_RUNTIME_HOST_SUPPORT_INVARIANTS_H

#include <cstdio>
#include <cstdlib>

/// Stays on in release builds: a runtime whose tables are wrong would go on to
/// accuse a correct program.
#define CUDASAN_CHECK(Condition)                                               \
  ((Condition) ? void()                                                        \
               : cudasan::checkFailed(#Condition, __FILE_NAME__, __LINE__))

// For Clang's -Wthread-safety, which the lint runs.
#ifdef __clang__
#define CUDASAN_LOCKING(...) __attribute__((__VA_ARGS__))
#else
#define CUDASAN_LOCKING(...)
#endif

namespace cudasan {

[[noreturn]] inline void checkFailed(const char *Condition, const char *File,
                                     int Line) {
  fprintf(stderr, "CudaSanitizer: internal error at %s:%d: %s does not hold\n",
          File, Line, Condition);
  abort();
}

/// Whether the calling thread holds the session's lock. Only the copy of the
/// runtime that owns the session sets or reads it.
inline thread_local bool HoldsSessionLock = false;

/// Starts each function that may wait for the device. A stream may be waiting
/// for another host thread, whose next CUDA call needs the lock.
inline void checkMayBlock() { CUDASAN_CHECK(!HoldsSessionLock); }

} // namespace cudasan

#endif
