// One call of the CUDA API, from its entry point to its result.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_CPU_API_CALL_H
#define CUDASAN_RUNTIME_CPU_API_CALL_H

#include "CpuContext.h"

namespace cudasan::cpu {

enum class Needs : uint8_t {
  /// Works after a kernel has failed.
  Driver,
  Context,
};

enum class DefaultStream : uint8_t { Legacy, PerThread };

/// Who does a piece of work.
enum class Runner : uint8_t {
  Worker,
  /// The caller if there is nothing to wait for, and otherwise a worker.
  CallerIfReady,
  Caller,
};

/// Holds the context's lock except while it waits, which may end the life of
/// any object that the program has a handle to.
class Call {
public:
  explicit Call(DefaultStream Default = DefaultStream::Legacy);

  void begin(Needs What);
  cudaError_t succeed();
  /// Does not return from a refusal.
  cudaError_t failWith(const Failure &Why, const char *Name,
                       void *ReturnAddress);

  CUstream_st &stream(cudaStream_t Handle);
  /// The same for a stream that is to be given work or waited for, which a
  /// capture may forbid.
  CUstream_st &usableStream(cudaStream_t Handle);
  /// For what cannot be captured.
  CUstream_st &uncapturedStream(cudaStream_t Handle);
  /// Fails if a capture's mode forbids calls such as cudaMalloc.
  void requireSafeBesideCaptures();

  /// What is outstanding for a stream: for the legacy one, in others too.
  Operations outstanding(const CUstream_st &Stream) const;
  /// What the stream's next operation has to wait for.
  Operations dependencies(const CUstream_st &Stream) const;
  /// Makes an operation with those dependencies the stream's last.
  void append(CUstream_st &Stream, const OperationRef &Op, size_t Weight = 1);
  /// Queues the work, or adds it to the stream's capture.
  void submit(cudaStream_t Handle, Work W, Runner By = Runner::Worker);
  void submitTask(CUstream_st &Stream, Scheduler::Task Task);

  /// Waits, and writes out what kernels have printed.
  void drain(const OperationRef &Op);
  /// Also fails if a kernel has.
  void await(const OperationRef &Op);
  void awaitDevice() { await(Context.Queue.afterEverything()); }
  /// Fails with cudaErrorNotReady where await() would have to wait.
  void query(const Operations &Ops);

  CpuContext &Context;
  ThreadState &Thread;

private:
  const DefaultStream Default;
  Scheduler::Lock Held;
  OperationRef Backlog;
};

inline void requireDevice(int Ordinal) {
  require(Ordinal == 0, cudaErrorInvalidDevice);
}

void recordEvent(Call &Api, cudaEvent_t Event, cudaStream_t Handle);
/// Ends a capture that yields no graph.
void abandonCapture(CpuContext &Context, const Capture &Ended);

/// Ends the process, showing the stack from \p ReturnAddress outwards.
[[noreturn]] void refuseCall(const char *Name, void *ReturnAddress,
                             const std::string &Feature);

} // namespace cudasan::cpu

#endif
