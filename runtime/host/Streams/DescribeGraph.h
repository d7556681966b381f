// Reads a graph through CUDA's runtime API.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_STREAMS_DESCRIBEGRAPH_H
#define CUDASAN_RUNTIME_HOST_STREAMS_DESCRIBEGRAPH_H

#include "GraphShape.h"

#include <cuda_runtime_api.h>

namespace cudasan {

/// Whether the calls that take edges are those of CUDA 13.
bool hasEdgeData();

/// The arguments in the result are the graph's own.
GraphShape describeGraph(cudaGraph_t Graph);

} // namespace cudasan

#endif
