// The steps and the quick tests of atomics.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Accesses.h"

#include "Filters.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;

namespace cudasan {
namespace {

using abi::Operation;

/// What an atomic leaves in memory, as an integer; null if that is not known.
Value *emitNewValue(IRBuilderBase &Builder, Instruction &Atomic, Value *Old) {
  using Kind = AtomicUpdate::Kind;
  if (auto *Update = dyn_cast<AtomicRMWInst>(&Atomic);
      Update && Update->getType()->isIntegerTy())
    return buildAtomicRMWValue(Update->getOperation(), Builder, Old,
                               Update->getValOperand());
  // A sum's low word is any bits at all. This addition is never fused.
  if (auto *Sum = dyn_cast<AtomicRMWInst>(&Atomic);
      Sum && Sum->getOperation() == AtomicRMWInst::FAdd &&
      (Sum->getType()->isFloatTy() || Sum->getType()->isDoubleTy()))
    return Scalar(Builder.CreateIntrinsic(Sum->getType()->isFloatTy()
                                              ? Intrinsic::nvvm_add_rn_f
                                              : Intrinsic::nvvm_add_rn_d,
                                          {Sum, Sum->getValOperand()}))
        .emit(Builder);
  const AtomicUpdate Update = *AtomicUpdate::of(Atomic);
  if (!Update.Given || (Update.Is == Kind::Swap && !Update.Expected) ||
      (Update.Is == Kind::Add && !Update.Given->getType()->isIntegerTy()))
    return nullptr;
  Value *Given = Scalar(Update.Given).emit(Builder);
  if (Given->getType() != Old->getType())
    return nullptr;
  switch (Update.Is) {
  case Kind::Swap:
    return Builder.CreateSelect(
        Builder.CreateICmpEQ(Old, Scalar(Update.Expected).emit(Builder)), Given,
        Old);
  case Kind::And:
    return Builder.CreateAnd(Old, Given);
  case Kind::Or:
    return Builder.CreateOr(Old, Given);
  case Kind::Xor:
    return Builder.CreateXor(Old, Given);
  case Kind::Add:
    return Builder.CreateAdd(Old, Given);
  case Kind::Other:
    return nullptr;
  default:
    // If a minimum or a maximum leaves Poison, it was there or is this.
    return Given;
  }
}

/// As the old value does in `if (!(atomicOr(visited, bit) & bit))`. A test that
/// is joined with another, or that comes later, may not matter.
bool decidesBranchAtOnce(const Instruction &Number) {
  return any_of(Number.users(), [&](const User *By) {
    auto *I = cast<Instruction>(By);
    return I->getParent() == Number.getParent() &&
           (isa<BranchInst>(I) ||
            ((isa<ICmpInst, CastInst>(I) || I->isShift() ||
              (I->getOpcode() == Instruction::And &&
               !I->getType()->isIntegerTy(1))) &&
             I->hasOneUse() && decidesBranchAtOnce(*I)));
  });
}

} // namespace

/// A thread that finds Poison waits for the runtime before its atomic, so the
/// runtime finds it too. No sum is a NaN like Poison, and none needs a mark.
/// Only the low word of a `double` can be any bits, and is left out.
void AccessFollower::useTarget(Access Target, Value *Addend) {
  // Code updates one number of a vector by adding 0 to the others.
  if (IRBuilder<> Builder(&Path.current()); Addend) {
    Value *Changes = Builder.CreateIsNotNull(
        Builder.CreateShl(Builder.CreateFreeze(Addend), 1));
    Target.Guard =
        Target.Guard ? Builder.CreateAnd(Target.Guard, Changes) : Changes;
  }
  if (Target.Part.Bits == 64)
    Target.Part = {32, Target.Part.Offset + abi::WordSize, false};
  Path.use(load(Target));
}

void AccessFollower::update(Value *Pointer, Value *Old, unsigned Bits) {
  using Kind = AtomicUpdate::Kind;
  Instruction &Atomic = Path.current();
  const AtomicUpdate Update = *AtomicUpdate::of(Atomic);
  const Access Write = {Pointer, {Bits, 0, false}, Align(Bits / CHAR_BIT), {}};
  if (isNeverFilled(Pointer) || Bits > 64)
    return;
  if (!Old || Bits < 32)
    return store(Write, Clean);
  // Bits may be set and cleared one by one, in a word that was never cleared.
  // Of two words, a test may look only at the written one.
  const bool Overwrites =
      is_contained({Kind::Exchange, Kind::And, Kind::Or}, Update.Is) &&
      !(Bits == 32 && decidesBranchAtOnce(Atomic));

  IRBuilder<> Builder(Atomic.getNextNode());
  Old = Scalar(Old).emit(Builder);
  Value *Next = emitNewValue(Builder, Atomic, Old);
  Path.moveAfter(Builder);
  Step New = stepAt(Operation::Atomic, Write);
  New.Y = Old;
  New.Z = Next;
  watchLines(New, Write);
  New.Reads = {};
  const auto Use = Overwrites || Path.isIgnored() ? abi::AtomicUse::Never
                   : Update.Is == Kind::Swap      ? abi::AtomicUse::IfUnchanged
                                                  : abi::AtomicUse::Always;
  // The runtime looks for real bytes of Poison itself.
  const bool IsAlwaysRun =
      New.Flags & abi::ByBytes && !(New.Flags & abi::IsSealed);
  New.Flags =
      (New.Flags & ~(abi::ByHalves | abi::ByBytes)) | static_cast<uint8_t>(Use);
  New.Site = siteOfRead(Pointer, Bits / CHAR_BIT);
  New.Test = [Old, Next, IsAlwaysRun](IRBuilderBase &Builder) -> Value * {
    if (IsAlwaysRun)
      return Builder.getTrue();
    Value *Test = emitWordTest(Builder, Old);
    return Next ? Builder.CreateOr(Test, emitWordTest(Builder, Next)) : Test;
  };
  Path.add(std::move(New));
}

void AccessFollower::followAtomic(Instruction &I, const AtomicUpdate &Update) {
  Value *Pointer = I.getOperand(0);
  // `update` needs a whole word.
  if (Type *Of = Update.Given->getType(); Of->is16bitFPTy())
    useTarget({Pointer, {16, 0, true}, Align(2), {}}, nullptr);
  Path.moveAfter(I);
  const bool Moves = Update.Is == AtomicUpdate::Kind::Swap ||
                     Update.Is == AtomicUpdate::Kind::Exchange;
  for (const Shadow Given : Path.shadowsOf(Update.Given))
    Path.use(Given, Moves ? Operation::UseIfComputed : Operation::Use);
  update(Pointer, &I, Path.Layout.getTypeSizeInBits(Update.Given->getType()));
}

} // namespace cudasan
