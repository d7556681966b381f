// The device memory with which race and barrier checks work.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_FAULTS_CHECKERTABLES_H
#define CUDASAN_RUNTIME_HOST_FAULTS_CHECKERTABLES_H

#include "../Device.h"
#include "../Options.h"

namespace cudasan {

class CheckerTables {
public:
  CheckerTables(Device &Gpu, const RuntimeOptions &Options)
      : Gpu(Gpu), Options(Options) {}

  /// Makes those that the module of \p Function needs. \p DeviceState is the
  /// address of that.
  void prepareFor(void *Function, uint64_t DeviceState);
  /// Whether the device had room for all that was needed.
  bool isComplete() const { return IsComplete; }

  /// How much global memory the race shadow covers, at a word for each cell.
  uint64_t coveredBytes() const { return Cells * sizeof(uint32_t); }
  /// A graph's kernels have the same grid ids in each of its launches.
  void launchingGraph(void *Stream);
  std::optional<uint64_t> readExcused();

private:
  template <class T> void set(size_t Offset, T Value) {
    Gpu.write(State + Offset, &Value, sizeof Value);
  }
  void addRaceShadow();

  Device &Gpu;
  const RuntimeOptions &Options;
  uint64_t State = 0;
  uint32_t Cells = 0;
  int64_t Replays = 0;
  bool IsComplete = true;
};

} // namespace cudasan

#endif
