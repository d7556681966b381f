// The state of an invented GPU, as a test sets it up and looks at it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "FakeGpu.h"

#include "host/Support/Invariants.h"

namespace cudasan {

void FakeAddressSpace::add(DriverRange New, ContextId Owner) {
  while (const std::optional<DriverRange> Old = find(New.Begin, New.Size))
    remove(Old->Begin);
  const std::lock_guard Held(Mutex);
  New.Id = ++LastId;
  Ranges[New.Begin] = {New, Owner};
}

bool FakeAddressSpace::remove(uint64_t Begin) {
  const std::lock_guard Held(Mutex);
  return Ranges.erase(Begin);
}

void FakeAddressSpace::removeAllOf(ContextId Owner) {
  const std::lock_guard Held(Mutex);
  for (auto Next = Ranges.begin(); Next != Ranges.end();) {
    const auto &[Range, Of] = Next->second;
    Next = Of == Owner && !Range.Pool ? Ranges.erase(Next) : std::next(Next);
  }
}

std::optional<DriverRange> FakeAddressSpace::find(uint64_t Address,
                                                  uint64_t Size) const {
  const std::lock_guard Held(Mutex);
  const auto After = Ranges.lower_bound(Address + Size);
  if (After == Ranges.begin())
    return std::nullopt;
  const DriverRange &Last = std::prev(After)->second.first;
  return Last.Begin + Last.Size > Address ? std::optional(Last) : std::nullopt;
}

void Stall::pass() {
  std::unique_lock Held(Mutex);
  HasThread = true;
  Changed.notify_all();
  Changed.wait(Held, [&] { return IsOpen; });
}

bool Stall::awaitThread() {
  std::unique_lock Held(Mutex);
  return Changed.wait_for(Held, std::chrono::seconds(20),
                          [&] { return HasThread; });
}

void Stall::open() {
  const std::lock_guard Held(Mutex);
  IsOpen = true;
  Changed.notify_all();
}

Ends FakeGpu::boundsAt(uint64_t Address) {
  const std::lock_guard Held(Mutex);
  const abi::Bounds Found = device::boundsAt<HostMemory>(Module, Address);
  return {Found.Begin, Found.End};
}

void FakeGpu::queue(void *Stream, std::function<void()> Work) {
  passStall(Stream);
  const std::lock_guard Held(Mutex);
  if (Stream)
    Queued[Stream].push_back(std::move(Work));
  else
    Work();
}

void FakeGpu::run(void *Stream, const std::atomic<bool> *Done) {
  const std::lock_guard Held(Mutex);
  for (auto &Queue = Queued[Stream]; !Queue.empty() && !(Done && *Done);) {
    const std::function<void()> Work = std::move(Queue.front());
    Queue.pop_front();
    Work();
  }
}

void FakeGpu::runAll() {
  checkMayBlock();
  std::unique_lock Held(Mutex);
  const auto Stalled = Stalls;
  Held.unlock();
  for (const auto &[Stream, Each] : Stalled)
    Each->pass();
  Held.lock();
  for (const auto &[Stream, Queue] : Queued)
    run(Stream);
}

std::shared_ptr<Stall> FakeGpu::stall(void *Stream) {
  const std::lock_guard Held(Mutex);
  return Stalls[Stream] = std::make_shared<Stall>();
}

void FakeGpu::passStall(void *Stream) {
  checkMayBlock();
  std::unique_lock Held(Mutex);
  const auto Found = Stalls.find(Stream);
  const std::shared_ptr<Stall> Own =
      Found == Stalls.end() ? nullptr : Found->second;
  Held.unlock();
  if (Own)
    Own->pass();
}

void FakeGpu::destroy() {
  IsAlive = false;
  Program->removeAllOf(Id);
}

} // namespace cudasan
