// The device memory with which race and barrier checks work.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_CHECKERTABLES_H
#define CUDASAN_RUNTIME_HOST_CORE_CHECKERTABLES_H

#include "DeviceWork.h"
#include "host/Support/Options.h"

namespace cudasan {

class CheckerTables {
public:
  CheckerTables(std::shared_ptr<Device> Gpu, const RuntimeOptions &Options)
      : Gpu(std::move(Gpu)), Options(Options) {}

  /// Makes what is missing. \p DeviceState is the address of that. Returns
  /// whether the device had room.
  bool prepare(uint64_t DeviceState, bool NeedsRaceShadow);
  /// What prepare() would take for race checks.
  uint64_t bytesToCome() const;
  /// Frees the race shadow for an allocation of the program's that needs the
  /// room, if there is one. The next prepare() takes what is left.
  bool giveMemoryBack(DeviceWork &Work);

  /// How much global memory the race shadow covers, at a word for each cell.
  uint64_t coveredBytes() const { return Cells * sizeof(uint32_t); }
  /// The address of abi::CheckerState::Replays, or 0.
  uint64_t replayCounter() const;
  /// A graph's kernels have the same grid ids in each of its launches.
  void launchingGraph(void *Stream, DeviceWork &Work);
  /// The address of abi::CheckerState::Excused, or 0.
  uint64_t excusedCounter() const;

private:
  template <class T> void set(size_t Offset, T Value) {
    Gpu->write(State + Offset, &Value, sizeof Value);
  }
  uint32_t mostCells() const;

  const std::shared_ptr<Device> Gpu;
  const RuntimeOptions &Options;
  uint64_t State = 0, RaceShadow = 0;
  uint32_t Cells = 0;
  int64_t Replays = 0;
  /// So that launches on a full device do not each try again.
  bool HasLackedRoom = false;
};

} // namespace cudasan

#endif
