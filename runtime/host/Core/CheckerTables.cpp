// The device memory with which race and barrier checks work.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CheckerTables.h"

#include <utility>

namespace cudasan {

namespace {

constexpr uint64_t UsualShadowMB = 768;
/// A shadow grows to this part of the device at most. With those that it has
/// outgrown, it takes less than twice as much.
constexpr uint64_t ShareOfDevice = 8;

uint32_t cellsIn(uint64_t Bytes) {
  uint32_t Count = 1 << 30;
  while (Count * abi::RaceBytesPerIndex > Bytes)
    Count /= 2;
  return Count;
}

} // namespace

/// For each kind of memory.
uint32_t CheckerTables::firstCells() const {
  return cellsIn(uint64_t{Options.RaceShadowMB.value_or(UsualShadowMB)} << 20) /
         2;
}

bool CheckerTables::prepare(uint64_t DeviceState, bool NeedsRaceShadow) {
  if (HasLackedRoom)
    return false;
  if (!State) {
    State = DeviceState ? Gpu->allocate(sizeof(abi::CheckerState)) : 0;
    HasLackedRoom = !State;
    if (!State)
      return false;
    Gpu->fill(State, sizeof(abi::CheckerState), 0);
    set<uint32_t>(offsetof(abi::CheckerState, ReportsSameValues),
                  Options.ReportSameValueRaces);
    Gpu->write(DeviceState + offsetof(abi::DeviceState, Checkers), &State,
               sizeof State);
  }
  if (!Shadows.empty() || !NeedsRaceShadow)
    return true;

  constexpr uint32_t FewestCells = 1 << 12;
  for (uint32_t Cells = firstCells(); Cells >= FewestCells; Cells /= 2) {
    // No need to clear it: garbage fails the key comparison, as stale cells do.
    const uint64_t Half = Cells * abi::RaceBytesPerIndex;
    if (const uint64_t Both = Gpu->allocate(2 * Half)) {
      Shadows.push_back(Both);
      GlobalCells = Cells;
      set(offsetof(abi::CheckerState, OfGlobal),
          abi::RaceShadow::at(Both, Cells));
      set(offsetof(abi::CheckerState, OfShared),
          abi::RaceShadow::at(Both + Half, Cells));
      return true;
    }
  }
  HasLackedRoom = true;
  return false;
}

uint64_t CheckerTables::coveredBytes() const {
  return GlobalCells * sizeof(uint32_t);
}

void CheckerTables::cover(uint64_t Bytes, uint64_t TotalMemory) {
  if (!MayGrow || Shadows.empty())
    return;
  const uint32_t MostCells = cellsIn(TotalMemory / ShareOfDevice);
  uint32_t Cells = GlobalCells;
  while (Cells < MostCells &&
         (Cells - Cells / abi::RaceSkew) * sizeof(uint32_t) < Bytes)
    Cells *= 2;
  for (; Cells > GlobalCells; Cells /= 2) {
    if (const uint64_t Larger = Gpu->allocate(Cells * abi::RaceBytesPerIndex)) {
      Shadows.push_back(Larger);
      GlobalCells = Cells;
      GrownBytes += Cells * abi::RaceBytesPerIndex;
      return set(offsetof(abi::CheckerState, OfGlobal),
                 abi::RaceShadow::at(Larger, Cells));
    }
    MayGrow = false;
  }
}

uint64_t CheckerTables::bytesToCome() const {
  if (!Shadows.empty() || HasLackedRoom)
    return 0;
  // The driver rounds the state up to whole pages.
  return 2 * abi::RaceBytesPerIndex * firstCells() +
         (State ? 0
                : (sizeof(abi::CheckerState) + abi::PageSize - 1) &
                      -abi::PageSize);
}

bool CheckerTables::giveMemoryBack(DeviceWork &Work) {
  if (Shadows.empty())
    return false;
  GlobalCells = GrownBytes = 0;
  MayGrow = false;
  set(offsetof(abi::CheckerState, OfGlobal), abi::RaceShadow{});
  set(offsetof(abi::CheckerState, OfShared), abi::RaceShadow{});
  // A free waits for the kernels that have read the old address.
  Work.add([Gpu = Gpu, Old = std::exchange(Shadows, {})] {
    Gpu->finishWrites();
    for (const uint64_t Each : Old)
      Gpu->release(Each, MemoryKind::Device);
  });
  return true;
}

uint64_t CheckerTables::replayCounter() const {
  return State ? State + offsetof(abi::CheckerState, Replays) : 0;
}

void CheckerTables::expectRelays(bool MayHaveAny, DeviceWork &Work) {
  if (!State || std::exchange(MayHaveRelays, MayHaveAny) == MayHaveAny)
    return;
  set<uint32_t>(offsetof(abi::CheckerState, MayHaveRelays), MayHaveAny);
  Work.finishWrites(Gpu);
}

uint64_t CheckerTables::excusedCounter() const {
  return Shadows.empty() ? 0 : State + offsetof(abi::CheckerState, Excused);
}

uint64_t CheckerTables::neededShadowFlags() const {
  return State ? State + offsetof(abi::CheckerState, NeededShadow) : 0;
}

void CheckerTables::launchingGraph(void *Stream, DeviceWork &Work) {
  if (State)
    Work.add([=, Gpu = Gpu, Counter = replayCounter(), Number = ++Replays] {
      Gpu->writeInOrder(Stream, Counter, {Number << 32, 0});
    });
}

} // namespace cudasan
