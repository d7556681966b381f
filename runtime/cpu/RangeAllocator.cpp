// Hands out parts of address ranges, and keeps no state inside them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "RangeAllocator.h"

namespace cudasan::cpu {

void RangeAllocator::insert(uint64_t Begin, uint64_t End) {
  if (Begin == End)
    return;
  EndByBegin.emplace(Begin, End);
  BySize.emplace(End - Begin, Begin);
}

void RangeAllocator::remove(uint64_t Begin, uint64_t End) {
  EndByBegin.erase(Begin);
  BySize.erase({End - Begin, Begin});
}

void RangeAllocator::give(uint64_t Begin, uint64_t Size) {
  uint64_t End = Begin + Size;
  if (const auto After = EndByBegin.find(End); After != EndByBegin.end()) {
    End = After->second;
    remove(Begin + Size, End);
  }
  if (const auto Before =
          std::make_reverse_iterator(EndByBegin.lower_bound(Begin));
      Before != EndByBegin.rend() && Before->second == Begin) {
    Begin = Before->first;
    remove(Begin, Before->second);
  }
  insert(Begin, End);
}

uint64_t RangeAllocator::take(uint64_t Size, uint64_t Alignment) {
  // The best fit may be misaligned; one that is larger by the alignment is not.
  for (const uint64_t Wanted : {Size, Size + Alignment}) {
    const auto Found = BySize.lower_bound({Wanted, 0});
    if (Found == BySize.end())
      break;
    const uint64_t Begin = Found->second, End = Begin + Found->first;
    const uint64_t Aligned = (Begin + Alignment - 1) & -Alignment;
    if (Aligned + Size > End)
      continue;
    remove(Begin, End);
    insert(Begin, Aligned);
    insert(Aligned + Size, End);
    return Aligned;
  }
  return 0;
}

} // namespace cudasan::cpu
