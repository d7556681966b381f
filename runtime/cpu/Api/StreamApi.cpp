// The calls for streams and events.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DeviceLimits.h"
#include "DriverEntry.h"

using namespace cudasan::cpu;

CUDASAN_API(cudaStreamCreateWithPriority, cudaStream_t *Out, unsigned Flags,
            int Priority) {
  require(Out && !(Flags & ~cudaStreamNonBlocking));
  *Out = Api.Context.Streams.add(
      {++Api.Context.LatestId, Flags,
       std::clamp(Priority, GreatestPriority, LeastPriority), &Api.current()});
}

CUDASAN_API(cudaStreamCreateWithFlags, cudaStream_t *Out, unsigned Flags) {
  CUDASAN_BODY_OF(cudaStreamCreateWithPriority)(Api, Out, Flags, LeastPriority);
}

CUDASAN_API(cudaStreamCreate, cudaStream_t *Out) {
  CUDASAN_BODY_OF(cudaStreamCreateWithFlags)(Api, Out, cudaStreamDefault);
}

/// What is queued still runs.
CUDASAN_API(cudaStreamDestroy, cudaStream_t Handle) {
  const CUstream_st &Stream = Api.Context.Streams[Handle];
  if (isFinished(Stream.Tail))
    Api.Context.BlockingTails.erase(Stream.Id);
  if (const Capture *Ongoing = Stream.capture();
      Ongoing && Ongoing->Origin == Handle)
    abandonCapture(Api.Context, *Ongoing);
  Api.Context.Streams.destroy(Handle);
}

CUDASAN_STREAM_API(cudaStreamGetFlags, cudaStream_t Stream, unsigned *Flags) {
  at(Flags) = Api.stream(Stream).Flags;
}
CUDASAN_STREAM_API(cudaStreamGetPriority, cudaStream_t Stream, int *Priority) {
  at(Priority) = Api.stream(Stream).Priority;
}
CUDASAN_STREAM_API(cudaStreamGetId, cudaStream_t Stream,
                   unsigned long long *Id) {
  at(Id) = Api.stream(Stream).Id;
}

CUDASAN_STREAM_API(cudaStreamGetDevice, cudaStream_t Stream, int *Ordinal) {
  Api.stream(Stream);
  at(Ordinal) = 0;
}

CUDASAN_STREAM_API(cudaStreamSetAttribute, cudaStream_t Stream,
                   cudaLaunchAttributeID Id,
                   const cudaLaunchAttributeValue *Value) {
  Api.stream(Stream).Hints[Id] = at(Value);
  if (Id == cudaLaunchAttributePriority)
    Api.stream(Stream).Priority =
        std::clamp(Value->priority, GreatestPriority, LeastPriority);
}

CUDASAN_STREAM_API(cudaStreamGetAttribute, cudaStream_t Stream,
                   cudaLaunchAttributeID Id, cudaLaunchAttributeValue *Value) {
  at(Value) = Api.stream(Stream).Hints[Id];
  if (Id == cudaLaunchAttributePriority)
    Value->priority = Api.stream(Stream).Priority;
}

CUDASAN_STREAM_API(cudaStreamCopyAttributes, cudaStream_t To,
                   cudaStream_t From) {
  Api.stream(To).Hints = Api.stream(From).Hints;
}

CUDASAN_STREAM_API(cudaStreamSynchronize, cudaStream_t Stream) {
  Api.await(Api.Context.Queue.add(
      nullptr, Api.outstanding(Api.uncapturedStream(Stream))));
}

CUDASAN_STREAM_API(cudaStreamQuery, cudaStream_t Stream) {
  Api.query(Api.outstanding(Api.uncapturedStream(Stream)));
}

CUDASAN_STREAM_API(cudaLaunchHostFunc, cudaStream_t Stream, cudaHostFn_t Callee,
                   void *Data) {
  require(Callee);
  Api.submit(Stream, HostWork{{Callee, Data}});
}

/// Unlike a host function, it also runs after a kernel has failed.
CUDASAN_STREAM_API(cudaStreamAddCallback, cudaStream_t Stream,
                   cudaStreamCallback_t Callee, void *Data, unsigned Flags) {
  require(Callee && !Flags);
  Api.submitTask(Api.uncapturedStream(Stream), [=, &Context = Api.Context] {
    callBack(Context, [&] {
      Callee(Stream, static_cast<cudaError_t>(Context.Cores.stickyError()),
             Data);
    });
  });
}

CUDASAN_API(cudaEventCreateWithFlags, cudaEvent_t *Out, unsigned Flags) {
  require(Out && !(Flags & ~(cudaEventBlockingSync | cudaEventDisableTiming |
                             cudaEventInterprocess)));
  require(!(Flags & cudaEventInterprocess) || Flags & cudaEventDisableTiming);
  *Out = Api.Context.Events.add({Flags, &Api.current()});
}

CUDASAN_API(cudaEventCreate, cudaEvent_t *Out) {
  CUDASAN_BODY_OF(cudaEventCreateWithFlags)(Api, Out, cudaEventDefault);
}
CUDASAN_API(cudaEventDestroy, cudaEvent_t Event) {
  Api.Context.Events.destroy(Event);
}

void cudasan::cpu::recordEvent(Call &Api, cudaEvent_t Event,
                               cudaStream_t Handle) {
  if (const CUstream_st &Stream = Api.usableStream(Handle); Stream.capture())
    Api.Context.Events[Event].Captured = {Stream.Capturing, Stream.frontier()};
  else
    Api.submit(Handle, RecordWork{{Api.Context.Events.share(Event)}});
}
CUDASAN_EXPORT_BOTH(cudaEventRecord, _ptsz, recordEvent);

CUDASAN_STREAM_API(cudaEventRecordWithFlags, cudaEvent_t Event,
                   cudaStream_t Stream, unsigned Flags) {
  require(!(Flags & ~cudaEventRecordExternal));
  if (Flags)
    Api.submit(Stream, RecordWork{{Api.Context.Events.share(Event)}});
  else
    recordEvent(Api, Event, Stream);
}

CUDASAN_STREAM_API(cudaStreamWaitEvent, cudaStream_t Handle,
                   cudaEvent_t EventHandle, unsigned Flags) {
  require(!(Flags & ~cudaEventWaitExternal));
  CUstream_st &Stream = Api.usableStream(Handle);
  const std::shared_ptr<CUevent_st> &Event =
      Api.Context.Events.share(EventHandle);
  const std::shared_ptr<Capture> Theirs =
      Event->Captured && !Flags ? Event->Captured->Of.lock() : nullptr;
  Capture *Ours = Stream.capture();
  if (Theirs) {
    if (&Stream == &Api.Context.LegacyStream)
      Theirs->invalidate(cudaErrorStreamCaptureImplicit);
    if (Ours && Ours != Theirs.get()) {
      Theirs->IsInvalidated = true;
      Ours->invalidate(cudaErrorStreamCaptureMerge);
    }
    Stream.join(Theirs);
    unite(Stream.frontier(), Event->Captured->Frontier);
  } else if (!Ours || Flags) {
    Api.submit(Handle, WaitWork{{Event}});
  } else if (!isFinished(Event->Recorded)) {
    Ours->invalidate(cudaErrorStreamCaptureIsolation);
  }
}

/// A record that was captured stands for no moment in time.
static const OperationRef &recordOf(Call &Api, cudaEvent_t Handle) {
  const CUevent_st &Event = Api.Context.Events[Handle];
  if (Event.Captured)
    if (const std::shared_ptr<Capture> Ongoing = Event.Captured->Of.lock())
      Ongoing->invalidate(cudaErrorCapturedEvent);
  require(!Event.Captured);
  return Event.Recorded;
}

CUDASAN_API(cudaEventQuery, cudaEvent_t Event) {
  Api.query({recordOf(Api, Event)});
}
CUDASAN_API(cudaEventSynchronize, cudaEvent_t Event) {
  Api.await(recordOf(Api, Event));
}

CUDASAN_API(cudaEventElapsedTime, float *Milliseconds, cudaEvent_t Start,
            cudaEvent_t End) {
  const OperationRef First = recordOf(Api, Start), Last = recordOf(Api, End);
  require(First && Last &&
              !((Start->Flags | End->Flags) & cudaEventDisableTiming),
          cudaErrorInvalidResourceHandle);
  Api.query({First, Last});
  at(Milliseconds) = std::chrono::duration<float, std::milli>(Last->FinishTime -
                                                              First->FinishTime)
                         .count();
}
#if CUDART_VERSION < 13000
CUDASAN_EXPORT(cudaEventElapsedTime_v2, CUDASAN_BODY_OF(cudaEventElapsedTime));
#endif

// The driver API.

template <class... Green>
static void getContext(Call &Api, CUstream Stream, CUcontext *Out,
                       Green *...NoGreenContext) {
  at(Out) = &Api.contextOf(Api.stream(Stream));
  (setIfWanted(NoGreenContext, nullptr), ...);
}

CUDASAN_CU(cuStreamCreate, , 2000, CUDASAN_BODY_OF(cudaStreamCreateWithFlags));
CUDASAN_CU(cuStreamCreateWithPriority, , 5050,
           CUDASAN_BODY_OF(cudaStreamCreateWithPriority));
CUDASAN_CU(cuStreamDestroy, _v2, 4000, CUDASAN_BODY_OF(cudaStreamDestroy));
CUDASAN_CU_BOTH(cuStreamGetCtx, , _ptsz, 9020, &getContext<>);
CUDASAN_CU_BOTH(cuStreamGetFlags, , _ptsz, 5050,
                CUDASAN_BODY_OF(cudaStreamGetFlags));
CUDASAN_CU_BOTH(cuStreamGetPriority, , _ptsz, 5050,
                CUDASAN_BODY_OF(cudaStreamGetPriority));
CUDASAN_CU_BOTH(cuStreamGetId, , _ptsz, 12000,
                CUDASAN_BODY_OF(cudaStreamGetId));
CUDASAN_CU_BOTH(cuStreamGetAttribute, , _ptsz, 11000,
                CUDASAN_BODY_OF(cudaStreamGetAttribute));
CUDASAN_CU_BOTH(cuStreamSetAttribute, , _ptsz, 11000,
                CUDASAN_BODY_OF(cudaStreamSetAttribute));
CUDASAN_CU_BOTH(cuStreamCopyAttributes, , _ptsz, 11000,
                CUDASAN_BODY_OF(cudaStreamCopyAttributes));
CUDASAN_CU_BOTH(cuStreamSynchronize, , _ptsz, 2000,
                CUDASAN_BODY_OF(cudaStreamSynchronize));
CUDASAN_CU_BOTH(cuStreamQuery, , _ptsz, 2000, CUDASAN_BODY_OF(cudaStreamQuery));
CUDASAN_CU_BOTH(cuStreamWaitEvent, , _ptsz, 3020,
                CUDASAN_BODY_OF(cudaStreamWaitEvent));
CUDASAN_CU_BOTH(cuStreamAddCallback, , _ptsz, 5000,
                CUDASAN_BODY_OF(cudaStreamAddCallback));
CUDASAN_CU_BOTH(cuLaunchHostFunc, , _ptsz, 10000,
                CUDASAN_BODY_OF(cudaLaunchHostFunc));
CUDASAN_CU(cuEventCreate, , 2000, CUDASAN_BODY_OF(cudaEventCreateWithFlags));
CUDASAN_CU(cuEventDestroy, _v2, 4000, CUDASAN_BODY_OF(cudaEventDestroy));
CUDASAN_CU_BOTH(cuEventRecord, , _ptsz, 2000, recordEvent);
CUDASAN_CU_BOTH(cuEventRecordWithFlags, , _ptsz, 11010,
                CUDASAN_BODY_OF(cudaEventRecordWithFlags));
CUDASAN_CU(cuEventQuery, , 2000, CUDASAN_BODY_OF(cudaEventQuery));
CUDASAN_CU(cuEventSynchronize, , 2000, CUDASAN_BODY_OF(cudaEventSynchronize));
CUDASAN_CU(cuEventElapsedTime, , 2000, CUDASAN_BODY_OF(cudaEventElapsedTime));
#if CUDA_VERSION >= 12050
CUDASAN_CU_BOTH(cuStreamGetCtx, _v2, _ptsz, 12050, &getContext<CUgreenCtx>);
#endif
#if CUDA_VERSION >= 12080
CUDASAN_CU_BOTH(cuStreamGetDevice, , _ptsz, 12080,
                CUDASAN_BODY_OF(cudaStreamGetDevice));
CUDASAN_CU(cuEventElapsedTime, _v2, 12080,
           CUDASAN_BODY_OF(cudaEventElapsedTime));
#endif
