// The device slots that hold the bounds of stream-ordered memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Cells.h"

#include <vector>

namespace cudasan {

/// Works in batches, since each one waits for its writes.
static void refill(SpareCells &Spare, Device &Gpu) {
  constexpr size_t PerBatch = 64, PerSlab = 4096;
  constexpr size_t CellSize = sizeof(abi::Bounds);
  const std::vector<abi::Bounds> Zeros(PerSlab);
  if (Spare.Used.size() >= PerBatch) {
    for (; Spare.Empty.size() < PerBatch; Spare.Used.pop_front())
      Gpu.write(Spare.Empty.emplace_back(Spare.Used.front()), Zeros.data(),
                CellSize);
  } else if (const uint64_t Slab = Gpu.allocate(PerSlab * CellSize)) {
    Gpu.write(Slab, Zeros.data(), PerSlab * CellSize);
    for (size_t I = 0; I < PerSlab; ++I)
      Spare.Empty.push_back(Slab + I * CellSize);
  }
  Gpu.finishWrites();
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
