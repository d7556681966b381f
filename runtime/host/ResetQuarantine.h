// Holds back the addresses of what a reset of the device has freed.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_RESETQUARANTINE_H
#define CUDASAN_RUNTIME_HOST_RESETQUARANTINE_H

#include "Heap.h"

namespace cudasan {

/// Otherwise the next context would give them out first, and a stale pointer
/// would lead into its blocks or into the runtime's tables.
class ResetQuarantine {
public:
  static constexpr size_t MostBlocks = 4096;

  explicit ResetQuarantine(Heap &Memory) : Memory(Memory) {}

  /// Takes the live blocks of \p Dead, in place of those of an earlier reset.
  void hold(const Context &Dead, const HostCall *Reset);
  /// Enters them as freed, if no context has yet.
  void contextOpened(const Context &New);

private:
  void letGo();

  Heap &Memory;
  std::shared_ptr<Device> ReservedBy;
  /// The ends of whole pages, by their starts.
  std::map<uint64_t, uint64_t> Reserved;
  std::vector<Allocation> Unentered;
};

} // namespace cudasan

#endif
