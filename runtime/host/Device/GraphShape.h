// Launches, and graphs reduced to what bears on the life of memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_DEVICE_GRAPHSHAPE_H
#define CUDASAN_RUNTIME_HOST_DEVICE_GRAPHSHAPE_H

#include "cudasan/ABI/Core.h"

#include <cstdint>
#include <vector>

namespace cudasan {

struct KernelLaunch {
  /// A host stub, a CUfunction or a CUkernel.
  const void *Kernel;
  abi::Dim3 Grid, Block;
  size_t SharedBytes;
  /// A pointer to each argument, or else all of them in one packed buffer.
  void *const *Arguments;
  const char *PackedArguments = nullptr;
  bool IsCooperative = false;
};

struct GraphShape {
  struct Node {
    /// Its own graph, which may be a child of the one described.
    void *Graph = nullptr;
    void *Handle = nullptr;
    std::vector<size_t> After = {};
    /// At most one. It has no arguments if a kernel may change them.
    std::vector<KernelLaunch> Launches = {};
    /// The first bytes of each side of its copy or set.
    std::vector<uint64_t> Transfers = {};
    /// The address of the memory that it allocates or frees, or 0.
    uint64_t Allocates = 0, Frees = 0;
    uint64_t Size = 0;
    bool IsConditional = false;
  };

  /// A child graph's nodes are among them, and a conditional node's are not.
  std::vector<Node> Nodes;
  bool AreEdgesKnown = true;
  /// Whether a node may signal to, or wait for, something outside the graph.
  bool HasGate = false;
};

/// The buffer among a launch's `extra` options, or null.
const char *packedArgumentsIn(void **Extra);

} // namespace cudasan

#endif
