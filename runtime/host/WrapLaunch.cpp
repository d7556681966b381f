// Wrappers of the calls that register and launch kernels.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Wrap.h"

using namespace cudasan;

extern "C" cudaError_t __real_cudaGetFuncBySymbol(cudaFunction_t *,
                                                  const void *);

namespace {

/// Where this fails, so does the launch, with the same error.
void *findFunction(const void *Stub) {
  cudaFunction_t Function = nullptr;
  return CUDASAN_REAL(cudaGetFuncBySymbol)(&Function, Stub) == cudaSuccess
             ? Function
             : nullptr;
}

void announce(const HostCall &Call, const void *Stub, dim3 Grid, dim3 Block,
              void **Arguments, std::optional<void *> Stream) {
  events().launching(Call,
                     {Stub,
                      {Grid.x, Grid.y, Grid.z},
                      {Block.x, Block.y, Block.z},
                      Arguments,
                      Stream},
                     findFunction);
}

template <class KernelNode>
void announceNode(const HostCall &Call, const KernelNode *Node) {
  if (Node)
    announce(Call, Node->func, Node->gridDim, Node->blockDim,
             Node->kernelParams, std::nullopt);
}

cudaStream_t orDefault(cudaStream_t Stream, cudaStream_t Default) {
  return Stream ? Stream : Default;
}

} // namespace

CUDASAN_WRAP(void, __cudaRegisterFunction, void **Module, const char *Stub,
             char *DeviceFunction, const char *Name, int ThreadLimit,
             void *Thread, void *Block, void *BlockSize, void *GridSize,
             int *WarpSize) {
  events().kernelRegistered(Module, Stub, Name);
  CUDASAN_REAL(__cudaRegisterFunction)(Module, Stub, DeviceFunction, Name,
                                       ThreadLimit, Thread, Block, BlockSize,
                                       GridSize, WarpSize);
}

CUDASAN_WRAP(void, __cudaUnregisterFatBinary, void **Module) {
  events().moduleUnregistered(Module);
  CUDASAN_REAL(__cudaUnregisterFatBinary)(Module);
}

// A call whose name ends in _ptsz has another default stream.

#define CUDASAN_WRAP_LAUNCH(Name, DefaultStream)                               \
  CUDASAN_WRAP(cudaError_t, Name, const void *Stub, dim3 Grid, dim3 Block,     \
               void **Arguments, size_t SharedBytes, cudaStream_t Stream) {    \
    announce(CUDASAN_CALL(#Name), Stub, Grid, Block, Arguments,                \
             orDefault(Stream, DefaultStream));                                \
    return observed(CUDASAN_REAL(Name)(Stub, Grid, Block, Arguments,           \
                                       SharedBytes, Stream));                  \
  }
CUDASAN_WRAP_LAUNCH(cudaLaunchKernel, cudaStreamLegacy)
CUDASAN_WRAP_LAUNCH(cudaLaunchKernel_ptsz, cudaStreamPerThread)
CUDASAN_WRAP_LAUNCH(cudaLaunchCooperativeKernel, cudaStreamLegacy)
CUDASAN_WRAP_LAUNCH(cudaLaunchCooperativeKernel_ptsz, cudaStreamPerThread)

#define CUDASAN_WRAP_CONFIGURED_LAUNCH(Name, DefaultStream)                    \
  CUDASAN_WRAP(cudaError_t, Name, const cudaLaunchConfig_t *Config,            \
               const void *Stub, void **Arguments) {                           \
    if (Config)                                                                \
      announce(CUDASAN_CALL(#Name), Stub, Config->gridDim, Config->blockDim,   \
               Arguments, orDefault(Config->stream, DefaultStream));           \
    return observed(CUDASAN_REAL(Name)(Config, Stub, Arguments));              \
  }
CUDASAN_WRAP_CONFIGURED_LAUNCH(cudaLaunchKernelExC, cudaStreamLegacy)
CUDASAN_WRAP_CONFIGURED_LAUNCH(cudaLaunchKernelExC_ptsz, cudaStreamPerThread)

#define CUDASAN_WRAP_GRAPH_LAUNCH(Name)                                        \
  CUDASAN_WRAP(cudaError_t, Name, cudaGraphExec_t Graph,                       \
               cudaStream_t Stream) {                                          \
    events().launchingGraph();                                                 \
    return observed(CUDASAN_REAL(Name)(Graph, Stream));                        \
  }
CUDASAN_WRAP_GRAPH_LAUNCH(cudaGraphLaunch)
CUDASAN_WRAP_GRAPH_LAUNCH(cudaGraphLaunch_ptsz)

CUDASAN_WRAP(cudaError_t, cudaGraphAddKernelNode, cudaGraphNode_t *Node,
             cudaGraph_t Graph, const cudaGraphNode_t *After, size_t Count,
             const cudaKernelNodeParams *Kernel) {
  announceNode(CUDASAN_CALL("cudaGraphAddKernelNode"), Kernel);
  return CUDASAN_REAL(cudaGraphAddKernelNode)(Node, Graph, After, Count,
                                              Kernel);
}

CUDASAN_WRAP(cudaError_t, cudaGraphKernelNodeSetParams, cudaGraphNode_t Node,
             const cudaKernelNodeParams *Kernel) {
  announceNode(CUDASAN_CALL("cudaGraphKernelNodeSetParams"), Kernel);
  return CUDASAN_REAL(cudaGraphKernelNodeSetParams)(Node, Kernel);
}

CUDASAN_WRAP(cudaError_t, cudaGraphExecKernelNodeSetParams,
             cudaGraphExec_t Graph, cudaGraphNode_t Node,
             const cudaKernelNodeParams *Kernel) {
  announceNode(CUDASAN_CALL("cudaGraphExecKernelNodeSetParams"), Kernel);
  return CUDASAN_REAL(cudaGraphExecKernelNodeSetParams)(Graph, Node, Kernel);
}

#if CUDART_VERSION >= 12020
static void announceIfKernel(const HostCall &Call,
                             const cudaGraphNodeParams *Node) {
  if (Node && Node->type == cudaGraphNodeTypeKernel)
    announceNode(Call, &Node->kernel);
}

// CUDA 13 put an argument before the last two, and a program may link either
// version. All are passed in registers, so one too many does no harm.
CUDASAN_WRAP(cudaError_t, cudaGraphAddNode, void *Node, void *Graph,
             void *After, void *Fourth, void *Fifth, void *Sixth) {
  int Version = 0;
  cudaRuntimeGetVersion(&Version);
  announceIfKernel(
      CUDASAN_CALL("cudaGraphAddNode"),
      static_cast<cudaGraphNodeParams *>(Version < 13000 ? Fifth : Sixth));
  return CUDASAN_REAL(cudaGraphAddNode)(Node, Graph, After, Fourth, Fifth,
                                        Sixth);
}

CUDASAN_WRAP(cudaError_t, cudaGraphNodeSetParams, cudaGraphNode_t Node,
             cudaGraphNodeParams *Given) {
  announceIfKernel(CUDASAN_CALL("cudaGraphNodeSetParams"), Given);
  return CUDASAN_REAL(cudaGraphNodeSetParams)(Node, Given);
}

CUDASAN_WRAP(cudaError_t, cudaGraphExecNodeSetParams, cudaGraphExec_t Graph,
             cudaGraphNode_t Node, cudaGraphNodeParams *Given) {
  announceIfKernel(CUDASAN_CALL("cudaGraphExecNodeSetParams"), Given);
  return CUDASAN_REAL(cudaGraphExecNodeSetParams)(Graph, Node, Given);
}
#endif

CUDASAN_WRAP(cudaError_t, cudaGetFuncBySymbol, cudaFunction_t *Function,
             const void *Stub) {
  events().kernelExposed(Stub, findFunction);
  return CUDASAN_REAL(cudaGetFuncBySymbol)(Function, Stub);
}

#if CUDART_VERSION >= 12010
CUDASAN_WRAP(cudaError_t, cudaGetKernel, cudaKernel_t *Kernel,
             const void *Stub) {
  const cudaError_t Result = CUDASAN_REAL(cudaGetKernel)(Kernel, Stub);
  if (Result == cudaSuccess)
    events().kernelExposed(Stub, findFunction);
  return Result;
}
#endif
