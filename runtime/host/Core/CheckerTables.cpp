// The device memory with which race and barrier checks work.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CheckerTables.h"

#include "cudasan/ABI/Checkers.h"

#include <utility>

namespace cudasan {

uint32_t CheckerTables::mostCells() const {
  uint32_t Count = 1 << 30;
  while (Count * abi::RaceBytesPerIndex > uint64_t{Options.RaceShadowMB} << 20)
    Count /= 2;
  return Count;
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
  if (RaceShadow || !NeedsRaceShadow)
    return true;

  constexpr uint32_t FewestCells = 1 << 12;
  for (uint32_t Tried = mostCells(); Tried >= FewestCells; Tried /= 2) {
    // No need to clear it: garbage fails the key comparison, as stale cells do.
    RaceShadow = Gpu->allocate(Tried * abi::RaceBytesPerIndex);
    if (RaceShadow) {
      set(offsetof(abi::CheckerState, RaceCells), Cells = Tried);
      set(offsetof(abi::CheckerState, RaceShadow), RaceShadow);
      return true;
    }
  }
  HasLackedRoom = true;
  return false;
}

uint64_t CheckerTables::bytesToCome() const {
  if (RaceShadow || HasLackedRoom)
    return 0;
  // The driver rounds the state up to whole pages.
  return mostCells() * abi::RaceBytesPerIndex +
         (State ? 0
                : (sizeof(abi::CheckerState) + abi::PageSize - 1) &
                      -abi::PageSize);
}

bool CheckerTables::giveMemoryBack(DeviceWork &Work) {
  if (!RaceShadow)
    return false;
  Cells = 0;
  set<uint64_t>(offsetof(abi::CheckerState, RaceShadow), 0);
  // The free waits for the kernels that have read the old address.
  Work.add([Gpu = Gpu, Old = std::exchange(RaceShadow, 0)] {
    Gpu->finishWrites();
    Gpu->release(Old, MemoryKind::Device);
  });
  return true;
}

uint64_t CheckerTables::replayCounter() const {
  return State ? State + offsetof(abi::CheckerState, Replays) : 0;
}

uint64_t CheckerTables::excusedCounter() const {
  return RaceShadow ? State + offsetof(abi::CheckerState, Excused) : 0;
}

void CheckerTables::launchingGraph(void *Stream, DeviceWork &Work) {
  if (State)
    Work.add([=, Gpu = Gpu, Counter = replayCounter(), Number = ++Replays] {
      Gpu->writeInOrder(Stream, Counter, {Number << 32, 0});
    });
}

} // namespace cudasan
