// Traces an integer address back to the pointer that it was made from.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "AddressTracer.h"

#include "Analysis/AddressConversion.h"
#include "OriginTracer.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

/// Bounds each search, which keeps the time linear.
constexpr size_t MostValues = 128;

unsigned ownWindow(unsigned Space) {
  return Space == NVPTXAS::ADDRESS_SPACE_SHARED_CLUSTER
             ? NVPTXAS::ADDRESS_SPACE_SHARED
             : Space;
}

/// The low bits of an address, as for a swizzle or a padding, are no address.
bool isSmall(Value *V) {
  const APInt *Limit = nullptr;
  return (match(V, m_c_And(m_Value(), m_APInt(Limit))) ||
          match(V, m_URem(m_Value(), m_APInt(Limit)))) &&
         Limit->ule(1024);
}

/// In a cluster, the top bits of an address name its block.
bool clearsTopBits(Value *V) {
  const APInt *Mask = nullptr;
  return match(V, m_And(m_Value(), m_APInt(Mask))) && Mask->isIntN(31);
}

} // namespace

SmallVector<Value *, 2> inputsOf(Value *V) {
  const unsigned Opcode = Operator::getOpcode(V);
  if (auto *Select = dyn_cast<SelectInst>(V))
    return {Select->getTrueValue(), Select->getFalseValue()};
  if (Instruction::isBinaryOp(Opcode) || Opcode == Instruction::Trunc ||
      isa<PHINode, ZExtInst, SExtInst, FreezeInst>(V))
    return SmallVector<Value *, 2>(cast<User>(V)->operand_values());
  return {};
}

AddressTracer::AddressTracer(unsigned Space) : Space(ownWindow(Space)) {}

Value *AddressTracer::convertedPointer(Value *V) const {
  const auto Conversion = AddressConversion::of(V);
  return Conversion && ownWindow(Conversion->Space) == Space
             ? Conversion->Pointer
             : nullptr;
}

Value *AddressTracer::anchorOf(Value *Address) {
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

/// A value that is too complex to search counts as one that does.
bool AddressTracer::involvesAddress(Value *V) const {
  SmallSetVector<Value *, 16> Inputs;
  Inputs.insert(V);
  for (size_t I = 0; I < Inputs.size(); ++I) {
    if (I == MostValues || convertedPointer(Inputs[I]))
      return true;
    if (!isSmall(Inputs[I]))
      Inputs.insert_range(inputsOf(Inputs[I]));
  }
  return false;
}

/// The addresses whose object \p V keeps. With two addresses in a sum, it could
/// be the way from one object to another.
SmallVector<Value *, 2> AddressTracer::sourcesOf(Value *V) const {
  if (V->getType()->getScalarSizeInBits() < 32 || clearsTopBits(V))
    return {};
  SmallVector<Value *, 2> Inputs = inputsOf(V);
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
Value *AddressTracer::emitChoice(Value *V) {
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
    return Choices[V] = IRBuilder<>(Select).CreateSelect(Select->getCondition(),
                                                         True, False);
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

} // namespace cudasan
