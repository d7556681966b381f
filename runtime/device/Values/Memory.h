// The steps that read and write memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_VALUES_MEMORY_H
#define CUDASAN_RUNTIME_DEVICE_VALUES_MEMORY_H

#include "Arithmetic.h"
#include "Notes.h"
#include "Words.h"

namespace cudasan::device {

/// What one run of a program keeps between its steps.
struct ValueMemory {
  /// Calls \p Visit with each aligned word that the bytes meet, with the bytes
  /// of it that they take, and with the bit of the value at which it starts.
  template <class Action>
  static void forEachWord(uint64_t Address, uint32_t Size, Action Visit) {
    const uint32_t Skipped = Address % abi::WordSize;
    uint32_t Bytes = ((1U << Size) - 1) << Skipped;
#pragma nounroll
    for (int Bit = -8 * Skipped; Bytes; Bytes >>= abi::WordSize, Bit += 32)
      Visit(Address + Bit / 8, Bytes & 0xF, Bit);
  }
  static uint32_t partAt(uint64_t Value, int Bit) {
    return Bit < 0 ? Value << -Bit : Value >> Bit;
  }

  /// 0 if the site has been reported.
  uint32_t newToken(uint64_t Address) {
    if (!isSet(valueState()->HasMetUnwritten))
      exchange(valueState()->HasMetUnwritten, 1);
    if (Flags & abi::IsQuiet ||
        (Flags & abi::IsQuietInBlock && spaceOf(Address) != abi::Space::Global))
      return QuietToken;
    if (!isMuted(keyOnPath(nodeOf(Site), Frame->CallPath)))
      return tokenFor(Site, Frame->CallPath, Address);
    HasMetMuted = true;
    return 0;
  }

  void use(uint32_t Token) {
    if (!(Token & IsLoud) || Flags & abi::IsIgnored)
      return;
    if (Token & MayBeCompleted)
      giveUp();
    else
      __cudasan_report_use(Token, Site, Frame);
  }

  Global<uint8_t> &stagesUnwritten() const {
    return entryFor(valueState()->StagesUnwritten, Kernel);
  }

  /// A number that the block has never put into its shared memory is no copy of
  /// anything, so to store it in global memory is to use it.
  bool isMissingResult(uint64_t Address) const {
    return Flags & abi::IsNumber && Flags & (abi::IsSealed | abi::ByBytes) &&
           spaceOf(Address) == abi::Space::Shared &&
           !current(stagesUnwritten());
  }

  /// Of up to 8 bytes.
  Unwritten read(uint64_t Address, uint32_t Size) {
    const bool IsGlobal = spaceOf(Address) == abi::Space::Global;
    Unwritten Found;
    uint32_t Doubts = 0;
    forEachWord(Address, Size, [&](uint64_t At, uint32_t Read, int Bit) {
      const uint32_t Word = wordAt(At);
      if (!abi::bytesLikePoison(Word) && (IsGlobal || !Noted.exist()))
        return;
      const auto [Fresh, OwnDoubts] =
          IsGlobal ? unwrittenInGlobal(At, Word, Read)
                   : unwrittenInBlock(At, Word, Read, Flags, Kernel);
      Doubts |= OwnDoubts;
      uint32_t Bits = abi::bitsOfBytes(Fresh);
#pragma nounroll
      for (uint32_t Left = IsGlobal        ? 0
                           : Noted.exist() ? Read
                                           : Fresh;
           Left; Left &= Left - 1) {
        const uint32_t Byte = __builtin_ctz(Left);
        uint32_t Note = Noted.read(At + Byte, Word >> Byte * 8);
        if (!Note && Fresh >> Byte & 1 && Noted.exist())
          Note = Noted.beforeStart().read(At + Byte, Word >> Byte * 8);
        Bits |= (Note & SpareByte) << Byte * 8;
        Found.Token = larger(Found.Token, Note & ~SpareByte);
      }
      Found.Bits |= Bit < 0 ? Bits >> -Bit : uint64_t{Bits} << Bit;
    });
    if (Found.Bits && !Found.Token) {
      Found.Token = newToken(Address);
      if (Found.Bits == lowBits(Size * 8) && isMissingResult(Address))
        Found = Found.computed();
    }
    return Found.Token
               ? Unwritten{Found.Bits, Found.Token | Doubts}.withoutDoubtful()
               : Unwritten();
  }

  /// Comes after a store of up to 8 bytes. \p OldByte is what a store of one
  /// byte has replaced, or 0 if that is not known.
  void write(uint64_t Address, uint32_t Size, Unwritten Stored,
             uint8_t OldByte) {
    const bool IsGlobal = spaceOf(Address) == abi::Space::Global;
    if (IsGlobal && Stored.Bits && !(Stored.Token & IsCopy)) {
      use(Stored.Token);
      if (Stored.Token & IsLoud)
        Stored = {};
    }
    forEachWord(Address, Size, [&](uint64_t At, uint32_t Own, int Bit) {
      const uint32_t Word = wordAt(At);
      const uint32_t Bits = partAt(Stored.Bits, Bit) & abi::bitsOfBytes(Own);
      const uint32_t Written = Own & abi::bytesWithBits(~Bits);
      if (Word == abi::Poison) {
        // A byte that was Poison's already may be the first of a new word.
        const bool IsUnchanged =
            Own & abi::bytesLikePoison(OldByte * 0x01010101U);
        __cudasan_mark_store(At, IsGlobal ? 0 : Kernel, Written,
                             Own != 0xF && !IsUnchanged);
      }
      if (IsGlobal) {
        if (Own & abi::bytesLikePoison(Word) &&
            (Written || Own != 0xF || Word != abi::Poison))
          finishGlobalStore(At, Word, Own, Own & ~Written);
        return;
      }
      watchForRealParts(At, Word, Written, Flags, Kernel);
      if (Bits && spaceOf(At) == abi::Space::Shared)
        *static_cast<Global<volatile uint8_t> *>(&stagesUnwritten()) = 1;
      if (Bits && Stored.Token & (DoubtsByte | DoubtsHalf))
        *static_cast<Global<volatile uint8_t> *>(&stagesDoubtful(Kernel)) = 1;
      // Quiet bits are followed only so that they are not taken for data.
      if (Stored.Token & IsLoud &&
          Bits & ~abi::bitsOfBytes(
                     unwrittenInBlock(At, Word, Own, Flags, Kernel).Bytes))
        Noted.start();
      if (Noted.exist() || Own & abi::bytesLikePoison(Word))
        note(At, Word, Own, Stored.with(Bits));
    });
  }

  void note(uint64_t Address, uint64_t Value, uint32_t Bytes,
            Unwritten Stored) const {
#pragma nounroll
    for (; Bytes; Bytes &= Bytes - 1) {
      const uint32_t Byte = __builtin_ctz(Bytes);
      Noted.write(Address + Byte, Value >> Byte * 8, Stored.Token,
                  Stored.Bits >> Byte * 8);
    }
  }

  /// An argument or a result goes through notes, and is read only once.
  void send(uint32_t Key, uint64_t Value, uint32_t Size, Unwritten Sent) {
    if (Sent.Bits)
      Noted.start();
    if (Noted.exist())
      note(Notes::addressOfMessage(Key), Value, (1U << Size) - 1, Sent);
  }
  Unwritten receive(uint32_t Key, uint64_t Value, uint32_t Size) const {
    Unwritten Found;
#pragma nounroll
    for (uint32_t Byte = 0; Noted.exist() && Byte < Size; ++Byte) {
      const uint64_t At = Notes::addressOfMessage(Key) + Byte;
      const uint32_t Note = Noted.read(At, Value >> Byte * 8);
      Noted.write(At, 0, 0, 0);
      Found.Bits |= uint64_t{Note & SpareByte} << Byte * 8;
      Found.Token = larger(Found.Token, Note & ~SpareByte);
    }
    return Found;
  }

  /// Comes after an atomic has turned \p Old into \p New.
  void update(uint64_t Address, uint32_t Size, uint64_t Old, uint64_t New,
              bool UsesOld) {
    const bool IsGlobal = spaceOf(Address) == abi::Space::Global;
    const uint32_t Salt = IsGlobal ? 0 : Kernel;
    forEachWord(Address, Size, [&](uint64_t At, uint32_t, int Bit) {
      if (UsesOld && partAt(Old, Bit) == abi::Poison &&
          staysUnwritten(At, Salt))
        use(newToken(Address));
      if (partAt(New, Bit) == abi::Poison)
        __cudasan_mark_store(At, Salt, 0xF, false);
      if (IsGlobal)
        closeParts(At);
      else if (!(Flags & abi::IsSealed))
        watchForRealParts(At, wordAt(At), 0xF, abi::ByBytes, Kernel);
    });
    if (!IsGlobal && Noted.exist())
      note(Address, 0, (1U << Size) - 1, {});
  }

  /// A counter may pass through Poison. The thread that took it there marks it
  /// only afterwards, so this one has to wait for that.
  bool staysUnwritten(uint64_t Address, uint32_t Salt) const {
    constexpr uint64_t Cycles = 1 << 20;
    if (realBytes(Address, Salt) == 0xF)
      return false;
    if (spaceOf(Address) == abi::Space::Global &&
        !judgeUnmarked(Address, 0xF).Bytes)
      return false;
    const uint64_t Start = __nvvm_read_ptx_sreg_clock64();
#pragma nounroll
    while (realBytes(Address, Salt) != 0xF)
      if (isMuted(keyOnPath(nodeOf(Site), Frame->CallPath)) ||
          __nvvm_read_ptx_sreg_clock64() - Start > Cycles)
        return true;
    return false;
  }

  Local<abi::ValueFrame> *Frame;
  uint32_t Kernel;
  Notes Noted;
  /// Those of the step that is running.
  uint32_t Site = 0;
  uint8_t Flags = 0;
  bool HasMetMuted = false;
};

} // namespace cudasan::device

#endif
