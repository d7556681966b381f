// The process's streams: what may still be running, and what is ordered.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_STREAMTABLE_H
#define CUDASAN_RUNTIME_HOST_CORE_STREAMTABLE_H

#include "Clock.h"
#include "LaunchRecord.h"
#include "host/Device/Device.h"

#include <atomic>
#include <deque>
#include <unordered_map>

namespace cudasan {

struct Stream {
  const ContextId In;
  const bool IsLegacy, IsBlocking;

  const std::shared_ptr<Timeline> Line = std::make_shared<Timeline>();
  /// What its next operation comes after.
  Clock Seen = {};
  /// The tick of its latest operation, or 0 if an event has come since.
  uint64_t LatestOperation = 0;

  struct Launch : LaunchRecord {
    /// 0 until CUDA has taken it. A wait that began before this tick may have
    /// returned without it.
    uint64_t QueuedAt = 0;
  };
  /// The launches that the host has not waited for, one of which may fault.
  std::deque<Launch> Logged = {};
  /// By number, the markers of the launches that may be running, if launches
  /// are followed. One that is still being made has null.
  std::map<uint64_t, std::shared_ptr<Marker>> Running = {};
  bool IsBusy = false;
};

/// How far one context's launches have got.
struct Progress {
  uint64_t Latest;
  /// Every launch with a lower number has ended.
  uint64_t FirstRunning;

  bool isIdle() const { return FirstRunning > Latest; }
};

/// It answers two questions, and errs on the side that raises no alarm. In
/// doubt, two operations are ordered (StreamOrder.cpp), and a launch is still
/// running (StreamLaunches.cpp).
class StreamTable {
public:
  /// \p Handle is as the calling thread names the stream.
  std::shared_ptr<Stream> find(void *Handle, StreamOwner Owner, Device &Gpu);
  /// Its launches may go on, while a new stream gets its handle.
  void streamDestroyed(void *Handle) { ByHandle.erase({0, Handle, 0}); }
  void contextDestroyed(ContextId Id);

  /// One counter numbers the launches, and the ticks of all clocks. It needs no
  /// lock.
  uint64_t latest() const { return Latest; }

  // What the host has waited for, having begun to wait at the tick Began.
  void streamFinished(Stream &S, uint64_t Began);
  void contextFinished(ContextId Id, uint64_t Began);
  /// \p AtStart is what reachedBy() gave before the wait.
  void eventFinished(const void *Event, const Clock &AtStart = {});
  /// The host may have waited for all that has been queued, so later calls
  /// count as ordered after it.
  void allMayHaveFinished();

  /// \p S has been given work that may run for any length of time.
  void workQueued(const Stream &S) {
    Contexts[S.In].LatestWork = noteUnawaited(S.In, S.Line);
  }
  /// The same, announced around the call that queues it. A wait that another
  /// thread makes during that call may not cover the work.
  void beginQueueing(const Stream &S) {
    ++CallsQueueing;
    workQueued(S);
  }
  void endQueueing(const Stream &S);
  /// Any of the context's streams may have been given such work.
  void mayHaveQueued(ContextId In) { noteUnawaited(In, nullptr); }
  /// Whether a wait for some context could take as long as such work does.
  bool mayBeWorking() const {
    return std::any_of(Contexts.begin(), Contexts.end(),
                       [](const auto &Each) { return Each.second.LatestWork; });
  }
  /// Whether all such work is known to have ended. Unlike mayBeWorking(), this
  /// also counts the waits for single streams.
  bool isIdle() const;

  // Order.

  /// Until the first tick() or stamp(), the calls that add order have nothing
  /// to do. It needs no lock.
  bool tracksOrder() const { return HasTicked || StampsAll; }
  /// Until the first tick(), no memory lives in stream order.
  bool tracksLifetimes() const { return HasTicked; }
  /// From here on, each launch, copy and set gets a stamp(), for race checks.
  void stampAll() { StampsAll = true; }
  /// Queues an operation. Returns what it comes after.
  const Clock &enqueue(Stream &S);
  /// Queues an operation that others may have to come after.
  Point tick(Stream &S) {
    HasTicked = true;
    return stamp(S);
  }
  Point stamp(Stream &S) { return advance(S, /*IsGate=*/false); }
  /// Has what \p S is given from now on come after \p Earlier.
  void follow(Stream &S, const Clock &Earlier);
  /// The host may poll a flag that tells it how far \p S has got by now.
  void mayBePolled(Stream &S);
  /// The latest operation of \p S may set a flag. That tells nothing until
  /// something may have read it: a gate, a wait of the host, or whatever calls
  /// mayHaveReadSignals().
  void signal(Stream &S);
  void mayHaveReadSignals() { std::exchange(Signalled, {}).markKnown(); }
  /// Queues one that may tell anyone that it has been reached, and may then
  /// wait for anything: a host function, or a kernel that spins on a flag.
  void gate(Stream &S) { advance(S, /*IsGate=*/true); }
  /// Whether what has \p Seen may be after anything at all.
  bool mayBeGated(const Clock &Seen) const;

  void record(const void *Event, Stream &S);
  void wait(Stream &S, const void *Event);
  Clock reachedBy(const void *Event) const;
  /// Another process may record the event, or wait for it.
  void eventShared(const void *Event);
  void eventDestroyed(const void *Event);

  // Launches.

  /// Far more than CUDA queues before a launch blocks.
  static constexpr size_t MostPerStream = 4096, MostBusyStreams = 1024,
                          MostInGraphs = 65536;

  /// From here on, each launch of checked code is followed by a marker. Only
  /// programs that describe their pools pay for that.
  void followLaunches() { FollowsLaunches = true; }
  bool followsLaunches() const { return FollowsLaunches; }
  /// From here on, checked kernels may be launched by calls that we do not see.
  void missLaunches();
  bool missesLaunches() const { return MissesLaunches; }

  /// Returns the launch's number. \p Record is null for a graph. A launch that
  /// reads no shadow is logged for reports, but does not count in progress().
  uint64_t beginLaunch(const std::shared_ptr<Stream> &S,
                       const LaunchRecord *Record, bool ReadsShadow = true);
  /// \p After follows the launch in its stream, if it is followed.
  void endLaunch(Stream &S, uint64_t Number, bool WasQueued,
                 std::shared_ptr<Marker> After, bool ReadsShadow = true);
  /// Such a launch may run at any time.
  void addToGraph(ContextId In, LaunchRecord Record);

  /// Asks the device which markers have passed.
  void poll();
  /// Given \p Before, FirstRunning counts only what that stream's next work
  /// does not have to follow.
  Progress progress(ContextId In, const Stream *Before = nullptr) const;
  /// The launches that fit the fault best, the latest first, one for each
  /// stack.
  std::vector<LaunchRecord> suspects(ContextId In,
                                     const abi::FaultRecord &Fault) const;

private:
  struct PerContext {
    /// The joins of the clocks of some of its streams.
    Clock Legacy, Blocking, All;
    /// When gates were last too many to keep track of, or 0.
    uint64_t LostGatesAt = 0;
    /// The tick of the latest workQueued(), or 0 once it has been waited for.
    uint64_t LatestWork = 0;
    /// The same for each stream. Null stands for streams that are not known.
    std::map<std::shared_ptr<Timeline>, uint64_t> Unawaited;
    std::deque<LaunchRecord> InGraphs;
    /// The first and last launches with no marker that may still be running.
    uint64_t FirstUnmarked = UINT64_MAX, LastUnmarked = 0;
  };
  struct Event {
    Clock Reached;
    bool IsShared = false;
  };

  /// Returns the tick that it gives the work.
  uint64_t noteUnawaited(ContextId In, const std::shared_ptr<Timeline> &Line);
  void publish(const Stream &Changed);
  Point advance(Stream &S, bool IsGate);
  void finish(const Clock &Reached, uint64_t Began);
  static void retire(Stream &S, uint64_t Began);
  void dropIdleStreams();

  std::atomic<uint64_t> Latest = 0;
  std::atomic<bool> HasTicked = false, StampsAll = false;
  bool FollowsLaunches = false, MissesLaunches = false;
  /// A default stream has its context, and a per-thread one its thread too.
  std::map<std::tuple<ContextId, void *, uint64_t>, std::shared_ptr<Stream>>
      ByHandle;
  size_t StreamsAtLastSweep = 0, CallsQueueing = 0;
  /// Those with launches, destroyed or not, by the age of their first.
  std::deque<std::shared_ptr<Stream>> Busy;
  std::unordered_map<const void *, Event> Events;
  std::map<ContextId, PerContext> Contexts;
  Clock Signalled;
};

/// Numbers the process's threads. Unlike a thread's id, it is never reused.
uint64_t threadNumber();

} // namespace cudasan

#endif
