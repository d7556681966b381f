// Blocking calls that an event asks for, to be made once the lock is free.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_DEVICEWORK_H
#define CUDASAN_RUNTIME_HOST_CORE_DEVICEWORK_H

#include "host/Device/Device.h"

#include <functional>
#include <utility>
#include <vector>

namespace cudasan {

/// Code that runs under the session's lock must not wait for a device: the
/// stream may be waiting for another host thread, whose next CUDA call needs
/// the lock. It adds steps here instead. The same thread runs them in order,
/// before it returns to the program.
class DeviceWork {
public:
  struct Step {
    /// Runs without the lock, so it may touch only what it has captured.
    std::function<void()> Unlocked;
    /// Runs with the lock again, and may add more steps. Either may be null.
    std::function<void()> Locked = nullptr;
  };

  void add(std::function<void()> Unlocked) {
    Steps.push_back({std::move(Unlocked)});
  }
  /// \p Locked is given what \p Unlocked returns. Other threads may have
  /// changed anything in between.
  template <class First, class Second> void add(First Unlocked, Second Locked) {
    auto Result = std::make_shared<decltype(Unlocked())>();
    Steps.push_back(
        {[Result, Call = std::move(Unlocked)] { *Result = Call(); },
         [Result, Call = std::move(Locked)] { Call(std::move(*Result)); }});
  }

  /// Runs \p Locked once the steps before it have run.
  void then(std::function<void()> Locked) {
    Steps.push_back({nullptr, std::move(Locked)});
  }

  void finishWrites(const std::shared_ptr<Device> &Gpu) {
    if (Gpu->hasUnfinishedWrites())
      add([Gpu] { Gpu->finishWrites(); });
  }

  bool empty() const { return Steps.empty(); }
  std::vector<Step> take() { return std::exchange(Steps, {}); }

private:
  std::vector<Step> Steps;
};

} // namespace cudasan

#endif
