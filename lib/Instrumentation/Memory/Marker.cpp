// A stand-in for a check, which carries an access through the optimiser.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Instrumentation/Memory/Marker.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace cudasan {
namespace {

/// A PTX comment, which the target's cost model counts as no instruction.
constexpr StringLiteral Text = "//cudasan";
constexpr StringLiteral ArgumentAttribute = "cudasan-argument";
constexpr StringLiteral EncloseAttribute = "cudasan-may-enclose";

CallInst *emitMarker(IRBuilderBase &Builder, ArrayRef<Value *> Operands) {
  const auto Types =
      map_to_vector(Operands, [](Value *V) { return V->getType(); });
  const SmallVector<StringRef> Constraints(Operands.size(), "l");
  CallInst *Call = Builder.CreateCall(
      InlineAsm::get(FunctionType::get(Builder.getVoidTy(), Types, false), Text,
                     join(Constraints, ","), /*hasSideEffects=*/true),
      Operands);
  // It leaves the program's memory alone, so that loads and stores optimise as
  // usual. It must not be `willreturn`, or its access could be hoisted over it.
  Call->setOnlyAccessesInaccessibleMemory();
  Call->setDoesNotThrow();
  Call->setCannotMerge();
  Call->addFnAttr(Attribute::NoFree);
  Call->addFnAttr(Attribute::NoSync);
  Call->addFnAttr(Attribute::NoCallback);
  Call->addFnAttr(
      Attribute::get(Builder.getContext(), "call-inline-cost", "0"));
  return Call;
}

} // namespace

std::optional<Marker> Marker::of(Instruction &I) {
  auto *Call = dyn_cast<CallInst>(&I);
  auto *Asm = Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
  if (Asm && Asm->getAsmString() == Text)
    return Marker(Call);
  return std::nullopt;
}

SmallVector<Marker, 0> Marker::allIn(Function &F) {
  SmallVector<Marker, 0> Markers;
  for (Instruction &I : instructions(F))
    if (const std::optional<Marker> M = of(I))
      Markers.push_back(*M);
  return Markers;
}

Marker Marker::create(IRBuilderBase &Builder, Value *Pointer, Value *Size,
                      unsigned Access) {
  CallInst *Call = emitMarker(
      Builder, {Pointer, Builder.CreateZExt(Size, Builder.getInt64Ty()),
                Builder.getInt64(Access)});
  Call->addParamAttr(0, Attribute::ReadNone);
  Call->addParamAttr(0, Attribute::getWithCaptureInfo(Builder.getContext(),
                                                      CaptureInfo::none()));
  return Marker(Call);
}

Marker Marker::copyOn(Value *Pointer, Value *Size) const {
  IRBuilder<> Builder(Call);
  Marker Copy = create(Builder, Pointer, Size, access());
  if (mayEnclose())
    Copy.setMayEnclose();
  return Copy;
}

void Marker::bind(Value *Position, const Origin &Object) {
  IRBuilder<> Builder(Call);
  CallInst *Bound =
      emitMarker(Builder, {Position, size(), Call->getArgOperand(2),
                           Object.Begin, Object.End, Object.Root});
  if (mayEnclose())
    Marker(Bound).setMayEnclose();
  erase();
  Call = Bound;
}

void Marker::erase() {
  SmallVector<WeakTrackingVH> Operands(Call->args());
  Call->eraseFromParent();
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Operands);
}

std::optional<int64_t> Marker::constantSize() const {
  // Larger sizes take the general form, in which nothing can overflow.
  auto *Size = dyn_cast<ConstantInt>(size());
  if (Size && Size->getValue().isIntN(32))
    return Size->getSExtValue();
  return std::nullopt;
}

unsigned Marker::access() const {
  return cast<ConstantInt>(Call->getArgOperand(2))->getZExtValue();
}

bool Marker::mayEnclose() const { return Call->hasFnAttr(EncloseAttribute); }

void Marker::setMayEnclose() {
  Call->addFnAttr(Attribute::get(Call->getContext(), EncloseAttribute));
}

StringRef Marker::argumentName() const {
  return Call->getFnAttr(ArgumentAttribute).getValueAsString();
}

void Marker::setArgumentName(StringRef Name) {
  Call->addFnAttr(Attribute::get(Call->getContext(), ArgumentAttribute, Name));
}

} // namespace cudasan
