// Follows which operations CUDA is bound to run before which others.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "StreamTable.h"

namespace cudasan {

const Clock &StreamTable::enqueue(Stream &S) {
  PerContext &Context = Contexts[S.In];
  // Each green context has a legacy stream, and those may take turns too.
  if (S.IsBlocking)
    S.Seen.join(Context.Legacy);
  if (S.IsLegacy) {
    S.Seen.join(Context.Blocking);
    Context.Legacy.join(S.Seen);
  }
  return S.Seen;
}

void StreamTable::publish(const Stream &Changed) {
  PerContext &Context = Contexts[Changed.In];
  if (Changed.IsBlocking)
    (Changed.IsLegacy ? Context.Legacy : Context.Blocking).join(Changed.Seen);
  Context.All.join(Changed.Seen);
  // Each operation takes time in proportion to the clocks' size.
  constexpr size_t MostInClock = 256;
  if (Context.All.size() > MostInClock) {
    if (Context.All.isGated())
      Context.LostGatesAt = Latest;
    Context.All.markFinished(Latest);
  }
}

bool StreamTable::mayBeGated(const Clock &Seen) const {
  return Seen.isGated() ||
         std::any_of(Contexts.begin(), Contexts.end(), [](const auto &Each) {
           return Each.second.LostGatesAt != 0;
         });
}

Point StreamTable::advance(Stream &S, bool IsGate) {
  enqueue(S);
  if (IsGate) {
    HasTicked = true;
    workQueued(S);
  }
  Point New = {S.Line, ++Latest};
  if (IsGate) {
    mayHaveReadSignals();
    S.Seen.markKnown();
    S.Line->LatestGate = New.Tick;
  }
  S.Seen.add(New);
  S.LatestOperation = New.Tick;
  publish(S);
  return New;
}

void StreamTable::follow(Stream &S, const Clock &Earlier) {
  S.Seen.join(Earlier);
  publish(S);
}

void StreamTable::mayBePolled(Stream &S) {
  // What is known leaves the clocks, which keeps them small.
  StampsAll ? enqueue(S).markPolled() : enqueue(S).markKnown();
}

void StreamTable::signal(Stream &S) {
  Signalled.join(S.Seen);
  if (std::any_of(Contexts.begin(), Contexts.end(), [&](const auto &Each) {
        return mayBeGated(Each.second.All);
      }))
    mayHaveReadSignals();
}

void StreamTable::record(const void *Handle, Stream &S) {
  Event &Recorded = Events[Handle];
  Recorded.Reached = enqueue(S);
  S.LatestOperation = 0;
  if (Recorded.IsShared)
    Recorded.Reached.markKnown();
}

void StreamTable::wait(Stream &S, const void *Handle) {
  enqueue(S);
  S.LatestOperation = 0;
  const auto Found = Events.find(Handle);
  if (Found == Events.end())
    return;
  S.Seen.join(Found->second.Reached);
  publish(S);
  if (Found->second.IsShared)
    gate(S);
}

void StreamTable::eventShared(const void *Handle) {
  // A wait for a shared event is a gate. Start tracking order now, since a
  // stream-ordered allocation may yet follow that wait.
  HasTicked = true;
  Events[Handle].IsShared = true;
  Events[Handle].Reached.markKnown();
}

void StreamTable::eventDestroyed(const void *Handle) { Events.erase(Handle); }

/// A gate that another thread has queued since \p Began may still be closed.
void StreamTable::finish(const Clock &Reached, uint64_t Began) {
  mayHaveReadSignals();
  if (mayBeGated(Reached))
    allMayHaveFinished();
  Reached.markFinished(Began);
}

Clock StreamTable::reachedBy(const void *Handle) const {
  const auto Found = Events.find(Handle);
  return Found == Events.end() ? Clock() : Found->second.Reached;
}

void StreamTable::eventFinished(const void *Handle, const Clock &AtStart) {
  finish(AtStart, Latest);
  const auto Found = Events.find(Handle);
  if (Found == Events.end())
    return;
  if (Found->second.IsShared)
    allMayHaveFinished();
  else
    finish(Found->second.Reached, Latest);
}

void StreamTable::allMayHaveFinished() {
  for (const auto &[Id, Context] : Contexts)
    Context.All.markKnown();
}

} // namespace cudasan
