// Runs the program of a stretch: see ABI/Steps.h.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_VALUES_INTERPRETER_H
#define CUDASAN_RUNTIME_DEVICE_VALUES_INTERPRETER_H

#include "../Groups.h"
#include "Memory.h"
#include "Warps.h"

namespace cudasan::device {

/// Whether the block is one of the grid's first or last few. They follow partly
/// written words of global memory, which would take the others too long. A
/// mistake is either at an end of the data, or is repeated all through it.
inline bool isAtEdgeOfGrid() {
  constexpr uint32_t Few = 4;
  const uint32_t X = __nvvm_read_ptx_sreg_ctaid_x(),
                 Y = __nvvm_read_ptx_sreg_ctaid_y(),
                 Z = __nvvm_read_ptx_sreg_ctaid_z();
  const uint32_t Columns = __nvvm_read_ptx_sreg_nctaid_x(),
                 Rows = __nvvm_read_ptx_sreg_nctaid_y(),
                 Layers = __nvvm_read_ptx_sreg_nctaid_z();
  // With no branch, since it is inlined.
  const uint32_t ToFirst = X / Few | Y | Z;
  const uint32_t ToLast =
      (Columns - 1 - X) / Few | (Rows - 1 - Y) | (Layers - 1 - Z);
  return !(ToFirst < ToLast ? ToFirst : ToLast);
}

/// For the code that is inlined, where a branch would cost more than a load.
/// Without a state, it reads what is always there.
template <class T> T peekAtState(size_t Offset) {
  const uint64_t State = __cudasan_context.Values;
  return *globalPointer<T>(State ? State + Offset : __cudasan_context.Shadow);
}

inline uint32_t firstMode() {
  constexpr uint32_t ExactStretches = 64;
  static_assert(offsetof(abi::ValueState, HiddenByKernels) == 4);
  return *globalPointer<uint64_t>(__cudasan_context.ValueFlags)
             ? ExactStretches * abi::OneExactStretch
             : 0;
}

class Interpreter {
public:
  Interpreter(Local<abi::ValueFrame> *Frame, uint32_t Word)
      : Program(globalPointer<abi::Program>(
            reinterpret_cast<uint64_t>(__cudasan_groups + Word))),
        Captured(reinterpret_cast<Local<uint64_t> *>(Frame + 1)),
        Words(reinterpret_cast<Local<uint32_t> *>(Captured +
                                                  Program->CapturedCount)),
        Memory{Frame, Program->Kernel, Notes(Program->Kernel)} {}

  /// Returns the thread's new mode.
  uint32_t run(uint32_t Mode) {
    const uint64_t Key =
        muteKey(reinterpret_cast<uint64_t>(Program), Memory.Frame->CallPath);
    if (!isAtEdgeOfGrid())
      Mode %= abi::OneExactStretch;
    if (!Memory.Noted.exist())
      Mode &= ~abi::HasNotes;
    if (!Program->IsOfWarp && (!Mode || (Mode == abi::HasHit && isMuted(Key))))
      return 0;
    if (!(Mode & abi::HoldsUnwritten)) {
#pragma nounroll
      for (uint32_t Index = 0; Index < Program->WordCount; ++Index)
        Words[Index] = 0;
    }
    auto *Next = reinterpret_cast<const Global<abi::Step> *>(Program + 1);
#pragma nounroll
    for (auto *End = Next + Program->StepCount; Next != End; ++Next)
      write(Next->To, take(*Next));
    if (Memory.HasMetMuted && !HasWritten)
      mute(Key);

    bool Holds =
        Program->KeepsMore && (HasWritten || Mode & abi::HoldsUnwritten);
#pragma nounroll
    for (uint64_t Left = Program->Kept; Left; Left &= Left - 1)
      Holds |= Words[__builtin_ctzll(Left)] != 0;
    const uint32_t Exact = Mode / abi::OneExactStretch;
    return (Exact - (Exact != 0)) * abi::OneExactStretch |
           (Memory.Noted.exist() ? abi::HasNotes : 0) | Holds;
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

  uint64_t value(uint8_t Index, const Global<abi::Step> &S) const {
    return Index == abi::Step::TheConstant ? S.Constant
           : Index == abi::Step::Nothing   ? 0
                                           : Captured[Index];
  }

  /// 0 for an access whose guard is false.
  static uint64_t address(uint64_t Base, const Global<abi::Step> &S) {
    using Shared = __attribute__((address_space(3))) char;
    if (!Base || !(S.Flags & abi::IsInShared))
      return Base ? Base + S.Constant : 0;
    const uint32_t Offset =
        reinterpret_cast<uint64_t>((Shared *)reinterpret_cast<char *>(Base));
    return reinterpret_cast<uint64_t>(
        (char *)reinterpret_cast<Shared *>(uint64_t{Offset + S.Constant}));
  }

  Unwritten take(const Global<abi::Step> &S) {
    using abi::Operation;
    const Unwritten A = read(S.A), B = read(S.B);
    if (S.Does < Operation::Declared && !(A.Bits | B.Bits))
      return {};
    const uint64_t X = value(S.X, S), Y = value(S.Y, S), Z = value(S.Z, S);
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
      const uint64_t At = address(X, S);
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
        Memory.write(At, Size, A);
    }
    return A;
  }

  const Global<abi::Program> *const Program;
  Local<uint64_t> *const Captured;
  Local<uint32_t> *const Words;
  ValueMemory Memory;
  bool HasWritten = false;
};

} // namespace cudasan::device

#endif
