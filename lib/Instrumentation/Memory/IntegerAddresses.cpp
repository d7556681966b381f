// Finds the objects behind shared, local and constant addresses in integers.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Analysis/AddressConversion.h"
#include "cudasan/Instrumentation/Memory/OriginTracer.h"
#include "cudasan/Instrumentation/Memory/Stages.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace llvm::NVPTXAS;

namespace cudasan {
namespace {

/// Bounds each search, which keeps the time linear.
constexpr size_t MostValues = 128;
/// No block has this much shared memory, and other blocks' is further away.
constexpr int32_t Window = 1 << 22;

Operator *castBehind(Marker M) {
  Value *Base = M.isBound() ? nullptr : stripOffsets(M.pointer());
  return Base && Operator::getOpcode(Base) == Instruction::IntToPtr
             ? cast<Operator>(Base)
             : nullptr;
}

/// The integers that \p V is computed from.
SmallVector<Value *, 2> inputsOf(Value *V) {
  const unsigned Opcode = Operator::getOpcode(V);
  if (auto *Select = dyn_cast<SelectInst>(V))
    return {Select->getTrueValue(), Select->getFalseValue()};
  if (Instruction::isBinaryOp(Opcode) ||
      is_contained<unsigned>({Instruction::PHI, Instruction::Trunc,
                              Instruction::ZExt, Instruction::SExt,
                              Instruction::Freeze},
                             Opcode))
    return SmallVector<Value *, 2>(cast<User>(V)->operand_values());
  return {};
}

/// Unoptimised code keeps its addresses in variables.
void promoteAddressVariables(Function &F, ArrayRef<Marker> Markers) {
  SmallSetVector<Value *, 32> Sources;
  for (const Marker M : Markers)
    Sources.insert(castBehind(M)->getOperand(0));
  SmallSetVector<AllocaInst *, 8> Variables;
  for (size_t I = 0; I < Sources.size(); ++I) {
    Sources.insert_range(inputsOf(Sources[I]));
    auto *Load = dyn_cast<LoadInst>(Sources[I]);
    auto *Local =
        Load ? dyn_cast<AllocaInst>(Load->getPointerOperand()) : nullptr;
    if (Local && isAllocaPromotable(Local) && Variables.insert(Local))
      for (User *Use : Local->users())
        if (auto *Store = dyn_cast<StoreInst>(Use))
          Sources.insert(Store->getValueOperand());
  }
  DominatorTree Dominators(F);
  PromoteMemToReg(Variables.getArrayRef(), Dominators);
}

unsigned ownWindow(unsigned Space) {
  return Space == ADDRESS_SPACE_SHARED_CLUSTER ? ADDRESS_SPACE_SHARED : Space;
}

/// Traces the addresses of one space.
class AddressTracer {
public:
  explicit AddressTracer(unsigned Space) : Space(Space) {}

  /// A pointer into the object that \p Address was computed from, or null.
  Value *anchorOf(Value *Address) {
    SmallSetVector<Value *, 16> Steps;
    SmallSetVector<Value *, 2> Bases;
    Steps.insert(Address);
    for (size_t I = 0; I < Steps.size(); ++I) {
      if (Value *Pointer = convertedPointer(Steps[I])) {
        Bases.insert(baseOf(Pointer));
        continue;
      }
      const SmallVector<Value *, 2> Sources = sourcesOf(Steps[I]);
      if (Sources.empty() || Steps.size() > MostValues)
        return nullptr;
      Steps.insert_range(Sources);
    }
    if (Bases.size() > 1)
      return emitChoice(Address);
    return Bases.empty() ? nullptr : Bases[0];
  }

  Value *convertedPointer(Value *V) const {
    const auto Conversion = AddressConversion::of(V);
    return Conversion && ownWindow(Conversion->Space) == Space
               ? Conversion->Pointer
               : nullptr;
  }

private:
  /// The low bits of an address, as for a swizzle or a padding, are no address.
  static bool isSmall(Value *V) {
    const APInt *Limit = nullptr;
    return (match(V, m_c_And(m_Value(), m_APInt(Limit))) ||
            match(V, m_URem(m_Value(), m_APInt(Limit)))) &&
           Limit->ule(1024);
  }

  bool involvesAddress(Value *V) const {
    SmallSetVector<Value *, 16> Inputs;
    Inputs.insert(V);
    for (size_t I = 0; I < std::min(Inputs.size(), MostValues); ++I) {
      if (convertedPointer(Inputs[I]))
        return true;
      if (!isSmall(Inputs[I]))
        Inputs.insert_range(inputsOf(Inputs[I]));
    }
    return false;
  }

  /// The addresses whose object \p V keeps. With two addresses in a sum, it
  /// could be the way from one object to another.
  SmallVector<Value *, 2> sourcesOf(Value *V) const {
    SmallVector<Value *, 2> Inputs = inputsOf(V);
    if (V->getType()->getScalarSizeInBits() < 32 || isSmall(V))
      return {};
    const unsigned Opcode = Operator::getOpcode(V);
    if (!Instruction::isBinaryOp(Opcode))
      return Inputs;
    if (!Instruction::isBitwiseLogicOp(Opcode) && Opcode != Instruction::Add &&
        Opcode != Instruction::Sub)
      return {};
    const bool Right = involvesAddress(Inputs[1]);
    if (involvesAddress(Inputs[0]) == Right ||
        (Right && Opcode == Instruction::Sub))
      return {};
    return {Inputs[Right]};
  }

  /// Repeats the program's choices between addresses on their objects.
  Value *emitChoice(Value *V) {
    if (Value *Known = Choices.lookup(V))
      return Known;
    auto *Generic = PointerType::getUnqual(V->getContext());
    if (Value *Pointer = convertedPointer(V)) {
      Value *Base = baseOf(Pointer);
      if (auto *Fixed = dyn_cast<Constant>(Base))
        return ConstantExpr::getPointerCast(Fixed, Generic);
      return Choices[V] = IRBuilder<>(cast<Instruction>(V))
                              .CreateAddrSpaceCast(Base, Generic);
    }
    if (auto *Select = dyn_cast<SelectInst>(V)) {
      Value *True = emitChoice(Select->getTrueValue());
      Value *False = emitChoice(Select->getFalseValue());
      Value *Either =
          IRBuilder<>(Select).CreateSelect(Select->getCondition(), True, False);
      return Choices[V] = Either;
    }
    auto *Phi = dyn_cast<PHINode>(V);
    if (!Phi)
      return emitChoice(sourcesOf(V)[0]);
    PHINode *Either =
        IRBuilder<>(Phi).CreatePHI(Generic, Phi->getNumIncomingValues());
    Choices[V] = Either;
    for (const Use &In : Phi->incoming_values())
      Either->addIncoming(emitChoice(In), Phi->getIncomingBlock(In));
    return Either;
  }

  unsigned Space;
  DenseMap<Value *, Value *> Choices;
};

/// Takes small constants off \p Address, so that its neighbours share a check.
int64_t stripConstants(Value *&Address) {
  int64_t Sum = 0;
  for (Value *Inner = nullptr;; Address = Inner) {
    const APInt *Term = nullptr;
    if (match(Address, m_AddLike(m_Value(Inner), m_APInt(Term))) &&
        Term->abs().ult(Window)) {
      Sum += Term->getSExtValue();
      continue;
    }
    const unsigned Opcode = Operator::getOpcode(Address);
    if (Opcode != Instruction::Trunc && Opcode != Instruction::ZExt)
      return Sum;
    Inner = cast<User>(Address)->getOperand(0);
    if (std::min(Inner->getType()->getIntegerBitWidth(),
                 Address->getType()->getIntegerBitWidth()) < 32)
      return Sum;
  }
}

/// \p Pointer with \p Base in place of what it is an offset from.
Value *rebase(IRBuilderBase &Builder, Value *Pointer, Value *Base) {
  if (!isa<GEPOperator, AddrSpaceCastOperator>(Pointer))
    return Base;
  Value *Inner = rebase(Builder, cast<User>(Pointer)->getOperand(0), Base);
  auto *GEP = dyn_cast<GEPOperator>(Pointer);
  return GEP ? Builder.CreateGEP(GEP->getSourceElementType(), Inner,
                                 SmallVector<Value *>(GEP->indices()))
             : Inner;
}

class MarkerMover {
public:
  MarkerMover(Function &F, unsigned Space)
      : F(F), Space(Space), Tracer(ownWindow(Space)) {}

  /// Whether \p M has been replaced.
  bool move(Marker M) {
    Value *Address = castBehind(M)->getOperand(0);
    const int64_t Constant = stripConstants(Address);
    const auto [Entry, IsNew] = Known.try_emplace(Address);
    if (IsNew)
      Entry->second = emitPlace(Address);
    auto [Pointer, IsInBlock] = Entry->second;
    if (!Pointer)
      return false;
    IRBuilder<> Builder(&M.call());
    if (Constant)
      Pointer = Builder.CreatePtrAdd(Pointer, Builder.getInt64(Constant));
    Pointer = rebase(Builder, M.pointer(), Pointer);
    M.copyOn(Pointer, IsInBlock ? Builder.CreateSelect(IsInBlock, M.size(),
                                                       Builder.getInt64(0))
                                : M.size());
    return true;
  }

private:
  struct Place {
    Value *Pointer = nullptr;
    /// Set where arithmetic may have led to another block of the cluster.
    Value *IsInBlock = nullptr;
  };

  Place emitPlace(Value *Address) {
    if (Value *Pointer = Tracer.convertedPointer(Address))
      return {Pointer};
    Value *Anchor = Tracer.anchorOf(Address);
    if (!Anchor)
      return {};
    auto *Definition = dyn_cast<Instruction>(Address);
    BasicBlock *Block =
        Definition ? Definition->getParent() : &F.getEntryBlock();
    IRBuilder<> Builder(Block,
                        isa_and_present<PHINode>(Definition) || !Definition
                            ? Block->getFirstNonPHIOrDbgOrAlloca()
                            : std::next(Definition->getIterator()));
    // Only the low 32 bits count, and the terms of their sum may wrap.
    Anchor = Builder.CreateAddrSpaceCast(Anchor, Builder.getPtrTy());
    Value *Start = Builder.CreatePtrToInt(
        Builder.CreateAddrSpaceCast(Anchor, Builder.getPtrTy(ownWindow(Space))),
        Builder.getInt32Ty());
    Value *Offset = Builder.CreateSub(
        Builder.CreateTrunc(Address, Builder.getInt32Ty()), Start);
    Value *Pointer = Builder.CreatePtrAdd(
        Anchor, Builder.CreateSExt(Offset, Builder.getInt64Ty()));
    if (Space != ADDRESS_SPACE_SHARED_CLUSTER)
      return {Pointer};
    return {Pointer, Builder.CreateICmpULT(
                         Builder.CreateAdd(Offset, Builder.getInt32(Window)),
                         Builder.getInt32(2 * Window))};
  }

  Function &F;
  unsigned Space;
  AddressTracer Tracer;
  DenseMap<Value *, Place> Known;
};

} // namespace

void traceIntegerAddresses(Function &F) {
  const auto Markers =
      to_vector(make_filter_range(Marker::allIn(F), castBehind));
  if (F.hasOptNone() && !Markers.empty())
    promoteAddressVariables(F, Markers);
  // Code is erased only at the end, since the movers remember values.
  SmallVector<Marker> Replaced;
  for (const unsigned Space :
       {ADDRESS_SPACE_SHARED, ADDRESS_SPACE_SHARED_CLUSTER, ADDRESS_SPACE_LOCAL,
        ADDRESS_SPACE_CONST}) {
    MarkerMover Mover(F, Space);
    for (const Marker M : Markers)
      if (castBehind(M)->getType()->getPointerAddressSpace() == Space &&
          Mover.move(M))
        Replaced.push_back(M);
  }
  for (Marker M : Replaced)
    M.erase();
}

} // namespace cudasan
