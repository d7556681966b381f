// Holds back the addresses of what a reset of the device has freed.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ResetQuarantine.h"

#include <utility>

namespace cudasan {

void ResetQuarantine::hold(const Context &Dead, const HostCall *Reset) {
  letGo();
  ReservedBy = Dead.Gpu;
  uint64_t HeldUpTo = 0;
  for (const auto &[Begin, A] : Memory.allocations()) {
    if (A.Owner != Dead.Id || A.From != Source::Plain || A.FreedBy)
      continue;
    const uint64_t From = std::max(HeldUpTo, Begin & -abi::PageSize);
    const uint64_t To = (A.paddedEnd() + abi::PageSize - 1) & -abi::PageSize;
    if (From < To) {
      if (!ReservedBy->reserve(From, To - From))
        continue;
      Reserved[From] = HeldUpTo = To;
    }
    Unentered.emplace_back(A).FreedBy = Reset;
    if (Unentered.size() == MostBlocks)
      break;
  }
}

void ResetQuarantine::contextOpened(const Context &New) {
  for (Allocation &A : std::exchange(Unentered, {})) {
    A.Owner = New.Id;
    Memory.add(A);
  }
}

void ResetQuarantine::letGo() {
  Unentered.clear();
  for (const auto &[Begin, End] : std::exchange(Reserved, {})) {
    Memory.forget(Begin, End);
    ReservedBy->unreserve(Begin, End - Begin);
  }
}

} // namespace cudasan
