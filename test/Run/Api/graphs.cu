// Graphs are captured, built, changed and replayed as on a GPU.
//
// RUN: %clangxx_sanitized -O1 %s -o %t
// RUN: %run --silent %t

#include "Inputs/Api.h"

#include <thread>

// CUDA 13 added a list of edges to several calls.
#if CUDART_VERSION >= 13000
#define PLAIN_EDGES nullptr,
#else
#define PLAIN_EDGES
#endif

static cudaStream_t Main, Side;

static void
beginCapture(cudaStreamCaptureMode Mode = cudaStreamCaptureModeGlobal) {
  EXPECT_OK(cudaStreamBeginCapture(Main, Mode));
}

static cudaGraph_t endCapture() {
  cudaGraph_t Graph;
  EXPECT_OK(cudaStreamEndCapture(Main, &Graph));
  return Graph;
}

static cudaError_t failedEnd() {
  cudaGraph_t Graph;
  return cudaStreamEndCapture(Main, &Graph);
}

static void follow(cudaStream_t Later, cudaStream_t Earlier) {
  static cudaEvent_t Event = newEvent();
  EXPECT_OK(cudaEventRecord(Event, Earlier));
  EXPECT_OK(cudaStreamWaitEvent(Later, Event));
}

static cudaGraphExec_t instantiate(cudaGraph_t Graph, unsigned Flags = 0) {
  cudaGraphExec_t Executable;
  EXPECT_OK(cudaGraphInstantiate(&Executable, Graph, Flags));
  return Executable;
}

static int replay(cudaGraphExec_t Executable, int *Number) {
  *Number = 0;
  EXPECT_OK(cudaGraphLaunch(Executable, Main));
  return result(Number);
}

static void forkAndJoin() {
  int *Number = pinnedZero(), *Other = pinnedZero();
  beginCapture();
  append<<<1, 1, 0, Main>>>(Number, 1);
  follow(Side, Main);
  append<<<1, 1, 0, Side>>>(Number, 2);
  EXPECT_OK(cudaMemsetAsync(Other, 1, 1, Main));
  cudaStreamCaptureStatus Status;
  EXPECT_OK(cudaStreamIsCapturing(Side, &Status));
  HOLDS(Status == cudaStreamCaptureStatusActive);
  follow(Main, Side);
  append<<<1, 1, 0, Main>>>(Number, 3);
  cudaGraph_t Graph = endCapture();
  EXPECT_OK(cudaStreamIsCapturing(Side, &Status));
  HOLDS(Status == cudaStreamCaptureStatusNone && result(Number) == 0);

  size_t Nodes, Roots, Edges;
  EXPECT_OK(cudaGraphGetNodes(Graph, nullptr, &Nodes));
  EXPECT_OK(cudaGraphGetRootNodes(Graph, nullptr, &Roots));
  EXPECT_OK(cudaGraphGetEdges(Graph, nullptr, nullptr, PLAIN_EDGES & Edges));
  HOLDS(Nodes == 4 && Roots == 1 && Edges == 4);

  // Launches of one graph take turns, whatever their streams.
  cudaGraphExec_t Executable = instantiate(Graph);
  EXPECT_OK(cudaGraphDestroy(Graph));
  EXPECT_OK(cudaGraphLaunch(Executable, Main));
  EXPECT_OK(cudaGraphLaunch(Executable, Side));
  EXPECT_OK(cudaGraphExecDestroy(Executable));
  HOLDS(result(Number) == 123123 && *Other == 1);
}

static void captureErrors() {
  constexpr cudaError_t Unsupported = cudaErrorStreamCaptureUnsupported;
  constexpr cudaError_t Invalidated = cudaErrorStreamCaptureInvalidated;
  int *Number = sequence(1), Host;
  void *Block;
  FAILS(Unsupported,
        cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  FAILS(cudaErrorIllegalState, failedEnd());

  beginCapture();
  FAILS(Unsupported, cudaStreamSynchronize(Main));
  FAILS(Invalidated, cudaMemsetAsync(Number, 0, 4, Main));
  FAILS(Invalidated, failedEnd());

  beginCapture();
  FAILS(Unsupported, cudaDeviceSynchronize());
  FAILS(Invalidated, failedEnd());

  beginCapture();
  FAILS(cudaErrorStreamCaptureImplicit,
        cudaMemcpy(&Host, Number, 4, cudaMemcpyDefault));
  FAILS(Invalidated, failedEnd());

  beginCapture();
  follow(Side, Main);
  append<<<1, 1, 0, Side>>>(Number, 1);
  FAILS(cudaErrorStreamCaptureUnjoined, failedEnd());
  Side = newStream();
  Main = newStream();

  cudaEvent_t Event = newEvent();
  beginCapture();
  EXPECT_OK(cudaEventRecord(Event, Main));
  FAILS(cudaErrorCapturedEvent, cudaEventQuery(Event));
  FAILS(Invalidated, failedEnd());

  beginCapture();
  std::thread([&] { FAILS(Unsupported, cudaMalloc(&Block, 4)); }).join();
  FAILS(Invalidated, failedEnd());

  beginCapture(cudaStreamCaptureModeThreadLocal);
  std::thread([&] { EXPECT_OK(cudaMalloc(&Block, 4)); }).join();
  endCapture();

  beginCapture(cudaStreamCaptureModeRelaxed);
  EXPECT_OK(cudaMalloc(&Block, 4));
  endCapture();
}

static void capturedMemory() {
  int *Number = pinnedZero(), *Scratch;
  auto Capture = [&](bool Frees) {
    beginCapture();
    EXPECT_OK(cudaMallocAsync(&Scratch, 8 << 20, Main));
    EXPECT_OK(cudaMemsetAsync(Scratch, 0, 4, Main));
    append<<<1, 1, 0, Main>>>(Scratch, 6);
    EXPECT_OK(cudaMemcpyAsync(Number, Scratch, 4, cudaMemcpyDefault, Main));
    if (Frees)
      EXPECT_OK(cudaFreeAsync(Scratch, Main));
    return endCapture();
  };
  cudaGraphExec_t Tidy = instantiate(Capture(true));
  HOLDS(replay(Tidy, Number) == 6 && replay(Tidy, Number) == 6);

  cudaGraphExec_t Keeping = instantiate(Capture(false));
  HOLDS(replay(Keeping, Number) == 6 && result(Scratch) == 6);
  FAILS(cudaErrorInvalidValue, cudaGraphLaunch(Keeping, Main));
  EXPECT_OK(cudaFree(Scratch));
  HOLDS(replay(Keeping, Number) == 6);

  cudaGraphExec_t Freeing =
      instantiate(Capture(false), cudaGraphInstantiateFlagAutoFreeOnLaunch);
  HOLDS(replay(Freeing, Number) == 6 && replay(Freeing, Number) == 6);
}

/// The parameters of a node that appends a digit.
struct Appending : cudaKernelNodeParams {
  Appending(int *Number, int Digit)
      : cudaKernelNodeParams{
            reinterpret_cast<void *>(append), 1, 1, 0, Arguments, nullptr},
        Number(Number), Digit(Digit) {}
  const cudaKernelNodeParams *get() const { return this; }

  int *Number, Digit;
  void *Arguments[2] = {&Number, &Digit};
};

static cudaGraph_t newGraph() {
  cudaGraph_t Graph;
  EXPECT_OK(cudaGraphCreate(&Graph, 0));
  return Graph;
}

static cudaGraphNode_t addDigit(cudaGraph_t Graph, int *Number, int Digit,
                                cudaGraphNode_t After = nullptr) {
  cudaGraphNode_t Node;
  EXPECT_OK(cudaGraphAddKernelNode(&Node, Graph, After ? &After : nullptr,
                                   After ? 1 : 0,
                                   Appending(Number, Digit).get()));
  return Node;
}

static void everyKindOfNode() {
  int *Number = pinnedZero(), *Device = sequence(1);
  cudaGraph_t Graph = newGraph(), Child = newGraph();
  addDigit(Child, Device, 3, addDigit(Child, Device, 2));
  const cudaMemsetParams Fill = {Device, 0, 1, 4, 1, 1};
  const cudaHostNodeParams Negate = {
      [](void *Data) { *static_cast<int *>(Data) *= -1; }, Number};
  cudaEvent_t Event = newEvent();

  cudaGraphNode_t N[6];
  EXPECT_OK(cudaGraphAddMemsetNode(N, Graph, nullptr, 0, &Fill));
  EXPECT_OK(cudaGraphAddChildGraphNode(N + 1, Graph, N, 1, Child));
  EXPECT_OK(cudaGraphDestroy(Child));
  EXPECT_OK(cudaGraphAddEmptyNode(N + 2, Graph, N, 2));
  EXPECT_OK(cudaGraphAddMemcpyNode1D(N + 3, Graph, N + 2, 1, Number, Device, 4,
                                     cudaMemcpyDefault));
  EXPECT_OK(cudaGraphAddHostNode(N + 4, Graph, N + 3, 1, &Negate));
  EXPECT_OK(cudaGraphAddEventRecordNode(N + 5, Graph, N + 4, 1, Event));
  cudaGraphNodeType Type;
  EXPECT_OK(cudaGraphNodeGetType(N[1], &Type));
  HOLDS(Type == cudaGraphNodeTypeGraph);
  cudaHostNodeParams Wrong;
  FAILS(cudaErrorInvalidValue, cudaGraphHostNodeGetParams(N[0], &Wrong));

  EXPECT_OK(cudaGraphLaunch(instantiate(Graph), Main));
  EXPECT_OK(cudaEventSynchronize(Event));
  HOLDS(*Number == -123);
}

static void changes() {
  int *Number = pinnedZero();
  cudaGraph_t Graph = newGraph();
  cudaGraphNode_t Second = addDigit(Graph, Number, 2),
                  First = addDigit(Graph, Number, 1);
  EXPECT_OK(cudaGraphAddDependencies(Graph, &First, &Second, PLAIN_EDGES 1));
  FAILS(cudaErrorInvalidValue,
        cudaGraphAddDependencies(Graph, &First, &Second, PLAIN_EDGES 1));
  cudaGraphExec_t Executable = instantiate(Graph);
  HOLDS(replay(Executable, Number) == 12);

  EXPECT_OK(cudaGraphExecKernelNodeSetParams(Executable, First,
                                             Appending(Number, 7).get()));
  HOLDS(replay(Executable, Number) == 72);
  EXPECT_OK(cudaGraphNodeSetEnabled(Executable, Second, 0));
  HOLDS(replay(Executable, Number) == 7);
  EXPECT_OK(cudaGraphNodeSetEnabled(Executable, Second, 1));

  cudaGraph_t Clone;
  cudaGraphNode_t Copy;
  cudaKernelNodeParams Kept;
  cudaGraphExecUpdateResultInfo Info;
  EXPECT_OK(cudaGraphClone(&Clone, Graph));
  EXPECT_OK(cudaGraphNodeFindInClone(&Copy, Second, Clone));
  EXPECT_OK(cudaGraphKernelNodeSetParams(Copy, Appending(Number, 9).get()));
  EXPECT_OK(cudaGraphKernelNodeGetParams(Second, &Kept));
  HOLDS(*static_cast<int *>(Kept.kernelParams[1]) == 2);
  EXPECT_OK(cudaGraphExecUpdate(Executable, Clone, &Info));
  HOLDS(replay(Executable, Number) == 19);

  EXPECT_OK(cudaGraphDestroyNode(Copy));
  HOLDS(replay(instantiate(Clone), Number) == 1);
  FAILS(cudaErrorGraphExecUpdateFailure,
        cudaGraphExecUpdate(Executable, Clone, &Info));
  HOLDS(Info.result == cudaGraphExecUpdateErrorTopologyChanged);

  cudaGraphExec_t Cyclic;
  EXPECT_OK(cudaGraphAddDependencies(Graph, &Second, &First, PLAIN_EDGES 1));
  FAILS(cudaErrorInvalidValue, cudaGraphInstantiate(&Cyclic, Graph, 0));
  EXPECT_OK(cudaGraphRemoveDependencies(Graph, &First, &Second, PLAIN_EDGES 1));
  HOLDS(replay(instantiate(Graph), Number) == 21);
}

int main() {
  Main = newStream();
  Side = newStream();
  forkAndJoin();
  capturedMemory();
  everyKindOfNode();
  changes();
  captureErrors();
}
