// Traces a pointer back to the object that it came from.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Instrumentation/Memory/OriginTracer.h"

#include "cudasan/Analysis/AddressConversion.h"
#include "cudasan/Instrumentation/HiddenArguments.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

Value *staticRoot(IRBuilderBase &Builder, const StaticObject &Object,
                  SiteTable &Sites) {
  return Builder.getInt64(abi::staticRoot(
      Sites.prepend(abi::Field::Space, Object.space(),
                    Sites.prepend(abi::Field::Object, Object.describe()))));
}

/// The pointer under `(T *)(((uintptr_t)P + 15) & ~15)` and its like. With a
/// variable term, the integer could be the way to another object.
Value *stripRounding(Value *Pointer) {
  Value *Integer = nullptr;
  if (!match(Pointer, m_IntToPtr(m_Value(Integer))))
    return nullptr;
  Value *Inner = nullptr;
  while (match(Integer, m_AddLike(m_Value(Inner), m_ConstantInt())) ||
         match(Integer, m_And(m_Value(Inner), m_Negative())))
    Integer = Inner;
  const auto Conversion = AddressConversion::of(Integer);
  const unsigned Space = Pointer->getType()->getPointerAddressSpace();
  return Conversion && (Conversion->Space == Space ||
                        std::max(Conversion->Space, Space) ==
                            NVPTXAS::ADDRESS_SPACE_GLOBAL)
             ? Conversion->Pointer
             : nullptr;
}

CallInst *callReturningOrigin(Value *Base) {
  auto *Member = dyn_cast<ExtractValueInst>(Base);
  auto *Call =
      Member ? dyn_cast<CallInst>(Member->getAggregateOperand()) : nullptr;
  return Call && returnsOrigin(Call->getCalledFunction()) ? Call : nullptr;
}

Value *stripDerivation(Value *Pointer) {
  for (;;) {
    Pointer = stripOffsets(Pointer);
    Value *Inner = stripRounding(Pointer);
    if (!Inner && !match(Pointer, m_Freeze(m_Value(Inner))) &&
        !match(Pointer,
               m_Intrinsic<Intrinsic::ptrmask>(m_Value(Inner), m_Value())))
      return Pointer;
    Pointer = Inner;
  }
}

} // namespace

void bindToStatic(Marker &M, const StaticObject &Object, SiteTable &Sites) {
  IRBuilder<> Builder(&M.call());
  M.bind(Object.emitOffset(Builder, M.pointer()),
         {Builder.getInt64(0), Object.emitSize(Builder),
          staticRoot(Builder, Object, Sites)});
}

Value *emitAddress(IRBuilderBase &Builder, Value *Pointer) {
  return Builder.CreatePtrToInt(
      Builder.CreateAddrSpaceCast(Pointer, Builder.getPtrTy()),
      Builder.getInt64Ty());
}

Value *baseOf(Value *Pointer) {
  // A choice between offsets of one base has that base. The limit keeps the
  // time linear; past it, the choice gets bounds of its own, which is as exact.
  constexpr size_t MostValues = 64;
  Value *First = stripDerivation(Pointer);
  Value *Only = nullptr;
  SmallSetVector<Value *, 8> Sources;
  Sources.insert(First);
  for (size_t I = 0; I < Sources.size(); ++I) {
    Value *Source = Sources[I];
    if (!isa<PHINode, SelectInst>(Source)) {
      if (std::exchange(Only, Source))
        return First;
      continue;
    }
    for (Value *Choice : cast<User>(Source)->operands())
      if (Choice->getType()->isPointerTy())
        Sources.insert(stripDerivation(Choice));
    if (Sources.size() > MostValues)
      return First;
  }
  return Only ? Only : First;
}

bool hasPassedOrigin(Value *Base) {
  auto *Arg = dyn_cast<Argument>(Base);
  return Arg ? hiddenOriginIndex(*Arg).has_value()
             : callReturningOrigin(Base) != nullptr;
}

Origin OriginTracer::originOf(Value *Pointer) {
  Value *Base = baseOf(Pointer);
  if (const auto Found = Known.find(Base); Found != Known.end())
    return Found->second;
  const Origin Traced = emitOrigin(Base);
  return Known[Base] = Traced;
}

Origin OriginTracer::emitOrigin(Value *Base) {
  if (auto *Phi = dyn_cast<PHINode>(Base))
    return emitPhis(*Phi);
  if (auto *Arg = dyn_cast<Argument>(Base))
    if (const std::optional<unsigned> Index = hiddenOriginIndex(*Arg))
      return {F.getArg(*Index), F.getArg(*Index + 1), F.getArg(*Index + 2)};

  IRBuilder<> Builder(F.getContext());
  auto *Definition = dyn_cast<Instruction>(Base);
  Builder.SetInsertPoint(Definition
                             ? std::next(Definition->getIterator())
                             : F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());

  if (CallInst *Call = callReturningOrigin(Base))
    return {Builder.CreateExtractValue(Call, 1, "begin"),
            Builder.CreateExtractValue(Call, 2, "end"),
            Builder.CreateExtractValue(Call, 3, "root")};
  if (auto *Select = dyn_cast<SelectInst>(Base)) {
    const Origin True = originOf(Select->getTrueValue());
    const Origin False = originOf(Select->getFalseValue());
    Value *Condition = Select->getCondition();
    return {Builder.CreateSelect(Condition, True.Begin, False.Begin),
            Builder.CreateSelect(Condition, True.End, False.End),
            Builder.CreateSelect(Condition, True.Root, False.Root)};
  }
  // Empty bounds leave every access to be judged by its address.
  if (isa<ConstantPointerNull, UndefValue>(Base))
    return {Builder.getInt64(0), Builder.getInt64(0), Builder.getInt64(0)};

  Value *Address = emitAddress(Builder, Base);
  if (const auto Object = StaticObject::behind(Base, F.getDataLayout()))
    return {Address, Builder.CreateAdd(Address, Object->emitSize(Builder)),
            staticRoot(Builder, *Object, Sites)};
  return runtime::emitLookUp(Builder, Address);
}

Origin OriginTracer::emitPhis(PHINode &Phi) {
  IRBuilder<> Builder(&Phi);
  auto Create = [&](StringRef Name) {
    return Builder.CreatePHI(Builder.getInt64Ty(), Phi.getNumIncomingValues(),
                             Name);
  };
  PHINode *Begin = Create("begin");
  PHINode *End = Create("end");
  PHINode *Root = Create("root");
  // Known before its inputs, so that tracing round a loop ends.
  Known[&Phi] = {Begin, End, Root};
  for (const Use &In : Phi.incoming_values()) {
    const Origin Incoming = originOf(In);
    BasicBlock *From = Phi.getIncomingBlock(In);
    Begin->addIncoming(Incoming.Begin, From);
    End->addIncoming(Incoming.End, From);
    Root->addIncoming(Incoming.Root, From);
  }
  return {Begin, End, Root};
}

} // namespace cudasan
