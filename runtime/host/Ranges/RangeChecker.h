// Checks the memory that copies and sets are given.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_RANGES_RANGECHECKER_H
#define CUDASAN_RUNTIME_HOST_RANGES_RANGECHECKER_H

#include "../Pools/Pools.h"

namespace cudasan {

/// Its events are virtual, as those of Events are.
class RangeChecker {
public:
  RangeChecker(RuntimeState &State, const Pools &Carved)
      : State(State), Carved(Carved) {}
  virtual ~RangeChecker() = default;

private:
  RuntimeState &State;
  const Pools &Carved;
};

} // namespace cudasan

#endif
