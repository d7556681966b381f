// The device memory with which race and barrier checks work.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CheckerTables.h"

#include "cudasan/ABI/Checkers.h"

namespace cudasan {

void CheckerTables::prepareFor(void *Function, uint64_t DeviceState) {
  if (!IsComplete || !Gpu.findVariable(Function, abi::CheckersName))
    return;
  if (!State) {
    State = Gpu.allocate(sizeof(abi::CheckerState));
    IsComplete = State != 0;
    if (!State)
      return;
    Gpu.fill(nullptr, State, sizeof(abi::CheckerState), 0);
    set<uint32_t>(offsetof(abi::CheckerState, ReportsSameValues),
                  Options.ReportSameValueRaces);
    Gpu.write(DeviceState + offsetof(abi::DeviceState, Checkers), &State,
              sizeof State);
  }
  if (!Cells && Gpu.findVariable(Function, abi::RacesName))
    addRaceShadow();
}

void CheckerTables::addRaceShadow() {
  constexpr uint32_t FewestCells = 1 << 12, MostCells = 1 << 30;
  const uint64_t Allowed =
      (uint64_t{Options.RaceShadowMB} << 20) / abi::RaceBytesPerIndex;
  for (uint32_t Tried = MostCells; Tried >= FewestCells; Tried /= 2)
    // Whatever it holds is as unlike a key as a stale cell is.
    if (const uint64_t Shadow =
            Tried <= Allowed ? Gpu.allocate(Tried * abi::RaceBytesPerIndex)
                             : 0) {
      Cells = Tried;
      set(offsetof(abi::CheckerState, RaceCells), Cells);
      return set(offsetof(abi::CheckerState, RaceShadow), Shadow);
    }
  IsComplete = false;
}

void CheckerTables::launchingGraph(void *Stream) {
  if (State && !Gpu.isCapturing(Stream))
    Gpu.writeInOrder(Stream, State + offsetof(abi::CheckerState, Replays),
                     {++Replays << 32, 0});
}

std::optional<uint64_t> CheckerTables::readExcused() {
  uint64_t Count = 0;
  if (Cells && Options.PrintStats && Gpu.isAlive() &&
      Gpu.read(&Count, State + offsetof(abi::CheckerState, Excused),
               sizeof Count))
    return Count;
  return std::nullopt;
}

} // namespace cudasan
