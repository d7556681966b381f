// The unwritten bits of a result, from those of its operands.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_VALUES_ARITHMETIC_H
#define CUDASAN_RUNTIME_DEVICE_VALUES_ARITHMETIC_H

#include "Tokens.h"

namespace cudasan::device {

inline uint64_t lowBits(uint32_t Count) { return ~0ULL >> (64 - Count); }

inline int64_t signExtended(uint64_t Value, uint32_t Bits) {
  return static_cast<int64_t>(Value << (64 - Bits)) >> (64 - Bits);
}

/// Whether some values of the unwritten bits would give another answer.
inline bool mayCompareOtherwise(abi::Comparison Kind, uint32_t Bits, uint64_t X,
                                uint64_t InX, uint64_t Y, uint64_t InY) {
  const uint64_t All = lowBits(Bits);
  if (Kind == abi::Comparison::Equal)
    return !((X ^ Y) & ~(InX | InY) & All);
  // Flipping the sign bit puts signed numbers in the order of unsigned ones.
  const uint64_t Sign = Kind == abi::Comparison::Signed ? All ^ All >> 1 : 0;
  X = (X ^ Sign) & All;
  Y = (Y ^ Sign) & All;
  return ((X & ~InX) < (Y | InY)) != ((X | InX) < (Y & ~InY));
}

inline uint64_t permuted(uint64_t Bytes, uint32_t Selector) {
  uint64_t Result = 0;
#pragma nounroll
  for (uint32_t Shift = 0; Shift < 32; Shift += 8, Selector >>= 4) {
    const uint8_t Byte = Bytes >> (Selector & 7) * 8;
    Result |= uint64_t{Selector & 8 ? (Byte >> 7) * 0xFFU : Byte} << Shift;
  }
  return Result;
}

inline uint64_t nanBits(abi::NanFormat Format, uint64_t X) {
  if (Format == abi::NanFormat::Double)
    return X << 1 > 0x7FFULL << 53 ? ~0ULL : 0;
  if (Format == abi::NanFormat::Float)
    return (X & 0x7FFFFFFF) > 0x7F800000 ? ~0ULL : 0;
  return ((X & 0x7FFF) > 0x7C00 ? 0xFFFF : 0) |
         ((X & 0x7FFF0000) > 0x7C000000 ? 0xFFFF0000 : 0);
}

/// For the operations up to KeepIfNan.
inline Unwritten resultOf(abi::Operation Does, uint32_t Bits, uint8_t Flags,
                          Unwritten A, Unwritten B, uint64_t X, uint64_t Y) {
  using abi::Operation;
  const uint64_t All = lowBits(Bits), Either = A.Bits | B.Bits;
  constexpr uint32_t Doubts = DoubtsByte | DoubtsHalf;
  const uint32_t Distance = Y < Bits ? Y : Bits - 1;
  // One is likely to be a result of the other.
  const bool Cancels = A.Bits && B.Bits &&
                       !((A.Token ^ B.Token) & SourceBits) &&
                       !(A.Token & B.Token & IsCopy);
  bool Computes = Does > Operation::Xor;
  uint64_t Result = Either;
  switch (Does) {
  case Operation::ShiftLeft:
  case Operation::ShiftRight:
    Computes = Y % 8;
    Result = Y >= Bits                      ? 0
             : Does == Operation::ShiftLeft ? A.Bits << Distance
                                            : (A.Bits & All) >> Distance;
    break;
  case Operation::ShiftRightSigned:
    Result = signExtended(A.Bits, Bits) >> Distance;
    break;
  case Operation::And:
    Result = (A.Bits & (B.Bits | Y)) | (B.Bits & X);
    break;
  case Operation::Or:
    Result = (A.Bits & (B.Bits | ~Y)) | (B.Bits & ~X);
    break;
  case Operation::Select:
    return X ? A : B;
  case Operation::Permute:
    Result = permuted(B.Bits << 32 | static_cast<uint32_t>(A.Bits), Y);
    break;
  case Operation::Xor:
    Computes = A.Bits == All || B.Bits == All;
    Result = Cancels && (A.Token | B.Token) & IsCopy ? A.Bits ^ B.Bits : Either;
    break;
  case Operation::Multiply:
    if ((!A.Bits && !(X & All)) || (!B.Bits && !(Y & All)))
      return {};
    Result = Either | -Either;
    break;
  case Operation::Subtract:
    B.Token ^= B.Bits ? IsNegated : 0;
    [[fallthrough]];
  case Operation::Add:
    Result = Cancels && (A.Token ^ B.Token) & IsNegated ? 0 : Either | -Either;
    break;
  case Operation::Mix:
    Result = All;
    break;
  case Operation::MixHalves:
    Result = (Either & 0xFFFF ? 0xFFFF : 0) | (Either >> 16 ? 0xFFFF0000 : 0);
    break;
  case Operation::Count:
    Result = A.Bits == All || B.Bits == All ? All : 0;
    break;
  case Operation::Compare:
    Result = mayCompareOtherwise(static_cast<abi::Comparison>(Flags), Bits, X,
                                 A.Bits, Y, B.Bits);
    break;
  case Operation::Decide:
    return B.Bits ? Unwritten{All, B.Token & ~(IsCopy | Doubts)} : A;
  case Operation::KeepIfNan:
    Result = A.Bits & nanBits(static_cast<abi::NanFormat>(Flags), X);
    break;
  default:
    break;
  }
  const uint32_t Kept = Does >= Operation::Mix ? ~(Doubts | IsNegated) : ~0U;
  const Unwritten Found =
      Unwritten{Result & All, larger(A.Token, B.Token) & Kept}
          .withoutDoubtful();
  return Computes ? Found.computed() : Found;
}

} // namespace cudasan::device

#endif
