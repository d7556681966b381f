// Notices when work without race checks may pass on a checked kernel's flag.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Relays.h"

namespace cudasan {

std::optional<Relays::Role> Relays::roleOf(const Kernel &K) {
  if (K.Checks && K.In->NeedsRaceShadow && K.maySignal())
    return Signaller;
  // One that only waits holds up the work behind it, which may set the flag.
  if (!K.flags() || K.maySignal() || K.mayWait())
    return Relay;
  return std::nullopt;
}

void Relays::forgetIfIdle() {
  if (!Process.Streams.isIdle())
    return;
  for (auto &[Id, Pending] : Contexts) {
    for (auto &OfRole : Pending.Streams)
      OfRole.clear();
    Pending.MayRunAtOnce = false;
  }
}

void Relays::add(PerContext &To, Role Of, const Stream &Queue,
                 bool MayOverlap) {
  for (const auto &Other : To.Streams[Of == Relay ? Signaller : Relay])
    To.MayRunAtOnce |= MayOverlap || Other != Queue.Line;
  // Of any two streams, one differs from that of the next work.
  if (To.Streams[Of].size() < 2)
    To.Streams[Of].insert(Queue.Line);
}

void Relays::tell(Context &In, const PerContext &Pending) {
  // Only a signaller cares, and a change costs a write to the device.
  if (!Pending.Streams[Signaller].empty())
    In.Checkers.expectRelays(Pending.MayRunAtOnce || Process.mayMissCalls(),
                             Process.Work);
}

void Relays::queue(const StreamRef &Stream, std::optional<Role> Of,
                   bool MayOverlap) {
  forgetIfIdle();
  if (!Of)
    return;
  PerContext &Pending = Contexts[Stream.In.Id];
  add(Pending, *Of, *Stream.Queue, MayOverlap);
  tell(Stream.In, Pending);
}

void Relays::launching(const StreamRef &Stream, const Kernel &K,
                       bool MayOverlap) {
  if (Stream.Capture)
    return addedToGraph(Stream.In, K);
  queue(Stream, roleOf(K), MayOverlap);
}

void Relays::gateQueued(const StreamRef &Stream) {
  queue(Stream, Relay, /*MayOverlap=*/false);
}

void Relays::addedToGraph(Context &In, const Kernel &K) {
  const std::optional<Role> Of = roleOf(K);
  if (Of)
    Contexts[In.Id].IsInGraphs[*Of] = true;
  // The graph may be launched unseen.
  if (Of == Signaller && Process.mayMissCalls())
    In.Checkers.expectRelays(true, Process.Work);
}

void Relays::launchingGraph(const Stream &Queue) {
  forgetIfIdle();
  // A graph may have kernels in any context.
  for (auto &[Id, In] : Process.Contexts) {
    PerContext &Pending = Contexts[Id];
    for (const Role Of : {Signaller, Relay})
      if (Pending.IsInGraphs[Of])
        add(Pending, Of, Queue, /*MayOverlap=*/false);
    Pending.MayRunAtOnce |=
        Pending.IsInGraphs[Signaller] && Pending.IsInGraphs[Relay];
    tell(In, Pending);
  }
}

} // namespace cudasan
