// The work of each stream that the host is not known to have waited for.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_RACES_PENDINGWORK_H
#define CUDASAN_RUNTIME_HOST_CHECKS_RACES_PENDINGWORK_H

#include "Operation.h"

#include <deque>

namespace cudasan {

struct QueuedWork {
  Point At;
  std::shared_ptr<const Work> Does;
  const HostCall *By;
  /// As the program names it.
  void *Stream;
  /// Only for the launch of one kernel: see LaunchRecord.
  std::optional<uint32_t> ArgumentHash = std::nullopt;
  /// The host may have polled its bytes, and so know that it has ended. Only a
  /// plain access of the host races with it.
  bool MayBeFlag = false;
  /// It is a copy or a set whose call has no `Async`.
  bool LooksSynchronous = false;
  /// It comes after other work that the host has not waited for, so a flag that
  /// it sets would have something to tell.
  bool FollowsWork = true;
};

class PendingWork {
public:
  /// Older work is forgotten. The same work twice in a row of 16 counts once.
  static constexpr size_t MostPerStream = 1024;

  void add(QueuedWork New);
  /// CUDA has refused the latest work of its stream, which was queued \p At.
  void retract(const Point &At);
  void dropWhatLooksSynchronous();
  /// Returns whether any that host code can see has gone.
  bool dropFinished();
  bool empty() const { return ByStream.empty(); }

  /// Null unless it is still pending, and the latest of its stream.
  const QueuedWork *find(const Point &At) const;
  /// Visits what \p Seen does not come after, each stream's latest first.
  template <class Visitor>
  void forEachUnordered(const Clock &Seen, Visitor Visit) const {
    for (const auto &[Line, Queue] : ByStream) {
      const uint64_t Reached = Seen.reached(Line);
      for (auto Each = Queue.rbegin();
           Each != Queue.rend() && Each->At.Tick > Reached; ++Each)
        Visit(*Each);
    }
  }

private:
  using ByTimeline =
      std::map<std::shared_ptr<Timeline>, std::deque<QueuedWork>>;
  /// Returns the next stream.
  template <class Predicate>
  ByTimeline::iterator dropIf(ByTimeline::iterator Of, Predicate Goes);

  /// No queue is empty.
  ByTimeline ByStream;
  bool MayHoldSynchronous = false;
};

} // namespace cudasan

#endif
