// A kernel node keeps its grid id, yet does not race with its own earlier runs,
// whoever repeats it. A race within one run is found.
//
// REQUIRES: gpu
// RUN: %clangxx_sanitized -fsanitize=cuda-race -O2 %s -o %t -L%cuda_root/lib64/stubs -lcuda
// RUN: %run --silent %t
// RUN: %run --exit=1 %t while 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t driver-while 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t if 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t driver-if 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t nested 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t driver-nested 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t updated 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t afterwards 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t device 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t entry-point 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t retargeted 2>&1 | FileCheck %s --check-prefix=RETARGETED

// CHECK: ERROR: CudaSanitizer: race WRITE of size 4 in global memory
// CHECK: #0 rotate

#include "../Inputs/DriverApi.h"
#include "Inputs/Rounds.h"

__global__ void countRound(int *Round) { ++*Round; }

__global__ void turnOn(cudaGraphConditionalHandle Condition) {
  cudaGraphSetConditional(Condition, 1);
}

/// Ends the loop at each multiple of \p Period, and a runaway loop by force.
__global__ void endRound(int *Round, cudaGraphConditionalHandle Loop,
                         int Period) {
  if (++*Round > 100)
    __trap();
  cudaGraphSetConditional(Loop, *Round % Period != 0);
}

enum class Api { Runtime, Driver };

/// A graph in which each node follows the one that was added before it.
struct Chain {
  cudaGraph_t Graph = nullptr;
  cudaGraphNode_t Last = nullptr;

  static Chain create() {
    Chain New;
    EXPECT_OK(cudaGraphCreate(&New.Graph, 0));
    return New;
  }

  template <class... Parameters>
  void add(void (*Kernel)(Parameters...), dim3 Grid, dim3 Block,
           std::common_type_t<Parameters>... Arguments) {
    void *Pointers[] = {static_cast<void *>(&Arguments)...};
    const cudaKernelNodeParams Node = {reinterpret_cast<void *>(Kernel), Grid,
                                       Block, 0, Pointers};
    cudaGraphNode_t After = Last;
    EXPECT_OK(cudaGraphAddKernelNode(&Last, Graph, After ? &After : nullptr,
                                     After != nullptr, &Node));
  }

  /// Adds a conditional node whose condition is on, and returns its body.
  Chain addConditional(Api By, cudaGraphConditionalNodeType Type,
                       cudaGraphConditionalHandle &Condition) {
    EXPECT_OK(cudaGraphConditionalHandleCreate(&Condition, Graph));
    add(turnOn, 1, 1, Condition);
    cudaGraphNode_t After = Last;
    if (By == Api::Runtime) {
      cudaGraphNodeParams Node = {cudaGraphNodeTypeConditional};
      Node.conditional = {Condition, Type, 1};
      EXPECT_OK(cudaGraphAddNode(&Last, Graph, &After, nullptr, 1, &Node));
      return {Node.conditional.phGraph_out[0]};
    }
    CUgraphNodeParams Node = {CU_GRAPH_NODE_TYPE_CONDITIONAL};
    Node.conditional = {Condition,
                        static_cast<CUgraphConditionalNodeType>(Type), 1};
    EXPECT_DONE(cuCtxGetCurrent(&Node.conditional.ctx));
    EXPECT_DONE(cuGraphAddNode(&Last, Graph, &After, nullptr, 1, &Node));
    return {Node.conditional.phGraph_out[0]};
  }

  Chain addRotatingLoop(Api By, const Rotation &State, int Rounds, bool Bug) {
    cudaGraphConditionalHandle Loop;
    Chain Body = addConditional(By, cudaGraphCondTypeWhile, Loop);
    Body.add(rotate, Blocks, Lanes, State.Rows, State.Round, Bug);
    Body.add(endRound, 1, 1, State.Round, Loop, Rounds);
    return Body;
  }

  size_t size() const {
    size_t Nodes = 0;
    EXPECT_OK(cudaGraphGetNodes(Graph, nullptr, &Nodes));
    return Nodes;
  }

  cudaGraphExec_t instantiate(Api By = Api::Runtime) const {
    cudaGraphExec_t Executable;
    if (By == Api::Runtime)
      EXPECT_OK(cudaGraphInstantiate(&Executable, Graph));
    else
      EXPECT_DONE(cuGraphInstantiateWithFlags(&Executable, Graph, 0));
    return Executable;
  }
};

static void launch(cudaGraphExec_t Executable, int Times = 1) {
  for (int I = 0; I < Times; ++I)
    EXPECT_OK(cudaGraphLaunch(Executable, cudaStreamPerThread));
}

template <Api By> static void whileCase(bool Bug) {
  const Rotation State;
  Chain Top = Chain::create();
  const Chain Body = Top.addRotatingLoop(By, State, 3, Bug);
  launch(Top.instantiate(By), 2);
  State.expectRounds(6);
  // The node that counts the rounds has not stayed in the program's graph.
  EXPECT(Top.size() == 2 && Body.size() == 2);
}

template <Api By> static void ifCase(bool Bug) {
  const Rotation State;
  Chain Top = Chain::create();
  cudaGraphConditionalHandle Condition;
  Chain Body = Top.addConditional(By, cudaGraphCondTypeIf, Condition);
  Body.add(rotate, Blocks, Lanes, State.Rows, State.Round, Bug);
  Top.add(countRound, 1, 1, State.Round);
  launch(Top.instantiate(By), 3);
  State.expectRounds(3);
}

// A loop, in a branch, in a loop.
template <Api By> static void nestedCase(bool Bug) {
  const Rotation State;
  int *OuterRound = sequence(1);
  waitForKernels();
  Chain Top = Chain::create();
  cudaGraphConditionalHandle Loop, Condition;
  Chain Outer = Top.addConditional(By, cudaGraphCondTypeWhile, Loop);
  Outer.addConditional(By, cudaGraphCondTypeIf, Condition)
      .addRotatingLoop(By, State, 3, Bug);
  Outer.add(endRound, 1, 1, OuterRound, Loop, 2);
  launch(Top.instantiate(By));
  State.expectRounds(6);
}

static void updatedCase(bool Bug) {
  const Rotation Old, New;
  Chain First = Chain::create(), Second = Chain::create();
  First.addRotatingLoop(Api::Runtime, Old, 3, false);
  Second.addRotatingLoop(Api::Runtime, New, 5, Bug);
  cudaGraphExec_t Executable = First.instantiate();
  launch(Executable);
  Old.expectRounds(3);
  cudaGraphExecUpdateResultInfo Outcome;
  EXPECT_OK(cudaGraphExecUpdate(Executable, Second.Graph, &Outcome));
  launch(Executable);
  New.expectRounds(5);
}

// A conditional node does not turn race checks off for the rest of the run.
static void afterwardsCase(bool Bug) {
  whileCase<Api::Runtime>(false);
  const Rotation State;
  for (int I = 0; I < 3; ++I) {
    rotate<<<Blocks, Lanes>>>(State.Rows, State.Round, Bug);
    countRound<<<1, 1>>>(State.Round);
  }
  State.expectRounds(3);
}

__global__ void launchAgain(int *Round) {
  if (++*Round < 4)
    cudaGraphLaunch(cudaGetCurrentGraphExec(), cudaStreamGraphTailLaunch);
}

static void deviceCase(bool Bug) {
  const Rotation State;
  Chain Top = Chain::create();
  Top.add(rotate, Blocks, Lanes, State.Rows, State.Round, Bug);
  Top.add(launchAgain, 1, 1, State.Round);
  cudaGraphExec_t Executable;
  EXPECT_OK(cudaGraphInstantiate(&Executable, Top.Graph,
                                 cudaGraphInstantiateFlagDeviceLaunch));
  EXPECT_OK(cudaGraphUpload(Executable, cudaStreamPerThread));
  launch(Executable);
  State.expectRounds(4);
  EXPECT(Top.size() == 2);
}

static void entryPointCase(bool Bug) {
  const Rotation State;
  cudaStream_t Stream = newStream();
  cudaGraphExec_t Executable = capture(Stream, [&] {
    rotate<<<Blocks, Lanes, 0, Stream>>>(State.Rows, State.Round, Bug);
    countRound<<<1, 1, 0, Stream>>>(State.Round);
  });
  void *Found = nullptr;
  EXPECT_OK(cudaGetDriverEntryPointByVersion("cuGraphLaunch", &Found, 12000,
                                             cudaEnableDefault));
  for (int I = 0; I < 3; ++I)
    EXPECT_DONE(
        reinterpret_cast<decltype(&cuGraphLaunch)>(Found)(Executable, Stream));
  State.expectRounds(3);
}

__global__ void fill(int *Out) { Out[threadIdx.x] = -1; }
__global__ void retarget(cudaGraphDeviceNode_t Node, int *To, int *Error) {
  *Error = cudaGraphKernelNodeSetParam(Node, 0, &To, sizeof To);
}

// The host still knows the node by its old argument, which is freed.
// RETARGETED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4
// RETARGETED: is 0 bytes after the 124-byte allocation
static void retargetedCase(bool Bug) {
  int *Old = sequence(1 << 20), *New = sequence(32 - Bug), *Error = sequence(1);
  waitForKernels();
  cudaStream_t Stream = newStream();
  cudaLaunchAttribute Updatable = {
      cudaLaunchAttributeDeviceUpdatableKernelNode};
  Updatable.val.deviceUpdatableKernelNode.deviceUpdatable = 1;
  const cudaLaunchConfig_t Config = {1, 32, 0, Stream, &Updatable, 1};
  cudaGraphExec_t Executable = capture(
      Stream, [&] { EXPECT_OK(cudaLaunchKernelEx(&Config, fill, Old)); });
  EXPECT_OK(cudaGraphUpload(Executable, Stream));
  EXPECT_OK(cudaGraphLaunch(Executable, Stream));
  retarget<<<1, 1, 0, Stream>>>(Updatable.val.deviceUpdatableKernelNode.devNode,
                                New, Error);
  EXPECT(result(Error) == cudaSuccess && result(Old) == -1);

  // The query empties the quarantine.
  size_t Free, Total;
  EXPECT_OK(cudaFree(Old));
  EXPECT_OK(cudaMemGetInfo(&Free, &Total));
  EXPECT_OK(cudaGraphLaunch(Executable, Stream));
  EXPECT(result(New + 31) == -1);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"while", whileCase<Api::Runtime>},
                   {"driver-while", whileCase<Api::Driver>},
                   {"if", ifCase<Api::Runtime>},
                   {"driver-if", ifCase<Api::Driver>},
                   {"nested", nestedCase<Api::Runtime>},
                   {"driver-nested", nestedCase<Api::Driver>},
                   {"updated", updatedCase},
                   {"afterwards", afterwardsCase},
                   {"device", deviceCase},
                   {"entry-point", entryPointCase},
                   {"retargeted", retargetedCase}});
}
