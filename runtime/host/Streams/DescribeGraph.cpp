// Reads a graph through CUDA's runtime API.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DescribeGraph.h"

#include "../Wrap.h"

#include <algorithm>
#include <unordered_map>

extern "C" cudaError_t
__real_cudaGraphMemAllocNodeGetParams(cudaGraphNode_t,
                                      cudaMemAllocNodeParams *);
extern "C" cudaError_t getEdgesOfAnyVersion(cudaGraph_t, cudaGraphNode_t *,
                                            cudaGraphNode_t *, void *,
                                            void *) asm("cudaGraphGetEdges");

namespace cudasan {
namespace {

using Nodes = std::vector<cudaGraphNode_t>;

Nodes nodesOf(cudaGraph_t Graph) {
  size_t Count = 0;
  cudaGraphGetNodes(Graph, nullptr, &Count);
  Nodes All(Count);
  if (Count)
    cudaGraphGetNodes(Graph, All.data(), &Count);
  return All;
}

/// Fails for a graph with edges that let their ends overlap.
bool readEdges(cudaGraph_t Graph, const Nodes &All, GraphShape &Shape) {
  size_t Count = 0;
  auto GetEdges = [&](cudaGraphNode_t *From, cudaGraphNode_t *To) {
    return getEdgesOfAnyVersion(Graph, From, To,
                                hasEdgeData() ? nullptr : &Count,
                                &Count) == cudaSuccess;
  };
  if (!GetEdges(nullptr, nullptr))
    return false;
  Nodes From(Count), To(Count);
  if (Count && !GetEdges(From.data(), To.data()))
    return false;
  std::unordered_map<cudaGraphNode_t, size_t> Index;
  for (cudaGraphNode_t Node : All)
    Index.emplace(Node, Index.size());
  for (size_t I = 0; I < Count; ++I)
    Shape.Nodes[Index[To[I]]].After.push_back(Index[From[I]]);
  return true;
}

/// Returns whether the node stays within the graph. A query fails for a kernel
/// of another copy of cudart, and for a kind of node that only the driver has.
bool read(cudaGraphNode_t Node, GraphShape::Node &Into, bool IsInChild) {
  cudaGraphNodeType Type = cudaGraphNodeTypeCount;
  cudaGraphNodeGetType(Node, &Type);
  switch (Type) {
  case cudaGraphNodeTypeKernel:
    if (cudaKernelNodeParams P; !cudaGraphKernelNodeGetParams(Node, &P))
      Into.Launches.push_back({P.func,
                               {P.gridDim.x, P.gridDim.y, P.gridDim.z},
                               {P.blockDim.x, P.blockDim.y, P.blockDim.z},
                               P.kernelParams,
                               std::nullopt});
    return true;
  case cudaGraphNodeTypeMemcpy:
    if (cudaMemcpy3DParms P; !cudaGraphMemcpyNodeGetParams(Node, &P) &&
                             P.extent.width && P.extent.height &&
                             P.extent.depth)
      Into.Transfers.insert(Into.Transfers.end(),
                            {wordOf(P.dstPtr.ptr), wordOf(P.srcPtr.ptr)});
    return true;
  case cudaGraphNodeTypeMemset:
    if (cudaMemsetParams P;
        !cudaGraphMemsetNodeGetParams(Node, &P) && P.width && P.height)
      Into.Transfers.push_back(wordOf(P.dst));
    return true;
  case cudaGraphNodeTypeMemAlloc:
    if (cudaMemAllocNodeParams P;
        !IsInChild && !CUDASAN_REAL(cudaGraphMemAllocNodeGetParams)(Node, &P)) {
      Into.Allocates = wordOf(P.dptr);
      Into.Size = P.bytesize;
    }
    return true;
  case cudaGraphNodeTypeMemFree:
    if (!IsInChild)
      cudaGraphMemFreeNodeGetParams(Node, &Into.Frees);
    return true;
  case cudaGraphNodeTypeGraph: {
    cudaGraph_t Child = nullptr;
    bool StaysWithin = !cudaGraphChildGraphNodeGetGraph(Node, &Child);
    for (cudaGraphNode_t Inner : nodesOf(Child))
      StaysWithin &= read(Inner, Into, /*IsInChild=*/true);
    return StaysWithin;
  }
  default:
    return Type == cudaGraphNodeTypeEmpty;
  }
}

} // namespace

bool hasEdgeData() { return runtimeVersion() >= 13000; }

GraphShape describeGraph(cudaGraph_t Graph) {
  const LastError Before;
  const Nodes All = nodesOf(Graph);
  GraphShape Shape;
  Shape.Handle = Graph;
  for (cudaGraphNode_t Node : All)
    Shape.HasGate |=
        !read(Node, Shape.Nodes.emplace_back(), /*IsInChild=*/false);
  Shape.AreEdgesKnown =
      std::any_of(Shape.Nodes.begin(), Shape.Nodes.end(),
                  [](const auto &N) { return N.Allocates || N.Frees; }) &&
      readEdges(Graph, All, Shape);
  Before.restore();
  return Shape;
}

} // namespace cudasan
