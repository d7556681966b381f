// Raises a context's stack and heap limits by what the checks add.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_DEVICELIMITS_H
#define CUDASAN_RUNTIME_HOST_CORE_DEVICELIMITS_H

#include "host/Device/Device.h"

#include <functional>
#include <mutex>

namespace cudasan {

/// Setting a limit waits for running kernels. So it is done when a kernel is
/// loaded, or when the program sets a limit itself, and a launch finds nothing
/// left to do. Every call is blocking, and is made without the session's lock.
class DeviceLimits {
public:
  struct Needs {
    /// See abi::StackGrowthPrefix. It is 0 for code that cannot recurse.
    unsigned StackGrowth = 0;
    bool TracksHeap = false;

    explicit operator bool() const { return StackGrowth || TracksHeap; }
  };

  /// \p HeapState is the device address of the abi::HeapState, or 0.
  DeviceLimits(std::shared_ptr<Device> Gpu, uint64_t HeapState)
      : Gpu(std::move(Gpu)), HeapState(HeapState) {}

  /// Meets \p More and all earlier needs, as far as memory allows.
  void meet(Needs More);
  /// Unchecked code would free a heap block, and hand it out again, unseen.
  void stopTrackingHeap();
  /// The program has just set this limit.
  void wasSet(DeviceLimit Which);
  /// What the program is told of a limit whose value is \p Actual.
  size_t asProgramSetIt(DeviceLimit Which, size_t Actual);
  /// Goes back to the program's stack limit until the next meet(). Every thread
  /// that the device can hold gets the whole limit, so on a large GPU each KiB
  /// of it costs about 270 MB.
  void giveMemoryBack();

private:
  struct Limit {
    /// The program's value, and the one that stands in for it (0 for none).
    size_t Programs = 0, Raised = 0;
  };

  void growStack(unsigned Growth);
  void trackHeap();

  const std::shared_ptr<Device> Gpu;
  std::mutex Mutex;
  uint64_t HeapState, HeapCells = 0;
  Needs Met;
  Limit Stack, Heap;
};

} // namespace cudasan

#endif
