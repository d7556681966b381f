// Executable graphs are updated by shape, and graphs that own memory are moved
// and measured, as on a GPU.
//
// RUN: %clangxx_sanitized -O1 %s -o %t
// RUN: %run --silent %t

#include "Inputs/Api.h"

static cudaStream_t Main, Side;

template <class Calls> static cudaGraph_t capture(Calls Make) {
  cudaGraph_t Graph;
  EXPECT_OK(cudaStreamBeginCapture(Main, cudaStreamCaptureModeGlobal));
  Make();
  EXPECT_OK(cudaStreamEndCapture(Main, &Graph));
  return Graph;
}

static void follow(cudaStream_t Later, cudaStream_t Earlier) {
  static cudaEvent_t Event = newEvent();
  EXPECT_OK(cudaEventRecord(Event, Earlier));
  EXPECT_OK(cudaStreamWaitEvent(Later, Event));
}

static cudaGraphExec_t instantiate(cudaGraph_t Graph) {
  cudaGraphExec_t Executable;
  EXPECT_OK(cudaGraphInstantiate(&Executable, Graph, 0));
  return Executable;
}

static int replay(cudaGraphExec_t Executable, int *Number) {
  *Number = 0;
  EXPECT_OK(cudaGraphLaunch(Executable, Main));
  return result(Number);
}

static cudaGraphNode_t onlyNodeOf(cudaGraph_t Graph) {
  cudaGraphNode_t Node;
  size_t Count = 1;
  EXPECT_OK(cudaGraphGetNodes(Graph, &Node, &Count));
  return Node;
}

/// The branches have nodes of different types, so a wrong pairing would fail.
static void interleavedStreams() {
  int *Number = pinnedZero(), *Other = sequence(1);
  auto Diamond = [&](int Digit, bool IsSideFirst) {
    return capture([&] {
      append<<<1, 1, 0, Main>>>(Number, 1);
      follow(Side, Main);
      if (IsSideFirst)
        EXPECT_OK(cudaMemsetAsync(Other, Digit, 1, Side));
      append<<<1, 1, 0, Main>>>(Number, Digit);
      if (!IsSideFirst)
        EXPECT_OK(cudaMemsetAsync(Other, Digit, 1, Side));
      follow(Main, Side);
      append<<<1, 1, 0, Main>>>(Number, 3);
    });
  };
  cudaGraphExec_t Executable = instantiate(Diamond(2, false));
  cudaGraphExecUpdateResultInfo Info;
  EXPECT_OK(cudaGraphExecUpdate(Executable, Diamond(7, true), &Info));
  HOLDS(replay(Executable, Number) == 173 && result(Other) == 7);
}

static void children() {
  int *Number = pinnedZero();
  auto Appending = [&](std::initializer_list<int> Digits) {
    return capture([&] {
      for (const int Digit : Digits)
        append<<<1, 1, 0, Main>>>(Number, Digit);
    });
  };
  cudaGraph_t Parent;
  cudaGraphNode_t Node;
  EXPECT_OK(cudaGraphCreate(&Parent, 0));
  EXPECT_OK(
      cudaGraphAddChildGraphNode(&Node, Parent, nullptr, 0, Appending({1})));
  cudaGraphExec_t Executable = instantiate(Parent);
  EXPECT_OK(
      cudaGraphExecChildGraphNodeSetParams(Executable, Node, Appending({2})));
  HOLDS(cudaGraphExecChildGraphNodeSetParams(Executable, Node,
                                             Appending({3, 4})) != cudaSuccess);
  cudaGetLastError();
  HOLDS(replay(Executable, Number) == 2);
}

static void nodeAttributes() {
  int *Number = pinnedZero();
  auto Single = [&] {
    return onlyNodeOf(capture([&] { append<<<1, 1, 0, Main>>>(Number, 1); }));
  };
  cudaGraphNode_t Node = Single(), Other = Single();
  cudaKernelNodeAttrValue Value;
  EXPECT_OK(cudaGraphKernelNodeGetAttribute(
      Node, cudaKernelNodeAttributeCooperative, &Value));
  HOLDS(Value.cooperative == 0);
  Value.priority = -1;
  EXPECT_OK(cudaGraphKernelNodeSetAttribute(
      Node, cudaKernelNodeAttributePriority, &Value));
  EXPECT_OK(cudaGraphKernelNodeCopyAttributes(Other, Node));
  Value = {};
  EXPECT_OK(cudaGraphKernelNodeGetAttribute(
      Other, cudaKernelNodeAttributePriority, &Value));
  HOLDS(Value.priority == -1);
}

constexpr size_t ScratchBytes = 4 << 20;

/// Leaves 5 in the number, by way of memory that the graph allocates and frees.
static cudaGraph_t withScratch(int *Number) {
  return capture([&] {
    int *Scratch;
    EXPECT_OK(cudaMallocAsync(&Scratch, ScratchBytes, Main));
    EXPECT_OK(cudaMemsetAsync(Scratch, 0, 4, Main));
    append<<<1, 1, 0, Main>>>(Scratch, 5);
    EXPECT_OK(cudaMemcpyAsync(Number, Scratch, 4, cudaMemcpyDefault, Main));
    EXPECT_OK(cudaFreeAsync(Scratch, Main));
  });
}

static uint64_t graphBytes(cudaGraphMemAttributeType Which) {
  uint64_t Bytes;
  EXPECT_OK(cudaDeviceGetGraphMemAttribute(0, Which, &Bytes));
  return Bytes;
}

static void memoryInUse() {
  int *Number = pinnedZero();
  HOLDS(graphBytes(cudaGraphMemAttrUsedMemHigh) == 0);
  cudaGraph_t Graph = withScratch(Number);
  cudaGraphExec_t Executable = instantiate(Graph);
  HOLDS(replay(Executable, Number) == 5);
  HOLDS(graphBytes(cudaGraphMemAttrReservedMemCurrent) >= ScratchBytes);
  EXPECT_OK(cudaGraphExecDestroy(Executable));
  EXPECT_OK(cudaGraphDestroy(Graph));
  EXPECT_OK(cudaDeviceGraphMemTrim(0));
  HOLDS(graphBytes(cudaGraphMemAttrReservedMemCurrent) == 0);
  HOLDS(graphBytes(cudaGraphMemAttrUsedMemHigh) >= ScratchBytes);
  uint64_t Zero = 0;
  EXPECT_OK(
      cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &Zero));
  HOLDS(graphBytes(cudaGraphMemAttrUsedMemHigh) == 0);
}

static void movedChild() {
#if CUDART_VERSION >= 13000
  int *Number = pinnedZero();
  cudaGraph_t Parent, Child = withScratch(Number);
  cudaGraphNode_t Node;
  EXPECT_OK(cudaGraphCreate(&Parent, 0));
  cudaGraphNodeParams Moving = {cudaGraphNodeTypeGraph};
  Moving.graph = {Child, cudaGraphChildGraphOwnershipMove};
  EXPECT_OK(cudaGraphAddNode(&Node, Parent, nullptr, nullptr, 0, &Moving));
  cudaGraphExec_t Executable = instantiate(Parent);
  HOLDS(replay(Executable, Number) == 5 && replay(Executable, Number) == 5);

  cudaGraphExec_t ByItself;
  HOLDS(cudaGraphInstantiate(&ByItself, Child, 0) != cudaSuccess);
  cudaGetLastError();
#endif
}

int main() {
  Main = newStream();
  Side = newStream();
  interleavedStreams();
  children();
  nodeAttributes();
  memoryInUse();
  movedChild();
}
