// One call of the CUDA API, from its entry point to its result.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_CPU_API_CALL_H
#define CUDASAN_RUNTIME_CPU_API_CALL_H

#include "CpuContext.h"

namespace cudasan::cpu {

/// Which of CUDA's two APIs a call belongs to.
enum class Interface : uint8_t { Runtime, Driver };

enum class Needs : uint8_t {
  /// Works without a current context, and after a kernel has failed.
  Nothing,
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
  Call(Interface Of, DefaultStream Default);

  void begin(Needs What);
  cudaError_t succeed();
  /// Does not return from a refusal.
  cudaError_t failWith(const Failure &Why, const char *Name,
                       void *ReturnAddress);

  bool isOfDriver() const { return Of == Interface::Driver; }

  /// The thread's current context. Fails if it has none, or a destroyed one.
  CUctx_st &current() const;
  /// Fails if \p Handle is not a context's. The context may have ended.
  CUctx_st &known(CUctx_st *Handle) const;
  /// A context that is alive: the current one if \p Handle is null.
  CUctx_st &named(CUctx_st *Handle) const;
  /// Starts the primary context if need be, and retains it for the runtime API.
  CUctx_st &usePrimary();
  /// The kernel that a query is about; see Modules::findFunction.
  Function &function(const void *Handle);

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
  /// The context that work in \p Stream runs in.
  CUctx_st &contextOf(const CUstream_st &Stream) const {
    return Stream.Owner ? *Stream.Owner : current();
  }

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
  const Interface Of;
  const DefaultStream Default;
  /// The sanitizer polls and copies through the driver API, at moments that the
  /// program knows nothing of. Such a call returns a kernel's error, but must
  /// not make the program's next call fail, or write out what kernels printed.
  /// It is told by its form: a query, or a call on a stream without kernels.
  bool IsBystander = false;
  Scheduler::Lock Held;
  OperationRef Backlog;
};

inline void requireDevice(int Ordinal) {
  require(Ordinal == 0, cudaErrorInvalidDevice);
}

/// Frees what \p Ended owns, as cudaDeviceReset and cuCtxDestroy do.
void endContext(Call &Api, CUctx_st &Ended);
void recordEvent(Call &Api, cudaEvent_t Event, cudaStream_t Handle);
/// Ends a capture that yields no graph.
void abandonCapture(CpuContext &Context, const Capture &Ended);

/// Ends the process, showing the stack from \p ReturnAddress outwards.
[[noreturn]] void refuseCall(const char *Name, void *ReturnAddress,
                             const std::string &Feature);

} // namespace cudasan::cpu

#endif
