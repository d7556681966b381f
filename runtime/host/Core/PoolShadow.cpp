// Shows pools to one context's kernels, each as of its own launch.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "PoolShadow.h"

#include <utility>

namespace cudasan {
namespace {

bool areEqual(abi::Bounds A, abi::Bounds B) {
  return A.Begin == B.Begin && A.End == B.End;
}

} // namespace

PoolShadow::Hull PoolShadow::Hull::of(abi::Bounds Entry) {
  const int64_t End = Entry.End & ~abi::EndFlags;
  return Entry.Begin < End ? Hull{Entry.Begin, End} : Hull();
}

bool PoolShadow::Shown::operator==(const Shown &Other) const {
  return areEqual(Entry, Other.Entry) && Kept == Other.Kept &&
         Captures == Other.Captures && Through == Other.Through;
}

void PoolShadow::show(uint64_t Begin, uint64_t End, abi::Bounds Entry,
                      Progress Now) {
  Bytes.forEach(Begin, End, [&](uint64_t From, uint64_t To, const Shown &Old) {
    replace(From, To, Old, Entry, Now);
  });
}

void PoolShadow::replace(uint64_t Begin, uint64_t End, const Shown &Old,
                         abi::Bounds Entry, Progress Now) {
  Shown New = {Entry, Old.Kept, Captures};
  if (Old.Captures != Captures)
    New.Kept = New.Kept.with(Hull::of(Old.Entry));
  if (!New.Kept.isEmpty())
    New.Entry = New.Kept.with(Hull::of(Entry)).entry();
  if (areEqual(New.Entry, Old.Entry))
    return store(Begin, End, Old);

  // Bytes that were in no pool were open to any access.
  constexpr Hull Anything = {abi::NullLimit, abi::TensorFlag - 1};
  const Hull Wanted = Hull::of(New.Entry);
  const Hull Allowed = Wanted.with(Old.Through      ? Old.Through->Allowed
                                   : Old == Shown() ? Anything
                                                    : Hull::of(Old.Entry));
  if (!Now.isIdle() && !(Allowed == Wanted)) {
    // With the same cell, kernels that are still queued keep their bounds.
    const bool KeepsCell = Wanted.isEmpty() && Old.Through &&
                           Old.Through->Begin == Begin &&
                           Old.Through->End == End;
    New.Through = KeepsCell ? Old.Through : startChange(Begin, End, Allowed);
    if (New.Through) {
      ++New.Through->StepsLeft;
      Unwritten.push_back({Now.Latest, New.Through, New.Entry});
    } else {
      New.Entry = Allowed.entry();
    }
  }
  store(Begin, End, New);
}

std::shared_ptr<PoolShadow::Change>
PoolShadow::startChange(uint64_t Begin, uint64_t End, Hull Allowed) {
  std::shared_ptr<Cell> Slot = Cell::take(Cells, Gpu);
  if (!Slot)
    return nullptr;
  const abi::Bounds First = Allowed.entry();
  Gpu.write(Slot->Address, &First, sizeof First);
  return std::make_shared<Change>(Change{Begin, End, Slot, Allowed});
}

void PoolShadow::store(uint64_t Begin, uint64_t End, const Shown &New) {
  Bytes.assign(Begin, End, New);
  Shadow.cover(Begin, End,
               New.Through
                   ? abi::Bounds{abi::link(New.Through->Slot->Address, 0, 0), 0}
                   : New.Entry);
}

/// After a change's last step, its bytes get plain entries again.
void PoolShadow::finish(const Step &Done) {
  Change &Ended = *Done.Of;
  if (--Ended.StepsLeft)
    return;
  Bytes.forEach(Ended.Begin, Ended.End,
                [&](uint64_t From, uint64_t To, Shown Now) {
                  if (std::exchange(Now.Through, nullptr) == Done.Of)
                    store(From, To, Now);
                });
  Ended.Slot->IsSettled = true;
  Unflushed.push_back(Ended.Slot);
}

/// Beside a kernel that never ends, steps would pile up.
void PoolShadow::dropSuperseded() {
  for (size_t Left = Unwritten.size(); Left; --Left, Unwritten.pop_front()) {
    Step &Next = Unwritten.front();
    if (Next.Of.use_count() == Next.Of->StepsLeft)
      finish(Next);
    else
      Unwritten.push_back(std::move(Next));
  }
  UnwrittenAtLastSweep = Unwritten.size();
}

void PoolShadow::settle(Progress Now) {
  const uint64_t Running = Now.FirstRunning;
  for (std::deque<Step> *Steps : {&Written, &Unwritten})
    for (; !Steps->empty() && Steps->front().After < Running;
         Steps->pop_front())
      finish(Steps->front());

  if (Unwritten.size() > 2 * std::max(Bytes.size(), UnwrittenAtLastSweep))
    dropSuperseded();

  for (; !Retired.empty() &&
         (Retired.front().After < Running || Retired.size() > MostRetired);
       Retired.pop_front())
    if (Retired.front().After < Running)
      Shadow.kernelsEnded(Retired.front().TableMark);
}

PoolShadow::Writes PoolShadow::takeWrites(uint64_t FirstUnordered,
                                          uint64_t Number) {
  Writes Due;
  for (; !Unwritten.empty() && Unwritten.front().After < FirstUnordered;
       Unwritten.pop_front()) {
    const Step &Next = Unwritten.front();
    Due.emplace_back(Next.Of->Slot->Address, Next.Entry);
    Written.push_back({Number, Next.Of, Next.Entry});
  }
  return Due;
}

void PoolShadow::flush(Progress Now) {
  Shadow.flush();
  const uint64_t Mark = Shadow.mark();
  if (std::exchange(LastTableMark, Mark) != Mark && Unflushed.empty())
    Unflushed.emplace_back();
  for (std::shared_ptr<Cell> &Slot : std::exchange(Unflushed, {}))
    Retired.push_back({Now.Latest, Mark, std::move(Slot)});
}

} // namespace cudasan
