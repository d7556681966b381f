// Begins and ends allocations in stream order, and holds freed ones back.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_STREAMS_STREAMHEAP_H
#define CUDASAN_RUNTIME_HOST_STREAMS_STREAMHEAP_H

#include "../RuntimeState.h"
#include "StreamLife.h"

namespace cudasan {

/// Writes to cells, to be queued without the lock: a full stream makes its
/// caller wait, perhaps for another host thread.
struct CellWrites {
  /// The stream waits for these first.
  std::vector<std::shared_ptr<Marker>> After;
  std::vector<std::pair<uint64_t, abi::Bounds>> Contents;

  /// Returns whether the stream took them.
  bool queue(std::shared_ptr<Device> Gpu, void *Stream, Lock &Held) const;
};

/// The shadow links to a cell that stays empty until the stream reaches the
/// allocation, because kernels that are still queued may have had the address
/// for another block.
class StreamHeap {
public:
  explicit StreamHeap(RuntimeState &State) : State(State) {}

  /// Enters \p A with a cell, which the caller has to write. Null if the device
  /// has no room.
  Allocation *enter(Allocation A);
  /// Gives memory of cudaMalloc a cell, so that a stream can free it.
  bool giveCell(Allocation &A);

  /// Ends the life of the block at \p Begin in \p Stream, or at once if that is
  /// null. Returns whether it has taken the memory; if not, CUDA has to.
  bool free(uint64_t Begin, const HostCall *Free, void *Stream, bool MayHold,
            Lock &Held);
  /// The driver may reuse the freed \p A from when its marker passes.
  void handBack(Allocation &A, void *Stream);

  /// Takes note of the frees that streams have reached.
  void collect();
  /// Gives the driver the memory of those.
  void releaseIdle(Lock &Held);
  /// Has \p Stream give it the rest, each after its own free.
  void releasePending(Context &Owner, void *Stream, Lock &Held);
  void awaitPending(Lock &Held);

  void contextDestroyed(ContextId Id) { Stores.erase(Id); }

private:
  struct Freed {
    uint64_t Begin;
    /// 0 unless we hold the memory.
    uint64_t HeldBytes;
    std::shared_ptr<StreamLife> Life;
    std::shared_ptr<Marker> Reached;
  };
  struct Store {
    std::shared_ptr<SpareCells> Cells = std::make_shared<SpareCells>();
    /// Frees that their streams had not reached when we last looked.
    std::map<void *, std::deque<Freed>> Pending;
    std::deque<Freed> Idle;
    uint64_t PendingBytes = 0, IdleBytes = 0;
  };

  uint64_t budget() const {
    return uint64_t{State.Options.QuarantineSizeMB} << 20;
  }
  /// Null if it has been forgotten meanwhile.
  Allocation *find(const Freed &Block);
  void takeIdle(Store &From, uint64_t MostLeft, std::vector<uint64_t> &Taken);

  RuntimeState &State;
  std::map<ContextId, Store> Stores;
};

} // namespace cudasan

#endif
