// Keeps a thread's exit from hanging in the driver.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_DEVICE_THREADEXIT_H
#define CUDASAN_RUNTIME_HOST_DEVICE_THREADEXIT_H

namespace cudasan {

/// Has the calling thread wait, as it exits, for its per-thread stream in the
/// current context.
///
/// Driver 580 deadlocks, with its context's locks held, if a thread exits while
/// that stream has unfinished work behind a stream-ordered allocation. A plain
/// program hangs too, after `kernel; cudaMallocAsync; cudaFreeAsync`. But ours
/// would hang more often, since each such allocation and free queues a write of
/// the block's bounds.
void drainOwnStreamAtThreadExit();

} // namespace cudasan

#endif
