// What is kept of an allocation whose life begins and ends in stream order.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_STREAMS_STREAMLIFE_H
#define CUDASAN_RUNTIME_HOST_STREAMS_STREAMLIFE_H

#include "../Uses.h"
#include "Cells.h"
#include "Clock.h"

namespace cudasan {

struct StreamLife {
  std::shared_ptr<Cell> Bounds;

  Point Born = {}, Died = {};
  /// The latest certain use in each stream.
  std::vector<std::pair<Point, Use>> Uses = {};
  /// Passes once the cell shows the free.
  std::shared_ptr<Marker> Freed = nullptr;
  /// Whether the free may be waiting for something that we cannot see.
  bool IsFreeGated = false;
  /// Whether an executable graph can still give it life again.
  bool HasGraph = false;
};

} // namespace cudasan

#endif
