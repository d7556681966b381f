// The life of allocations: the table, the shadows and the quarantine, in step.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_HEAP_H
#define CUDASAN_RUNTIME_HOST_HEAP_H

#include "Context.h"
#include "Quarantine.h"

#include <condition_variable>
#include <functional>
#include <mutex>

namespace cudasan {

/// The runtime's lock, which is given up while the device is waited for.
using Lock = std::unique_lock<std::mutex>;

class Heap {
public:
  Heap(ContextMap &Contexts, const RuntimeOptions &Options);

  const AllocationTable &allocations() const { return Table; }

  Allocation *startingAt(uint64_t Begin) { return Table.startingAt(Begin); }

  void add(const Allocation &A);
  /// Puts \p A, which has a cell, in place of the entry with the same extent.
  void replace(const Allocation &A);
  /// Drops whatever meets the range, whose memory is no longer ours to judge.
  void forget(uint64_t Begin, uint64_t End);
  void forgetEach(const std::vector<uint64_t> &Addresses);

  /// Code that was built without the sanitizer may have freed the allocation at
  /// \p Address, and have got the address again for another. \p Free is the
  /// call that is to blame, if that is known.
  void forgetIfReplaced(uint64_t Address, const HostCall *Free = nullptr);

  /// Notes a freed block whose addresses are not held back, so that any other
  /// may have them by now. Only the latest few are kept.
  void remember(Allocation Freed);
  const Allocation *rememberedAt(uint64_t Address) const;
  bool remembersAny() const { return !Remembered.empty(); }

  /// Takes over the live allocation at \p Begin, as the program frees it. If it
  /// cannot, it returns false, and the allocation has to be forgotten.
  bool retire(uint64_t Begin, const HostCall *Free, Lock &Held);
  /// Gives the driver freed blocks that no kernel may still use.
  void release(const std::vector<uint64_t> &Addresses, Lock &Held);
  /// Returns once the driver has all freed memory back.
  void emptyQuarantine(Lock &Held);

  void flushShadows();

  void contextOpened(Context &New);
  /// Call it while \p Dead is still among the contexts.
  void contextDestroyed(Context &Dead);
  /// Kernels of any device may now be using any device's memory.
  void peersEnabled() { HasPeers = true; }

  /// Called before the shadows learn that an allocation was freed or forgotten.
  std::function<void(const Allocation &)> OnGone = [](const Allocation &) {};
  /// Called after they have learnt of a new one.
  std::function<void(const Allocation &)> OnAdded = [](const Allocation &) {};

private:
  bool waitForUsers(const Allocation &A, Lock &Held);
  void enter(const Allocation &A, Context &In);
  void keepAddressesOnly(const Allocation &A, Lock &Held);
  void drop(uint64_t Begin);
  void unreserve(uint64_t Begin);

  ContextMap &Contexts;
  AllocationTable Table;
  const uint64_t QuarantineBytes;
  /// Blocks that still have their memory, by bytes. Each context has its own,
  /// since releasing another's block would wait for that one's kernels.
  std::map<ContextId, Quarantine> WithMemory;
  /// Blocks too large for that, of which only the addresses are held, by count.
  Quarantine Reserved;
  /// The latest first.
  std::deque<Allocation> Remembered;
  /// Threads whose blocks have left the table, but not yet reached the driver.
  unsigned Releasing = 0;
  std::condition_variable Released;
  bool HasPeers = false;
};

} // namespace cudasan

#endif
