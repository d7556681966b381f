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

  /// Its low bits choose the entry of a table, and its high bits are the Check.
  static constexpr uint64_t hashOf(uint64_t Address) {
    const uint64_t Product = Address / WordSize * 0x9E3779B97F4A7C15;
    return (Product ^ Product >> 26) | 1ULL << 63;
  }
  static constexpr uint64_t checkOf(uint64_t Address) {
    return hashOf(Address) >> (64 - CheckBits);
  }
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
  static constexpr uint32_t RealBytes = 1 << 21, HostParts = 1 << 8,
                            KernelParts = 1 << 16;

  /// How many entries of Parts are hidden: the host's, and the kernels'.
  uint32_t HiddenByHost, HiddenByKernels;
  /// Set by the host: global memory may be written by something that does not
  /// keep Real up to date, such as a library or the host itself.
  uint32_t HasUnseenWriters;
  /// Also by the host: device memory has been copied, but not its part of Real.
  /// Once there HasRealBytes, that is as bad.
  uint32_t HasCopies, HasRealBytes;
  /// And: it may have written one byte that an entry of Parts calls unwritten.
  uint32_t MayHaveCompletedParts;
  /// Real data has equalled Poison in a way that would fool looksUnwritten.
  uint32_t HasMisleadingPoison;
  /// Because of that and of unseen writers, Poison has been taken for data.
  uint32_t HasGivenUp;
  /// Some kernel has loaded unwritten bytes.
  uint32_t HasMetUnwritten;
  uint32_t Generations;
  /// By the hash of a kernel: HasNotes, once any of its blocks has had Notes.
  uint8_t MayHaveNotes[216];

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
  PartialWord Parts[HostParts + KernelParts];
  ValueSource Sources[1 << 14];
  /// By its address modulo RealBytes, 0xFF for a byte that has been written
  /// with real data and has left its word equal to Poison. It is never cleared.
  uint8_t Real[RealBytes];
};
static_assert(offsetof(ValueState, Muted) == EmptyBytes &&
              sizeof(ValueState) == 4348160);

} // namespace cudasan::abi

#endif
