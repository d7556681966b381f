// Keeps one device's shadow, which maps addresses to objects, from a host copy.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_SHADOWTABLE_H
#define CUDASAN_RUNTIME_HOST_CORE_SHADOWTABLE_H

#include "AllocationTable.h"
#include "MemoryBudget.h"

#include <array>
#include <deque>
#include <unordered_map>

namespace cudasan {

/// Changes reach the device at flush(). A late addition only leaves an object
/// unknown, but a removal must be flushed before the memory can be reused.
class ShadowTable {
public:
  ShadowTable(Device &Gpu, MemoryBudget &Budget);

  /// Tells modules where the shadow is, if the device had room for it.
  void describe(abi::Context &ForModules) const;

  /// What stands for \p A in a shadow, or in its cell.
  static abi::Bounds entryFor(const Allocation &A);

  /// Gives \p A the bytes from its start to its paddedEnd(), whatever had them.
  /// Where the device has no room, it stays unknown. Its cell is used if this
  /// is the shadow of its owner, which \p In names.
  void set(const Allocation &A, std::optional<ContextId> In = std::nullopt);
  /// The same for those of its bytes that lie in [Begin, End).
  void setPart(const Allocation &A, ContextId In, uint64_t Begin, uint64_t End);
  void erase(const Allocation &A);
  /// Gives exactly [Begin, End) to \p Entry, which may be a link.
  void cover(uint64_t Begin, uint64_t End, abi::Bounds Entry);
  /// Notes the changes as writes of the device.
  void flush();
  /// Whether some object has been left unknown for want of a table.
  bool hasLackedRoom() const { return HasLackedRoom; }

  /// A running kernel may have cached the link to a table that is out of use,
  /// so such tables wait. Take a mark, and hand it back once all kernels that
  /// were launched by then have ended.
  uint64_t mark() const { return Retirements; }
  void kernelsEnded(uint64_t Mark) { SafeUpTo = std::max(SafeUpTo, Mark); }

  /// Beyond this, the table of a level that has waited longest is used anyway.
  static constexpr size_t MostWaitingBytes = 16 << 20;

private:
  /// Tables of pages, of granules, of 16-byte pieces and of bytes.
  static constexpr unsigned Levels = 4;

  template <class Entry> struct Table {
    uint64_t Address = 0;
    std::vector<Entry> Entries;
    size_t DirtyBegin = 0, DirtyEnd = 0;
    unsigned Level = 0;
    /// Whether kernels may have seen it.
    bool IsPublished = false;
  };
  using BoundsTable = Table<abi::Bounds>;

  struct Stroke {
    uint64_t Begin, End;
    abi::Bounds Entry;
    /// Set for a padded object. Its entry may then fill a slot that it covers
    /// only in part, as a candidate: see abi::GranuleShift.
    bool MayBeCandidate;
  };
  struct Retired {
    uint64_t Address, Number;
  };

  void paint(const Stroke &S);
  void paint(BoundsTable &In, uint64_t TableBegin, const Stroke &S);
  void paintSlot(BoundsTable &In, size_t Index, uint64_t SlotBegin,
                 const Stroke &S);
  BoundsTable *split(BoundsTable &In, size_t Index, uint64_t SlotBegin);
  void replace(BoundsTable &In, size_t Index, abi::Bounds Entry);

  BoundsTable *pagesOf(uint64_t Address);
  BoundsTable *linkedFrom(abi::Bounds Entry);
  BoundsTable *create(unsigned Level);
  uint64_t findRoom(unsigned Level);
  uint64_t carve(size_t Bytes);
  void retire(BoundsTable &Old);

  template <class Entry>
  void assign(Table<Entry> &In, size_t Index, Entry Value);
  template <class Entry> void upload(Table<Entry> &Changed);

  Device &Gpu;
  MemoryBudget &Budget;
  bool HasLackedRoom = false;
  uint64_t SpareBegin = 0, SpareEnd = 0;

  Table<uint64_t> Regions;
  std::unordered_map<uint64_t, BoundsTable *> PagesByRegion;
  std::unordered_map<uint64_t, BoundsTable> ByAddress;

  /// The addresses of one level's tables.
  struct Lists {
    std::set<uint64_t> Dirty;
    /// Unlinked on the host, but not yet on the device.
    std::vector<uint64_t> Unlinked;
    std::deque<Retired> Waiting;
  };
  std::array<Lists, Levels> ByLevel;
  uint64_t Retirements = 0, SafeUpTo = 0;
};

} // namespace cudasan

#endif
