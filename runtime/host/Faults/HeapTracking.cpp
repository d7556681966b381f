// Gives device code what it needs to keep track of the device heap.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "HeapTracking.h"

#include <algorithm>
#include <vector>

namespace cudasan {

void startHeapTracking(Device &Gpu, uint64_t State) {
  constexpr size_t Growth = 3, MostAdded = 64 << 20, MostCells = 4 << 20;
  const size_t Limit = Gpu.limit(DeviceLimit::Heap);
  Gpu.setLimit(DeviceLimit::Heap, Limit + std::min(Growth * Limit, MostAdded));
  const size_t Raised = Gpu.limit(DeviceLimit::Heap);
  if (Raised <= Limit)
    return;

  abi::HeapState Heap = {};
  const std::vector<uint64_t> Cells(
      std::min(Raised >> abi::HeapCellShift, MostCells));
  const size_t Bytes = Cells.size() * sizeof(uint64_t);
  Heap.Cells = Gpu.allocate(Bytes);
  if (!Heap.Cells)
    return;
  Heap.CellCount = Cells.size();
  const auto Added = static_cast<int64_t>(Raised - Limit);
  Heap.RoomForQuarantine = Added / 4;
  Heap.RoomForBlocks = Added - Heap.RoomForQuarantine;
  Gpu.write(Heap.Cells, Cells.data(), Bytes);
  Gpu.write(State, &Heap, sizeof Heap);
  Gpu.finishWrites();
}

void stopHeapTracking(Device &Gpu, uint64_t State) {
  static constexpr uint64_t NoCells = 0;
  Gpu.write(State + offsetof(abi::HeapState, Cells), &NoCells, sizeof NoCells);
}

} // namespace cudasan
