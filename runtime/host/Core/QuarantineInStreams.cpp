// The quarantine's handling of frees that a stream has yet to reach.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Quarantine.h"

namespace cudasan {

bool Quarantine::hasRoomInStream(const Allocation &A) {
  collect();
  return Kept[A.Owner].UnreachedBytes + A.paddedSize() <= Limit;
}

void Quarantine::holdInStream(const Allocation &A, const Stream *In,
                              bool Keeps) {
  Memory &Own = Kept[A.Owner];
  const uint64_t Bytes = Keeps ? A.paddedSize() : 0;
  Own.Unreached[In].push_back({A.share(), Bytes, A.Life, A.Life->Freed});
  Own.UnreachedBytes += Bytes;
  if (Keeps)
    return release(
        Own.Ordered.shrinkTo(Limit - std::min(Limit, Own.UnreachedBytes)));
  Objects.change(A, State::HandedBack);
  remember(A);
}

void Quarantine::collect() {
  bool HasForgotten = false;
  for (auto &[Id, Own] : Kept)
    for (auto Next = Own.Unreached.begin(); Next != Own.Unreached.end();) {
      std::deque<Pending> &Queue = Next->second;
      for (; !Queue.empty() && Queue.front().Reached->hasPassed();
           Queue.pop_front()) {
        const auto &[Block, Bytes, Life, Reached] = Queue.front();
        Life->Freed = nullptr;
        Own.UnreachedBytes -= Bytes;
        if (Block->Now == State::Gone)
          continue;
        Objects.change(*Block, Bytes ? State::Held : State::Gone);
        if (Bytes)
          Own.Ordered.add(Block, Bytes);
        HasForgotten |= !Bytes;
      }
      Next = Queue.empty() ? Own.Unreached.erase(Next) : std::next(Next);
    }
  if (HasForgotten)
    Objects.flush();
}

void Quarantine::releaseOrdered() {
  collect();
  for (auto &[Id, Own] : Kept)
    release(Own.Ordered.shrinkTo(0));
}

void Quarantine::releasePending(Context &Owner, const Stream &In,
                                void *Handle) {
  Memory &Own = Kept[Owner.Id];
  std::vector<Pending> Leaving;
  for (auto &[Freeing, Queue] : Own.Unreached)
    for (Pending &Each : Queue)
      if (std::exchange(Each.KeptBytes, 0) && Each.Block->Now != State::Gone) {
        Objects.change(*Each.Block, State::HandedBack);
        Leaving.push_back(Each);
      }
  Own.UnreachedBytes = 0;
  if (Leaving.empty())
    return;

  Work.add(
      [=, Gpu = Owner.Gpu] {
        for (const Pending &Each : Leaving) {
          Each.Reached->holdBack(Handle);
          Gpu->writeInOrder(Handle, Each.Life->Bounds->Address, {});
          Gpu->releaseInOrder(Handle, Each.Block->Begin);
        }
        return Gpu->mark(Handle);
      },
      [=, Id = Owner.Id, Key = &In](const std::shared_ptr<Marker> &Emptied) {
        // The cells are in use until then.
        if (Emptied && Contexts.count(Id))
          for (const Pending &Each : Leaving)
            Kept[Id].Unreached[Key].push_back(
                {Each.Block, 0, Each.Life, Emptied});
      });
}

void Quarantine::awaitPending() {
  for (const auto &[Id, Own] : Kept)
    for (const auto &[In, Queue] : Own.Unreached)
      for (const Pending &Each : Queue)
        if (Each.KeptBytes)
          Work.add([Reached = Each.Reached] { Reached->await(); });
}

} // namespace cudasan
