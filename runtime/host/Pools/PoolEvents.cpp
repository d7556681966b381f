// Takes in what the program says of its pools and mappings.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Pools.h"

#include <fmt/format.h>

namespace cudasan {

void Pools::warnOnce(const HostCall &Call, const std::string &Text) {
  if (Warned.insert(Call.Api).second)
    State.Output.warn(Call.Api + Text);
}

/// 0 where the runtime itself hears of the memory's end.
uint64_t Pools::driverId(uint64_t Address) {
  const Allocation *A = State.Memory.allocations().containing(Address);
  if (covers(Address) || (A && A->From != Source::Adopted) ||
      State.Contexts.empty())
    return 0;
  return State.Contexts.rbegin()->second.Gpu->allocationId(Address);
}

std::optional<uint64_t> Pools::admit(const HostCall &Call, ByteRange Given) {
  if (State.IsForkedChild)
    return std::nullopt;
  FollowsLaunches = true;
  State.currentContext();
  const uint64_t End = linearSpan(Given.Begin, Given.Size).end();
  auto Warn = [&](const char *Outcome) {
    warnOnce(Call, fmt::format(" is given {} bytes at {:#x}, which run past "
                               "their allocation; {}",
                               Given.Size, Given.Begin, Outcome));
  };
  if (const Allocation *A = State.Memory.allocations().containing(Given.Begin);
      A && A->From != Source::Adopted) {
    if (A->FreedBy)
      return std::nullopt;
    if (End > A->end())
      Warn("the rest stays off limits");
    return std::max(Given.Begin, std::min(End, A->end()));
  }
  // The host's own memory ends without a word to us.
  auto IsCudas = [&](uint64_t At) {
    return Blocks.bytes().at(At) || covers(At) || driverId(At);
  };
  if (!IsCudas(Given.Begin))
    return std::nullopt;
  if (!Given.Size || IsCudas(End - 1))
    return End;
  Warn("they are ignored");
  return std::nullopt;
}

void Pools::markedLive(const HostCall &Call, ByteRange Block) {
  const Lock Held = State.lockWithPlatform();
  const std::optional<uint64_t> End = admit(Call, Block);
  if (!End)
    return;
  const PartRef New =
      Blocks.addBlock(Block.Begin, *End, State.Calls.intern(Call));
  if (!New->Parent)
    New->DriverId = driverId(Block.Begin);
  publish(Block.Begin, *End);
}

void Pools::markedDead(const HostCall &Call, ByteRange Bytes) {
  const Lock Held = State.lockWithPlatform();
  const std::optional<uint64_t> End = admit(Call, Bytes);
  if (!End)
    return;
  const HostCall *By = State.Calls.intern(Call);
  bool HasNewBytes = false;
  Blocks.bytes().forEach(
      Bytes.Begin, *End,
      [&](uint64_t, uint64_t, const PartRef &P) { HasNewBytes |= !P; });
  if (HasNewBytes)
    Blocks.addPool(Bytes.Begin, *End, By)->DriverId = driverId(Bytes.Begin);
  Blocks.releaseRange(Bytes.Begin, *End, By);
}

uint64_t Pools::heapRegistered(const HostCall &Call, ByteRange Heap,
                               bool IsSubAllocator, const std::string &Name) {
  const Lock Held = State.lockWithPlatform();
  const std::optional<uint64_t> End = admit(Call, Heap);
  if (!End)
    return Heap.Begin;
  const HostCall *By = State.Calls.intern(Call);
  PartRef Pool;
  if (IsSubAllocator) {
    Pool = Blocks.addPool(Heap.Begin, *End, By);
    Pool->Name = Name;
    Pool->DriverId = driverId(Heap.Begin);
  }
  const uint64_t Handle = Described.addHeap(Heap.Begin, *End, Pool, By);
  publish(Heap.Begin, *End);
  return Handle;
}

void Pools::heapUnregistered(const HostCall &Call, uint64_t Heap) {
  const Lock Held = State.lockWithPlatform();
  if (State.IsForkedChild)
    return;
  Described.removeHeap(Heap, State.Calls.intern(Call));
  publish(0, UINT64_MAX);
}

void Pools::heapReset(const HostCall &Call, uint64_t Heap) {
  const Lock Held(State.Mutex);
  Described.resetHeap(Heap, State.Calls.intern(Call));
}

uint64_t Pools::regionRegistered(const HostCall &Call, uint64_t Heap,
                                 ByteRange Region) {
  const Lock Held = State.lockWithPlatform();
  const std::optional<uint64_t> End = admit(Call, Region);
  if (!End)
    return Region.Begin;
  if (Described.leavesHeap(Heap, Region.Begin, *End))
    warnOnce(Call, fmt::format(" is given {} bytes at {:#x}, which lie outside "
                               "their heap",
                               Region.Size, Region.Begin));
  const uint64_t Handle =
      Described.addRegion(Heap, Region.Begin, *End, State.Calls.intern(Call));
  publish(Region.Begin, *End);
  return Handle;
}

void Pools::regionResized(const HostCall &Call, ByteRange Region) {
  const Lock Held = State.lockWithPlatform();
  if (const std::optional<uint64_t> End = admit(Call, Region)) {
    Described.resizeRegion(Region.Begin, *End, State.Calls.intern(Call));
    publish(Region.Begin, *End);
  }
}

void Pools::regionUnregistered(const HostCall &Call,
                               Annotations::Reference Region) {
  const Lock Held(State.Mutex);
  if (!Described.removeRegion(Region, State.Calls.intern(Call)))
    reportIfSecondRelease(Call, Region.Value);
}

void Pools::regionNamed(Annotations::Reference Region,
                        const std::string &Name) {
  const Lock Held(State.Mutex);
  Described.nameRegion(Region, Name);
}

void Pools::reserved(const HostCall &Call, ByteRange Addresses) {
  const Lock Held = State.lockWithPlatform();
  FollowsLaunches = true;
  const uint64_t End = Addresses.Begin + Addresses.Size;
  // Whatever was there has been freed unseen.
  State.Memory.forget(Addresses.Begin, End);
  forget(Addresses.Begin, End);
  Mappings.forget(Addresses.Begin, End);
  Mappings.addPool(Addresses.Begin, End, State.Calls.intern(Call));
}

void Pools::mapped(const HostCall &Call, ByteRange Mapping) {
  const Lock Held = State.lockWithPlatform();
  // We would not see the end of a reservation whose start we missed.
  if (!covers(Mapping.Begin))
    return;
  const uint64_t End = Mapping.Begin + Mapping.Size;
  const PartRef Before = Mappings.bytes().at(Mapping.Begin - 1);
  const PartRef After = Mappings.bytes().at(End);
  Mappings.addBlock(Before && Before->isLive() ? Before->Begin : Mapping.Begin,
                    After && After->isLive() ? After->End : End,
                    State.Calls.intern(Call));
  publish(Mapping.Begin, End);
}

void Pools::unmapped(const HostCall &Call, ByteRange Mapping) {
  const Lock Held = State.lockWithPlatform();
  const uint64_t End = Mapping.Begin + Mapping.Size;
  Mappings.releaseRange(Mapping.Begin, End, State.Calls.intern(Call));
  publish(Mapping.Begin, End);
}

void Pools::unreserving(ByteRange Addresses) {
  const Lock Held = State.lockWithPlatform();
  if (State.IsForkedChild)
    return;
  const uint64_t End = linearSpan(Addresses.Begin, Addresses.Size).end();
  Mappings.bytes().forEach(Addresses.Begin, End,
                           [&](uint64_t From, uint64_t To, const PartRef &P) {
                             if (P)
                               forget(From, To);
                           });
  Mappings.forget(Addresses.Begin, End);
  publish(Addresses.Begin, End);
}

} // namespace cudasan
