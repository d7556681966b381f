// Follows which operations CUDA is bound to run before which others.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "StreamOrder.h"

namespace cudasan {

StreamOrder::Stream &StreamOrder::enter(const StreamRef &Ref) {
  const std::tuple Key(isDefaultStream(Ref.Handle) ? Ref.In : 0, Ref.Handle,
                       Ref.Handle == perThreadStream()
                           ? std::this_thread::get_id()
                           : std::thread::id());
  auto Found = Streams.find(Key);
  if (Found == Streams.end())
    Found =
        Streams
            .emplace(Key, Stream{Ref.In, isDefaultStream(Ref.Handle) ||
                                             Ref.Gpu.isBlocking(Ref.Handle)})
            .first;
  Stream &S = Found->second;
  Joins &Context = Contexts[S.In];
  if (Ref.Handle == legacyStream()) {
    S.Seen.join(Context.Blocking);
    Context.Legacy.join(S.Seen);
  } else if (S.IsBlocking) {
    S.Seen.join(Context.Legacy);
  }
  return S;
}

void StreamOrder::publish(const StreamRef &Ref, const Stream &Changed) {
  Joins &Context = Contexts[Changed.In];
  if (Changed.IsBlocking)
    (Ref.Handle == legacyStream() ? Context.Legacy : Context.Blocking)
        .join(Changed.Seen);
  Context.All.join(Changed.Seen);
  // Each operation takes time in proportion to the clocks' size.
  constexpr size_t MostBusyStreams = 256;
  if (Context.All.size() > MostBusyStreams) {
    if (Context.All.isGated())
      Context.LostGatesAt = LatestTick;
    Context.All.markFinished(LatestTick);
  }
}

bool StreamOrder::mayBeGated(const Clock &Seen) const {
  return Seen.isGated() ||
         std::any_of(Contexts.begin(), Contexts.end(), [](const auto &Each) {
           return Each.second.LostGatesAt != 0;
         });
}

const Clock &StreamOrder::enqueue(const StreamRef &Stream) {
  return enter(Stream).Seen;
}

Point StreamOrder::advance(const StreamRef &Ref, bool IsGate) {
  Stream &S = enter(Ref);
  HasTicked = true;
  Point New = {S.Line, ++LatestTick};
  if (IsGate) {
    S.Seen.markKnown();
    S.Line->LatestGate = New.Tick;
  }
  S.Seen.add(New);
  publish(Ref, S);
  return New;
}

Point StreamOrder::tick(const StreamRef &Stream) {
  return advance(Stream, /*IsGate=*/false);
}

void StreamOrder::gate(const StreamRef &Stream) {
  advance(Stream, /*IsGate=*/true);
}

void StreamOrder::record(const void *Event, const StreamRef &Stream) {
  Events[Event] = enqueue(Stream);
}

void StreamOrder::wait(const StreamRef &Ref, const void *Event) {
  Stream &S = enter(Ref);
  if (const auto Found = Events.find(Event); Found != Events.end()) {
    S.Seen.join(Found->second);
    publish(Ref, S);
  }
}

void StreamOrder::finish(const Clock &Reached, uint64_t Latest) {
  if (mayBeGated(Reached))
    allMayHaveFinished();
  Reached.markFinished(Latest);
}

void StreamOrder::eventFinished(const void *Event) {
  if (const auto Found = Events.find(Event); Found != Events.end())
    finish(Found->second, LatestTick);
}

void StreamOrder::contextFinished(ContextId Id, uint64_t Latest) {
  Joins &Context = Contexts[Id];
  finish(Context.All, Latest);
  if (Context.LostGatesAt <= Latest)
    Context.LostGatesAt = 0;
}

void StreamOrder::allMayHaveFinished() {
  for (const auto &[Id, Context] : Contexts)
    Context.All.markKnown();
}

void StreamOrder::contextDestroyed(ContextId Id) {
  contextFinished(Id, LatestTick);
  Contexts.erase(Id);
  for (auto Next = Streams.begin(); Next != Streams.end();)
    Next = Next->second.In == Id ? Streams.erase(Next) : std::next(Next);
}

} // namespace cudasan
