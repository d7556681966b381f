// Writes to device memory that are noted at once, and made later.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_DEVICE_WRITEQUEUE_H
#define CUDASAN_RUNTIME_HOST_DEVICE_WRITEQUEUE_H

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace cudasan {

/// Threads note writes under the session's lock, and make them after they have
/// let go of it. The device still sees them in the order of their noting.
class WriteQueue {
public:
  /// Either Bytes, or FillSize bytes of Word.
  struct Write {
    uint64_t To;
    std::string Bytes;
    size_t FillSize = 0;
    uint32_t Word = 0;
  };

  void add(Write New) {
    const std::lock_guard Held(NotedMutex);
    Noted.push_back(std::move(New));
    ++Unfinished;
  }
  bool isFinished() const { return !Unfinished; }

  /// Returns once all that was added has landed, whichever thread sent it.
  /// \p Send has to wait for the writes that it is given.
  template <class Sender> void finish(Sender Send) {
    if (isFinished())
      return;
    const std::lock_guard Sending(SendingMutex);
    std::unique_lock Held(NotedMutex);
    const std::vector<Write> Batch = std::exchange(Noted, {});
    Held.unlock();
    if (!Batch.empty())
      Send(Batch);
    Unfinished -= Batch.size();
  }

private:
  std::mutex NotedMutex, SendingMutex;
  std::vector<Write> Noted;
  std::atomic<size_t> Unfinished = 0;
};

} // namespace cudasan

#endif
