// Gives an executable graph the parameters of another graph of its shape.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_CPU_API_GRAPHUPDATE_H
#define CUDASAN_RUNTIME_CPU_API_GRAPHUPDATE_H

#include "Graph.h"

namespace cudasan::cpu {

/// Does what cudaGraphExecUpdate does, or changes nothing and says why.
cudaGraphExecUpdateResultInfo update(CUgraph_st &Old, const CUgraph_st &New);

} // namespace cudasan::cpu

#endif
