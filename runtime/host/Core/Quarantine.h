// Holds freed memory back from reuse, so that a later use can be told.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_QUARANTINE_H
#define CUDASAN_RUNTIME_HOST_CORE_QUARANTINE_H

#include "ObjectMap.h"

#include <future>

namespace cudasan {

/// First in, first out, within a limit on the total cost.
template <class T> class Tier {
public:
  void add(T New, uint64_t Cost) {
    Items.emplace_back(std::move(New), Cost);
    Total += Cost;
  }
  /// Returns what has to leave for the rest to cost no more than \p Limit. It
  /// leaves in batches, since each batch costs a write to every device.
  std::vector<T> shrinkTo(uint64_t Limit) {
    std::vector<T> Leaving;
    if (Total <= Limit)
      return Leaving;
    // The newest stays if it fits, though it may fill the tier.
    for (; Total > (Items.size() > 1 ? Limit - Limit / 16 : Limit);
         Items.pop_front()) {
      Total -= Items.front().second;
      Leaving.push_back(std::move(Items.front().first));
    }
    return Leaving;
  }
  /// Each with its cost, the oldest first.
  const auto &items() const { return Items; }

private:
  std::deque<std::pair<T, uint64_t>> Items;
  uint64_t Total = 0;
};

/// A freed block goes to the first tier that has room for it:
///  1. Its memory is kept, up to quarantine_size_mb in each context.
///  2. Only its addresses are kept: a large block, or what a reset has freed.
///  3. It is remembered, to explain an access that CUDA itself rejects.
class Quarantine {
public:
  static constexpr size_t MostReservations = 64, MostBlocksOfReset = 4096,
                          MostRemembered = 64;

  Quarantine(ObjectMap &Objects, ContextMap &Contexts, DeviceWork &Work,
             const RuntimeOptions &Options)
      : Objects(Objects), Contexts(Contexts), Work(Work),
        Limit(uint64_t{Options.QuarantineSizeMB} << 20) {}

  /// Takes \p A, whose free has waited for the kernels.
  void hold(const Allocation &A);
  /// Whether there is room for \p A until a stream reaches its free.
  bool hasRoomInStream(const Allocation &A);
  /// Takes \p A, whose free \p In reaches at its Life's marker. Unless
  /// \p Keeps, the driver has the memory, and the entry lasts only until then.
  void holdInStream(const Allocation &A, const Stream *In, bool Keeps);
  /// Keeps the addresses of what was live in \p Dead. The next context would
  /// give them out first, and a stale pointer would lead into its blocks.
  void holdAfterReset(const Context &Dead, const HostCall *Reset);
  void remember(const Allocation &A);

  const Allocation *rememberedAt(uint64_t Address) const;
  /// The device memory that releaseAll() would add to what releaseOrdered()
  /// has.
  uint64_t deviceBytes(ContextId Id);
  bool remembersAny() const { return !Remembered.items().empty(); }

  /// Takes note of the frees that streams have reached.
  void collect();
  /// Gives the driver the stream-ordered blocks whose frees have been reached.
  /// That waits for no kernel.
  void releaseOrdered();
  /// Frees the other stream-ordered blocks in the stream \p Handle, which is
  /// made to wait for each block's own free.
  void releasePending(Context &Owner, const Stream &In, void *Handle);
  /// Waits for the streams to reach their frees.
  void awaitPending();
  /// Gives the driver every block but those whose free is still queued in a
  /// stream. That waits for kernels, and for other threads' releases.
  void releaseAll();

  void contextOpened(const Context &New);
  void contextDestroyed(ContextId Id);

private:
  struct Pending {
    AllocationRef Block;
    /// 0 unless we keep the memory.
    uint64_t KeptBytes;
    /// Keeps the cell from being reused until the marker has passed.
    std::shared_ptr<StreamLife> Life;
    std::shared_ptr<Marker> Reached;
  };
  /// Each context has its own queues, since evicting another context's block
  /// would wait for that context's kernels. Stream-ordered blocks have a
  /// separate queue for a like reason: evicting a plain block takes a
  /// cuMemFree, which waits for kernels, and a cudaFreeAsync must not wait.
  struct Memory {
    Tier<AllocationRef> Plain, Ordered;
    /// By stream, the frees that it had not reached when we last looked.
    std::map<const Stream *, std::deque<Pending>> Unreached;
    uint64_t UnreachedBytes = 0;
  };
  struct Reservation {
    std::shared_ptr<Device> By;
    std::vector<ByteRange> Pages = {};
    std::vector<Allocation> Blocks = {};
    /// The context whose entries the blocks are, or 0 until one is opened.
    ContextId Owner = 0;

    void add(Allocation Freed);
  };

  /// Small blocks are left to the \p Waiter that owns them, if one is given. A
  /// free then costs one real free, as it would without us.
  void release(const std::vector<AllocationRef> &Blocks,
               const std::shared_ptr<Device> &Waiter = nullptr);
  void keep(Reservation New);
  void enter(Reservation &Kept, ContextId Owner);
  void letGo(Reservation &Old);

  ObjectMap &Objects;
  ContextMap &Contexts;
  DeviceWork &Work;
  const uint64_t Limit;
  std::map<ContextId, Memory> Kept;
  Tier<std::shared_ptr<Reservation>> Reserved;
  Tier<AllocationRef> Remembered;
  /// Releases whose blocks have left the map, and may not have reached the
  /// driver yet.
  std::vector<std::shared_future<void>> Releases;
};

} // namespace cudasan

#endif
