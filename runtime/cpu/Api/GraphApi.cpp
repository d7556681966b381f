// The calls for whole graphs: their shape, instances and launches.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DriverEntry.h"
#include "GraphUpdate.h"

#include <cstring>

using namespace cudasan::cpu;

namespace {

/// With nowhere to put them, only counts them.
void list(const Nodes &Found, cudaGraphNode_t *Out, cudaGraphEdgeData_st *Edges,
          size_t *Count) {
  const size_t Room = at(Count);
  *Count = Out ? std::min(Room, Found.size()) : Found.size();
  if (!Out)
    return;
  std::fill(std::copy_n(Found.begin(), *Count, Out), Out + Room, nullptr);
  if (Edges)
    std::memset(static_cast<void *>(Edges), 0, Room * sizeof(PlainEdge));
}

void getEdges(Call &, cudaGraph_t Graph, cudaGraphNode_t *From,
              cudaGraphNode_t *To, cudaGraphEdgeData_st *Edges, size_t *Count) {
  require(!From == !To);
  Nodes Sources, Targets;
  for (cudaGraphNode_t Node : at(Graph).nodes()) {
    Sources.insert(Sources.end(), Node->After.begin(), Node->After.end());
    Targets.resize(Sources.size(), Node);
  }
  size_t Room = at(Count);
  list(Sources, From, Edges, &Room);
  list(Targets, To, nullptr, Count);
}

template <Nodes CUgraphNode_st::*Side>
void getNeighbours(Call &, cudaGraphNode_t Node, cudaGraphNode_t *Out,
                   cudaGraphEdgeData_st *Edges, size_t *Count) {
  list(at(Node).*Side, Out, Edges, Count);
}

template <auto Change>
void changeEdges(Call &, cudaGraph_t Graph, const cudaGraphNode_t *From,
                 const cudaGraphNode_t *To, const cudaGraphEdgeData_st *,
                 size_t Count) {
  require(Graph && (!Count || (From && To)));
  for (size_t I = 0; I < Count; ++I)
    (Graph->*Change)(From[I], To[I]);
}

bool hasCycle(const CUgraph_st &Graph) {
  const Nodes Order = Graph.inOrder();
  return Order.size() != Graph.size() ||
         std::any_of(Order.begin(), Order.end(), [](cudaGraphNode_t Node) {
           const auto *Child = std::get_if<ChildWork>(&Node->Does);
           return Child && hasCycle(Child->graph());
         });
}

void instantiate(Call &Api, cudaGraphExec_t *Out, cudaGraph_t Graph,
                 unsigned long long Flags) {
  if (Flags & cudaGraphInstantiateFlagDeviceLaunch)
    refuse("graphs that kernels launch (cudaGraphInstantiateFlagDeviceLaunch)");
  require(Out && !at(Graph).IsMoved && !hasCycle(*Graph));
  *Out = Api.Context.Executables.add({ChildWork(*Graph), Flags});
}

} // namespace

CUDASAN_API(cudaGraphCreate, cudaGraph_t *Out, unsigned Flags) {
  require(Out && !Flags);
  *Out = Api.Context.Graphs.add({});
}

CUDASAN_API(cudaGraphClone, cudaGraph_t *Out, cudaGraph_t Original) {
  require(Out);
  require(!at(Original).ownsMemory(), cudaErrorNotSupported);
  *Out = Api.Context.Graphs.add(*Original);
}

CUDASAN_API(cudaGraphDestroy, cudaGraph_t Graph) {
  for (const auto &Ongoing : Api.Context.Captures)
    require(Ongoing->Graph != Graph, cudaErrorIllegalState);
  Api.Context.Graphs.destroy(Graph);
}

CUDASAN_API(cudaGraphDestroyNode, cudaGraphNode_t Node) {
  CUgraph_st &Graph = *at(Node).Owner;
  require(!Graph.ownsMemory(), cudaErrorNotSupported);
  // Streams and events may still refer to it.
  for (const auto &Ongoing : Api.Context.Captures)
    require(Ongoing->Graph != &Graph, cudaErrorIllegalState);
  Graph.remove(*Node);
}

CUDASAN_API(cudaGraphNodeFindInClone, cudaGraphNode_t *Out,
            cudaGraphNode_t Original, cudaGraph_t Clone) {
  at(Out) = &at(at(Clone).findCopyOf(at(Original)));
}

CUDASAN_API(cudaGraphGetNodes, cudaGraph_t Graph, cudaGraphNode_t *Out,
            size_t *Count) {
  list(at(Graph).nodes(), Out, nullptr, Count);
}

CUDASAN_API(cudaGraphGetRootNodes, cudaGraph_t Graph, cudaGraphNode_t *Out,
            size_t *Count) {
  Nodes Roots;
  for (cudaGraphNode_t Node : at(Graph).nodes())
    if (Node->After.empty())
      Roots.push_back(Node);
  list(Roots, Out, nullptr, Count);
}

/// Each of these has an older form, without its last argument but one.
template <auto Body> struct WithoutEdges;
template <class A, class B, class Edges, class Last,
          void (*Body)(Call &, A, B, Edges *, Last)>
struct WithoutEdges<Body> {
  static void body(Call &Api, A First, B Second, Last Count) {
    Body(Api, First, Second, nullptr, Count);
  }
};
template <class A, class B, class C, class Edges, class Last,
          void (*Body)(Call &, A, B, C, Edges *, Last)>
struct WithoutEdges<Body> {
  static void body(Call &Api, A First, B Second, C Third, Last Count) {
    Body(Api, First, Second, Third, nullptr, Count);
  }
};

#if CUDART_VERSION >= 13000
#define CUDASAN_EXPORT_WITH_EDGES CUDASAN_EXPORT
#else
#define CUDASAN_EXPORT_WITH_EDGES(Name, Body)                                  \
  CUDASAN_EXPORT(Name##_v2, Body);                                             \
  CUDASAN_EXPORT(Name, WithoutEdges<Body>::body)
#endif

CUDASAN_EXPORT_WITH_EDGES(cudaGraphGetEdges, getEdges);
CUDASAN_EXPORT_WITH_EDGES(cudaGraphNodeGetDependencies,
                          getNeighbours<&CUgraphNode_st::After>);
CUDASAN_EXPORT_WITH_EDGES(cudaGraphNodeGetDependentNodes,
                          getNeighbours<&CUgraphNode_st::Before>);
CUDASAN_EXPORT_WITH_EDGES(cudaGraphAddDependencies,
                          changeEdges<&CUgraph_st::connect>);
CUDASAN_EXPORT_WITH_EDGES(cudaGraphRemoveDependencies,
                          changeEdges<&CUgraph_st::disconnect>);

CUDASAN_API(cudaGraphDebugDotPrint, cudaGraph_t Graph, const char *Path,
            unsigned) {
  const Nodes All = at(Graph).nodes();
  FILE *File = std::fopen(&at(Path), "w");
  require(File, cudaErrorOperatingSystem);
  std::fputs("digraph dot {\n", File);
  for (cudaGraphNode_t Node : All) {
    const auto *Launch = std::get_if<KernelWork>(&Node->Does);
    std::fprintf(File, "%zu [label=\"%zu %s\"];\n", Node->Index, Node->Index,
                 Launch ? Launch->Kernel->Name : "");
    for (cudaGraphNode_t Earlier : Node->After)
      std::fprintf(File, "%zu -> %zu;\n", Earlier->Index, Node->Index);
  }
  std::fputs("}\n", File);
  require(std::fclose(File) == 0, cudaErrorOperatingSystem);
}

CUDASAN_EXPORT(cudaGraphInstantiate, instantiate);
CUDASAN_EXPORT(cudaGraphInstantiateWithFlags, instantiate);

CUDASAN_STREAM_API(cudaGraphInstantiateWithParams, cudaGraphExec_t *Out,
                   cudaGraph_t Graph, cudaGraphInstantiateParams *Parameters) {
  at(Parameters).errNode_out = nullptr;
  Parameters->result_out = hasCycle(at(Graph))
                               ? cudaGraphInstantiateInvalidStructure
                               : cudaGraphInstantiateError;
  instantiate(Api, Out, Graph, Parameters->flags);
  Parameters->result_out = cudaGraphInstantiateSuccess;
}

CUDASAN_API(cudaGraphExecDestroy, cudaGraphExec_t Executable) {
  Api.Context.Executables.destroy(Executable);
}

CUDASAN_API(cudaGraphExecGetFlags, cudaGraphExec_t Executable,
            unsigned long long *Flags) {
  at(Flags) = Api.Context.Executables[Executable].Flags &
              ~cudaGraphInstantiateFlagUpload;
}

CUDASAN_API(cudaGraphExecUpdate, cudaGraphExec_t Executable, cudaGraph_t Graph,
            cudaGraphExecUpdateResultInfo *Info) {
  CUgraph_st &Old = Api.Context.Executables[Executable].graph();
  require(Info && !at(Graph).IsMoved);
  *Info = update(Old, *Graph);
  require(Info->result == cudaGraphExecUpdateSuccess,
          cudaErrorGraphExecUpdateFailure);
}

CUDASAN_STREAM_API(cudaGraphUpload, cudaGraphExec_t Executable,
                   cudaStream_t Stream) {
  Api.Context.Executables[Executable];
  Api.stream(Stream);
}

CUDASAN_STREAM_API(cudaGraphLaunch, cudaGraphExec_t Handle,
                   cudaStream_t StreamHandle) {
  CUgraphExec_st &Executable = Api.Context.Executables[Handle];
  CUstream_st &Stream = Api.uncapturedStream(StreamHandle);
  if (!(Executable.Flags & cudaGraphInstantiateFlagAutoFreeOnLaunch))
    require(!Executable.graph().anyWork([](const Work &W) {
      const auto *Allocation = std::get_if<AllocateWork>(&W);
      return Allocation && Allocation->Buffer->isAllocated();
    }));
  Operations After = Api.dependencies(Stream);
  After.push_back(Executable.LatestLaunch);
  After.push_back(Api.Context.giveVariablesTo(Api.contextOf(Stream)));
  Stream.FollowsKernels = true;
  Executable.LatestLaunch =
      prepareWork(Api.Context, Executable.Body, std::move(After));
  Api.Context.Queue.start(Executable.LatestLaunch);
  // Queued nodes take memory, but a GPU counts a launch as far fewer entries.
  constexpr size_t NodesPerEntry = 16;
  Api.append(Stream, Executable.LatestLaunch,
             1 + Executable.graph().size() / NodesPerEntry);
}

// The driver API.

// cudaTypedefs.h shows this one only to the driver's own build.
using PFN_cuGraphInstantiate_v11000 = CUresult (*)(CUgraphExec *, CUgraph,
                                                   CUgraphNode *, char *,
                                                   size_t);

static void instantiateWithLog(Call &Api, CUgraphExec *Out, CUgraph Graph,
                               CUgraphNode *ErrorNode, char *Log,
                               size_t LogSize) {
  setIfWanted(ErrorNode, nullptr);
  setIfWanted(LogSize ? Log : nullptr, '\0');
  instantiate(Api, Out, Graph, 0);
}

CUDASAN_CU_CONTEXTLESS(cuGraphCreate, , 10000,
                       CUDASAN_BODY_OF(cudaGraphCreate));
CUDASAN_CU_CONTEXTLESS(cuGraphClone, , 10000, CUDASAN_BODY_OF(cudaGraphClone));
CUDASAN_CU_CONTEXTLESS(cuGraphDestroy, , 10000,
                       CUDASAN_BODY_OF(cudaGraphDestroy));
CUDASAN_CU_CONTEXTLESS(cuGraphDestroyNode, , 10000,
                       CUDASAN_BODY_OF(cudaGraphDestroyNode));
CUDASAN_CU_CONTEXTLESS(cuGraphNodeFindInClone, , 10000,
                       CUDASAN_BODY_OF(cudaGraphNodeFindInClone));
CUDASAN_CU_CONTEXTLESS(cuGraphGetNodes, , 10000,
                       CUDASAN_BODY_OF(cudaGraphGetNodes));
CUDASAN_CU_CONTEXTLESS(cuGraphGetRootNodes, , 10000,
                       CUDASAN_BODY_OF(cudaGraphGetRootNodes));
CUDASAN_CU_CONTEXTLESS(cuGraphDebugDotPrint, , 11030,
                       CUDASAN_BODY_OF(cudaGraphDebugDotPrint));
CUDASAN_CU(cuGraphInstantiate, _v2, 11000, instantiateWithLog);
CUDASAN_CU(cuGraphInstantiateWithFlags, , 11040, instantiate);
CUDASAN_CU_BOTH(cuGraphInstantiateWithParams, , _ptsz, 12000,
                CUDASAN_BODY_OF(cudaGraphInstantiateWithParams));
CUDASAN_CU_CONTEXTLESS(cuGraphExecDestroy, , 10000,
                       CUDASAN_BODY_OF(cudaGraphExecDestroy));
CUDASAN_CU_CONTEXTLESS(cuGraphExecGetFlags, , 12000,
                       CUDASAN_BODY_OF(cudaGraphExecGetFlags));
CUDASAN_CU(cuGraphExecUpdate, _v2, 12000, CUDASAN_BODY_OF(cudaGraphExecUpdate));
CUDASAN_CU_BOTH(cuGraphUpload, , _ptsz, 11010,
                CUDASAN_BODY_OF(cudaGraphUpload));
CUDASAN_CU_BOTH(cuGraphLaunch, , _ptsz, 10000,
                CUDASAN_BODY_OF(cudaGraphLaunch));
CUDASAN_CU_CONTEXTLESS(cuGraphGetEdges, , 10000, WithoutEdges<getEdges>::body);
CUDASAN_CU_CONTEXTLESS(
    cuGraphNodeGetDependencies, , 10000,
    WithoutEdges<getNeighbours<&CUgraphNode_st::After>>::body);
CUDASAN_CU_CONTEXTLESS(
    cuGraphNodeGetDependentNodes, , 10000,
    WithoutEdges<getNeighbours<&CUgraphNode_st::Before>>::body);
CUDASAN_CU_CONTEXTLESS(cuGraphAddDependencies, , 10000,
                       WithoutEdges<changeEdges<&CUgraph_st::connect>>::body);
CUDASAN_CU_CONTEXTLESS(
    cuGraphRemoveDependencies, , 10000,
    WithoutEdges<changeEdges<&CUgraph_st::disconnect>>::body);
#if CUDA_VERSION >= 12030
CUDASAN_CU_CONTEXTLESS(cuGraphGetEdges, _v2, 12030, getEdges);
CUDASAN_CU_CONTEXTLESS(cuGraphNodeGetDependencies, _v2, 12030,
                       getNeighbours<&CUgraphNode_st::After>);
CUDASAN_CU_CONTEXTLESS(cuGraphNodeGetDependentNodes, _v2, 12030,
                       getNeighbours<&CUgraphNode_st::Before>);
CUDASAN_CU_CONTEXTLESS(cuGraphAddDependencies, _v2, 12030,
                       changeEdges<&CUgraph_st::connect>);
CUDASAN_CU_CONTEXTLESS(cuGraphRemoveDependencies, _v2, 12030,
                       changeEdges<&CUgraph_st::disconnect>);
#endif
