// Records of two cells each, which are kept for a block's shared memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_HOPPER_RECORDS_H
#define CUDASAN_RUNTIME_DEVICE_HOPPER_RECORDS_H

#include "../Thread.h"

namespace cudasan::device {

/// A block's shared memory is divided into lines, and those into pieces. Every
/// asynchronous operation covers whole pieces.
constexpr uint32_t LineBytes = 1024, PieceBytes = 16;

/// The pieces of one line from \p Begin up to \p End, which count bytes from
/// its start.
inline uint64_t piecesBetween(uint32_t Begin, uint32_t End) {
  return ~0ULL << Begin / PieceBytes & ~0ULL >> (LineBytes - End) / PieceBytes;
}

/// Who made an access, and where in the source.
struct Maker {
  uint64_t Site : 28;
  uint64_t Thread : 10;
  uint64_t Block : abi::Accessor::BlockBits;
  uint64_t Kind : 7;
};
static_assert(sizeof(Maker) == 8);

/// The cells of one line. They borrow room in the race shadow, where anything
/// may overwrite them. So each record is sealed with a hash of its contents and
/// its line, and one whose seal is broken counts as none.
class LineCells {
public:
  static constexpr unsigned RecordCount = 4;
  /// No block has so much shared memory, so this line's cells are spare.
  static constexpr uint32_t SpareLine = 255;

  /// The thread must have a race shadow.
  LineCells(const Thread &Self, uint64_t Owner, uint32_t Line)
      : Key(mix(mix(~Self.Launch, Owner), Line)) {
    constexpr uint32_t CellsInLine = 1 + 2 * RecordCount;
    const uint32_t Index =
        (Self.Launch >> 32) + (Owner * (SpareLine + 1) + Line) * CellsInLine;
    // The middle plane, so that a line at its end runs on into the last one.
    const uint32_t Cells = Self.OfShared.cells();
    First = generic(globalPointer<abi::Cell>(Self.OfShared.address()) + Cells +
                    (Index & (Cells - 1)));
  }

  uint64_t key() const { return Key; }
  /// A cell that comes before the records.
  abi::Cell *header() const { return First; }

  /// A Record has three words. It is all zeros if there is none.
  template <class Record> void read(Record (&All)[RecordCount]) const {
    // Each load is a trip to the L2 cache, so they all start before any is
    // used.
    abi::Cell Loaded[2 * RecordCount];
#pragma unroll
    for (unsigned I = 0; I < 2 * RecordCount; ++I)
      Loaded[I] = loadCell(cellsOf(0) + I);
#pragma unroll
    for (size_t I = 0; I < RecordCount; ++I) {
      const abi::Cell Low = Loaded[2 * I], High = Loaded[2 * I + 1];
      const Words Found = {{Low.Contents, High.Key, High.Contents}};
      All[I] = __builtin_bit_cast(Record,
                                  Low.Key == sealOf(Found) ? Found : Words{});
    }
  }

  template <class Record> void write(unsigned Which, const Record &New) const {
    const auto All = __builtin_bit_cast(Words, New);
    storeCell(cellsOf(Which), {sealOf(All), All.Each[0]});
    storeCell(cellsOf(Which) + 1, {All.Each[1], All.Each[2]});
  }

  void erase(unsigned Which) const { storeCell(cellsOf(Which), {}); }

private:
  struct Words {
    uint64_t Each[3];
  };

  abi::Cell *cellsOf(unsigned Which) const { return First + 1 + 2 * Which; }
  uint64_t sealOf(const Words &All) const {
    return mix(mix(mix(Key, All.Each[0]), All.Each[1]), All.Each[2]);
  }

  const uint64_t Key;
  abi::Cell *First;
};

} // namespace cudasan::device

#endif
