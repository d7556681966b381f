// Finds the allocations whose start a program's biased pointer has landed on.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "BiasedPointers.h"

namespace cudasan {

void BiasedPointers::steppedBack(uint64_t Address) {
  std::atomic<uint64_t> &Slot = Announced[abi::biasSlot(Address)];
  if (Slot.load(std::memory_order_relaxed) == Address)
    return;
  Slot = Address;
  HasNews = true;
}

std::vector<uint64_t>
BiasedPointers::markAnnounced(const AllocationTable &Allocations) {
  std::vector<uint64_t> Marked;
  if (HasNews && HasNews.exchange(false))
    for (std::atomic<uint64_t> &Slot : Announced)
      if (Slot.load(std::memory_order_relaxed))
        markIfStart(Slot.exchange(0), Allocations, Marked);
  return Marked;
}

void BiasedPointers::markIfStart(uint64_t Address,
                                 const AllocationTable &Allocations,
                                 std::vector<uint64_t> &Marked) {
  const Allocation *A = Allocations.containing(Address);
  if (!A || A->Begin != Address || mayBeBiased(Address))
    return;
  IsMarked.set(abi::biasSlot(Address));
  Marked.push_back(Address);
}

} // namespace cudasan
