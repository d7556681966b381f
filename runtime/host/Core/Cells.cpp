// The device slots that hold the bounds of stream-ordered memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Cells.h"

namespace cudasan {

/// Works in batches, since a stream's first write to a cell waits for these.
static void refill(SpareCells &Spare, Device &Gpu) {
  constexpr size_t PerBatch = 64, PerSlab = 4096;
  constexpr size_t CellSize = sizeof(abi::Bounds);
  static constexpr abi::Bounds Empty = {};
  if (Spare.Used.size() >= PerBatch) {
    for (; Spare.Empty.size() < PerBatch; Spare.Used.pop_front())
      Gpu.write(Spare.Empty.emplace_back(Spare.Used.front()), &Empty, CellSize);
  } else if (const uint64_t Slab = Gpu.allocate(PerSlab * CellSize)) {
    Gpu.fill(Slab, PerSlab * CellSize, 0);
    for (size_t I = 0; I < PerSlab; ++I)
      Spare.Empty.push_back(Slab + I * CellSize);
  }
}

std::shared_ptr<Cell> Cell::take(const std::shared_ptr<SpareCells> &From,
                                 Device &Gpu) {
  if (From->Empty.empty())
    refill(*From, Gpu);
  if (From->Empty.empty())
    return nullptr;
  auto Taken = std::make_shared<Cell>(From, From->Empty.front());
  From->Empty.pop_front();
  return Taken;
}

} // namespace cudasan
