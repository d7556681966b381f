// Knows which of one context's launches may still be running.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_POOLS_LAUNCHORDER_H
#define CUDASAN_RUNTIME_HOST_POOLS_LAUNCHORDER_H

#include "../Device.h"

#include <map>

namespace cudasan {

/// Unlike StreamOrder, it takes a launch to be running wherever it is in doubt.
/// Launches are numbered from 1.
class LaunchOrder {
public:
  uint64_t latest() const { return Latest; }

  uint64_t begin(void *Stream);
  /// \p After follows the launch in its stream. It is null if that failed.
  void end(void *Stream, uint64_t Number, std::shared_ptr<Marker> After);
  /// Its launches may go on, while a new stream gets its handle.
  void streamDestroyed(void *Stream);

  /// Kernels may be launched unseen, so only a wait for all streams tells.
  void missesLaunches() { FirstUnseen = std::min(FirstUnseen, Latest); }
  bool isMissingLaunches() const { return FirstUnseen != UINT64_MAX; }
  void unseenLaunchesEnded() { FirstUnseen = ++Latest; }

  /// Asks the device which markers have passed.
  void poll();
  /// Every launch before this one has ended.
  uint64_t firstRunning() const { return firstBesides(std::nullopt); }
  bool isIdle() const { return firstRunning() > Latest; }
  /// Every launch before this one ends before \p Stream's next work starts.
  uint64_t firstUnorderedFor(void *Stream) const {
    return firstBesides(keyOf(Stream));
  }

private:
  /// The number tells apart each thread's cudaStreamPerThread, and destroyed
  /// streams, whose handle is null here.
  using Key = std::pair<void *, uint64_t>;
  /// By number. A launch that is still being made has no marker.
  using Lane = std::map<uint64_t, std::shared_ptr<Marker>>;

  static Key keyOf(void *Stream);
  static void poll(Lane &Launches);
  uint64_t firstBesides(std::optional<Key> Own) const;

  uint64_t Latest = 0, FirstUnseen = UINT64_MAX;
  std::map<Key, Lane> Lanes;
  size_t LanesAtLastPoll = 0;
};

} // namespace cudasan

#endif
