// Whether barriers order an access after an earlier one of another thread.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_ORDERING_H
#define CUDASAN_RUNTIME_DEVICE_ORDERING_H

#include "Handoffs/Hooks.h"

namespace cudasan::device {

/// Every lane in \p Mask calls this, with or without a thread at \p Address.
inline void passWarpBarrier(uint64_t Address, uint32_t Mask) {
  if (!(Mask >> __nvvm_read_ptx_sreg_laneid() & 1))
    return;
  // It travels with the clock, which saves a vote.
  constexpr uint32_t HasNews = Thread::LastClock + 1;
  uint32_t OwnClock = 0, OwnLanes = 0;
  Thread::at(Address, [&](Thread &Self) {
    OwnClock = Self.Now.Clock | (hasNewsForWarp(Self) ? HasNews : 0);
    OwnLanes = Self.Now.Lanes;
  });
  uint32_t Clock = OwnClock % HasNews, News = OwnClock, Lanes = OwnLanes | Mask;
  int AllAgree = 0;
  __nvvm_match_all_sync_i64p(
      Mask, static_cast<int64_t>(uint64_t{OwnClock} << 32 | OwnLanes),
      &AllAgree);
#pragma nounroll
  for (uint32_t Left = AllAgree ? 0 : __nvvm_vote_ballot_sync(Mask, true); Left;
       Left &= Left - 1) {
    auto From = [&](uint32_t Own) -> uint32_t {
      return __nvvm_shfl_sync_idx_i32(Mask, static_cast<int>(Own),
                                      __builtin_ctz(Left), WarpSize - 1);
    };
    const uint32_t Other = From(OwnClock);
    Clock = __builtin_elementwise_max(Clock, Other % HasNews);
    News |= Other;
    Lanes |= From(OwnLanes);
  }
  if (News & HasNews)
    shareWithWarp(Address, Mask);
  Thread::at(Address, [&](Thread &Self) {
    Self.Now.Clock = Self.Now.Met = Thread::after(Clock);
    Self.Now.Lanes = Mask == ~0U ? 0 : Lanes;
    if (Mask == ~0U)
      Self.MetByAll = Self.Now.Met;
    Self.HasExchanged = false;
  });
}

/// `&&` and `||` with no branch. In a check that is inlined at each access, a
/// branch costs more than the comparisons that it would skip.
inline bool both(bool A, bool B) { return A & B; }
inline bool either(bool A, bool B) { return A | B; }

/// An abi::Accessor with its fields apart. Once a check is inlined, those that
/// are constants then decide most of its branches.
struct Accessor {
  static Accessor in(uint64_t Bits) {
    const auto From = __builtin_bit_cast(abi::Accessor, Bits);
    auto Field = [](uint64_t Value) { return static_cast<uint32_t>(Value); };
    return {Field(From.Thread), Field(From.BlockAndClock), Field(From.Kind),
            Field(From.IsFlag), Field(From.Barriers),      Field(From.Value)};
  }
  uint64_t packed() const {
    return __builtin_bit_cast(
        uint64_t,
        abi::Accessor{Thread, BlockAndClock, Kind, IsFlag, Barriers, Value});
  }

  uint32_t Thread, BlockAndClock, Kind, IsFlag, Barriers, Value;
};

inline bool is(Accessor A, abi::Touch Kind) {
  return A.Kind == static_cast<unsigned>(Kind);
}
inline bool writes(Accessor A) {
  return A.Kind >= static_cast<unsigned>(abi::Touch::Write);
}

/// Compares the thread's own access with earlier ones of the same cell.
struct OwnAccess {
  uint32_t blockOf(Accessor A) const {
    return A.BlockAndClock & ((1U << BlockBits) - 1);
  }
  uint32_t clockOf(Accessor A) const { return A.BlockAndClock >> BlockBits; }
  bool isSameBlock(Accessor A, Accessor B) const {
    return blockOf(A) == blockOf(B);
  }
  bool isSameWarp(Accessor A, Accessor B) const {
    return both(isSameBlock(A, B), A.Thread / WarpSize == B.Thread / WarpSize);
  }

  /// By program order and barriers.
  bool follows(const Progress &Self, Accessor Earlier) const {
    // A field of this is tested by one instruction, with no need to extract it.
    const Accessor Differs = Accessor::in(Earlier.packed() ^ Own.packed());
    const uint32_t Met = Self.Now.Lanes >> Earlier.Thread % WarpSize & 1
                             ? Self.Now.Met
                             : Self.MetByAll;
    const bool ByWarpBarrier =
        both(Differs.Thread < WarpSize, clockOf(Earlier) < Met);
    return both(
        !blockOf(Differs),
        either(either(!Differs.Thread, Differs.Barriers), ByWarpBarrier));
  }

  /// Whether two writes of one value would make an abi::Touch::AgreedWrite. A
  /// thread may repeat its part in one.
  bool mayAgree(const Progress &Self, Accessor Earlier) const {
    return either(!follows(Self, Earlier),
                  both(is(Earlier, abi::Touch::AgreedWrite),
                       Earlier.Barriers == Own.Barriers));
  }

  /// Whether the two race, unless a hand-off orders them.
  bool conflictsWith(const Progress &Self, Accessor Earlier) const {
    return (is(Earlier, abi::Touch::PendingWrite) && !writes(Own)) ||
           (!follows(Self, Earlier) && clashesWith(Self, Earlier));
  }

  Accessor Own;
  /// See abi::Accessor::BlockAndClock.
  uint32_t BlockBits;
  bool IsInGlobal;

private:
  static bool isVolatile(Accessor A) {
    return A.Kind >= static_cast<unsigned>(abi::Touch::VolatileWrite) ||
           (is(A, abi::Touch::AgreedWrite) && A.IsFlag) ||
           (is(A, abi::Touch::Read) && A.Value & abi::VolatileFlag);
  }

  static bool losesUpdate(Accessor Update, Accessor Other) {
    return is(Update, abi::Touch::VolatileUpdate) &&
           !is(Other, abi::Touch::Read) &&
           (writes(Other) || Other.Value & abi::AllBytes);
  }

  bool clashesWith(const Progress &Self, Accessor Earlier) const {
    if (!writes(Earlier) && !writes(Own) &&
        !(Earlier.Value & Own.Value & abi::AllBytes))
      return false;
    // In global memory, a volatile access may meet any other that is fit for a
    // flag.
    if (IsInGlobal && Own.IsFlag && Earlier.IsFlag &&
        (isVolatile(Own) || isVolatile(Earlier)))
      return losesUpdate(Own, Earlier) || losesUpdate(Earlier, Own);
    // A value has been read by the time that lanes exchange it.
    if (is(Earlier, abi::Touch::Read))
      return !is(Own, abi::Touch::Read) &&
             !(Self.HasExchanged && isSameWarp(Earlier, Own));
    if (writes(Earlier) || writes(Own) || is(Own, abi::Touch::Read))
      return true;
    return !isSameBlock(Earlier, Own) &&
           (is(Earlier, abi::Touch::BlockAtomic) ||
            is(Own, abi::Touch::BlockAtomic));
  }
};

} // namespace cudasan::device

#endif
