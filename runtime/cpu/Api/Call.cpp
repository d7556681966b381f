// One call of the CUDA API, from its entry point to its result.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Call.h"

#include "host/Session/Session.h"

#include <utility>

namespace cudasan::cpu {

void fail(cudaError_t Error) { throw Failure{Error, {}}; }

void refuse(std::string Feature) {
  throw Failure{cudaErrorNotSupported, std::move(Feature)};
}

void refuseCall(const char *Name, void *ReturnAddress,
                const std::string &Feature) {
  session().unsupported(HostCall::capture({Name, ReturnAddress}), Feature);
  std::abort();
}

/// The two APIs number their errors alike, but the driver's has fewer.
static cudaError_t asDriverError(cudaError_t Error) {
  switch (Error) {
  case cudaErrorInvalidConfiguration:
  case cudaErrorInvalidMemcpyDirection:
  case cudaErrorInvalidPitchValue:
    return cudaErrorInvalidValue;
  case cudaErrorInvalidDeviceFunction:
    return cudaErrorInvalidResourceHandle;
  default:
    return Error;
  }
}

Call::Call(Interface Of, DefaultStream Default)
    : Context(context()), Thread(Context.thisThread()), Of(Of),
      Default(Default), Held(Context.Mutex, std::defer_lock) {}

void Call::begin(Needs What) {
  require(!Context.IsOrphaned, cudaErrorInitializationError);
  Held.lock();
  if (What == Needs::Nothing) {
    // The sanitizer asks for the current context before the program starts
    // CUDA, and the program must still be able to fork.
    if (!isOfDriver())
      Context.IsInitialised = true;
    return;
  }
  require(!Thread.IsInCallback, cudaErrorNotPermitted);
  require(!Context.StickyError, Context.StickyError);
  // The driver API does not start a context by itself, once cuInit has run.
  if (!isOfDriver() || !Context.IsInitialised) {
    if (Thread.Contexts.empty())
      Thread.Contexts.push_back(&Context.Primary);
    if (Thread.Contexts.back() == &Context.Primary)
      usePrimary();
  }
  current();
}

CUctx_st &Call::current() const {
  require(!Thread.Contexts.empty(), InvalidContext);
  require(Thread.Contexts.back()->isAlive(), cudaErrorContextIsDestroyed);
  return *Thread.Contexts.back();
}

CUctx_st &Call::known(CUctx_st *Handle) const {
  require(Handle == &Context.Primary ||
              std::any_of(Context.Created.rbegin(), Context.Created.rend(),
                          [&](const CUctx_st &C) { return &C == Handle; }),
          InvalidContext);
  return *Handle;
}

CUctx_st &Call::named(CUctx_st *Handle) const {
  if (!Handle)
    return current();
  require(known(Handle).isAlive(), cudaErrorContextIsDestroyed);
  return *Handle;
}

CUctx_st &Call::usePrimary() {
  Context.IsPrimaryUsedByRuntime = true;
  return Context.start(Context.Primary);
}

Function &Call::function(const void *Handle) {
  // The sanitizer asks about each kernel before its launch, and it is the
  // launch that should be refused.
  if (const Function *Found = Context.Code.findFunction(Handle))
    require(Found->Code || !isOfDriver(), cudaErrorNoKernelImageForDevice);
  return Context.Code.runnable(Handle);
}

cudaError_t Call::succeed() {
  if (Backlog)
    await(Backlog);
  return cudaSuccess;
}

cudaError_t Call::failWith(const Failure &Why, const char *Name,
                           void *ReturnAddress) {
  // The host runtime takes its own lock before this one.
  if (Held)
    Held.unlock();
  if (!Why.MissingFeature.empty())
    refuseCall(Name, ReturnAddress, Why.MissingFeature);
  // A loop that polls would take a core from the kernel that it waits for.
  if (Why.Error == cudaErrorNotReady)
    std::this_thread::yield();
  else if (!isOfDriver())
    Thread.LastError = Why.Error;
  return isOfDriver() ? asDriverError(Why.Error) : Why.Error;
}

CUstream_st &Call::stream(cudaStream_t Handle) {
  if (!Handle)
    Handle = Default == DefaultStream::Legacy ? cudaStreamLegacy
                                              : cudaStreamPerThread;
  if (Handle == cudaStreamLegacy)
    return Context.LegacyStream;
  if (Handle != cudaStreamPerThread)
    return Context.Streams[Handle];
  if (!Thread.OwnStream)
    Thread.OwnStream = CUstream_st{++Context.LatestId};
  return *Thread.OwnStream;
}

CUstream_st &Call::usableStream(cudaStream_t Handle) {
  CUstream_st &Stream = stream(Handle);
  IsBystander = isOfDriver() && !Stream.isBlocking() && !Stream.FollowsKernels;
  if (&Stream == &Context.LegacyStream)
    for (const auto &Ongoing : Context.Captures)
      if (Ongoing->HasBlockingStream)
        Ongoing->invalidate(cudaErrorStreamCaptureImplicit);
  if (const Capture *Ongoing = Stream.capture())
    require(!Ongoing->IsInvalidated, cudaErrorStreamCaptureInvalidated);
  return Stream;
}

CUstream_st &Call::uncapturedStream(cudaStream_t Handle) {
  CUstream_st &Stream = usableStream(Handle);
  if (Capture *Ongoing = Stream.capture())
    Ongoing->invalidate(cudaErrorStreamCaptureUnsupported);
  return Stream;
}

void Call::requireSafeBesideCaptures() {
  if (Thread.CaptureMode == cudaStreamCaptureModeRelaxed)
    return;
  for (const auto &Ongoing : Context.Captures)
    if (Ongoing->Thread == std::this_thread::get_id()
            ? Ongoing->Mode != cudaStreamCaptureModeRelaxed
            : Ongoing->Mode == cudaStreamCaptureModeGlobal &&
                  Thread.CaptureMode == cudaStreamCaptureModeGlobal)
      Ongoing->invalidate(cudaErrorStreamCaptureUnsupported);
}

Operations Call::outstanding(const CUstream_st &Stream) const {
  Operations Result = {Stream.Tail};
  if (&Stream == &Context.LegacyStream)
    for (const auto &[Id, Tail] : Context.BlockingTails)
      Result.push_back(Tail);
  return Result;
}

Operations Call::dependencies(const CUstream_st &Stream) const {
  Operations Result = outstanding(Stream);
  if (&Stream != &Context.LegacyStream && Stream.isBlocking())
    Result.push_back(Context.LegacyStream.Tail);
  return Result;
}

void Call::append(CUstream_st &Stream, const OperationRef &Op, size_t Weight) {
  Stream.Tail = Op;
  if (&Stream == &Context.LegacyStream)
    Context.BlockingTails.clear();
  else if (Stream.isBlocking())
    Context.BlockingTails[Stream.Id] = Op;

  // A stream takes at least as much as a GPU's does before the caller has to
  // wait, and at most twice that.
  constexpr size_t QueueDepth = 1024;
  Stream.SinceMilestone += Weight;
  if (Stream.SinceMilestone >= QueueDepth) {
    Stream.SinceMilestone = 0;
    Backlog = std::exchange(Stream.Milestone, Op);
  }
}

void Call::submit(cudaStream_t Handle, Work W, Runner By) {
  CUstream_st &Stream =
      By == Runner::Caller ? uncapturedStream(Handle) : usableStream(Handle);
  if (const Capture *Ongoing = Stream.capture()) {
    Stream.frontier() = {&Ongoing->Graph->add(std::move(W), Stream.frontier())};
    return;
  }
  Operations After = dependencies(Stream);
  if (usesVariables(Context.Known, W))
    After.push_back(Context.giveVariablesTo(contextOf(Stream)));
  Stream.FollowsKernels |= std::holds_alternative<KernelWork>(W) ||
                           std::holds_alternative<WaitWork>(W);
  const OperationRef Op = prepareWork(Context, W, std::move(After));
  append(Stream, Op);
  if (By == Runner::Caller || (By == Runner::CallerIfReady && Op->Unmet == 1))
    Context.Queue.runHere(Op, Held);
  else
    Context.Queue.start(Op);
  if (By == Runner::Caller)
    await(Op);
}

void Call::submitTask(CUstream_st &Stream, Scheduler::Task Task) {
  append(Stream, Context.Queue.add(std::move(Task), dependencies(Stream)));
}

void Call::drain(const OperationRef &Op) {
  Context.Queue.await(OperationRef(Op), Held);
  if (IsBystander)
    return;
  Held.unlock();
  Context.Cores.flushOutput();
  Held.lock();
}

void Call::await(const OperationRef &Op) {
  drain(Op);
  const auto Error = static_cast<cudaError_t>(Context.Cores.stickyError());
  if (!IsBystander)
    Context.StickyError = Error;
  require(!Error, Error);
}

void Call::query(const Operations &Ops) {
  IsBystander = isOfDriver();
  require(std::all_of(Ops.begin(), Ops.end(), isFinished), cudaErrorNotReady);
  await(nullptr);
}

} // namespace cudasan::cpu
