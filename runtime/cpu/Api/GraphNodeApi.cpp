// The calls that add nodes to graphs, and read and change what nodes do.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Entry.h"

using namespace cudasan::cpu;

namespace {

template <class Parameters>
KernelWork kernelOf(Call &Api, const Parameters *Given) {
  const Parameters &P = at(Given);
  if (P.extra)
    refuse("kernel arguments in one buffer (cudaKernelNodeParams::extra)");
  return launchOf(Api, P.func, P.gridDim, P.blockDim, P.kernelParams,
                  P.sharedMemBytes);
}

HostWork hostFunctionOf(Call &, const cudaHostNodeParams *Given) {
  require(at(Given).fn);
  return {*Given};
}

ChildWork childOf(Call &, cudaGraph_t Graph) {
  require(!at(Graph).ownsMemory(), cudaErrorNotSupported);
  return ChildWork(*Graph);
}

NoWork nothing(Call &) { return {}; }

template <class Kind> Kind eventOf(Call &Api, cudaEvent_t Event) {
  return {{Api.Context.Events.share(Event)}};
}

template <class Parameters>
AllocateWork allocationOf(Call &Api, Parameters *Given) {
  requireDevice(at(Given).poolProps.location.id);
  AllocateWork New = graphAllocation(Api, Given->bytesize);
  Given->dptr = New.Buffer->Place.Begin;
  return New;
}

template <class Kind> Kind &workOf(cudaGraphNode_t Node) {
  return at(std::get_if<Kind>(&at(Node).Does));
}

CUgraphNode_st &copyIn(Call &Api, cudaGraphExec_t Executable,
                       cudaGraphNode_t Node) {
  return at(Api.Context.Executables[Executable].graph().findCopyOf(at(Node)));
}

void replace(CUgraphNode_st &Node, Work New) {
  require(New.index() == Node.Does.index());
  if (auto *Launch = std::get_if<KernelWork>(&New);
      Launch && workOf<KernelWork>(&Node).IsCooperative) {
    cudaLaunchAttributeValue Yes = {};
    Yes.cooperative = 1;
    setLaunchAttribute(*Launch, cudaLaunchAttributeCooperative, Yes);
  }
  Node.Does = std::move(New);
}

/// The three calls for the work that \p Describe makes of their arguments.
template <auto Describe> struct NodeCalls;
template <class Kind, class... Arguments,
          Kind (*Describe)(Call &, Arguments...)>
struct NodeCalls<Describe> {
  static void add(Call &Api, cudaGraphNode_t *Out, cudaGraph_t Graph,
                  const cudaGraphNode_t *After, size_t Count,
                  Arguments... Given) {
    require(Out);
    const Nodes Earlier = at(Graph).distinctNodes(After, Count);
    *Out = &Graph->add(Describe(Api, Given...), Earlier);
  }
  static void set(Call &Api, cudaGraphNode_t Node, Arguments... Given) {
    replace(at(Node), Describe(Api, Given...));
  }
  static void setInExecutable(Call &Api, cudaGraphExec_t Executable,
                              cudaGraphNode_t Node, Arguments... Given) {
    replace(copyIn(Api, Executable, Node), Describe(Api, Given...));
  }
};

template <class Kind>
void getEvent(Call &, cudaGraphNode_t Node, cudaEvent_t *Event) {
  at(Event) = workOf<Kind>(Node).Event.get();
}

} // namespace

#define CUDASAN_NODE_CALLS(Kind, Form, Setter, Describe)                       \
  CUDASAN_EXPORT(cudaGraphAdd##Kind##Node##Form, NodeCalls<Describe>::add);    \
  CUDASAN_EXPORT(cudaGraph##Kind##Node##Setter##Form,                          \
                 NodeCalls<Describe>::set);                                    \
  CUDASAN_EXPORT(cudaGraphExec##Kind##Node##Setter##Form,                      \
                 NodeCalls<Describe>::setInExecutable)

CUDASAN_NODE_CALLS(Kernel, , SetParams, kernelOf<cudaKernelNodeParams>);
CUDASAN_NODE_CALLS(Memcpy, , SetParams, copy3D);
CUDASAN_NODE_CALLS(Memcpy, 1D, SetParams, copy1D);
CUDASAN_NODE_CALLS(Memcpy, ToSymbol, SetParams, copyToSymbol);
CUDASAN_NODE_CALLS(Memcpy, FromSymbol, SetParams, copyFromSymbol);
CUDASAN_NODE_CALLS(Memset, , SetParams, fillOf);
CUDASAN_NODE_CALLS(Host, , SetParams, hostFunctionOf);
CUDASAN_NODE_CALLS(EventRecord, , SetEvent, eventOf<RecordWork>);
CUDASAN_NODE_CALLS(EventWait, , SetEvent, eventOf<WaitWork>);
CUDASAN_EXPORT(cudaGraphAddChildGraphNode, NodeCalls<childOf>::add);
CUDASAN_EXPORT(cudaGraphExecChildGraphNodeSetParams,
               NodeCalls<childOf>::setInExecutable);
CUDASAN_EXPORT(cudaGraphAddEmptyNode, NodeCalls<nothing>::add);
CUDASAN_EXPORT(cudaGraphAddMemAllocNode,
               NodeCalls<allocationOf<cudaMemAllocNodeParams>>::add);
CUDASAN_EXPORT(cudaGraphAddMemFreeNode, NodeCalls<graphFree>::add);

#if CUDART_VERSION >= 12020
static Work anyWorkOf(Call &Api, cudaGraphNodeParams *Given) {
  switch (cudaGraphNodeParams &P = at(Given); P.type) {
  case cudaGraphNodeTypeKernel:
    return kernelOf(Api, &P.kernel);
  case cudaGraphNodeTypeMemcpy:
    return copy3D(Api, &P.memcpy.copyParams);
  case cudaGraphNodeTypeMemset: {
    const auto &M = P.memset;
    const cudaMemsetParams Shape = {M.dst,         M.pitch, M.value,
                                    M.elementSize, M.width, M.height};
    return fillOf(Api, &Shape);
  }
  case cudaGraphNodeTypeHost: {
    const cudaHostNodeParams Callee = {P.host.fn, P.host.userData};
    return hostFunctionOf(Api, &Callee);
  }
  case cudaGraphNodeTypeGraph:
    return childOf(Api, P.graph.graph);
  case cudaGraphNodeTypeEmpty:
    return NoWork();
  case cudaGraphNodeTypeWaitEvent:
    return eventOf<WaitWork>(Api, P.eventWait.event);
  case cudaGraphNodeTypeEventRecord:
    return eventOf<RecordWork>(Api, P.eventRecord.event);
  case cudaGraphNodeTypeMemAlloc:
    return allocationOf(Api, &P.alloc);
  case cudaGraphNodeTypeMemFree:
    return graphFree(Api, P.free.dptr);
  default:
    require(static_cast<unsigned>(P.type) < cudaGraphNodeTypeCount);
    refuse("conditional and semaphore nodes of graphs (cudaGraphAddNode)");
  }
}

CUDASAN_API(CUDASAN_NEWER(cudaGraphAddNode), cudaGraphNode_t *Out,
            cudaGraph_t Graph, const cudaGraphNode_t *After,
            const cudaGraphEdgeData_st *, size_t Count,
            cudaGraphNodeParams *Given) {
  NodeCalls<anyWorkOf>::add(Api, Out, Graph, After, Count, Given);
}
#if CUDART_VERSION < 13000
CUDASAN_EXPORT(cudaGraphAddNode, NodeCalls<anyWorkOf>::add);
#endif
CUDASAN_EXPORT(cudaGraphNodeSetParams, NodeCalls<anyWorkOf>::set);
CUDASAN_EXPORT(cudaGraphExecNodeSetParams,
               NodeCalls<anyWorkOf>::setInExecutable);
#endif

CUDASAN_API(cudaGraphNodeGetType, cudaGraphNode_t Node,
            cudaGraphNodeType *Type) {
  at(Type) = nodeType(at(Node).Does);
}

CUDASAN_API(cudaGraphKernelNodeGetParams, cudaGraphNode_t Node,
            cudaKernelNodeParams *Out) {
  const KernelWork &W = workOf<KernelWork>(Node);
  at(Out) = {const_cast<void *>(W.Kernel->Stub), W.Grid, W.Block, W.SharedBytes,
             W.Arguments->Pointers.data(),       nullptr};
}

CUDASAN_API(cudaGraphKernelNodeSetAttribute, cudaGraphNode_t Node,
            cudaLaunchAttributeID Id, const cudaLaunchAttributeValue *Value) {
  setLaunchAttribute(workOf<KernelWork>(Node), Id, at(Value));
}

CUDASAN_API(cudaGraphMemcpyNodeGetParams, cudaGraphNode_t Node,
            cudaMemcpy3DParms *Out) {
  at(Out) = workOf<CopyWork>(Node).Shape;
}
CUDASAN_API(cudaGraphMemsetNodeGetParams, cudaGraphNode_t Node,
            cudaMemsetParams *Out) {
  at(Out) = workOf<FillWork>(Node).Shape;
}
CUDASAN_API(cudaGraphHostNodeGetParams, cudaGraphNode_t Node,
            cudaHostNodeParams *Out) {
  at(Out) = workOf<HostWork>(Node).Callee;
}
CUDASAN_API(cudaGraphChildGraphNodeGetGraph, cudaGraphNode_t Node,
            cudaGraph_t *Out) {
  at(Out) = &workOf<ChildWork>(Node).graph();
}
CUDASAN_EXPORT(cudaGraphEventRecordNodeGetEvent, getEvent<RecordWork>);
CUDASAN_EXPORT(cudaGraphEventWaitNodeGetEvent, getEvent<WaitWork>);

CUDASAN_API(cudaGraphMemAllocNodeGetParams, cudaGraphNode_t Node,
            cudaMemAllocNodeParams *Out) {
  const Region &Place = workOf<AllocateWork>(Node).Buffer->Place;
  at(Out) = {};
  Out->poolProps.allocType = cudaMemAllocationTypePinned;
  Out->poolProps.location.type = cudaMemLocationTypeDevice;
  Out->bytesize = Place.Size;
  Out->dptr = Place.Begin;
}

CUDASAN_API(cudaGraphMemFreeNodeGetParams, cudaGraphNode_t Node, void *Out) {
  at(static_cast<void **>(Out)) = workOf<FreeWork>(Node).Buffer->Place.Begin;
}

/// Only kernels, copies and fills can be switched off.
static bool &switchOf(Call &Api, cudaGraphExec_t Executable,
                      cudaGraphNode_t Node) {
  require(nodeType(at(Node).Does) <= cudaGraphNodeTypeMemset);
  return copyIn(Api, Executable, Node).IsEnabled;
}

CUDASAN_API(cudaGraphNodeSetEnabled, cudaGraphExec_t Executable,
            cudaGraphNode_t Node, unsigned IsEnabled) {
  switchOf(Api, Executable, Node) = IsEnabled;
}
CUDASAN_API(cudaGraphNodeGetEnabled, cudaGraphExec_t Executable,
            cudaGraphNode_t Node, unsigned *IsEnabled) {
  at(IsEnabled) = switchOf(Api, Executable, Node);
}
