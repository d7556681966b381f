// Brackets a launch, so that pools know which kernels may use their blocks.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_POOLS_POOLLAUNCH_H
#define CUDASAN_RUNTIME_HOST_POOLS_POOLLAUNCH_H

#include "../Events.h"
#include "Pools.h"

namespace cudasan {

class PoolLaunch {
public:
  /// \p Stream is never null.
  explicit PoolLaunch(void *Stream)
      : Begun(events().pools().launching(Stream)) {}
  PoolLaunch(const PoolLaunch &) = delete;
  ~PoolLaunch() { events().pools().launched(Begun); }

private:
  const Pools::Launch Begun;
};

} // namespace cudasan

#endif
