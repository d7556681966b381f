// The part of the ABI that says which bytes of memory are unwritten.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ABI_VALUES_H
#define CUDASAN_ABI_VALUES_H

// New memory is filled with Poison, so a load that sees anything else needs no
// further look, and any copy carries unwritten words with it. ValueState has
// the exceptions: real data that equals Poison, partly written words, and
// results of unwritten values that are kept in shared or local memory. Losing
// an entry of its tables can hide an error, but cannot invent one.

#include "cudasan/ABI/Core.h"

namespace cudasan::abi {

/// Defined by a device file that needs a ValueState.
constexpr char ValuesName[] = "__cudasan_values";
/// Defined by a host object whose kernels look for Poison.
constexpr char PoisonsName[] = "__cudasan_poisons";
/// Host code calls this with the address of a word of Poison that it computes
/// with.
constexpr char HostReadName[] = "__cudasan_host_read_poison";
/// Host code calls this once it has stored constants or results with a word of
/// Poison, with their address and their size.
constexpr char HostWriteName[] = "__cudasan_host_wrote_poison";

/// A NaN that no arithmetic yields, as a `float`, a `double`, a `__half` and a
/// `__nv_bfloat16`. Its halves differ, so an array of equal shorts is not it.
constexpr uint32_t Poison = 0x7FF37FA9;
constexpr uint64_t WordSize = sizeof Poison;

/// All bits of those bytes of a word for which \p Bytes has a bit.
constexpr uint32_t bitsOfBytes(uint32_t Bytes) {
  return ((Bytes & 0xF) * 0x00204081 & 0x01010101) * 0xFF;
}
/// A bit for each byte of \p Word that is not 0.
constexpr uint32_t bytesWithBits(uint32_t Word) {
  const uint32_t Tops = (((Word & 0x7F7F7F7F) + 0x7F7F7F7F) | Word) >> 7;
  return (Tops & 0x01010101) * 0x01020408 >> 24 & 0xF;
}
/// A bit for each byte of an aligned \p Word that equals that of Poison.
constexpr uint32_t bytesLikePoison(uint32_t Word) {
  return bytesWithBits(Word ^ Poison) ^ 0xF;
}

/// Memory of every kind is handed out in aligned multiples of this.
constexpr uint64_t LineSize = 128;

/// One random word in 2^32 equals Poison, and a library can write that many in
/// a second. So where a writer may have gone unseen, the word at \p Address
/// counts as unwritten only if its line has more Poison, or its eight nearest
/// words are small integers or moderate floats. \p Read takes an address.
template <class Reader>
constexpr bool looksUnwritten(uint64_t Address, Reader Read) {
  constexpr uint32_t Small = 1U << 24, LeastExponent = 127 - 24, Exponents = 48;
  constexpr uint32_t Words = LineSize / WordSize, Nearest = 9;
  const uint32_t Own = Address % LineSize / WordSize;
  const uint32_t Start = Own < Nearest / 2 ? 0 : Own - Nearest / 2;
  const uint32_t First = Start > Words - Nearest ? Words - Nearest : Start;
  bool AreOrdinary = true;
#ifdef __NVPTX__
#pragma nounroll
#endif
  for (uint32_t Step = 1; Step < Words; ++Step) {
    const uint32_t Index = (Own + Step) % Words;
    const uint32_t Near = Read((Address & -LineSize) + Index * WordSize);
    if (Near == Poison)
      return true;
    AreOrdinary &= Index - First >= Nearest || Near + Small < 2 * Small ||
                   (Near >> 23 & 0xFF) - LeastExponent < Exponents;
  }
  return AreOrdinary;
}

/// While a word of global memory holds Value, some of its bytes are unwritten.
struct PartialWord {
  static constexpr unsigned CheckBits = 22, GridBits = 6;

  /// The quick test of a 4-byte load sees only Poison in its upper half.
  constexpr bool isHidden() const {
    return Unwritten && (Unwritten & 0xC) != 0xC;
  }

  uint64_t Value : 32;
  /// A bit for each byte.
  uint64_t Unwritten : 4;
  /// Of the `%gridid` that made the entry.
  uint64_t Grid : GridBits;
  uint64_t Check : CheckBits;
};
static_assert(sizeof(PartialWord) == 8);

/// Where in ValueState::Parts a word's entry would be, and the Check that tells
/// it from other words' entries. No Check is 0.
struct PartPlace {
  static constexpr uint32_t HostEntries = 1 << 8, KernelEntries = 1 << 16;

  /// In the part of the table that the host fills.
  static constexpr PartPlace forHost(uint64_t Address) {
    const uint64_t Product = Address / WordSize * 0x9E3779B97F4A7C15;
    return {static_cast<uint32_t>(Product ^ Product >> 26) % HostEntries,
            static_cast<uint32_t>(Product >> (64 - PartialWord::CheckBits)) |
                InUse};
  }
  /// In the kernels' part. Neighbouring words never evict each other: the
  /// Check numbers a run of KernelEntries words, and only rotates the indices.
  static constexpr PartPlace forKernels(uint64_t Address) {
    const uint64_t Word = Address / WordSize;
    const uint32_t Check = Word / KernelEntries % InUse | InUse;
    return {HostEntries +
                static_cast<uint32_t>(Word + Check * Rotation) % KernelEntries,
            Check};
  }
  /// The inverse of forKernels, modulo 512 GiB.
  constexpr uint64_t address() const {
    return (uint64_t{Check % InUse} * KernelEntries +
            (Index - HostEntries - Check * Rotation) % KernelEntries) *
           WordSize;
  }

  uint32_t Index, Check;

private:
  static constexpr uint32_t InUse = 1U << (PartialWord::CheckBits - 1),
                            Rotation = 0x9E37;
};
static_assert(PartPlace::forKernels(0x7E12345678).address() == 0x7E12345678);

/// A number of entries of ValueState::Parts. The host cannot add atomically, so
/// it has a count of its own. One load tests both.
struct alignas(8) PartCount {
  uint32_t OfHost, OfKernels;
};

/// A copy, which leaves the marks of ValueState::Real behind, may have filled
/// [Begin, End) from the addresses that are higher by Shift.
struct Move {
  /// There is no source word whose marks could be looked up.
  static constexpr uint64_t UnknownShift = 1ULL << 63;

  constexpr bool meets(uint64_t Word) const {
    return Begin < Word + WordSize && Word < End;
  }

  uint64_t Begin, End, Shift;
};

/// Entries are only added or widened, so kernels may read them meanwhile.
struct MoveLog {
  static constexpr uint32_t Capacity = 64;

  uint64_t Count;
  Move Entries[Capacity];
};

/// Beside the bytes that movedRealBytes gives: it could not trace some copy.
constexpr uint32_t HasUnknownSource = 0x10;

/// Which bytes of the word at \p Address may be real data that some chain of
/// copies has brought. \p MoveAt takes an index below \p Count, and \p RealAt
/// gives the marked bytes of a word. Moves count in any order and any number of
/// times, since a graph repeats them.
template <class MoveReader, class MarkReader>
constexpr uint32_t movedRealBytes(uint64_t Address, uint32_t Count,
                                  MoveReader MoveAt, MarkReader RealAt) {
  constexpr uint32_t MostSources = 8;
  uint64_t Sources[MostSources] = {Address};
  uint32_t Found = 1, Bytes = 0;
  for (uint32_t Next = 0; Next < Found; ++Next)
#ifdef __NVPTX__
#pragma nounroll
#endif
    for (uint32_t Index = 0; Index < Count; ++Index) {
      const Move Made = MoveAt(Index);
      if (!Made.meets(Sources[Next]))
        continue;
      const uint64_t From = Sources[Next] + Made.Shift;
      uint32_t Seen = 0;
      while (Seen < Found && Sources[Seen] != From)
        ++Seen;
      // Such a copy never makes Poison of Poison, but may of other data.
      if (Made.Shift % WordSize)
        return 0xF;
      if (Made.Shift == Move::UnknownShift || Seen == MostSources) {
        Bytes |= HasUnknownSource;
        continue;
      }
      Sources[Seen] = From;
      Found += Seen == Found;
      Bytes |= RealAt(From);
    }
  return Bytes;
}

/// The read or the declaration that an unwritten value comes from. Each half is
/// read and written in one piece.
struct alignas(16) ValueSource {
  /// The address of its TextNode, and what it read.
  uint64_t Node, Address;
  /// Only the file with the site table at Sites can read the CallPath.
  uint64_t CallPath, Sites;
};
static_assert(sizeof(ValueSource) == 32);

/// One for each context, which starts as zeros.
struct ValueState {
  static constexpr uint32_t RealBytes = 1 << 21, CountedLines = 1 << 13;

  /// The entries of Parts that have unwritten bytes, and those that isHidden.
  PartCount OpenParts, HiddenParts;
  /// Set by the host: global memory may be written by something that does not
  /// keep Real up to date, such as a library or the host itself.
  uint32_t HasUnseenWriters;
  /// Some data in global memory may equal Poison, so Moves matter.
  uint32_t HasRealBytes;
  /// Some is known to, in a whole word. Poison from an unknown source is then
  /// taken for data.
  uint32_t HasRealWords;
  /// Real data has equalled Poison in a way that would fool looksUnwritten.
  uint32_t HasMisleadingPoison;
  /// Poison that has no marks has been taken for data, which it may not be.
  uint32_t HasGivenUp;
  /// Some kernel has loaded unwritten bytes.
  uint32_t HasMetUnwritten;
  uint32_t Generations;
  /// By the hash of a kernel: HasNotes, once any of its blocks has had Notes.
  uint8_t MayHaveNotes[212];

  /// By their hashes: sources that have been reported, and programs that found
  /// nothing else.
  uint64_t Muted[1 << 10];
  /// By the hash of a kernel: it keeps real bytes or shorts in shared or local
  /// memory that equal part of Poison, so only whole words count there.
  uint8_t HasRealParts[1 << 12];
  /// By the same: it has copied unwritten bytes into shared memory.
  uint8_t StagesUnwritten[1 << 12];
  /// By the same: it has copied Poison that may be partly data into shared or
  /// local memory. The note that says so may be lost, but this is not.
  uint8_t StagesDoubtful[1 << 12];
  /// For each block that has Notes: a stamp of the block, above a generation.
  uint64_t Blocks[1 << 14];
  /// One for each byte of shared or local memory that has unwritten bits.
  uint64_t Notes[1 << 17];
  /// The host's, and then the kernels'.
  PartialWord Parts[PartPlace::HostEntries + PartPlace::KernelEntries];
  /// OpenParts for each line, by its number modulo CountedLines.
  PartCount PartsInLine[CountedLines];
  /// The copies of device data.
  MoveLog Moves;
  /// Each copy or set that may have put Poison's own bytes where a kernel's
  /// entry of Parts says that they are unwritten. Its Shift is 0.
  MoveLog Overwrites;
  ValueSource Sources[1 << 14];
  /// By its address modulo RealBytes, 0xFF for a byte that has been written
  /// with real data and has left its word equal to Poison. It is never cleared.
  uint8_t Real[RealBytes];
};
static_assert(offsetof(ValueState, Muted) == EmptyBytes &&
              sizeof(ValueState) == 4416784);

} // namespace cudasan::abi

#endif
