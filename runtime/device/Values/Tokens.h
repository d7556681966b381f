// Says where an unwritten value came from, and reports its use.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_VALUES_TOKENS_H
#define CUDASAN_RUNTIME_DEVICE_VALUES_TOKENS_H

#include "../Cells.h"
#include "../Thread.h"
#include "cudasan/ABI/Steps.h"

namespace cudasan::device {

/// Null in a module that the host runtime has not seen.
inline Global<abi::ValueState> *valueState() {
  return globalPointer<abi::ValueState>(__cudasan_context.Values);
}

template <class T, size_t Count>
Global<T> &entryFor(Global<T> (&Table)[Count], uint64_t Hash) {
  return Table[Hash % Count];
}

/// Where two tokens meet, the larger one goes on.
enum TokenPart : uint32_t {
  /// Without this, its uses are not reported.
  IsLoud = 1U << 31,
  /// Its bits have only been moved.
  IsCopy = 1U << 30,
  IsFromGlobal = 1U << 29,
  /// So that no token is 0.
  IsToken = 1U << 28,
  /// An unseen writer may have made one byte of it, or two, equal to Poison's.
  /// So it takes more unwritten bits than that to count.
  DoubtsByte = 1U << 27,
  DoubtsHalf = 1U << 26,
  /// It has been subtracted from something, so adding it would cancel that.
  IsNegated = 1U << 25,
  /// A copy or a set may have completed its word, so a use is only warned of.
  MayBeCompleted = 1U << 24,
  SourceBits = (1U << 22) - (1U << 8),
  /// The index of its abi::ValueSource. The byte below is left to whatever
  /// stores the token.
  SourceShift = 8,
  SpareByte = 0xFF,
};
constexpr uint32_t QuietToken = IsToken | IsCopy;

inline uint32_t larger(uint32_t One, uint32_t Other) {
  return One > Other ? One : Other;
}

/// The bits of a value that nothing has written.
struct Unwritten {
  Unwritten computed() const { return {Bits, Token & ~IsCopy}; }
  Unwritten withoutDoubtful() const {
    const int Doubted = Token & DoubtsHalf ? 16 : Token & DoubtsByte ? 8 : 0;
    return __builtin_popcountll(Bits) > Doubted ? *this : Unwritten();
  }
  Unwritten with(uint64_t Others) const { return {Others, Others ? Token : 0}; }

  uint64_t Bits = 0;
  uint32_t Token = 0;
};

/// \p Key is from keyOnPath.
inline Global<uint64_t> &muteEntry(uint64_t Key) {
  return entryFor(valueState()->Muted, Key >> 48);
}
inline bool isMuted(uint64_t Key) { return current(muteEntry(Key)) == Key; }
inline void mute(uint64_t Key) { exchange(muteEntry(Key), Key); }

inline Global<abi::Cell> *halvesOfSource(uint32_t Token) {
  return reinterpret_cast<Global<abi::Cell> *>(
      &entryFor(valueState()->Sources, Token >> SourceShift));
}

/// One site's reads share a few entries, so whichever overwrites another's is
/// most likely an unwritten read at the same line.
inline uint32_t tokenFor(uint32_t Site, uint64_t CallPath, uint64_t Address) {
  constexpr unsigned SiteBits = 8, AddressBits = 6;
  const uint64_t Node = nodeOf(Site);
  const uint32_t Index = keyOnPath(Node, CallPath) >> (64 - SiteBits)
                                                          << AddressBits |
                         Address * Mixer >> (64 - AddressBits);
  const uint32_t Token = IsLoud | QuietToken | Index << SourceShift;
  storeCell(halvesOfSource(Token), {Node, Address});
  storeCell(halvesOfSource(Token) + 1,
            {CallPath, reinterpret_cast<uint64_t>(&__cudasan_sites)});
  return Address && spaceOf(Address) == abi::Space::Global
             ? Token | IsFromGlobal
             : Token;
}

/// Only the first use of what one site has read is reported.
inline void reportUse(uint32_t Token, uint32_t Site,
                      const abi::ValueFrame &Frame) {
  const auto [Node, Address] = loadCell(halvesOfSource(Token));
  const auto [CallPath, Sites] = loadCell(halvesOfSource(Token) + 1);
  const uint64_t Key = keyOnPath(Node, CallPath);
  if (!Node || isMuted(Key))
    return;
  if (exchange(muteEntry(Key), Key) == Key)
    return;
  Fault Bad = {0,
               Sites == reinterpret_cast<uint64_t>(&__cudasan_sites) ? CallPath
                                                                     : 0,
               Frame.Launch,
               static_cast<int64_t>(Address),
               0,
               {static_cast<int64_t>(Frame.CallPath), 0,
                static_cast<int64_t>(abi::LinkedRootTag | Node)},
               0,
               abi::OtherSiteFlag | abi::OtherPathFlag | nodeOf(Site)};
  __cudasan_recover_in_memory(localPointer(Bad));
}

} // namespace cudasan::device

#endif
