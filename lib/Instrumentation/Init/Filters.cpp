// The kernel's own tests for Poison in what it loads and stores.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Filters.h"

#include "Analysis/PointerBase.h"
#include "Instrumentation/Core/DeviceRuntime.h"
#include "Poison.h"

using namespace llvm;

namespace cudasan {
namespace {

/// Whether \p Bits, cut into pieces of \p Width, has one that equals \p Wanted
/// in the bits of \p Mask.
Value *emitAnyPiece(IRBuilderBase &Builder, Value *Bits, unsigned Width,
                    uint32_t Mask, uint32_t Wanted) {
  Value *Any = Builder.getFalse();
  for (unsigned Done = 0; Done < Bits->getType()->getIntegerBitWidth();
       Done += Width) {
    // Within a word, a mask is cheaper than a shift.
    Value *Word = Builder.CreateZExtOrTrunc(
        Done < 32 ? Bits : Builder.CreateLShr(Bits, 32), Builder.getInt32Ty());
    Any = Builder.CreateOr(
        Builder.CreateICmpEQ(Builder.CreateAnd(Word, Mask << Done % 32),
                             Builder.getInt32((Wanted & Mask) << Done % 32)),
        Any);
  }
  return Any;
}

Value *emitByteTest(IRBuilderBase &Builder, Value *Bits) {
  Value *Any = Builder.getFalse();
  for (unsigned Done = 0; Done < Bits->getType()->getIntegerBitWidth();
       Done += 32) {
    Value *Difference = Builder.CreateXor(
        Builder.CreateTrunc(Done ? Builder.CreateLShr(Bits, Done) : Bits,
                            Builder.getInt32Ty()),
        abi::Poison);
    // Only a byte of 0 gains its top bit by losing 1.
    Value *Gained = Builder.CreateAnd(
        Builder.CreateSub(Difference, Builder.getInt32(0x01010101)),
        Builder.CreateNot(Difference));
    Any = Builder.CreateOr(
        Builder.CreateIsNotNull(Builder.CreateAnd(Gained, 0x80808080)), Any);
  }
  return Any;
}

Value *emitPointer(IRBuilderBase &Builder, const Access &Of, uint64_t Offset) {
  Offset += Of.Part.Offset;
  return Offset ? Builder.CreatePtrAdd(Of.Pointer, Builder.getInt64(Offset))
                : Of.Pointer;
}

Value *emitPlaceInWord(IRBuilderBase &Builder, const Access &Of,
                       uint64_t Offset) {
  if (Of.Alignment >= abi::WordSize)
    return Builder.getInt64((Of.Part.Offset + Offset) % abi::WordSize);
  return Builder.CreateAnd(
      Builder.CreatePtrToInt(emitPointer(Builder, Of, Offset),
                             Builder.getInt64Ty()),
      abi::WordSize - 1);
}

/// Whether the byte \p Bits equals Poison's at its address.
Value *emitOwnByteTest(IRBuilderBase &Builder, const Access &Of, Value *Bits) {
  Value *Shift =
      Builder.CreateShl(Builder.CreateTrunc(emitPlaceInWord(Builder, Of, 0),
                                            Builder.getInt32Ty()),
                        3);
  return Builder.CreateICmpEQ(
      Builder.CreateZExtOrTrunc(Bits, Builder.getInt8Ty()),
      Builder.CreateTrunc(
          Builder.CreateLShr(Builder.getInt32(abi::Poison), Shift),
          Builder.getInt8Ty()));
}

/// The aligned word that has the byte at \p Offset.
Value *emitEnclosingWord(IRBuilderBase &Builder, const Access &Of,
                         uint64_t Offset) {
  // LLVM takes ptrmask's result for its argument, and would then give the
  // program's own loads the wrong bytes of this word.
  Value *Pointer = Builder.CreatePtrAdd(
      emitPointer(Builder, Of, Offset),
      Builder.CreateNeg(emitPlaceInWord(Builder, Of, Offset)));
  if (Of.Guard)
    Pointer = Builder.CreateSelect(
        Of.Guard, Builder.CreateAddrSpaceCast(Pointer, Builder.getPtrTy()),
        Builder.CreateIntToPtr(runtime::emitCheckerCall(Builder,
                                                        "address_to_peek",
                                                        Builder.getInt64(0)),
                               Builder.getPtrTy()));
  return emitOwnLoad(Builder, Pointer, 0, abi::WordSize);
}

Value *emitDistance(IRBuilderBase &Builder, Value *Bits) {
  Value *Least = nullptr;
  for (unsigned Done = 0; Done < Bits->getType()->getIntegerBitWidth();
       Done += 32)
    Least = emitNearer(
        Builder, Least,
        Builder.CreateSub(
            Builder.CreateTrunc(Done ? Builder.CreateLShr(Bits, Done) : Bits,
                                Builder.getInt32Ty()),
            Builder.getInt32(abi::Poison & 0xFFFF0000)));
  return Least;
}

} // namespace

Value *emitNearer(IRBuilderBase &Builder, Value *Least, Value *Distance) {
  return Least ? Builder.CreateBinaryIntrinsic(Intrinsic::umin, Least, Distance)
               : Distance;
}

Value *emitIsNear(IRBuilderBase &Builder, Value *Distance) {
  return Builder.CreateICmpULE(Distance, Builder.getInt32(0xFFFF));
}

/// The upper half alone also finds a word whose start has been written.
Value *emitWordTest(IRBuilderBase &Builder, Value *Bits) {
  return emitAnyPiece(Builder, Bits, 32, 0xFFFF0000, abi::Poison);
}

Value *emitHalfTest(IRBuilderBase &Builder, Value *Bits) {
  constexpr uint32_t Common = ~(abi::Poison ^ abi::Poison >> 16) & 0xFFFF;
  return emitAnyPiece(Builder, Bits, 16, Common, abi::Poison);
}

Value *emitPoisonTest(IRBuilderBase &Builder, const Access &Made, bool IsStore,
                      uint8_t Flags, uint32_t Kernel) {
  const uint64_t Size = divideCeil(Made.Part.Bits, CHAR_BIT);
  const Align Aligned = commonAlignment(Made.Alignment, Made.Part.Offset);
  Value *Bits = Made.Data ? Made.Data.emit(Builder) : nullptr;
  // Elsewhere, a partly written word has notes.
  const bool MayBeGlobal = Spaces::of(Made.Pointer).Global;
  auto WordTest = [&](Value *Words) {
    return emitAnyPiece(Builder, Words, 32, MayBeGlobal ? 0xFFFF0000 : ~0U,
                        abi::Poison);
  };
  auto OrByBytes = [&](Value *Test, Value *OfBytes) {
    Value *HasRealParts = runtime::emitCheckerCall(Builder, "has_real_parts",
                                                   Builder.getInt32(Kernel));
    return Builder.CreateOr(
        Test, Builder.CreateAnd(OfBytes, Builder.CreateIsNull(HasRealParts)));
  };
  auto OfWords = [&](Value *Words) {
    Value *Test =
        Flags & abi::ByHalves ? emitHalfTest(Builder, Words) : WordTest(Words);
    return Flags & abi::ByBytes ? OrByBytes(Test, emitByteTest(Builder, Words))
                                : Test;
  };

  if (Bits && Size % abi::WordSize == 0 && Aligned >= abi::WordSize &&
      Made.Part.Bits % CHAR_BIT == 0)
    return MayBeGlobal && !(Flags & (abi::ByHalves | abi::ByBytes))
               ? emitDistance(Builder, Bits)
               : OfWords(Bits);
  if (Bits && Made.Part.Bits == 16 && Aligned >= 2 && !(Flags & abi::ByBytes))
    return emitHalfTest(Builder, Bits);
  // Global memory is too far away to read back what has just been stored.
  const bool StoresToGlobal = IsStore && MayBeGlobal;
  if (Bits && Size == 1) {
    // One random byte in 256 equals Poison's, so a load looks at its word.
    if (StoresToGlobal)
      return emitOwnByteTest(Builder, Made, Bits);
    Value *Test = WordTest(emitEnclosingWord(Builder, Made, 0));
    return Flags & abi::ByBytes
               ? OrByBytes(Test, emitOwnByteTest(Builder, Made, Bits))
               : Test;
  }
  Value *Any = Builder.getFalse();
  const uint64_t Stride = std::min(Aligned.value(), abi::WordSize);
  for (uint64_t Offset = 0; Offset < Size + abi::WordSize - Stride;
       Offset += abi::WordSize) {
    Value *Word = emitEnclosingWord(Builder, Made, std::min(Offset, Size - 1));
    Any = Builder.CreateOr(StoresToGlobal && Aligned < abi::WordSize
                               ? emitByteTest(Builder, Word)
                               : OfWords(Word),
                           Any);
  }
  return Any;
}

Instruction *emitOldByte(StoreInst &Store) {
  Value *Stored = Store.getValueOperand(), *Pointer = Store.getPointerOperand();
  auto *Fixed = dyn_cast<ConstantInt>(Stored);
  if (!Stored->getType()->isIntegerTy(CHAR_BIT) ||
      isPoisonOfDeclaration(*Stored) ||
      (Fixed && !abi::bytesLikePoison(Fixed->getZExtValue() * 0x01010101)))
    return nullptr;
  IRBuilder<> Builder(&Store);
  // Global memory is too far away to read each time.
  if (Spaces::of(Pointer).Global) {
    const Access Write = {Pointer, {CHAR_BIT, 0, false}, Store.getAlign(), {}};
    Pointer = Builder.CreateIntToPtr(
        Builder.CreateSelect(
            Builder.CreateFreeze(emitOwnByteTest(Builder, Write, Stored)),
            emitAddress(Builder, Pointer),
            runtime::emitCheckerCall(Builder, "address_to_peek",
                                     Builder.getInt64(0))),
        Builder.getPtrTy());
  }
  return emitOwnLoad(Builder, Pointer, 0, 1);
}

Value *emitFirstStoreTest(IRBuilderBase &Builder, const Access &Write) {
  Value *Address = emitAddress(Builder, emitPointer(Builder, Write, 0));
  if (Write.Guard)
    Address = Builder.CreateSelect(Write.Guard, Address, Builder.getInt64(0));
  Value *Old = emitOwnLoad(
      Builder,
      Builder.CreateIntToPtr(
          runtime::emitCheckerCall(Builder, "address_to_peek", Address),
          Builder.getPtrTy()),
      0, Write.Part.Bits / CHAR_BIT);
  return Write.Part.Bits == CHAR_BIT ? emitOwnByteTest(Builder, Write, Old)
                                     : emitHalfTest(Builder, Old);
}

} // namespace cudasan
