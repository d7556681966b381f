// The calls that capture streams into a graph.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DriverEntry.h"

using namespace cudasan::cpu;

namespace {

void forget(CpuContext &Context, const Capture &Ended) {
  auto &All = Context.Captures;
  All.erase(std::find_if(All.begin(), All.end(), [&](const auto &Each) {
    return Each.get() == &Ended;
  }));
}

/// Captures into a new graph if \p Given is null.
CUstream_st &beginCapture(Call &Api, cudaStream_t Handle, cudaGraph_t Given,
                          cudaStreamCaptureMode Mode) {
  CpuContext &C = Api.Context;
  CUstream_st &Stream = Api.stream(Handle);
  require(static_cast<unsigned>(Mode) <= cudaStreamCaptureModeRelaxed);
  require(&Stream != &C.LegacyStream, cudaErrorStreamCaptureUnsupported);
  require(!Stream.capture(), cudaErrorIllegalState);
  Stream.join(C.Captures.emplace_back(std::make_shared<Capture>(
      Capture{++C.LatestId, Given ? Given : C.Graphs.add({}), &Stream, Mode,
              std::this_thread::get_id(), &Api.contextOf(Stream)})));
  Stream.capture()->IsGraphGiven = Given;
  return Stream;
}

/// Whether the origin has waited for all that the other streams did.
bool isJoined(const Capture &Ended) {
  Nodes Pending = Ended.Origin->frontier();
  std::vector<bool> IsAwaited(Ended.Graph->size());
  while (!Pending.empty()) {
    const CUgraphNode_st &Node = *Pending.back();
    Pending.pop_back();
    if (!IsAwaited[Node.Index])
      Pending.insert(Pending.end(), Node.After.begin(), Node.After.end());
    IsAwaited[Node.Index] = true;
  }
  for (const auto &[Stream, Frontier] : Ended.Frontiers)
    for (cudaGraphNode_t Node : Frontier)
      if (!IsAwaited[Node->Index])
        return false;
  return true;
}

void getCaptureInfo(Call &Api, cudaStream_t Handle,
                    cudaStreamCaptureStatus *Status, unsigned long long *Id,
                    cudaGraph_t *Graph, const cudaGraphNode_t **Frontier,
                    const cudaGraphEdgeData_st **Edges, size_t *Count) {
  const CUstream_st &Stream = Api.stream(Handle);
  // The one use of the legacy stream that does not spoil such a capture.
  for (const auto &Ongoing : Api.Context.Captures)
    require(&Stream != &Api.Context.LegacyStream || !Ongoing->HasBlockingStream,
            cudaErrorStreamCaptureImplicit);
  Capture *Ongoing = Stream.capture();
  at(Status) = !Ongoing                 ? cudaStreamCaptureStatusNone
               : Ongoing->IsInvalidated ? cudaStreamCaptureStatusInvalidated
                                        : cudaStreamCaptureStatusActive;
  if (*Status != cudaStreamCaptureStatusActive)
    return;
  setIfWanted(Id, Ongoing->Id);
  setIfWanted(Graph, Ongoing->Graph);
  setIfWanted(Frontier, Stream.frontier().data());
  setIfWanted(Count, Stream.frontier().size());
  if (Edges) {
    Ongoing->PlainEdges.resize(
        std::max(Ongoing->PlainEdges.size(), Stream.frontier().size()));
    *Edges = reinterpret_cast<const cudaGraphEdgeData_st *>(
        Ongoing->PlainEdges.data());
  }
}

void updateFrontier(Call &Api, cudaStream_t Handle, cudaGraphNode_t *First,
                    const cudaGraphEdgeData_st *, size_t Count,
                    unsigned Flags) {
  const CUstream_st &Stream = Api.usableStream(Handle);
  require(Stream.capture(), cudaErrorIllegalState);
  require(Flags <= cudaStreamSetCaptureDependencies);
  const Nodes Given = Stream.capture()->Graph->distinctNodes(First, Count);
  if (Flags == cudaStreamSetCaptureDependencies)
    Stream.frontier().clear();
  unite(Stream.frontier(), Given);
}

// The forms from before CUDA 12.3.

void getCaptureInfoWithoutEdges(Call &Api, cudaStream_t Stream,
                                cudaStreamCaptureStatus *Status,
                                unsigned long long *Id, cudaGraph_t *Graph,
                                const cudaGraphNode_t **Frontier,
                                size_t *Count) {
  getCaptureInfo(Api, Stream, Status, Id, Graph, Frontier, nullptr, Count);
}

void updateFrontierWithoutEdges(Call &Api, cudaStream_t Stream,
                                cudaGraphNode_t *First, size_t Count,
                                unsigned Flags) {
  updateFrontier(Api, Stream, First, nullptr, Count, Flags);
}

} // namespace

void cudasan::cpu::abandonCapture(CpuContext &Context, const Capture &Ended) {
  if (!Ended.IsGraphGiven)
    Context.Graphs.destroy(Ended.Graph);
  forget(Context, Ended);
}

CUDASAN_STREAM_API(cudaStreamBeginCapture, cudaStream_t Stream,
                   cudaStreamCaptureMode Mode) {
  beginCapture(Api, Stream, nullptr, Mode);
}

CUDASAN_STREAM_API(cudaStreamBeginCaptureToGraph, cudaStream_t Stream,
                   cudaGraph_t Graph, const cudaGraphNode_t *After,
                   const cudaGraphEdgeData_st *, size_t Count,
                   cudaStreamCaptureMode Mode) {
  const Nodes Frontier = at(Graph).distinctNodes(After, Count);
  beginCapture(Api, Stream, Graph, Mode).frontier() = Frontier;
}

CUDASAN_STREAM_API(cudaStreamEndCapture, cudaStream_t Handle,
                   cudaGraph_t *Graph) {
  const CUstream_st &Stream = Api.stream(Handle);
  Capture *Ended = Stream.capture();
  setIfWanted(Graph, nullptr);
  require(Ended, cudaErrorIllegalState);
  if (Ended->Origin != &Stream)
    Ended->invalidate(cudaErrorStreamCaptureUnmatched);
  const bool IsWrongThread = Ended->Mode != cudaStreamCaptureModeRelaxed &&
                             Ended->Thread != std::this_thread::get_id();
  if (const cudaError_t Error =
          IsWrongThread          ? cudaErrorStreamCaptureWrongThread
          : Ended->IsInvalidated ? cudaErrorStreamCaptureInvalidated
          : isJoined(*Ended)     ? cudaSuccess
                                 : cudaErrorStreamCaptureUnjoined) {
    abandonCapture(Api.Context, *Ended);
    fail(Error);
  }
  setIfWanted(Graph, Ended->Graph);
  forget(Api.Context, *Ended);
}

CUDASAN_CONTEXTLESS_API(cudaThreadExchangeStreamCaptureMode,
                        cudaStreamCaptureMode *Mode) {
  require(static_cast<unsigned>(at(Mode)) <= cudaStreamCaptureModeRelaxed);
  std::swap(*Mode, Api.Thread.CaptureMode);
}

CUDASAN_STREAM_API(cudaStreamIsCapturing, cudaStream_t Stream,
                   cudaStreamCaptureStatus *Status) {
  getCaptureInfo(Api, Stream, Status, nullptr, nullptr, nullptr, nullptr,
                 nullptr);
}

CUDASAN_EXPORT_BOTH(CUDASAN_NEWER(cudaStreamUpdateCaptureDependencies), _ptsz,
                    updateFrontier);
#if CUDART_VERSION >= 13000
CUDASAN_EXPORT_BOTH(cudaStreamGetCaptureInfo, _ptsz, getCaptureInfo);
#else
CUDASAN_EXPORT_BOTH(cudaStreamGetCaptureInfo_v3, _ptsz, getCaptureInfo);

CUDASAN_EXPORT_BOTH(cudaStreamGetCaptureInfo_v2, _ptsz,
                    getCaptureInfoWithoutEdges);
CUDASAN_EXPORT_BOTH(cudaStreamUpdateCaptureDependencies, _ptsz,
                    updateFrontierWithoutEdges);
#endif

// The driver API.

CUDASAN_CU_BOTH(cuStreamBeginCapture, _v2, _ptsz, 10010,
                CUDASAN_BODY_OF(cudaStreamBeginCapture));
CUDASAN_CU_BOTH(cuStreamEndCapture, , _ptsz, 10000,
                CUDASAN_BODY_OF(cudaStreamEndCapture));
CUDASAN_CU_BOTH(cuStreamIsCapturing, , _ptsz, 10000,
                CUDASAN_BODY_OF(cudaStreamIsCapturing));
CUDASAN_CU_BOTH(cuStreamGetCaptureInfo, _v2, _ptsz, 11030,
                getCaptureInfoWithoutEdges);
CUDASAN_CU_BOTH(cuStreamUpdateCaptureDependencies, , _ptsz, 11030,
                updateFrontierWithoutEdges);
CUDASAN_CU_CONTEXTLESS(cuThreadExchangeStreamCaptureMode, , 10010,
                       CUDASAN_BODY_OF(cudaThreadExchangeStreamCaptureMode));
#if CUDA_VERSION >= 12030
CUDASAN_CU_BOTH(cuStreamBeginCaptureToGraph, , _ptsz, 12030,
                CUDASAN_BODY_OF(cudaStreamBeginCaptureToGraph));
CUDASAN_CU_BOTH(cuStreamGetCaptureInfo, _v3, _ptsz, 12030, getCaptureInfo);
CUDASAN_CU_BOTH(cuStreamUpdateCaptureDependencies, _v2, _ptsz, 12030,
                updateFrontier);
#endif
