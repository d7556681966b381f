// The device memory with which race and barrier checks work.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_CHECKERTABLES_H
#define CUDASAN_RUNTIME_HOST_CORE_CHECKERTABLES_H

#include "DeviceWork.h"
#include "cudasan/ABI/Checkers.h"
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
  /// Grows the shadow of global memory to cover \p Bytes, as far as its share
  /// of \p TotalMemory and the device's free memory allow.
  void cover(uint64_t Bytes, uint64_t TotalMemory);
  /// What cover() has taken.
  uint64_t grownBytes() const { return GrownBytes; }
  /// Frees the race shadow for an allocation of the program's that needs the
  /// room, if there is one. The next prepare() takes what is left, and keeps
  /// to that.
  bool giveMemoryBack(DeviceWork &Work);

  /// How much global memory the race shadow covers, at a word for each cell.
  uint64_t coveredBytes() const;
  /// The address of abi::CheckerState::Replays, or 0.
  uint64_t replayCounter() const;
  /// A graph's kernels have the same grid ids in each of its launches.
  void launchingGraph(void *Stream, DeviceWork &Work);
  /// Sets abi::CheckerState::MayHaveRelays, for running kernels too.
  void expectRelays(bool MayHaveAny, DeviceWork &Work);
  /// The address of abi::CheckerState::Excused, or 0.
  uint64_t excusedCounter() const;
  /// That of abi::CheckerState::NeededShadow, or 0.
  uint64_t neededShadowFlags() const;

private:
  template <class T> void set(size_t Offset, T Value) {
    Gpu->write(State + Offset, &Value, sizeof Value);
  }
  uint32_t firstCells() const;

  const std::shared_ptr<Device> Gpu;
  const RuntimeOptions &Options;
  uint64_t State = 0;
  /// The first holds both kinds of memory, and the rest are for global memory.
  /// Running kernels may still use an outgrown one, and a free would wait.
  std::vector<uint64_t> Shadows;
  uint32_t GlobalCells = 0;
  uint64_t GrownBytes = 0;
  bool MayGrow = !Options.RaceShadowMB;
  int64_t Replays = 0;
  bool MayHaveRelays = false;
  /// So that launches on a full device do not each try again.
  bool HasLackedRoom = false;
};

} // namespace cudasan

#endif
