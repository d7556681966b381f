// Decides when a grid that polls barrier objects will do so for ever.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_CPU_THREADS_STALLDETECTOR_H
#define CUDASAN_RUNTIME_CPU_THREADS_STALLDETECTOR_H

#include <chrono>
#include <cstdint>
#include <mutex>
#include <utility>

namespace cudasan::cpu {

/// Only a grid's own threads can open its barriers. So it is stalled when every
/// worker, again and again, finds all its blocks idle. The time allows for
/// waits that give up by themselves.
class StallDetector {
public:
  static constexpr std::chrono::seconds Patience{3};

  void workerJoined() { changeWorkers(1); }
  void workerLeft() { changeWorkers(-1); }

  void progressed() { changeWorkers(0); }

  /// \p Seen is the worker's own.
  bool isStalledAfterIdlePass(uint64_t &Seen) {
    constexpr unsigned LeastIdleRounds = 16;
    const std::lock_guard Held(Mutex);
    if (std::exchange(Seen, Round) == Round || ++IdleWorkers < Workers)
      return false;
    startRound();
    if (!IdleRounds++)
      IdleSince = Clock::now();
    return IdleRounds > LeastIdleRounds && Clock::now() - IdleSince > Patience;
  }

private:
  using Clock = std::chrono::steady_clock;

  void startRound() {
    ++Round;
    IdleWorkers = 0;
  }

  void changeWorkers(int Change) {
    const std::lock_guard Held(Mutex);
    Workers += Change;
    IdleRounds = 0;
    startRound();
  }

  std::mutex Mutex;
  int Workers = 0, IdleWorkers = 0;
  uint64_t Round = 0, IdleRounds = 0;
  Clock::time_point IdleSince;
};

} // namespace cudasan::cpu

#endif
