// Records which pieces of shared memory a warp reads for a wgmma.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_HOPPER_PRODUCTS_H
#define CUDASAN_RUNTIME_DEVICE_HOPPER_PRODUCTS_H

#include "Lines.h"

namespace cudasan::device {

/// The part of an operand that one warp reads: all of B, or its own 16 rows of
/// A. It is made of core matrices, each of eight pieces, of which two lie along
/// K. Keep this in step with lib/Instrumentation/Memory/ProductOperands.cpp.
class Operand {
public:
  Operand(const Thread &Self, uint64_t Descriptor, bool IsLeft, uint32_t Rows,
          bool IsTransposed)
      : Start(bytesIn(Descriptor)), Leading(bytesIn(Descriptor >> 16)),
        Stride(bytesIn(Descriptor >> 32)),
        Width(Descriptor >> 62 ? 16 >> (Descriptor >> 62) : 1),
        FirstCore(IsLeft ? Self.Index % WarpGroupSize / WarpSize * 2 : 0),
        Cores(IsLeft ? 2 : Rows / 8), IsTransposed(IsTransposed),
        IsShifted(Width > 1 && Descriptor >> 49 & 7) {}

  /// Where a swizzle starts at another offset, its pattern is not modelled.
  bool isUnderstood() const { return !IsShifted; }
  uint32_t size() const { return Cores * 2 * 8 * PieceBytes; }
  uint32_t firstLine() const { return coreAt(FirstCore, 0) / LineBytes; }
  uint32_t lastLine() const {
    return (coreAt(FirstCore + Cores - 1, 1) + 7 * pitch()) / LineBytes;
  }

  uint64_t piecesIn(uint32_t Line) const {
    uint64_t Pieces = 0;
#pragma nounroll
    for (uint32_t AlongK = 0; AlongK < 2; ++AlongK)
#pragma nounroll
      for (uint32_t Core = firstCoreNear(Line, AlongK);
           Core < FirstCore + Cores; ++Core) {
        const uint32_t First = coreAt(Core, AlongK);
        if (First / LineBytes > Line)
          break;
#pragma unroll
        for (uint32_t Row = 0; Row < 8; ++Row)
          if (const uint32_t Piece = swizzled(First + Row * pitch());
              Piece / LineBytes == Line)
            Pieces |= 1ULL << Piece % LineBytes / PieceBytes;
      }
    return Pieces;
  }

private:
  static uint32_t bytesIn(uint64_t Field) { return (Field & 0x3FFF) << 4; }

  uint32_t pitch() const { return Width * PieceBytes; }

  /// Before the swizzle. \p Across counts along M or N.
  uint32_t coreAt(uint32_t Across, uint32_t AlongK) const {
    if (Width == 1)
      return Start + Across * Stride + AlongK * Leading;
    return IsTransposed ? Start + Across % Width * PieceBytes +
                              Across / Width * Leading + AlongK * Stride
                        : Start + Across * Stride + AlongK * PieceBytes;
  }

  /// No core before this one reaches \p Line.
  uint32_t firstCoreNear(uint32_t Line, uint32_t AlongK) const {
    // The cores that share their rows, and the distance between such runs.
    const uint32_t Run = IsTransposed ? Width : 1;
    const uint32_t Distance = Run > 1 ? Leading : Stride;
    const uint32_t FirstRunsEnd = coreAt(Run - 1, AlongK) + 7 * pitch();
    const uint32_t Begin = Line * LineBytes;
    const uint32_t Skipped = Distance && FirstRunsEnd < Begin
                                 ? (Begin - FirstRunsEnd - 1) / Distance + 1
                                 : 0;
    return __builtin_elementwise_max(Skipped * Run, FirstCore);
  }

  uint32_t swizzled(uint32_t Offset) const {
    return Offset ^ (Offset >> 7 & (Width - 1)) << 4;
  }

  const uint32_t Start, Leading, Stride;
  /// The pieces in a row of the swizzle: 1, 2, 4 or 8.
  const uint32_t Width;
  const uint32_t FirstCore, Cores;
  const bool IsTransposed, IsShifted;
};

/// The whole warp calls this, and each lane takes its share of the lines.
inline void readOperand(Thread &Self, const Operand &Read, uint32_t Site,
                        uint64_t CallPath) {
  const uint32_t Lane = Self.Index % WarpSize;
  HopperThread &Own = HopperThread::of(Self);
  const uint32_t Group =
      Own.Committed[static_cast<unsigned>(abi::Queue::Products)];
  Own.GroupsWithProducts = Group + 1;
  if (Lane == 0)
    openGroup(Self, abi::Queue::Products);
  // The lanes meet for a product, so one lane's wait serves them all.
  __nvvm_bar_warp_sync(~0U);
  Self.knowledge().HasHeardWarp = true;
  const uint32_t First = Read.firstLine();
  const uint32_t Last =
      __builtin_elementwise_min(Read.lastLine(), LineCells::SpareLine - 1);
  if (Self.OfShared.Bits && Read.isUnderstood() && First <= Last) {
    LineCheck Asked = {
        Self,
        Self.Block,
        0,
        {0, Group, makerOf(Self, Site, Operation::ProductInGroup)},
        /*Writes=*/false,
        /*IsAsynchronous=*/true,
        (MostSampledCells + Last - First) / (Last - First + 1),
        sharedWindow(),
        0,
        Read.size(),
        CallPath};
#pragma nounroll
    for (Asked.Line = First + Lane; Asked.Line <= Last;
         Asked.Line += WarpSize) {
      Asked.Own.Pieces = Read.piecesIn(Asked.Line);
      if (Asked.Own.Pieces)
        __cudasan_check_line(localPointer(Asked));
    }
  }
  // The product needs the warp together again.
  __nvvm_bar_warp_sync(~0U);
}

} // namespace cudasan::device

#endif
