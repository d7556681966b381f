// The blocks that programs carve out of their own allocations.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_POOLS_POOLS_H
#define CUDASAN_RUNTIME_HOST_POOLS_POOLS_H

#include "../Ranges/Span.h"
#include "../RuntimeState.h"
#include "Place.h"

namespace cudasan {

/// Its events are virtual, as those of Events are.
class Pools {
public:
  explicit Pools(RuntimeState &State) : State(State) {}
  virtual ~Pools() = default;

  // The runtime calls these with its lock held.
  /// Before the shadows learn that \p Gone was freed or forgotten.
  void allocationGone(const Allocation &) {}
  /// After the new shadow has been given the allocations.
  void contextOpened(Context &) {}
  void allocationAdded(const Allocation &) {}
  void contextDestroyed(Context &) {}
  void waited(Context &, uint64_t, std::optional<void *>) {}
  void kernelsExposed() {}
  struct Launch {};
  virtual Launch launching(void *, uint64_t) { return {}; }
  virtual void launched(const Launch &) {}
  bool covers(uint64_t) const { return false; }
  std::optional<Place> offendedBy(const Span &) { return std::nullopt; }
  /// Corrects the report of a fault that lies in a pool.
  void explain(const abi::FaultRecord &, Report &) const {}

private:
  RuntimeState &State;
};

} // namespace cudasan

#endif
