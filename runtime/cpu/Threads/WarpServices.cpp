// Shuffles, votes, matches and reductions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Block.h"
#include "cudasan/ABI/CPUServices.h"

using namespace cudasan;
using namespace cudasan::cpu;
using abi::cpu::ShuffleMode;
using abi::cpu::WarpReduction;

namespace {

constexpr unsigned HalfBits = 32;

template <class Function>
void wakeWith(Warp &W, LaneMask Group, Function ResultOf) {
  forEachLane(Group, [&](unsigned Index) {
    W.Lanes[Index].Result = ResultOf(W.Lanes[Index]);
  });
  W.Ready |= Group;
}

uint64_t lanesHolding(uint64_t Value, const Warp &W, LaneMask Group) {
  LaneMask Holding = 0;
  forEachLane(Group, [&](unsigned Index) {
    Holding |= LaneMask{W.Lanes[Index].Value == Value} << Index;
  });
  return uint64_t{Group} << HalfBits | Holding;
}

/// The lane to read, as the PTX manual defines it, unless it is out of range.
std::optional<unsigned> sourceLane(ShuffleMode Mode, int Own, uint32_t Operand,
                                   uint32_t Clamp) {
  constexpr int LaneBits = WarpSize - 1;
  const int Distance = static_cast<int>(Operand) & LaneBits;
  const int Segment = static_cast<int>(Clamp >> 8) & LaneBits;
  const int Limit =
      (Own & Segment) | (static_cast<int>(Clamp) & LaneBits & ~Segment);
  const int Source = Mode == ShuffleMode::Up     ? Own - Distance
                     : Mode == ShuffleMode::Down ? Own + Distance
                     : Mode == ShuffleMode::Butterfly
                         ? Own ^ Distance
                         : (Own & Segment) | (Distance & ~Segment);
  if (Mode == ShuffleMode::Up ? Source < Limit : Source > Limit)
    return std::nullopt;
  return Source;
}

uint32_t combine(WarpReduction Operation, uint32_t A, uint32_t B) {
  switch (Operation) {
  case WarpReduction::Add:
    return A + B;
  case WarpReduction::MinSigned:
    return std::min(static_cast<int32_t>(A), static_cast<int32_t>(B));
  case WarpReduction::MinUnsigned:
    return std::min(A, B);
  case WarpReduction::MaxSigned:
    return std::max(static_cast<int32_t>(A), static_cast<int32_t>(B));
  case WarpReduction::MaxUnsigned:
    return std::max(A, B);
  case WarpReduction::And:
    return A & B;
  case WarpReduction::Or:
    return A | B;
  case WarpReduction::Xor:
    return A ^ B;
  }
  __builtin_unreachable();
}

void completeShuffle(Block &, Warp &W, LaneMask Group) {
  // A lane that takes no part has no defined value. A GPU gives zero.
  wakeWith(W, Group, [&](const Lane &L) {
    return Group >> L.Detail & 1 ? W.Lanes[L.Detail].Value : 0;
  });
}

void completeBallot(Block &, Warp &W, LaneMask Group) {
  const uint64_t Votes = lanesHolding(1, W, Group);
  wakeWith(W, Group, [&](const Lane &) { return Votes; });
}

void completeMatch(Block &, Warp &W, LaneMask Group) {
  wakeWith(W, Group,
           [&](const Lane &L) { return lanesHolding(L.Value, W, Group); });
}

void completeReduction(Block &, Warp &W, LaneMask Group) {
  const Lane &First = W.Lanes[__builtin_ctz(Group)];
  uint32_t Total = First.Value;
  forEachLane(Group & (Group - 1), [&](unsigned Index) {
    Total = combine(static_cast<WarpReduction>(First.At.Variant), Total,
                    W.Lanes[Index].Value);
  });
  wakeWith(W, Group, [&](const Lane &) { return Total; });
}

} // namespace

CUDASAN_CPU_SERVICE(uint64_t, shuffle, uint32_t Mask, ShuffleMode Mode,
                    uint32_t Value, uint32_t Lane, uint32_t Clamp) {
  const int Own = static_cast<int>(Thread % WarpSize);
  const std::optional<unsigned> Source = sourceLane(Mode, Own, Lane, Clamp);
  return uint64_t{Source.has_value()} << HalfBits |
         Block::enteredBy(Running, Thread)
             .meet({completeShuffle, Mask, static_cast<uint32_t>(Mode)}, Value,
                   Source.value_or(Own));
}

CUDASAN_CPU_SERVICE(uint64_t, ballot, uint32_t Mask, uint32_t Predicate) {
  return Block::enteredBy(Running, Thread)
      .meet({completeBallot, Mask, 0}, Predicate != 0);
}

CUDASAN_CPU_SERVICE(uint64_t, match, uint32_t Mask, uint64_t Value) {
  return Block::enteredBy(Running, Thread)
      .meet({completeMatch, Mask, 0}, Value);
}

CUDASAN_CPU_SERVICE(uint32_t, reduce, uint32_t Mask, WarpReduction Operation,
                    uint32_t Value) {
  return Block::enteredBy(Running, Thread)
      .meet({completeReduction, Mask, static_cast<uint32_t>(Operation)}, Value);
}

CUDASAN_CPU_SERVICE(uint32_t, converge, uint32_t Place) {
  return Block::enteredBy(Running, Thread).converge(Place);
}
