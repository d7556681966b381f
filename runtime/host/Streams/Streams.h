// What the runtime is told of streams, events and stream-ordered memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_STREAMS_STREAMS_H
#define CUDASAN_RUNTIME_HOST_STREAMS_STREAMS_H

#include "../Events.h"
#include "OrderChecker.h"

namespace cudasan {

/// Its events are virtual, as those of Events are. A stream in them is never
/// null.
class Streams {
public:
  explicit Streams(RuntimeState &State) : State(State) {}
  virtual ~Streams() = default;

  virtual void eventRecorded(const void *Event, void *Stream);
  virtual void eventAwaited(void *Stream, const void *Event);
  /// See StreamOrder::gate.
  virtual void gateQueued(void *Stream);
  /// For a call that may have waited, or have ordered any streams.
  virtual void mayHaveWaited();
  /// For a call that lets the program do so unseen from here on.
  virtual void orderIsHidden();
  /// The program is about to measure, trim or destroy a pool.
  virtual void poolInspected();
  virtual void streamDestroyed(void *Stream);
  virtual void eventDestroyed(const void *Event);

  // The runtime calls the rest with its lock held.

  /// Null if it is not that of a context that we have open.
  Context *contextOf(void *Stream);
  static StreamRef refer(Context &In, void *Stream) {
    return {In.Id, *In.Gpu, Stream};
  }

  void allocated(Allocation A, Context &In, void *Stream, Lock &Held);
  /// Frees the live \p A in \p Stream, or at once if that is null.
  FreeOutcome free(Allocation &A, const HostCall *Free, void *Stream,
                   Lock &Held);
  void launching(Context &In, void *Stream, const std::vector<Use> &Uses,
                 Lock &Held);
  /// For work whose memory we do not know.
  void workQueued(void *Stream);
  void transferred(const Transfer &Done);
  /// The host has waited for \p Stream, or for the current context, since
  /// \p Latest was the latest launch.
  void waited(uint64_t Latest, std::optional<void *> Stream);
  void contextDestroyed(ContextId Id);

private:
  /// Calls \p Action with the stream, unless its work is only being captured.
  template <class Call> void inStream(void *Stream, Call Action);

  RuntimeState &State;

public:
  StreamOrder Order{State.LatestLaunch};
  StreamHeap Memory{State};
  OrderChecker Checker{State, Order};
};

} // namespace cudasan

#endif
