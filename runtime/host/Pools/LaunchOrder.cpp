// Knows which of one context's launches may still be running.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LaunchOrder.h"

#include "../Streams/StreamOrder.h"

#include <algorithm>
#include <atomic>

namespace cudasan {

LaunchOrder::Key LaunchOrder::keyOf(void *Stream) {
  // A thread's stream may outlast it, and so its id.
  static std::atomic<uint64_t> Threads = 0;
  thread_local const uint64_t ThisThread = ++Threads;
  return {Stream, Stream == perThreadStream() ? ThisThread : 0};
}

void LaunchOrder::streamDestroyed(void *Stream) {
  const auto Found = Lanes.find(keyOf(Stream));
  // A kernel may tell another thread of its launch before that has returned.
  if (Found == Lanes.end() || Found->second.empty() ||
      std::any_of(Found->second.begin(), Found->second.end(),
                  [](const auto &Launch) { return !Launch.second; }))
    return;
  auto Ended = Lanes.extract(Found);
  Ended.key() = {nullptr, Ended.mapped().begin()->first};
  Lanes.insert(std::move(Ended));
}

uint64_t LaunchOrder::begin(void *Stream) {
  // Streams come and go.
  if (Lanes.size() > 2 * LanesAtLastPoll)
    poll();
  Lane &Launches = Lanes[keyOf(Stream)];
  poll(Launches);
  Launches[++Latest] = nullptr;
  return Latest;
}

void LaunchOrder::end(void *Stream, uint64_t Number,
                      std::shared_ptr<Marker> After) {
  Lane &Launches = Lanes.at(keyOf(Stream));
  if (After)
    Launches[Number] = std::move(After);
  else
    Launches.erase(Number);
}

void LaunchOrder::poll(Lane &Launches) {
  while (!Launches.empty() && Launches.begin()->second &&
         Launches.begin()->second->hasPassed())
    Launches.erase(Launches.begin());
}

void LaunchOrder::poll() {
  for (auto Next = Lanes.begin(); Next != Lanes.end();) {
    poll(Next->second);
    Next = Next->second.empty() ? Lanes.erase(Next) : std::next(Next);
  }
  LanesAtLastPoll = Lanes.size();
}

uint64_t LaunchOrder::firstBesides(std::optional<Key> Own) const {
  uint64_t First = std::min(Latest + 1, FirstUnseen);
  for (const auto &[Stream, Launches] : Lanes)
    if (Stream != Own && !Launches.empty())
      First = std::min(First, Launches.begin()->first);
  return First;
}

} // namespace cudasan
