// Runs a graph's kernels through their bounded entries.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_LAUNCHES_BOUNDEDGRAPHS_H
#define CUDASAN_RUNTIME_HOST_CHECKS_LAUNCHES_BOUNDEDGRAPHS_H

#include "LaunchBounds.h"

namespace cudasan {

/// A graph outlasts the bounds of its arguments, and the program may read and
/// change its nodes. So the program's executable graph keeps the kernels
/// themselves, and a hidden copy has their bounded entries. The copy is
/// launched in its place until a node is changed, or an argument's bounds are.
class BoundedGraphs {
public:
  BoundedGraphs(ProcessState &Process, LaunchBounds &Bounds)
      : Process(Process), Bounds(Bounds) {}

  struct Copy {
    std::shared_ptr<Device> Gpu;
    /// Null once it has been given up.
    void *Executable = nullptr;
    std::vector<GivenBounds> Given = {};
    /// The end of its latest launch. CUDA runs the launches of one executable
    /// graph one after another, so the program's own has to wait for this.
    std::shared_ptr<Marker> Latest = nullptr;

    /// Returns false if the program's own has to be launched, which \p Stream
    /// is then ready for. Blocking. CUDA lets one thread at a time use a graph.
    bool launch(void *Stream);
  };

  /// Copies \p Graph, from which the program has just made \p Executable.
  void instantiated(void *Executable, void *Graph, const GraphShape &Shape,
                    Context &In);
  void changed(const void *Executable);
  void destroyed(const void *Executable);

  /// Null if \p Executable has never had one. The pools have to be refreshed.
  std::shared_ptr<Copy> copyToLaunch(const void *Executable, Context &In);

private:
  ProcessState &Process;
  LaunchBounds &Bounds;
  std::unordered_map<const void *, std::shared_ptr<Copy>> Copies;
};

} // namespace cudasan

#endif
