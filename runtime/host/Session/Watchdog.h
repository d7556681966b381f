// Gets reports out of a program that hangs, crashes or is killed.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_SESSION_WATCHDOG_H
#define CUDASAN_RUNTIME_HOST_SESSION_WATCHDOG_H

#include "LockedSession.h"

namespace cudasan {

/// Starts a thread that looks for faults every few milliseconds, and has the
/// fatal signals that the program does not handle wait for it. A second call
/// does nothing.
void startWatchdog(LockedSession &Watched);

/// Before _exit: has the watchdog wait for running kernels, and report. In a
/// signal handler, it only lets out what kernels have recorded already.
/// Async-signal-safe.
void reportBeforeAbruptExit();

} // namespace cudasan

#endif
