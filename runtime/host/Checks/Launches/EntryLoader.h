// Loads each bounded entry when it is wanted, at a moment that cannot deadlock.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_LAUNCHES_ENTRYLOADER_H
#define CUDASAN_RUNTIME_HOST_CHECKS_LAUNCHES_ENTRYLOADER_H

#include "host/Core/ProcessState.h"

namespace cudasan {

/// CUDA takes as long to load a bounded entry as to load its kernel, and most
/// kernels only ever use one entry. But a load may wait for running kernels,
/// and one of those may be waiting for the caller. So an entry is loaded only
///  - at the kernel's first use, where the plain program loads too, or
///  - while no device has work, so that there is nothing to wait for.
/// Until then, a launch that wants the entry runs a slower form of the kernel.
class EntryLoader {
public:
  explicit EntryLoader(ProcessState &Process) : Process(Process) {}

  /// \p K has just entered the context's table.
  void kernelFound(Context &In, const std::shared_ptr<Kernel> &K);
  /// For a use of \p K that does not tell which entry its launches will want.
  void loadAllIfFirstUse(Context &In, const std::shared_ptr<Kernel> &K);
  /// For a launch of \p K, after LaunchBounds::choose. Returns true if it has
  /// asked for a load, after which the choice has to be made again.
  bool loadWanted(Context &In, const std::shared_ptr<Kernel> &K);
  /// A graph's entries are chosen only once, as it is instantiated.
  void loadForGraph(Context &In, const GraphShape &Shape);

  /// Call this before giving a device work, or unloading code. It holds the
  /// caller back while another thread loads entries for idle devices.
  void awaitIdleLoad();
  /// A stream may wait for the host. Other threads cannot tell at what moment
  /// the call queues that wait, so no device counts as idle from now on.
  void gateAnnounced() { HasGates = true; }

private:
  bool mayDefer(const Kernel &K) const;
  bool load(Context &In, const std::shared_ptr<Kernel> &K);
  bool loadIfIdle(Context &In);

  ProcessState &Process;
  bool HasGates = false;
  /// Valid while loadIfIdle's loads are under way.
  std::shared_future<void> IdleLoad;
};

} // namespace cudasan

#endif
