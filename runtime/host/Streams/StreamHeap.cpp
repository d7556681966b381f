// Begins and ends allocations in stream order, and holds freed ones back.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "StreamHeap.h"

#include <utility>

namespace cudasan {

bool CellWrites::queue(std::shared_ptr<Device> Gpu, void *Stream,
                       Lock &Held) const {
  if (After.empty() && Contents.empty())
    return true;
  Held.unlock();
  for (const std::shared_ptr<Marker> &Earlier : After)
    Earlier->holdBack(Stream);
  const bool Taken =
      std::all_of(Contents.begin(), Contents.end(), [&](const auto &Write) {
        return Gpu->writeInOrder(Stream, Write.first, Write.second);
      });
  Held.lock();
  return Taken;
}

Allocation *StreamHeap::enter(Allocation A) {
  // A loop gets the same block again and again. With one cell for all rounds,
  // the kernels of those that are still queued stay checked.
  const Allocation *Last = State.Memory.allocations().containing(A.Begin);
  const bool IsSameBlock = Last && Last->IsHandedBack &&
                           A.From == Source::Pool && Last->From == A.From &&
                           Last->Owner == A.Owner && Last->Begin == A.Begin &&
                           Last->paddedEnd() == A.paddedEnd();
  std::shared_ptr<Cell> Bounds =
      IsSameBlock
          ? Last->Life->Bounds
          : Cell::take(Stores[A.Owner].Cells, *State.Contexts.at(A.Owner).Gpu);
  if (!Bounds) {
    State.Memory.forget(A.Begin, A.paddedEnd());
    return nullptr;
  }
  Bounds->IsSettled = false;
  A.Cell = Bounds->Address;
  A.Life = std::make_shared<StreamLife>(StreamLife{std::move(Bounds)});
  if (IsSameBlock)
    State.Memory.replace(A);
  else
    State.Memory.add(A);
  return State.Memory.startingAt(A.Begin);
}

bool StreamHeap::giveCell(Allocation &A) {
  Device &Gpu = *State.Contexts.at(A.Owner).Gpu;
  std::shared_ptr<Cell> Bounds = Cell::take(Stores[A.Owner].Cells, Gpu);
  if (!Bounds)
    return false;
  const abi::Bounds Live = ShadowTable::entryFor(A);
  Gpu.write(Bounds->Address, &Live, sizeof Live);
  Gpu.finishWrites();
  A.Cell = Bounds->Address;
  A.Life = std::make_shared<StreamLife>(StreamLife{std::move(Bounds)});
  State.Memory.replace(A);
  State.Memory.flushShadows();
  return true;
}

Allocation *StreamHeap::find(const Freed &Block) {
  Allocation *A = State.Memory.startingAt(Block.Begin);
  return A && A->Life == Block.Life ? A : nullptr;
}

bool StreamHeap::free(uint64_t Begin, const HostCall *Free, void *Stream,
                      bool MayHold, Lock &Held) {
  collect();
  Allocation *A = State.Memory.startingAt(Begin);
  const std::shared_ptr<Device> Gpu = State.Contexts.at(A->Owner).Gpu;
  const bool Holds =
      MayHold && A->From != Source::Graph &&
      Stores[A->Owner].PendingBytes + A->paddedSize() <= budget();
  Freed Block = {Begin, Holds ? A->paddedSize() : 0, A->Life, nullptr};
  A->FreedBy = Free;
  State.Memory.OnGone(*A);
  // Memory that we do not hold may next be that of code which we cannot see.
  const abi::Bounds Ending =
      Holds || A->Life->HasGraph ? ShadowTable::entryFor(*A) : abi::Bounds{};
  const uint64_t To = A->Cell;

  Held.unlock();
  if (Gpu->writeInOrder(Stream, To, Ending))
    Block.Reached = Gpu->mark(Stream);
  if (!Stream)
    Gpu->finishWrites();
  Held.lock();

  A = find(Block);
  if (!A)
    return false;
  if (!Block.Reached) {
    // The program's own call will fail likewise.
    A->FreedBy = nullptr;
    return false;
  }
  A->Life->Freed = Block.Reached;
  if (!Holds) {
    if (!A->Life->HasGraph)
      handBack(*A, Stream);
    return false;
  }

  Store &Owners = Stores[A->Owner];
  Owners.Pending[Stream].push_back(Block);
  Owners.PendingBytes += Block.HeldBytes;
  if (Owners.PendingBytes + Owners.IdleBytes > budget()) {
    // In batches, since each costs a write to the device.
    const uint64_t Target = budget() - budget() / 16;
    std::vector<uint64_t> Leaving;
    takeIdle(Owners, Target - std::min(Target, Owners.PendingBytes), Leaving);
    State.Memory.release(Leaving, Held);
  }
  return true;
}

void StreamHeap::handBack(Allocation &A, void *Stream) {
  A.IsHandedBack = true;
  Stores[A.Owner].Pending[Stream].push_back(
      {A.Begin, 0, A.Life, A.Life->Freed});
  State.Memory.remember(A);
}

void StreamHeap::collect() {
  std::vector<uint64_t> Gone;
  for (auto &[Id, S] : Stores)
    for (auto Next = S.Pending.begin(); Next != S.Pending.end();) {
      std::deque<Freed> &Queue = Next->second;
      for (; !Queue.empty() && Queue.front().Reached->hasPassed();
           Queue.pop_front()) {
        Freed &Block = Queue.front();
        Block.Reached = Block.Life->Freed = nullptr;
        S.PendingBytes -= Block.HeldBytes;
        S.IdleBytes += Block.HeldBytes;
        if (Block.HeldBytes)
          S.Idle.push_back(Block);
        else if (find(Block))
          Gone.push_back(Block.Begin);
      }
      Next = Queue.empty() ? S.Pending.erase(Next) : std::next(Next);
    }
  State.Memory.forgetEach(Gone);
}

void StreamHeap::takeIdle(Store &From, uint64_t MostLeft,
                          std::vector<uint64_t> &Taken) {
  for (; From.IdleBytes > MostLeft; From.Idle.pop_front()) {
    From.IdleBytes -= From.Idle.front().HeldBytes;
    if (find(From.Idle.front()))
      Taken.push_back(From.Idle.front().Begin);
  }
}

void StreamHeap::releaseIdle(Lock &Held) {
  collect();
  std::vector<uint64_t> Leaving;
  for (auto &[Id, S] : Stores)
    takeIdle(S, 0, Leaving);
  State.Memory.release(Leaving, Held);
}

void StreamHeap::releasePending(Context &Owner, void *Stream, Lock &Held) {
  Store &S = Stores[Owner.Id];
  std::vector<Freed> Leaving;
  CellWrites Emptying;
  for (auto &[Handle, Queue] : S.Pending)
    for (Freed &Block : Queue)
      if (std::exchange(Block.HeldBytes, 0) && find(Block)) {
        Leaving.push_back(Block);
        Emptying.After.push_back(Block.Reached);
        Emptying.Contents.emplace_back(Block.Life->Bounds->Address,
                                       abi::Bounds{});
        find(Block)->IsHandedBack = true;
      }
  S.PendingBytes = 0;
  if (Leaving.empty())
    return;

  const std::shared_ptr<Device> Gpu = Owner.Gpu;
  const ContextId Id = Owner.Id;
  Emptying.queue(Gpu, Stream, Held);
  Held.unlock();
  for (const Freed &Block : Leaving)
    Gpu->releaseInOrder(Stream, Block.Begin);
  const std::shared_ptr<Marker> Emptied = Gpu->mark(Stream);
  Held.lock();
  // The cells are in use until then.
  if (Emptied && Stores.count(Id))
    for (const Freed &Block : Leaving)
      Stores[Id].Pending[Stream].push_back(
          {Block.Begin, 0, Block.Life, Emptied});
}

void StreamHeap::awaitPending(Lock &Held) {
  std::vector<std::shared_ptr<Marker>> Awaited;
  for (auto &[Id, S] : Stores)
    for (auto &[Handle, Queue] : S.Pending)
      for (const Freed &Block : Queue)
        if (Block.HeldBytes)
          Awaited.push_back(Block.Reached);
  Held.unlock();
  for (const std::shared_ptr<Marker> &Each : Awaited)
    Each->await();
  Held.lock();
}

} // namespace cudasan
