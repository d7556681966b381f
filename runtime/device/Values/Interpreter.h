// Runs the program of a stretch: see ABI/Steps.h.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_VALUES_INTERPRETER_H
#define CUDASAN_RUNTIME_DEVICE_VALUES_INTERPRETER_H

#include "Memory.h"
#include "QuickTests.h"
#include "Stretch.h"
#include "Warps.h"

namespace cudasan::device {

class Interpreter {
public:
  explicit Interpreter(Stretch Own)
      : Own(Own), Words(reinterpret_cast<Local<uint32_t> *>(
                      Own.captured() + Own.Program->CapturedCount)),
        Memory{Own.Frame, Own.Program->Kernel, Notes(Own.Program->Kernel)} {}

  /// Returns HoldsUnwritten and HasNotes of the thread's new mode.
  uint32_t run(uint32_t Mode) {
    const Global<abi::Program> *const Program = Own.Program;
    if (!(Mode & abi::HoldsUnwritten)) {
#pragma nounroll
      for (uint32_t Index = 0; Index < Program->WordCount; ++Index)
        Words[Index] = 0;
    }
#pragma nounroll
    for (const Global<abi::Step> &S : Own)
      write(S.To, take(S));
    if (Memory.HasMetMuted && !HasWritten)
      mute(Own.keyOnPath());

    bool Holds =
        Program->KeepsMore && (HasWritten || Mode & abi::HoldsUnwritten);
#pragma nounroll
    for (uint64_t Left = Program->Kept; Left; Left &= Left - 1)
      Holds |= Words[__builtin_ctzll(Left)] != 0;
    return (Memory.Noted.exist() ? abi::HasNotes : 0) | Holds;
  }

private:
  Unwritten read(abi::BitsPlace From) const {
    const Local<uint32_t> *At = Words + From / 4;
    const uint32_t First = From ? At[0] : 0;
    if (!First)
      return {};
    const uint64_t Low = From % 4 == 1 ? abi::bitsOfBytes(First) : At[1];
    const uint64_t High = From % 4 == 1   ? abi::bitsOfBytes(First >> 4)
                          : From % 4 == 3 ? At[2]
                                          : 0;
    return {High << 32 | Low, First & ~SpareByte};
  }

  void write(abi::BitsPlace To, Unwritten Value) {
    if (!To)
      return;
    Local<uint32_t> *At = Words + To / 4;
    At[0] = 0;
    if (!Value.Bits)
      return;
    HasWritten = true;
    At[0] = Value.Token | abi::bytesWithBits(Value.Bits) |
            abi::bytesWithBits(Value.Bits >> 32) << 4;
    if (To % 4 > 1)
      At[1] = Value.Bits;
    if (To % 4 > 2)
      At[2] = Value.Bits >> 32;
  }

  Unwritten take(const Global<abi::Step> &S) {
    using abi::Operation;
    const Unwritten A = read(S.A), B = read(S.B);
    if (S.Does < Operation::Declared && !(A.Bits | B.Bits))
      return {};
    const uint64_t X = Own.value(S.X, S), Y = Own.value(S.Y, S),
                   Z = Own.value(S.Z, S);
    if (S.Does < Operation::Declared)
      return resultOf(S.Does, S.Bits, S.Flags, A, B, X, Y);
    if (S.Does >= Operation::Shuffle)
      return exchanged(S.Does, S.Bits, S.Flags, A, X, Y, Z);

    Memory.Site = S.Site;
    Memory.Flags = S.Flags;
    const uint32_t Size = (S.Bits + 7) / 8;
    switch (S.Does) {
    case Operation::Declared:
      return X ? Unwritten{lowBits(S.Bits), tokenFor(X, 0, 0)} : A;
    case Operation::LoadFragment: {
      const uint32_t Bits = unwrittenInFragment(Y);
      const uint32_t Token = Bits ? Memory.newToken(X) : 0;
      return {Token ? Bits : 0, Token};
    }
    case Operation::Forget:
      Memory.Noted.forget();
      return {};
    case Operation::Send:
      Memory.send(S.Constant, X, Size, A);
      return {};
    case Operation::Receive:
      return Memory.receive(S.Constant, X, Size);
    case Operation::Use:
    case Operation::UseOfGlobal:
    case Operation::UseIfComputed:
      if (S.Does == Operation::Use ||
          (S.Does == Operation::UseOfGlobal ? A.Token & IsFromGlobal
                                            : !(A.Token & IsCopy)))
        Memory.use(A.Token);
      return {};
    default:
      const uint64_t At = Stretch::address(X, S);
      return At ? access(S, At, Size, A, Y, Z) : A;
    }
  }

  Unwritten access(const Global<abi::Step> &S, uint64_t At, uint32_t Size,
                   Unwritten A, uint64_t Y, uint64_t Z) {
    using abi::Operation;
    if (S.Does == Operation::PrepareStore) {
      const uint32_t Skipped = At % abi::WordSize;
      if (spaceOf(At) == abi::Space::Global && isAtEdgeOfGrid())
        prepareGlobalStore(At - Skipped, ((1U << Size) - 1) << Skipped,
                           Y << Skipped * 8);
      return {};
    }
    if (S.Does == Operation::Atomic) {
      const auto Use = static_cast<abi::AtomicUse>(S.Flags % 4);
      Memory.update(At, Size, Y, Z,
                    Use == abi::AtomicUse::Always ||
                        (Use == abi::AtomicUse::IfUnchanged && Y == Z));
      return {};
    }
    // One loop serves all three, so that reading and writing are inlined once.
    const bool IsRange = S.Does == Operation::CopyRange;
    uint64_t From = S.Does == Operation::Load ? At : IsRange ? Y : 0;
    if (IsRange)
      A = A.with(A.Bits * 0x01010101);
#pragma nounroll
    for (uint64_t Left = IsRange ? Z : Size; Left; Left -= Size, At += Size) {
      if (IsRange)
        Size = abi::WordSize - At % abi::WordSize;
      if (Size > Left)
        Size = Left;
      if (From) {
        A = Memory.read(From, Size);
        From += Size;
      }
      if (S.Does != Operation::Load)
        Memory.write(At, Size, A, IsRange ? 0 : Y);
    }
    return A;
  }

  const Stretch Own;
  Local<uint32_t> *const Words;
  ValueMemory Memory;
  bool HasWritten = false;
};

} // namespace cudasan::device

#endif
