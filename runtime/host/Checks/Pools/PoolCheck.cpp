// Takes in what the program says of its pools and mappings.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "PoolCheck.h"

#include "host/Core/Diagnosis.h"

#include <fmt/format.h>

namespace cudasan {

void PoolCheck::warn(const HostCall &Call, ByteRange Given,
                     const std::string &Why) {
  Process.Output.warnOnce(Call.Api,
                          fmt::format("{} is given {} bytes at {:#x}, which {}",
                                      Call.Api, Given.Size, Given.Begin, Why));
}

/// The id by which to notice later that the memory was freed unseen. It is 0
/// where the runtime will see the free itself.
uint64_t PoolCheck::driverId(uint64_t Address) const {
  const auto [Block, Mapping, A] = Process.Objects.lookup(Address);
  if (Mapping || (A && A->From != Source::Adopted) || Process.Contexts.empty())
    return 0;
  return Process.Contexts.rbegin()->second.Gpu->allocationId(Address);
}

std::optional<uint64_t> PoolCheck::admit(const HostCall &Call,
                                         ByteRange Given) {
  Process.Streams.followLaunches();
  const uint64_t End = linearSpan(Given.Begin, Given.Size).end();
  if (const Allocation *A = Process.Objects.lookup(Given.Begin).Allocated;
      A && A->From != Source::Adopted) {
    if (!A->isLive())
      return std::nullopt;
    if (End > A->end())
      warn(Call, Given, "run past their allocation; the rest stays off limits");
    return std::max(Given.Begin, std::min(End, A->end()));
  }
  // Ignore marks on ordinary host memory, since we would not see it freed.
  auto IsCudas = [&](uint64_t At) {
    const ObjectMap::Found There = Process.Objects.lookup(At);
    return There.Block || There.Mapping || driverId(At);
  };
  if (!IsCudas(Given.Begin))
    return std::nullopt;
  if (!Given.Size || IsCudas(End - 1))
    return End;
  warn(Call, Given, "run past their allocation; they are ignored");
  return std::nullopt;
}

uint64_t PoolCheck::take(const HostCall *By, const PoolEvent &Event) {
  switch (Event.What) {
  case PoolEvent::HeapUnregistered:
    Layers.Described.removeHeap(Event.Of.Value, By);
    Layers.publish(0, UINT64_MAX);
    return 0;
  case PoolEvent::HeapReset:
    Layers.Described.resetHeap(Event.Of.Value, By);
    return 0;
  case PoolEvent::RegionUnregistered:
    releaseRegion(By, Event.Of);
    return 0;
  case PoolEvent::RegionNamed:
    Layers.Described.nameRegion(Event.Of, Event.Name);
    return 0;
  case PoolEvent::Reserved:
  case PoolEvent::Mapped:
  case PoolEvent::Unmapped:
  case PoolEvent::Unreserving:
    changeMappings(By, Event);
    return 0;
  default:
    const std::optional<uint64_t> End = admit(*By, Event.Bytes);
    return End ? describe(By, Event, *End) : Event.Bytes.Begin;
  }
}

uint64_t PoolCheck::describe(const HostCall *By, const PoolEvent &Event,
                             uint64_t End) {
  const uint64_t Begin = Event.Bytes.Begin;
  uint64_t Handle = Begin;
  switch (Event.What) {
  case PoolEvent::MarkedDead:
    // That only forbids, so running kernels need not hear of it.
    markDead(By, Begin, End);
    return Handle;
  case PoolEvent::MarkedLive: {
    const PartRef New = Layers.Blocks.addBlock(Begin, End, By);
    New->Noun = Event.Noun;
    New->FollowsLaunch = Process.Streams.latest();
    if (!New->Parent)
      New->DriverId = driverId(Begin);
    break;
  }
  case PoolEvent::SubAllocatorRegistered: {
    const PartRef Pool = Layers.Blocks.addPool(Begin, End, By);
    Pool->Name = Event.Name;
    Pool->DriverId = driverId(Begin);
    Handle = Layers.Described.addHeap(Begin, End, Pool, By);
    break;
  }
  case PoolEvent::HeapRegistered:
    Handle = Layers.Described.addHeap(Begin, End, nullptr, By);
    break;
  case PoolEvent::RegionRegistered:
    if (Layers.Described.leavesHeap(Event.Of.Value, Begin, End))
      warn(*By, Event.Bytes, "lie outside their heap");
    Handle = Layers.Described.addRegion(Event.Of.Value, Begin, End, By);
    break;
  default:
    CUDASAN_CHECK(Event.What == PoolEvent::RegionResized);
    Layers.Described.resizeRegion(Begin, End, By);
  }
  Layers.publish(Begin, End);
  return Handle;
}

void PoolCheck::markDead(const HostCall *By, uint64_t Begin, uint64_t End) {
  bool HasNewBytes = false;
  Layers.Blocks.bytes().forEach(
      Begin, End,
      [&](uint64_t, uint64_t, const PartRef &P) { HasNewBytes |= !P; });
  if (HasNewBytes)
    Layers.Blocks.addPool(Begin, End, By)->DriverId = driverId(Begin);
  Layers.Blocks.releaseRange(Begin, End, By);
}

void PoolCheck::releaseRegion(const HostCall *By,
                              Annotations::Reference Region) {
  if (Layers.Described.removeRegion(Region, By))
    return;
  const PartRef Block = Process.Objects.lookup(Region.Value).Block;
  // A program need not know which regions went with a reset of their heap.
  if (!Block || Block->Begin != Region.Value || !Block->FreedBy ||
      Block->FreedBy->Api != By->Api)
    return;
  Process.Output.reportOnce({ErrorKind::DoubleFree, By, nullptr, nullptr}, [&] {
    Report R = diagnoseCall(ErrorKind::DoubleFree, *By, Block->Begin, nullptr);
    Layers.placeOfReleased(*Block).describe(Block->Begin, R);
    return R;
  });
}

void PoolCheck::changeMappings(const HostCall *By, const PoolEvent &Event) {
  PoolMap &Mappings = Layers.Mappings;
  const uint64_t Begin = Event.Bytes.Begin;
  const uint64_t End = linearSpan(Begin, Event.Bytes.Size).end();
  if (Event.What == PoolEvent::Reserved) {
    // Whatever was there has been freed unseen.
    Process.Objects.forget(Begin, End);
    Layers.forget(Begin, End);
    Mappings.forget(Begin, End);
    Mappings.addPool(Begin, End, By);
    return;
  }
  if (Event.What == PoolEvent::Unmapped) {
    Mappings.releaseRange(Begin, End, By);
  } else if (Event.What == PoolEvent::Unreserving) {
    Mappings.bytes().forEach(Begin, End,
                             [&](uint64_t From, uint64_t To, const PartRef &P) {
                               if (P)
                                 Layers.forget(From, To);
                             });
    Mappings.forget(Begin, End);
  } else if (Mappings.bytes().at(Begin)) {
    // We would not see the end of a reservation whose start we missed.
    const PartRef Before = Mappings.bytes().at(Begin - 1);
    const PartRef After = Mappings.bytes().at(End);
    Mappings.addBlock(Before && Before->isLive() ? Before->Begin : Begin,
                      After && After->isLive() ? After->End : End, By);
  }
  Layers.publish(Begin, End);
}

} // namespace cudasan
