// Follows which operations CUDA is bound to run before which others.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_STREAMS_STREAMORDER_H
#define CUDASAN_RUNTIME_HOST_STREAMS_STREAMORDER_H

#include "../Device.h"
#include "Clock.h"

#include <atomic>
#include <thread>
#include <unordered_map>

namespace cudasan {

/// The values of cudaStreamLegacy and cudaStreamPerThread.
inline void *legacyStream() { return reinterpret_cast<void *>(1); }
inline void *perThreadStream() { return reinterpret_cast<void *>(2); }
inline bool isDefaultStream(void *Handle) {
  return Handle == legacyStream() || Handle == perThreadStream();
}

/// A stream as the calling thread names it.
struct StreamRef {
  ContextId In;
  Device &Gpu;
  void *Handle;
};

/// Where it is in doubt, it takes operations to be ordered.
class StreamOrder {
public:
  /// Others may advance \p LatestTick too.
  explicit StreamOrder(std::atomic<uint64_t> &LatestTick)
      : LatestTick(LatestTick) {}

  /// Until the first tick(), the calls that add order have nothing to do. It
  /// needs no lock.
  bool isInUse() const { return HasTicked; }

  /// Queues an operation. Returns what it comes after.
  const Clock &enqueue(const StreamRef &Stream);
  /// Queues an operation that others may have to come after.
  Point tick(const StreamRef &Stream);
  /// Queues one that may tell anyone that it has been reached, and may then
  /// wait for anything: a host function, or a wait for a value.
  void gate(const StreamRef &Stream);
  /// Whether what has \p Seen may be after anything at all.
  bool mayBeGated(const Clock &Seen) const;

  void record(const void *Event, const StreamRef &Stream);
  void wait(const StreamRef &Stream, const void *Event);

  // What the host has waited for. Latest is the tick at which it began to: a
  // gate that another thread has queued since may still be closed.
  void streamFinished(const StreamRef &Stream, uint64_t Latest) {
    finish(enqueue(Stream), Latest);
  }
  void eventFinished(const void *Event);
  void contextFinished(ContextId Id, uint64_t Latest);
  /// It may have waited for all that has been queued.
  void allMayHaveFinished();

  void streamDestroyed(void *Handle) { Streams.erase({0, Handle, {}}); }
  void eventDestroyed(const void *Event) { Events.erase(Event); }
  void contextDestroyed(ContextId Id);

private:
  struct Stream {
    ContextId In;
    bool IsBlocking;
    std::shared_ptr<Timeline> Line = std::make_shared<Timeline>();
    Clock Seen = {};
  };
  /// The joins of the clocks of some of a context's streams.
  struct Joins {
    Clock Legacy, Blocking, All;
    /// When gates were last too many to keep track of, or 0.
    uint64_t LostGatesAt = 0;
  };

  Stream &enter(const StreamRef &Ref);
  void publish(const StreamRef &Ref, const Stream &Changed);
  Point advance(const StreamRef &Ref, bool IsGate);
  void finish(const Clock &Reached, uint64_t Latest);

  std::atomic<uint64_t> &LatestTick;
  std::atomic<bool> HasTicked = false;
  std::map<std::tuple<ContextId, void *, std::thread::id>, Stream> Streams;
  std::unordered_map<const void *, Clock> Events;
  std::map<ContextId, Joins> Contexts;
};

} // namespace cudasan

#endif
