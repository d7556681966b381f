// Copies, waits, and the calls that order streams.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LockedSession.h"

namespace cudasan {

void LockedSession::variableRegistered(const void *Symbol, const char *Name,
                                       bool IsConstant) {
  const Locked Held(*this);
  Ranges.variableRegistered(Symbol, Name, IsConstant);
}

Status LockedSession::copy(const CallSite &Site, const Copies &Asked,
                           void *Stream, bool IsAsync, RealCall Real) {
  auto Permits = [&](bool WasRejected) {
    const Locked Held(*this);
    // Opening a context enters the blocks that a reset has freed, so that a
    // copy to one of them is found.
    const Context *In = contextOf(Stream ? Stream : legacyStream());
    Device *Gpu = In ? In->Gpu.get() : nullptr;
    return Ranges.permits(
        Site, Asked,
        {Gpu, !Stream || (Gpu && Gpu->capturedGraph(Stream)), WasRejected});
  };
  if (!Permits(/*WasRejected=*/false))
    return InvalidValue;
  const bool Waits = Stream && !IsAsync && !Asked.empty() && Asked[0].IsToHost;
  const Status Result = Waits ? wait(Stream, Real) : Real();
  // A library may try a copy and handle the error.
  if (Result == InvalidValue && Site.isProgramsOwn())
    Permits(/*WasRejected=*/true);
  if (Result != Success)
    return Result;

  const Locked Held(*this);
  const bool IsOrdered = Stream && Streams.tracksLifetimes();
  const std::optional<StreamRef> In =
      IsOrdered || Values.isOn() || Races.isOn()
          ? streamOf(Stream ? Stream : legacyStream())
          : std::nullopt;
  if (!In)
    return Success;
  using Timing = ValueCheck::Timing;
  const Timing When = !Stream || In->Capture ? Timing::InGraph
                      : IsAsync              ? Timing::Queued
                                             : Timing::Done;
  for (const Copy &Done : Asked) {
    if (IsOrdered && !In->Capture)
      Order.copied(Site, *In, Done, IsAsync);
    if (Races.isOn() && When == Timing::InGraph)
      Races.nodeAdded(Site, Done);
    else if (Races.isOn())
      Races.copied(Site, *In, Done, IsAsync);
    Values.copied(Site, Done, In->In, When);
  }
  return Success;
}

Status LockedSession::wait(void *Stream, RealCall Real) {
  const uint64_t Began = Streams.latest();
  if (const Status Result = Real())
    return Result;
  const Locked Held(*this);
  // The reports need the launches that are about to be retired.
  Faults.report(Moment::AfterWait);
  Process.Work.then([&] {
    Mutex.assertHeld();
    if (!Stream) {
      // A wait for a green context leaves out the rest of its primary context,
      // and we do not know which streams are its own.
      const std::optional<StreamOwner> Owner = Devices->ownerOf(legacyStream());
      if (Owner && Owner->Scope != Owner->Context)
        Process.Streams.allMayHaveFinished();
      else if (Owner)
        contextFinished(open(Owner->Context, legacyStream()).Id, Began);
    } else if (const std::optional<StreamRef> In = streamOf(Stream);
               In && !In->Capture) {
      Process.Streams.streamFinished(*In->Queue, Began);
    }
    Races.dropFinished();
    Process.Freed.collect();
  });
  return Success;
}

Status LockedSession::waitForEvent(const void *Event, RealCall Real) {
  // Another thread may record the event anew during the wait.
  Clock Awaited;
  if (Streams.tracksOrder()) {
    const Locked Held(*this);
    Awaited = Process.Streams.reachedBy(Event);
  }
  if (const Status Result = Real())
    return Result;
  const Locked Held(*this);
  Faults.report(Moment::AfterWait);
  Process.Streams.eventFinished(Event, Awaited);
  Races.dropFinished();
  Process.Freed.collect();
  return Success;
}

void LockedSession::ordered(OrderEvent What, void *Stream, const void *Event) {
  const bool IsOfEvent = What == OrderEvent::EventRecorded ||
                         What == OrderEvent::EventAwaited ||
                         What == OrderEvent::EventDestroyed;
  if ((IsOfEvent || What == OrderEvent::Queued) && !Streams.tracksOrder())
    return;
  const Locked Held(*this);
  StreamTable &Table = Process.Streams;
  switch (What) {
  case OrderEvent::EventShared:
    return Table.eventShared(Event);
  case OrderEvent::EventDestroyed:
    return Table.eventDestroyed(Event);
  case OrderEvent::StreamDestroyed:
    return Table.streamDestroyed(Stream);
  case OrderEvent::MayHaveWaited:
    // Some such calls launch kernels.
    for (const auto &[Id, C] : Process.Contexts)
      Table.mayHaveQueued(Id);
    return Table.allMayHaveFinished();
  case OrderEvent::Hidden:
    Process.IsOrderHidden = true;
    return;
  default:
    break;
  }

  const std::optional<StreamRef> In = streamOf(Stream);
  if (!In || In->Capture)
    return;
  Entries.awaitIdleLoad();
  if (What == OrderEvent::Gate)
    Entries.gateAnnounced();
  if (What == OrderEvent::Gate && ChecksRaces)
    Relayed.gateQueued(*In);
  if (What == OrderEvent::EventRecorded)
    Table.record(Event, *In->Queue);
  else if (What == OrderEvent::EventAwaited)
    Table.wait(*In->Queue, Event);
  else if (What == OrderEvent::Queued)
    Table.stamp(*In->Queue);
  else
    Table.gate(*In->Queue);
}

bool LockedSession::needsNoLook(ByteRange Bytes, abi::HostAccess Kind) const {
  // With the lock, the caller is the program's malloc or a signal handler.
  return !Bytes.Size || Watch.isHarmless(Bytes, Kind) || HoldsSessionLock ||
         IsForkedChild || IsShuttingDown;
}

bool LockedSession::isFreeForHost(ByteRange Bytes, abi::HostAccess Kind) {
  if (needsNoLook(Bytes, Kind))
    return true;
  const Locked Held(*this);
  return Races.isFreeForHost(Bytes, Kind);
}

void LockedSession::hostAccessed(void *ReturnAddress, ByteRange Bytes,
                                 abi::HostAccess Kind) {
  if (needsNoLook(Bytes, Kind))
    return;
  const Locked Held(*this);
  Races.hostAccessed({"the host", ReturnAddress}, Bytes, Kind);
}

} // namespace cudasan
