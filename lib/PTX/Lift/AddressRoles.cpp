// Tells which of a lifted function's integers are addresses.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "AddressRoles.h"

#include "PTX/Attributes.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan::ptx {
namespace {

/// Masks within this are for alignment, and numbers below it are no address.
constexpr int64_t LargestAlignment = 1 << 20;

bool isWide(const Value *V) { return V->getType()->isIntegerTy(64); }

bool roundsDown(Value *V) {
  const APInt *Mask = nullptr;
  return match(V, m_c_And(m_Value(), m_APInt(Mask))) && Mask->isNegative() &&
         Mask->sge(-LargestAlignment);
}

/// Whether it is the operand of a `cvta`.
bool isConverted(const Value *V) {
  return any_of(V->users(), [](const User *By) {
    return isa<IntToPtrInst>(By) && any_of(By->users(), IsaPred<PtrToIntInst>);
  });
}

/// Of a value of which nothing else is known. Shared addresses have 32 bits
/// too, but nothing could be done with one whose variable is not in sight.
AddressRoles::Role ofOpaque(const Value *V) {
  if (!isWide(V))
    return AddressRoles::Number;
  return isConverted(V) ? AddressRoles::Address : AddressRoles::MaybeAddress;
}

} // namespace

AddressRoles::AddressRoles(Function &F) {
  for (const Argument &Arg : F.args())
    Roles[&Arg] = ofOpaque(&Arg);
  SetVector<Instruction *> Pending;
  for (BasicBlock &Block : reverse(F))
    Pending.insert_range(make_pointer_range(reverse(Block)));
  while (!Pending.empty()) {
    Instruction *I = Pending.pop_back_val();
    if (!isWide(I) && !I->getType()->isIntegerTy(32))
      continue;
    if (const Role New = infer(*I); New > of(I)) {
      Roles[I] = New;
      for (User *By : I->users())
        Pending.insert(cast<Instruction>(By));
    }
  }
}

AddressRoles::Role AddressRoles::of(const Value *V) const {
  // A program may have been given an address to compile in.
  if (auto *Known = dyn_cast<ConstantInt>(V))
    return isWide(V) && !Known->getValue().isSignedIntN(41) ? MaybeAddress
                                                            : Number;
  return Roles.lookup(V);
}

AddressRoles::Role AddressRoles::infer(Instruction &I) const {
  if (isa<PtrToIntInst>(I))
    return Address;
  if (auto *Arithmetic = dyn_cast<BinaryOperator>(&I))
    return ofArithmetic(*Arithmetic);
  if (isa<TruncInst, ZExtInst, SExtInst>(I)) {
    const Role Inner = of(I.getOperand(0));
    return Inner == MaybeAddress ? Number : Inner;
  }
  if (!isa<PHINode, SelectInst, MinMaxIntrinsic>(I))
    return ofOpaque(&I);
  Role Highest = Number;
  for (const Value *Choice : I.operands())
    Highest = std::max(Highest, of(Choice));
  return Highest == Address && isa<MinMaxIntrinsic>(I) ? Mixture : Highest;
}

bool AddressRoles::isUnconverted(Value *Pointer) const {
  for (Value *Left = nullptr, *Right = nullptr;
       match(Pointer, m_Add(m_Value(Left), m_Value(Right)));)
    Pointer = of(Left) == Address ? Left : Right;
  // From compute_100, nvcc declares a kernel's generic pointers with `.ptr`.
  Value *Declared = nullptr;
  auto *Given = match(Pointer, m_PtrToInt(m_Value(Declared)))
                    ? dyn_cast<Argument>(Declared)
                    : nullptr;
  return isConverted(Pointer) ||
         (Given && !Given->hasByValAttr() &&
          Given->getParent()->hasKernelCallingConv() &&
          !Given->getParent()->hasFnAttribute(ArraysAttribute));
}

AddressRoles::Role AddressRoles::ofArithmetic(BinaryOperator &I) const {
  const Role Left = of(I.getOperand(0)), Right = of(I.getOperand(1));
  const Role Higher = std::max(Left, Right), Lower = std::min(Left, Right);
  Value *Scaled = nullptr;
  const APInt *Constant = nullptr;
  switch (I.getOpcode()) {
  case Instruction::Add:
    // nvcc indexes a pointer after its `cvta`. What it adds before is integer
    // arithmetic in the source, perhaps the distance to another allocation.
    if (Lower == MaybeAddress && Higher == Address &&
        isUnconverted(I.getOperand(Right > Left)))
      return Mixture;
    return Lower >= Address ? Mixture : Higher;
  case Instruction::Sub:
    return Right >= Address ? Mixture : Higher;
  case Instruction::And:
    if (match(&I, m_c_And(m_Value(), m_APInt(Constant))) &&
        Constant->ult(LargestAlignment))
      return Number;
    return Higher == Address && !roundsDown(&I) ? Mixture : Higher;
  case Instruction::Or:
  case Instruction::Xor:
    return Higher >= Address && Lower != Number ? Mixture : Higher;
  case Instruction::Shl:
  case Instruction::Mul:
    // `p >> 4 << 4` and `p / a * a` round an address, and `high << 32` is half
    // of one.
    if (match(I.getOperand(0), m_LShr(m_Value(Scaled), m_Value())) &&
        of(Scaled) == Address)
      return Mixture;
    if (isWide(&I) && ((Scaled && of(Scaled) == MaybeAddress) ||
                       (match(&I, m_Shl(m_Value(), m_APInt(Constant))) &&
                        Constant->uge(32)) ||
                       any_of(I.operands(), [](Value *V) {
                         auto *Call = dyn_cast<CallInst>(V);
                         return Call && Call->isInlineAsm();
                       })))
      return MaybeAddress;
    return Number;
  default:
    return Number;
  }
}

SmallVector<Value *, 2> AddressRoles::sourcesOf(Value *V) const {
  auto *I = dyn_cast<Instruction>(V);
  const Role Own = of(V);
  if (!I || Own == Number)
    return {};
  // Neighbouring accesses then share their root.
  if (match(I, m_Add(m_Value(), m_ConstantInt())) &&
      of(I->getOperand(1)) == Number)
    return {I->getOperand(0)};
  if (Own == Mixture)
    return {};
  if (auto *Choice = dyn_cast<SelectInst>(I))
    return {Choice->getTrueValue(), Choice->getFalseValue()};
  if (isa<PHINode, TruncInst, ZExtInst, SExtInst>(I))
    return SmallVector<Value *, 2>(I->operand_values());

  const unsigned Opcode = I->getOpcode();
  const bool ChangesBits =
      Opcode == Instruction::Or || Opcode == Instruction::Xor;
  if (Opcode != Instruction::Add && Opcode != Instruction::Sub &&
      !roundsDown(I) && !(ChangesBits && Own == Address))
    return {};
  const Role Left = of(I->getOperand(0)), Right = of(I->getOperand(1));
  if (Left == Right || (Right > Left && Opcode == Instruction::Sub))
    return {};
  return {I->getOperand(Right > Left)};
}

} // namespace cudasan::ptx
