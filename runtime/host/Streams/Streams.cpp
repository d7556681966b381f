// What the runtime is told of streams, events and stream-ordered memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Streams.h"

namespace cudasan {

Context *Streams::contextOf(void *Stream) {
  if (State.IsForkedChild)
    return nullptr;
  Context *Current = State.currentContext();
  if (isDefaultStream(Stream) || (Current && Current->Gpu->owns(Stream)))
    return Current;
  for (auto &[Id, C] : State.Contexts)
    if (C.Gpu->isAlive() && C.Gpu->owns(Stream))
      return &C;
  return nullptr;
}

template <class Call> void Streams::inStream(void *Stream, Call Action) {
  Context *In = contextOf(Stream);
  if (!In)
    Checker.orderIsHidden();
  else if (!In->Gpu->isCapturing(Stream))
    Action(refer(*In, Stream));
}

void Streams::eventRecorded(const void *Event, void *Stream) {
  if (!Order.isInUse())
    return;
  const Lock Held = State.lockWithPlatform();
  inStream(Stream, [&](const StreamRef &S) { Order.record(Event, S); });
}

void Streams::eventAwaited(void *Stream, const void *Event) {
  if (!Order.isInUse())
    return;
  const Lock Held = State.lockWithPlatform();
  inStream(Stream, [&](const StreamRef &S) { Order.wait(S, Event); });
}

void Streams::gateQueued(void *Stream) {
  const Lock Held = State.lockWithPlatform();
  inStream(Stream, [&](const StreamRef &S) { Order.gate(S); });
}

void Streams::mayHaveWaited() {
  const Lock Held(State.Mutex);
  Order.allMayHaveFinished();
}

void Streams::orderIsHidden() {
  const Lock Held(State.Mutex);
  Checker.orderIsHidden();
}

void Streams::poolInspected() {
  Lock Held(State.Mutex);
  if (!State.IsForkedChild)
    Memory.releaseIdle(Held);
}

void Streams::streamDestroyed(void *Stream) {
  const Lock Held(State.Mutex);
  Order.streamDestroyed(Stream);
}

void Streams::eventDestroyed(const void *Event) {
  const Lock Held(State.Mutex);
  Order.eventDestroyed(Event);
}

void Streams::allocated(Allocation A, Context &In, void *Stream, Lock &Held) {
  const Allocation *Entered = Memory.enter(std::move(A));
  if (!Entered)
    return;
  Entered->Life->Born = Order.tick(refer(In, Stream));
  CellWrites{{}, {{Entered->Cell, ShadowTable::entryFor(*Entered)}}}.queue(
      In.Gpu, Stream, Held);
}

FreeOutcome Streams::free(Allocation &A, const HostCall *Free, void *Stream,
                          Lock &Held) {
  Context &Owner = State.Contexts.at(A.Owner);
  const StreamRef In = refer(Owner, Stream);
  // After a report, the device is not to report the same use again.
  const bool MayHold = Checker.checkFree(A, Free, Stream ? &In : nullptr);
  return Memory.free(A.Begin, Free, Stream, MayHold, Held)
             ? FreeOutcome::Done
             : FreeOutcome::Forward;
}

void Streams::launching(Context &In, void *Stream, const std::vector<Use> &Uses,
                        Lock &Held) {
  CellWrites Before;
  Checker.checkUses(refer(In, Stream), Uses, Before);
  Before.queue(In.Gpu, Stream, Held);
}

void Streams::workQueued(void *Stream) {
  if (Order.isInUse())
    inStream(Stream, [&](const StreamRef &S) { Order.enqueue(S); });
}

void Streams::transferred(const Transfer &Done) {
  inStream(Done.Stream, [&](const StreamRef &S) {
    std::vector<Use> Uses;
    // Any call may wait if a side is pageable, or if none is the device's.
    bool MayHaveWaited = Done.IsSynchronous, HasDeviceSide = false;
    bool HasPeerSide = false;
    for (const uint64_t Address : {Done.To, Done.From}) {
      const Allocation *A = State.Memory.allocations().containing(Address);
      MayHaveWaited |= Address && !A;
      HasDeviceSide |= A && A->Kind == MemoryKind::Device;
      HasPeerSide |= A && A->Kind == MemoryKind::Device && A->Owner != S.In;
      if (A && A->Life)
        Uses.push_back(transferAt(Address, State.Calls.intern(HostCall::capture(
                                               Done.Api, Done.ReturnAddress))));
    }
    // Such a copy takes turns with the work of both devices.
    const bool JoinsDevices =
        HasPeerSide && (Done.IsSynchronous || Done.Stream == legacyStream());
    if (JoinsDevices)
      Order.allMayHaveFinished();
    CellWrites None;
    Checker.checkUses(S, Uses, None);
    if (MayHaveWaited || !HasDeviceSide || JoinsDevices)
      Order.enqueue(S).markKnown();
  });
}

void Streams::waited(uint64_t Latest, std::optional<void *> Stream) {
  if (!Order.isInUse())
    return;
  if (Stream)
    inStream(*Stream,
             [&](const StreamRef &S) { Order.streamFinished(S, Latest); });
  else if (const std::optional<ContextId> Id = State.Devices->currentContext())
    Order.contextFinished(*Id, Latest);
  Memory.collect();
}

void Streams::contextDestroyed(ContextId Id) {
  Order.contextDestroyed(Id);
  Memory.contextDestroyed(Id);
}

} // namespace cudasan
