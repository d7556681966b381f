// Describes the shared memory that a wgmma reads, from its descriptors.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ProductOperands.h"

#include "Analysis/LinearForm.h"
#include "Analysis/StaticObject.h"
#include "Instrumentation/Core/Marker.h"
#include "Instrumentation/Core/Threads.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

/// Stands for the pointer at an operand's start. One that stays has no origin,
/// and goes with its marker.
constexpr StringLiteral PlaceholderText = "//cudasan operand";
/// A descriptor has so many of an address's bits.
constexpr unsigned AddressBits = 18;
constexpr uint32_t AddressMask = (1U << AddressBits) - 1;

Value *emitPlaceholder(IRBuilderBase &Builder, Value *Descriptor) {
  CallInst *Call = Builder.CreateCall(
      InlineAsm::get(
          FunctionType::get(Builder.getPtrTy(NVPTXAS::ADDRESS_SPACE_SHARED),
                            Descriptor->getType(), /*isVarArg=*/false),
          PlaceholderText, "=l,l", /*hasSideEffects=*/false),
      Descriptor);
  Call->setDoesNotAccessMemory();
  Call->setDoesNotThrow();
  Call->addFnAttr(Attribute::WillReturn);
  return Call;
}

/// Null unless \p M is on a placeholder.
Value *descriptorBehind(Marker M) {
  auto *Call = M.isBound() ? nullptr : dyn_cast<CallInst>(M.pointer());
  auto *Asm = Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
  return Asm && Asm->getAsmString() == PlaceholderText ? Call->getArgOperand(0)
                                                       : nullptr;
}

/// A loop over K reads its operands through `desc`, `desc + 2`, `desc + 4` and
/// so on. This spells their addresses as constant offsets from the first, so
/// that they share one check.
class OperandStarts {
public:
  Value *emitFor(Marker M) {
    if (M.call().getParent() != std::exchange(Block, M.call().getParent()))
      Earlier.clear();
    IRBuilder<> Builder(&M.call());
    Value *Descriptor = withSameAddress(descriptorBehind(M));
    LinearForm Form = LinearForm::ofSmall(Descriptor, Block->getDataLayout());
    for (const auto &[OtherForm, OtherStart] : Earlier) {
      const int64_t Distance =
          SignExtend64<AddressBits>((Form.Constant - OtherForm.Constant) << 4);
      if (std::abs(Distance) <= FurthestNeighbour &&
          Form.hasSameTerms(OtherForm))
        return Builder.CreateAdd(
            OtherStart, ConstantInt::getSigned(Builder.getInt32Ty(), Distance));
    }
    Value *Start = Builder.CreateAnd(
        Builder.CreateShl(Builder.CreateTrunc(Descriptor, Builder.getInt32Ty()),
                          4),
        AddressMask);
    Earlier.emplace_back(std::move(Form), Start);
    return Start;
  }

private:
  /// CUTLASS steps only the lower half of a descriptor, as a 32-bit integer.
  static Value *withSameAddress(Value *Descriptor) {
    Value *Lower = nullptr;
    const APInt *Upper = nullptr;
    return match(Descriptor, m_Or(m_ZExt(m_Value(Lower)), m_APInt(Upper))) &&
                   Lower->getType()->isIntegerTy(32) &&
                   Upper->countr_zero() >= AddressBits
               ? Lower
               : Descriptor;
  }

  /// The field wraps round at 256 KiB, and shared memory ends by 228 KiB. So a
  /// step of this size cannot wrap from one valid address to another.
  static constexpr int64_t FurthestNeighbour = 16 << 10;

  BasicBlock *Block = nullptr;
  SmallVector<std::pair<LinearForm, Value *>> Earlier;
};

/// All `extern __shared__` arrays start at one address, so one stands for all.
SmallVector<StaticObject> sharedVariablesOf(Function &F) {
  SmallSetVector<Constant *, 16> Used;
  auto AddOperandsOf = [&](User &By) {
    for (Value *Each : By.operand_values())
      if (isa<ConstantExpr, ConstantAggregate, GlobalVariable>(Each))
        Used.insert(cast<Constant>(Each));
  };
  for_each(instructions(F), AddOperandsOf);
  SmallVector<StaticObject> Variables;
  bool HasDynamic = false;
  for (size_t I = 0; I < Used.size(); ++I) {
    auto *Variable = dyn_cast<GlobalVariable>(Used[I]);
    if (!Variable)
      AddOperandsOf(*Used[I]);
    else if (Variable->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED &&
             (!Variable->isDeclaration() || !std::exchange(HasDynamic, true)))
      Variables.push_back(*StaticObject::behind(Variable, F.getDataLayout()));
  }
  return Variables;
}

/// Copies \p M to the nearest variable that does not start after \p Start.
/// Unless \p AreAll, the operand has to start within it to be checked.
void place(Marker M, Value *Start, ArrayRef<StaticObject> Variables,
           bool AreAll) {
  IRBuilder<> Builder(&M.call());
  Value *Nearest = nullptr, *Least = nullptr,
        *StartsWithin = Builder.getFalse();
  for (const StaticObject &Each : Variables) {
    Value *Offset = Builder.CreateSub(
        Start, Builder.CreateAnd(
                   Builder.CreatePtrToInt(Each.base(), Builder.getInt32Ty()),
                   AddressMask));
    Value *Base = Builder.CreateAddrSpaceCast(Each.base(), Builder.getPtrTy());
    Value *IsNearer = Least ? Builder.CreateICmpULT(Offset, Least) : nullptr;
    Nearest = Least ? Builder.CreateSelect(IsNearer, Base, Nearest) : Base;
    Least = Least ? Builder.CreateSelect(IsNearer, Offset, Least) : Offset;
    if (!AreAll)
      StartsWithin =
          Builder.CreateOr(Builder.CreateICmpULT(
                               Builder.CreateZExt(Offset, Builder.getInt64Ty()),
                               Each.emitSize(Builder)),
                           StartsWithin);
  }
  M.copyOn(Builder.CreatePtrAdd(
               Nearest, Builder.CreateSExt(Least, Builder.getInt64Ty())),
           AreAll ? M.size()
                  : Builder.CreateSelect(StartsWithin, M.size(),
                                         Builder.getInt64(0)));
}

} // namespace

// The operand is made of core matrices, each of eight 16-byte rows, of which
// two lie along K. The size reaches to the end of the last. A swizzle only
// permutes bytes within a row of the pattern. Keep this in step with
// runtime/device/Hopper/Products.h.
MemoryAccess describeProductOperand(const AsyncOperation &Operation,
                                    const ProductOperand &Read) {
  IRBuilder<> Builder(Operation.At);
  auto Field = [&](unsigned First, uint32_t Mask) {
    return Builder.CreateAnd(
        Builder.CreateTrunc(Builder.CreateLShr(Read.Descriptor, First),
                            Builder.getInt32Ty()),
        Mask);
  };
  auto BytesAt = [&](unsigned First) {
    return Builder.CreateShl(Field(First, AddressMask >> 4), 4);
  };
  Value *Leading = BytesAt(16), *Stride = BytesAt(32), *Mode = Field(62, 3);
  Value *Piece = Builder.getInt32(16);
  Value *LastCore = Builder.getInt32(Read.Rows / 8 - 1);
  Value *AlongRows = Builder.CreateMul(LastCore, Stride);
  Value *Unswizzled = Builder.CreateAdd(Builder.CreateAdd(AlongRows, Leading),
                                        Builder.getInt32(7 * 16));

  // Modes 1, 2 and 3 have rows of 8, 4 and 2 pieces.
  Value *WidthShift = Builder.CreateSub(Builder.getInt32(4), Mode);
  Value *Pitch = Builder.CreateShl(Piece, WidthShift);
  Value *WithinRow =
      Builder.CreateAnd(Builder.CreateMul(LastCore, Piece),
                        Builder.CreateSub(Pitch, Builder.getInt32(1)));
  Value *Transposed = Builder.CreateAdd(
      Builder.CreateAdd(WithinRow, Stride),
      Builder.CreateMul(Builder.CreateLShr(LastCore, WidthShift), Leading));
  Value *Swizzled = Builder.CreateAdd(
      Builder.CreateSelect(Read.IsTransposed, Transposed,
                           Builder.CreateAdd(AlongRows, Piece)),
      Builder.CreateMul(Pitch, Builder.getInt32(7)));

  Value *Size = Builder.CreateAdd(
      Builder.CreateSelect(Builder.CreateIsNull(Mode), Unswizzled, Swizzled),
      Piece);
  if (Operation.Runs != Builder.getTrue())
    Size = Builder.CreateSelect(Operation.Runs, Size, Builder.getInt32(0));
  return {Operation.At, AccessKind::Read,
          emitPlaceholder(Builder, Read.Descriptor), Size};
}

void placeProductOperands(Function &F) {
  const auto Markers =
      to_vector(make_filter_range(Marker::allIn(F), descriptorBehind));
  if (Markers.empty())
    return;
  const SmallVector<StaticObject> Variables = sharedVariablesOf(F);
  if (Variables.empty())
    return;
  const bool AreAll = runsOnlyItsOwnCode(F);
  OperandStarts Starts;
  for (const Marker M : Markers)
    place(M, Starts.emitFor(M), Variables, AreAll);
  // Code is erased only at the end, since `Starts` remembers values.
  for (Marker M : Markers)
    M.erase();
}

} // namespace cudasan
