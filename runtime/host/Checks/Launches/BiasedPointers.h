// Finds the allocations whose start a program's biased pointer has landed on.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_LAUNCHES_BIASEDPOINTERS_H
#define CUDASAN_RUNTIME_HOST_CHECKS_LAUNCHES_BIASEDPOINTERS_H

#include "host/Core/AllocationTable.h"

#include <array>
#include <atomic>
#include <bitset>
#include <vector>

namespace cudasan {

/// See abi::biasSlot. There are two kinds of evidence. Host code in a CUDA
/// source announces each pointer that it steps backwards. Other host code
/// cannot, but a kernel argument that walks down through memory, one chunk at
/// each launch, mostly passes through the gaps between allocations first.
class BiasedPointers {
public:
  /// Takes no lock, and so may be called from anywhere in the program.
  void steppedBack(uint64_t Address);
  /// For a program whose kernels bias pointers themselves. It takes no lock.
  void suspectAll() { SuspectsAll = true; }
  bool suspectsAll() const { return SuspectsAll; }
  /// The starts of allocations among the announced addresses, if not yet
  /// marked.
  std::vector<uint64_t> markAnnounced(const AllocationTable &Allocations);

  /// The same among \p Words, the arguments of a launch, which are judged
  /// with their Kernel::StrayWords. \p IsKnown tells
  /// whether an address outside all allocations is in other memory.
  template <class Predicate>
  std::vector<uint64_t>
  markAmong(const std::vector<uint64_t> &Words, std::vector<bool> &Strays,
            const AllocationTable &Allocations, Predicate IsKnown) {
    std::vector<uint64_t> Marked;
    Strays.resize(Words.size());
    for (size_t I = 0; I < Words.size(); ++I) {
      if (Words[I] < abi::NullLimit || Words[I] >> 48)
        continue;
      const Allocation *A = Allocations.containing(Words[I]);
      if (A ? Words[I] > A->end() : !IsKnown(Words[I]))
        Strays[I] = true;
      else if (Strays[I])
        markIfStart(Words[I], Allocations, Marked);
    }
    return Marked;
  }

  bool mayBeBiased(uint64_t Start) const {
    return SuspectsAll || IsMarked[abi::biasSlot(Start)];
  }

private:
  static constexpr size_t Slots = size_t{1} << abi::BiasSlotBits;

  void markIfStart(uint64_t Address, const AllocationTable &Allocations,
                   std::vector<uint64_t> &Marked);

  /// By abi::biasSlot. A later address takes the place of an earlier one.
  std::array<std::atomic<uint64_t>, Slots> Announced = {};
  std::atomic<bool> HasNews = false, SuspectsAll = false;
  std::bitset<Slots> IsMarked;
};

} // namespace cudasan

#endif
