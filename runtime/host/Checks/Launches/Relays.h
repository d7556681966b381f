// Notices when a kernel without race checks may run beside one that has them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_LAUNCHES_RELAYS_H
#define CUDASAN_RUNTIME_HOST_CHECKS_LAUNCHES_RELAYS_H

#include "host/Core/ProcessState.h"

namespace cudasan {

/// Such a kernel could relay a hand-off: it waits for the flag that one thread
/// of the checked kernel sets, and sets the flag that another waits for. Race
/// checks would take that for a wait for the wrong flag, unless they are told.
class Relays {
public:
  explicit Relays(ProcessState &Process) : Process(Process) {}

  /// Call it before the launch counts as queued.
  void launching(Context &In, const Kernel &K, const Stream &Queue);
  /// For a kernel that may run at any time, as one in a graph does.
  void mayRun(Context &In, const Kernel &K);

private:
  /// Where the kernels of one sort may be running.
  struct Places {
    bool any() const { return Only || Several || Anywhere; }

    /// These two are forgotten when the devices are idle.
    const Stream *Only = nullptr;
    bool Several = false;
    bool Anywhere = false;
  };
  struct PerContext {
    Places &of(const Kernel &K) {
      return K.Checks && K.In->NeedsRaceShadow ? Checked : Unchecked;
    }

    Places Checked, Unchecked;
    bool HasTold = false;
  };

  void tellIfBeside(Context &In, PerContext &Known);

  ProcessState &Process;
  std::map<ContextId, PerContext> Contexts;
};

} // namespace cudasan

#endif
