// The allocations that the runtime knows, live or in quarantine, by address.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_ALLOCATIONTABLE_H
#define CUDASAN_RUNTIME_HOST_ALLOCATIONTABLE_H

#include "Device.h"
#include "HostCall.h"
#include "cudasan/ABI/Core.h"

#include <map>

namespace cudasan {

enum class Source : uint8_t {
  Plain,      ///< cudaMalloc and its kin.
  Pool,       ///< cudaMallocAsync.
  Graph,      ///< An allocation node, which each launch gives life anew.
  Registered, ///< The program's own host memory.
  Imported,   ///< Another process's.
  Adopted,    ///< Code without the sanitizer made it, and may free it.
  Mapped,     ///< Virtual memory management.
};

struct StreamLife;

struct Allocation {
  uint64_t Begin = 0;
  uint64_t Size = 0;
  MemoryKind Kind = MemoryKind::Device;
  ContextId Owner = 0;
  const HostCall *AllocatedBy = nullptr;
  const HostCall *FreedBy = nullptr;
  uint64_t DriverId = 0;
  /// Without padding, the next byte may be another object's.
  bool IsPadded = true;
  /// If not 0, the device address of an abi::Bounds that the owner's shadow
  /// links to, so that one write in a stream changes the whole object.
  uint64_t Cell = 0;
  Source From = Source::Plain;
  /// The driver has the freed memory back, and only kernels that were launched
  /// before the free still need the entry.
  bool IsHandedBack = false;
  /// Goes with Cell.
  std::shared_ptr<StreamLife> Life = nullptr;

  bool isProgramsToFree() const { return From <= Source::Graph; }
  uint64_t end() const { return Begin + Size; }
  uint64_t paddedEnd() const {
    return IsPadded ? abi::paddedEnd(end()) : end();
  }
  uint64_t paddedSize() const { return paddedEnd() - Begin; }
};

/// The padded extents of its entries do not overlap.
class AllocationTable {
public:
  void insert(const Allocation &A) { ByAddress.emplace(A.Begin, A); }
  void erase(uint64_t Begin) { ByAddress.erase(Begin); }

  /// The last allocation whose padded extent meets [Begin, End).
  const Allocation *overlapping(uint64_t Begin, uint64_t End) const {
    const auto After = ByAddress.lower_bound(End);
    if (After == ByAddress.begin())
      return nullptr;
    const Allocation &Last = std::prev(After)->second;
    return Last.paddedEnd() > Begin ? &Last : nullptr;
  }
  const Allocation *containing(uint64_t Address) const {
    return overlapping(Address, Address + 1);
  }
  /// The first allocation that starts above \p Address.
  const Allocation *after(uint64_t Address) const {
    const auto Next = ByAddress.upper_bound(Address);
    return Next == ByAddress.end() ? nullptr : &Next->second;
  }
  Allocation *startingAt(uint64_t Begin) {
    const auto Found = ByAddress.find(Begin);
    return Found == ByAddress.end() ? nullptr : &Found->second;
  }

  auto begin() const { return ByAddress.begin(); }
  auto end() const { return ByAddress.end(); }

private:
  std::map<uint64_t, Allocation> ByAddress;
};

} // namespace cudasan

#endif
