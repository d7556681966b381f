// Wrappers of the calls that build, instantiate and change graphs.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "../Ranges/Checked.h"
#include "../WrapLaunch.h"
#include "../WrapMemory.h"
#include "DescribeGraph.h"
#include "Graphs.h"
#include "WrapStreams.inc"

using namespace cudasan;

namespace {

template <class KernelNode>
void announceNode(const HostCall &Call, const KernelNode *Node) {
  if (Node)
    announceLaunch(Call, Node->func, Node->gridDim, Node->blockDim,
                   Node->kernelParams, std::nullopt);
}

/// \p Add is the real call, which reads and completes \p Node.
template <class AllocationNode, class Adder>
cudaError_t addAllocation(const HostCall &Call, const void *Graph,
                          AllocationNode *Node, Adder Add) {
  if (!Node || !canBePadded(Node->bytesize))
    return Add();
  const size_t Size = Node->bytesize;
  Node->bytesize = abi::paddedEnd(Size);
  const cudaError_t Result = Add();
  Node->bytesize = Size;
  return ifDone(Result, [&] {
    events().graphs().allocationAdded(Call, Graph, wordOf(Node->dptr), Size);
  });
}

void announceInstance(const void *Executable, void *Graph) {
  events().graphs().instantiated(
      Executable, describeGraph(static_cast<cudaGraph_t>(Graph)));
}

} // namespace

#define CUDASAN_WRAP_GRAPH_LAUNCH(Suffix, Default)                             \
  CUDASAN_WRAP(cudaError_t, cudaGraphLaunch##Suffix, cudaGraphExec_t Graph,    \
               cudaStream_t Stream) {                                          \
    bindContext(orDefault(Stream, Default));                                   \
    return launchGraph(                                                        \
        CUDASAN_CALL("cudaGraphLaunch"), Graph, orDefault(Stream, Default),    \
        [&] { return CUDASAN_REAL(cudaGraphLaunch##Suffix)(Graph, Stream); }); \
  }
CUDASAN_FOR_EACH_DEFAULT(CUDASAN_WRAP_GRAPH_LAUNCH)

#define CUDASAN_WRAP_INSTANTIATE(Name)                                         \
  CUDASAN_WRAP_AFTER(Name, announceInstance(*static_cast<void **>(A), B))
CUDASAN_WRAP_INSTANTIATE(cudaGraphInstantiate)
CUDASAN_WRAP_INSTANTIATE(cudaGraphInstantiateWithFlags)
CUDASAN_WRAP_INSTANTIATE(cudaGraphInstantiateWithParams)
CUDASAN_WRAP_INSTANTIATE(cudaGraphInstantiateWithParams_ptsz)
CUDASAN_WRAP_AFTER(cudaGraphExecUpdate, announceInstance(A, B))
CUDASAN_WRAP_BEFORE(cudaGraphExecDestroy, events().graphs().destroyed(A))
CUDASAN_WRAP_BEFORE(cudaGraphDestroy, events().graphs().graphDestroyed(A))

CUDASAN_WRAP_CHANGE(cudaGraphExecChildGraphNodeSetParams)
CUDASAN_WRAP_AFTER(cudaGraphNodeSetEnabled, events().graphs().switched(A))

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
  events().graphs().changed(Graph);
  return CUDASAN_REAL(cudaGraphExecKernelNodeSetParams)(Graph, Node, Kernel);
}

CUDASAN_WRAP(cudaError_t, cudaGraphAddMemAllocNode, cudaGraphNode_t *Node,
             cudaGraph_t Graph, const cudaGraphNode_t *After, size_t Count,
             cudaMemAllocNodeParams *Given) {
  return addAllocation(CUDASAN_CALL("cudaGraphAddMemAllocNode"), Graph, Given,
                       [&] {
                         return CUDASAN_REAL(cudaGraphAddMemAllocNode)(
                             Node, Graph, After, Count, Given);
                       });
}

CUDASAN_WRAP(cudaError_t, cudaGraphMemAllocNodeGetParams, cudaGraphNode_t Node,
             cudaMemAllocNodeParams *Out) {
  return ifDone(CUDASAN_REAL(cudaGraphMemAllocNodeGetParams)(Node, Out), [&] {
    Out->bytesize =
        events().graphs().unpaddedSize(wordOf(Out->dptr), Out->bytesize);
  });
}

CUDASAN_WRAP(cudaError_t, cudaGraphAddMemFreeNode, cudaGraphNode_t *Node,
             cudaGraph_t Graph, const cudaGraphNode_t *After, size_t Count,
             void *Pointer) {
  events().graphs().freeAdded(CUDASAN_CALL("cudaGraphAddMemFreeNode"), Graph,
                              wordOf(Pointer));
  return CUDASAN_REAL(cudaGraphAddMemFreeNode)(Node, Graph, After, Count,
                                               Pointer);
}

#if CUDART_VERSION >= 12020
/// \p Real gives a node \p Given.
template <class RealCall>
static cudaError_t setAnyNode(const HostCall &Call,
                              const cudaGraphNodeParams *Given, RealCall Real) {
  if (Given && Given->type == cudaGraphNodeTypeKernel)
    announceNode(Call, &Given->kernel);
  return checked({Call.Api.c_str(),
                  reinterpret_cast<void *>(Call.ReturnAddresses.empty()
                                               ? 0
                                               : Call.ReturnAddresses[0])},
                 copiesOf(Given), Real);
}

template <class RealCall>
static cudaError_t addAnyNode(const HostCall &Call, const void *Graph,
                              void *Given, RealCall Real) {
  auto *Node = static_cast<cudaGraphNodeParams *>(Given);
  if (Node && Node->type == cudaGraphNodeTypeMemAlloc)
    return addAllocation(Call, Graph, &Node->alloc, Real);
  if (Node && Node->type == cudaGraphNodeTypeMemFree)
    events().graphs().freeAdded(Call, Graph, wordOf(Node->free.dptr));
  return setAnyNode(Call, Node, Real);
}

// CUDA 13 put an argument before the last two.
CUDASAN_WRAP_ANY(cudaGraphAddNode, addAnyNode(CUDASAN_CALL("cudaGraphAddNode"),
                                              B, hasEdgeData() ? F : E, Real))
CUDASAN_WRAP_ANY(cudaGraphAddNode_v2,
                 addAnyNode(CUDASAN_CALL("cudaGraphAddNode"), B, F, Real))

CUDASAN_WRAP_ANY(cudaGraphNodeSetParams,
                 setAnyNode(CUDASAN_CALL("cudaGraphNodeSetParams"),
                            static_cast<cudaGraphNodeParams *>(B), Real))
CUDASAN_WRAP_ANY(cudaGraphExecNodeSetParams,
                 ifDone(setAnyNode(CUDASAN_CALL("cudaGraphExecNodeSetParams"),
                                   static_cast<cudaGraphNodeParams *>(C), Real),
                        [&] { events().graphs().changed(A); }))
#endif
