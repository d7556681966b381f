// The device slots that hold the bounds of stream-ordered memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_CELLS_H
#define CUDASAN_RUNTIME_HOST_CORE_CELLS_H

#include "host/Device/Device.h"

#include <deque>

namespace cudasan {

/// The cells of one context that are not in use.
struct SpareCells {
  /// Fresh ones, or ones that have been emptied.
  std::deque<uint64_t> Empty;
  std::deque<uint64_t> Used;
};

class Cell {
public:
  /// An empty one, or null if the device has no room.
  static std::shared_ptr<Cell> take(const std::shared_ptr<SpareCells> &From,
                                    Device &Gpu);

  Cell(std::shared_ptr<SpareCells> Home, uint64_t Address)
      : Address(Address), Home(std::move(Home)) {}
  Cell(const Cell &) = delete;
  ~Cell() {
    if (IsSettled)
      Home->Used.push_back(Address);
  }

  const uint64_t Address;
  /// Whether every write to it will have landed by the time that it is let go.
  /// If not, it is never used again.
  bool IsSettled = false;

private:
  std::shared_ptr<SpareCells> Home;
};

} // namespace cudasan

#endif
