// The pointers that a launch is given.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_USES_H
#define CUDASAN_RUNTIME_HOST_CORE_USES_H

#include "AllocationTable.h"
#include "KernelTable.h"

#include <cstring>

namespace cudasan {

/// A launch of a known kernel, with a pointer to each of its arguments however
/// the program has passed them.
class LaunchArguments {
public:
  LaunchArguments(Kernel &Launched, const KernelLaunch &Launch, Device &Gpu);
  LaunchArguments(const LaunchArguments &) = delete;

  /// Null if they are not known.
  void *const *data() const { return Each; }
  /// The pointer at an Argument and Offset, or 0.
  template <class Place> uint64_t pointerAt(const Place &At) const {
    return Each ? wordAt(At.Argument, At.Offset) : 0;
  }
  /// Their aligned 8-byte words, pointers among them. Of a checked kernel, only
  /// those that go into the hash.
  const std::vector<uint64_t> &words() const;
  /// All that could be addresses, in order.
  const std::vector<uint64_t> &pointers() const;

  // The rest are for checked kernels.

  LaunchRecord record(const HostCall *By) const;
  /// One for each of the pointers, unless the launch has no threads.
  std::vector<Use> uses(const LaunchRecord &By,
                        const AllocationTable &Allocations) const;

private:
  uint64_t wordAt(size_t Argument, size_t Offset) const {
    uint64_t Word = 0;
    std::memcpy(&Word, static_cast<const char *>(Each[Argument]) + Offset,
                sizeof Word);
    return Word;
  }
  const std::vector<ByteRange> &parameters() const;

  Kernel &Launched;
  const KernelLaunch &Launch;
  Device &Gpu;
  std::vector<void *> Unpacked;
  void *const *Each;
  /// Each is made at its first use. One launch asks several times.
  mutable std::optional<std::vector<uint64_t>> Words, Pointers;
};

inline bool mayBeAddress(uint64_t Word) {
  return Word >= abi::NullLimit && !(Word >> 48);
}

} // namespace cudasan

#endif
