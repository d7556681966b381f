// Streams, events, and the capture of streams into a graph.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_CPU_API_STREAM_H
#define CUDASAN_RUNTIME_CPU_API_STREAM_H

#include "Graph.h"

#include <thread>

namespace cudasan::cpu {

struct Capture {
  unsigned long long Id;
  cudaGraph_t Graph;
  cudaStream_t Origin;
  cudaStreamCaptureMode Mode;
  std::thread::id Thread;
  const CUctx_st *Owner;
  /// By the id of each stream that has joined: what its next node comes after.
  std::map<unsigned long long, Nodes> Frontiers = {};
  /// What the program is shown as the edges from a frontier.
  std::vector<PlainEdge> PlainEdges = {};
  /// Whether the graph was the program's before the capture.
  bool IsGraphGiven = false;
  bool HasBlockingStream = false, IsInvalidated = false;

  /// Spoils the capture, which the present call is not allowed in.
  [[noreturn]] void invalidate(cudaError_t Error) {
    IsInvalidated = true;
    fail(Error);
  }
};

/// Adds those of \p More that it lacks.
inline void unite(Nodes &Frontier, const Nodes &More) {
  for (cudaGraphNode_t Node : More)
    if (!std::count(Frontier.begin(), Frontier.end(), Node))
      Frontier.push_back(Node);
}

} // namespace cudasan::cpu

// These are the types that CUDA's handles point to.

struct CUstream_st {
  unsigned long long Id;
  unsigned Flags = cudaStreamDefault;
  int Priority = 0;
  /// Null in the default streams, which all contexts share.
  CUctx_st *Owner = nullptr;
  /// Whether it has ever been given a kernel, a graph or an event to wait for.
  bool FollowsKernels = false;
  cudasan::cpu::OperationRef Tail = nullptr;
  /// An earlier tail, and how much has been queued since; see Call::append.
  cudasan::cpu::OperationRef Milestone = nullptr;
  size_t SinceMilestone = 0;
  std::weak_ptr<cudasan::cpu::Capture> Capturing = {};
  std::map<cudaLaunchAttributeID, cudaLaunchAttributeValue> Hints = {};

  /// Whether it takes turns with the legacy stream.
  bool isBlocking() const { return !(Flags & cudaStreamNonBlocking); }
  /// Null unless it is being captured.
  cudasan::cpu::Capture *capture() const { return Capturing.lock().get(); }
  cudasan::cpu::Nodes &frontier() const { return capture()->Frontiers[Id]; }
  void join(const std::shared_ptr<cudasan::cpu::Capture> &Ongoing) {
    Capturing = Ongoing;
    Ongoing->HasBlockingStream |= isBlocking();
  }
};

struct CUevent_st {
  unsigned Flags;
  CUctx_st *Owner;
  cudasan::cpu::OperationRef Recorded = nullptr;

  struct PointInCapture {
    std::weak_ptr<cudasan::cpu::Capture> Of;
    cudasan::cpu::Nodes Frontier;
  };
  /// Set if the latest record was captured.
  std::optional<PointInCapture> Captured = {};
};

#endif
