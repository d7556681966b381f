// Vector clocks, which say what a stream's next operation comes after.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_CLOCK_H
#define CUDASAN_RUNTIME_HOST_CORE_CLOCK_H

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>

namespace cudasan {

/// One stream's progress. All host threads share what is known of it, since
/// they may have told each other.
struct Timeline {
  /// The host may know that the stream has got this far.
  uint64_t Known = 0;
  /// It may know so from a flag that a kernel or a copy has written. The race
  /// checker leaves this out, since it sees the host's polls.
  uint64_t Polled = 0;
  /// It has seen it get this far.
  uint64_t Finished = 0;
  /// The latest operation that waits for something that we cannot see.
  uint64_t LatestGate = 0;

  bool isGated() const { return LatestGate > Finished; }
};

/// An operation in a stream.
struct Point {
  std::shared_ptr<Timeline> On;
  uint64_t Tick = 0;
};

/// Leaves out what the host knows, which all later operations come after.
class Clock {
public:
  void add(const Point &P) {
    if (matters(*P.On, P.Tick))
      Ticks[P.On] = std::max(Ticks[P.On], P.Tick);
  }
  void dropKnown() {
    for (auto Next = Ticks.begin(); Next != Ticks.end();)
      Next = matters(*Next->first, Next->second) ? std::next(Next)
                                                 : Ticks.erase(Next);
  }
  void join(const Clock &Other) {
    dropKnown();
    for (const auto &[On, Tick] : Other.Ticks)
      add({On, Tick});
  }

  /// The latest operation of \p On that it comes after.
  uint64_t reached(const std::shared_ptr<Timeline> &On) const {
    const auto Found = Ticks.find(On);
    return std::max(On->Known, Found == Ticks.end() ? 0 : Found->second);
  }
  bool isAfter(const Point &P) const {
    return !P.On || P.Tick <= std::max(P.On->Polled, reached(P.On));
  }
  /// Whether the host may know that all of it has ended.
  bool isKnown() const {
    return std::all_of(Ticks.begin(), Ticks.end(), [](const auto &Each) {
      return Each.second <= Each.first->Known;
    });
  }
  /// Whether it may be after anything at all.
  bool isGated() const {
    return std::any_of(Ticks.begin(), Ticks.end(), [](const auto &Each) {
      return Each.first->isGated() && Each.second > Each.first->Finished;
    });
  }

  void markKnown() const {
    for (const auto &[On, Tick] : Ticks)
      On->Known = std::max(On->Known, Tick);
  }
  /// The same for all but \p Own, which is its stream's latest operation.
  void markKnownBefore(const Point &Own) const {
    for (const auto &[On, Tick] : Ticks)
      On->Known = std::max(On->Known, On == Own.On ? Own.Tick - 1 : Tick);
  }
  void markPolled() const {
    for (const auto &[On, Tick] : Ticks)
      On->Polled = std::max(On->Polled, Tick);
  }
  /// What is later than \p Latest only becomes known.
  void markFinished(uint64_t Latest) const {
    markKnown();
    for (const auto &[On, Tick] : Ticks)
      On->Finished = std::max(On->Finished, std::min(Tick, Latest));
  }

  size_t size() const { return Ticks.size(); }

private:
  static bool matters(const Timeline &On, uint64_t Tick) {
    return Tick > (On.isGated() ? On.Finished : On.Known);
  }

  std::map<std::shared_ptr<Timeline>, uint64_t> Ticks;
};

} // namespace cudasan

#endif
