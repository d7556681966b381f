// What a thread keeps in a kernel that uses Hopper's asynchronous operations or
// other blocks' shared memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_HOPPER_STATE_H
#define CUDASAN_RUNTIME_DEVICE_HOPPER_STATE_H

#include "../Thread.h"

namespace cudasan::device {

/// It lies apart from the Thread, so that other kernels do not pay for it.
struct HopperThread {
  static constexpr unsigned MostStores = 6;

  /// The global side of a bulk store that has not been waited for in full.
  struct Store {
    int64_t Address;
    uint32_t Size, Site, Group, Value;
  };

  static bool isKeptBy(const Thread &Self) {
    return Self.hasKnowledge() && Self.knowledge().HasHopperState;
  }
  static HopperThread &of(const Thread &Self) {
    return atLocal(localPointer(
        *reinterpret_cast<HopperThread *>(Self.Known + abi::KnowledgeSize)));
  }

  /// Does nothing in a function that some other kind of kernel has called.
  template <class Action> static void at(uint64_t Address, Action Act) {
    Thread::at(Address, [&](Thread &Self) {
      if (isKeptBy(Self))
        Act(Self);
    });
  }

  static void start(Thread &Self, uint8_t Traits) {
    Self.knowledge().HasHopperState = true;
    HopperThread &New = of(Self);
    New.Committed[0] = New.Committed[1] = 0;
    New.Completed[0] = New.Completed[1] = 0;
    New.StoreCount = 0;
    New.Traits = Traits;
    New.GroupsWithProducts = 0;
    New.MayKnowClusterRuns =
        Traits & (abi::ReadsFlags | abi::HidesClusterBarrier);
  }

  /// Whether the thread has yet to come to the first product of \p Group.
  bool hasYetToStart(uint32_t Group) const {
    return Group >= GroupsWithProducts;
  }

  /// The number of groups of each abi::Queue.
  uint32_t Committed[2], Completed[2];
  /// One more than the number of the group of its latest product, or 0.
  uint32_t GroupsWithProducts;
  Store Stores[MostStores];
  uint8_t StoreCount;
  /// Bits of abi::HopperTrait.
  uint8_t Traits;
  /// Whether it may have learned that the cluster's other blocks have started.
  bool MayKnowClusterRuns;
};
static_assert(sizeof(HopperThread) <= abi::HopperStateSize);

} // namespace cudasan::device

#endif
