// Wrappers of the calls that order streams, and that wait for them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "WrapStreams.inc"
#include "../Pools/Pools.h"
#include "../Wrap.h"
#include "Streams.h"

using namespace cudasan;

#define CUDASAN_WRAP_STREAM_CALLS(Suffix, Default)                             \
  CUDASAN_WRAP_STREAM_WAIT(cudaStreamSynchronize##Suffix, Default)             \
  CUDASAN_WRAP_STREAM_WAIT(cudaStreamQuery##Suffix, Default)                   \
  CUDASAN_WRAP_RECORD(cudaEventRecord##Suffix, Default)                        \
  CUDASAN_WRAP_RECORD(cudaEventRecordWithFlags##Suffix, Default)               \
  CUDASAN_WRAP_EVENT_DEPENDENCY(cudaStreamWaitEvent##Suffix, Default)          \
  CUDASAN_WRAP_GATE(cudaLaunchHostFunc##Suffix, Default)                       \
  CUDASAN_WRAP_GATE(cudaStreamAddCallback##Suffix, Default)                    \
  CUDASAN_WRAP_MAY_WAIT(cudaMemPrefetchAsync##Suffix)                          \
  CUDASAN_WRAP_MAY_WAIT(cudaMemPrefetchAsync_v2##Suffix)                       \
  CUDASAN_WRAP_MAY_WAIT(cudaStreamAttachMemAsync##Suffix)                      \
  CUDASAN_WRAP_MAY_WAIT(cudaGraphUpload##Suffix)

CUDASAN_FOR_EACH_DEFAULT(CUDASAN_WRAP_STREAM_CALLS)
CUDASAN_WRAP_DEVICE_WAIT(cudaDeviceSynchronize)
CUDASAN_WRAP_DEVICE_WAIT(cudaThreadSynchronize)
CUDASAN_WRAP_EVENT_WAIT(cudaEventSynchronize)
CUDASAN_WRAP_EVENT_WAIT(cudaEventQuery)
CUDASAN_WRAP_ELAPSED_TIME(cudaEventElapsedTime)
CUDASAN_WRAP_ELAPSED_TIME(cudaEventElapsedTime_v2)
CUDASAN_WRAP_STREAM_END(cudaStreamDestroy)
CUDASAN_WRAP_BEFORE(cudaEventDestroy, events().streams().eventDestroyed(A))
