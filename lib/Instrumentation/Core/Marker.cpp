// A stand-in for a check, which carries an access through the optimiser.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Marker.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/InstructionSimplify.h"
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
constexpr StringLiteral AlignedObjectAttribute = "cudasan-aligned-object";
constexpr StringLiteral AlignmentAttribute = "cudasan-align";
constexpr StringLiteral WriteAttribute = "cudasan-write";

bool isMarker(const Instruction &I) {
  auto *Call = dyn_cast<CallInst>(&I);
  auto *Asm = Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
  return Asm && Asm->getAsmString() == Text;
}

CallInst *emitMarker(IRBuilderBase &Builder, ArrayRef<Value *> Operands,
                     OnFailure Then) {
  const auto Types =
      map_to_vector(Operands, [](Value *V) { return V->getType(); });
  SmallVector<StringRef> Constraints(Operands.size(), "l");
  Type *Result = Builder.getVoidTy();
  if (Then == OnFailure::Recover) {
    Constraints.insert(Constraints.begin(), "=b");
    Result = Builder.getInt1Ty();
  }
  CallInst *Call = Builder.CreateCall(
      InlineAsm::get(FunctionType::get(Result, Types, false), Text,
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
  for (const auto [Index, Operand] : enumerate(Operands))
    if (Operand->getType()->isPointerTy()) {
      Call->addParamAttr(Index, Attribute::ReadNone);
      Call->addParamAttr(Index, Attribute::getWithCaptureInfo(
                                    Builder.getContext(), CaptureInfo::none()));
    }
  return Call;
}

} // namespace

std::optional<Marker> Marker::of(Instruction &I) {
  if (isMarker(I))
    return Marker(cast<CallInst>(&I));
  return std::nullopt;
}

SmallVector<Marker, 0> Marker::allIn(Function &F) {
  SmallVector<Marker, 0> Markers;
  for (Instruction &I : instructions(F))
    if (const std::optional<Marker> M = of(I))
      Markers.push_back(*M);
  return Markers;
}

bool Marker::existsIn(const Function &F) {
  return any_of(instructions(F), isMarker);
}

Marker Marker::create(IRBuilderBase &Builder, Value *Pointer, Value *Size,
                      unsigned Access, OnFailure Then) {
  return Marker(
      emitMarker(Builder,
                 {Pointer, Builder.CreateZExt(Size, Builder.getInt64Ty()),
                  Builder.getInt64(Access)},
                 Then));
}

Marker Marker::create(IRBuilderBase &Builder, const Condition &Asked,
                      unsigned Access, OnFailure Then) {
  return Marker(
      emitMarker(Builder,
                 {Asked.Position, Asked.Size, Builder.getInt64(Access),
                  Asked.Allowed.Begin, Asked.Allowed.End, Asked.Allowed.Root,
                  Asked.ForReport.Subject, Asked.ForReport.Name},
                 Then));
}

Marker Marker::successor(ArrayRef<Value *> Operands) const {
  IRBuilder<> Builder(Call);
  CallInst *New = emitMarker(Builder, Operands, onFailure());
  for (const Attribute &A : Call->getAttributes().getFnAttrs())
    New->addFnAttr(A);
  Call->replaceAllUsesWith(New);
  return Marker(New);
}

void Marker::replaceWith(ArrayRef<Value *> Operands) {
  const Marker New = successor(Operands);
  erase();
  *this = New;
}

Marker Marker::copyOn(Value *Pointer, Value *Size) const {
  return successor({Pointer, Size, Call->getArgOperand(2)});
}

Marker Marker::addCondition(const Condition &Asked) const {
  IRBuilder<> Builder(Call->getNextNode());
  Builder.SetCurrentDebugLocation(Call->getDebugLoc());
  const Marker Added = create(Builder, Asked, access(), onFailure());
  if (recovers()) {
    Value *Both = Builder.CreateAnd(Call, Added.Call);
    Call->replaceUsesWithIf(Both, [&](Use &U) { return U.getUser() != Both; });
  }
  return Added;
}

void Marker::bind(Value *Position, const Origin &Object) {
  replaceWith({Position, size(), Call->getArgOperand(2), Object.Begin,
               Object.End, Object.Root});
}

void Marker::describe(Value *Root, const Details &ForReport) {
  replaceWith({position(), size(), Call->getArgOperand(2), origin().Begin,
               origin().End, Root, ForReport.Subject, ForReport.Name});
}

void Marker::erase() {
  SmallVector<WeakTrackingVH> Operands(Call->args());
  if (!Call->use_empty())
    replaceAndRecursivelySimplify(Call, ConstantInt::getTrue(Call->getType()));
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

void Marker::setAttribute(StringRef Name, StringRef Value) {
  Call->addFnAttr(Attribute::get(Call->getContext(), Name, Value));
}

bool Marker::mayEnclose() const { return Call->hasFnAttr(EncloseAttribute); }
void Marker::setMayEnclose() { setAttribute(EncloseAttribute); }

bool Marker::mayStartBeforeObject() const {
  // An allocation's start has abi::WholeAlignment.
  return mayEnclose() && !Call->hasFnAttr(AlignedObjectAttribute) &&
         origin().Begin != origin().Root;
}
void Marker::setObjectIsAligned() { setAttribute(AlignedObjectAttribute); }

Align Marker::alignment() const {
  uint64_t Bytes = 1;
  Call->getFnAttr(AlignmentAttribute)
      .getValueAsString()
      .getAsInteger(10, Bytes);
  return Align(Bytes);
}

void Marker::setAlignment(Align Needed) {
  if (Needed > 1)
    setAttribute(AlignmentAttribute, utostr(Needed.value()));
  else
    Call->removeFnAttr(AlignmentAttribute);
}

bool Marker::isOfViewWrite() const { return Call->hasFnAttr(WriteAttribute); }
void Marker::setOfViewWrite() { setAttribute(WriteAttribute); }

StringRef Marker::argumentName() const {
  return Call->getFnAttr(ArgumentAttribute).getValueAsString();
}
void Marker::setArgumentName(StringRef Name) {
  setAttribute(ArgumentAttribute, Name);
}

} // namespace cudasan
