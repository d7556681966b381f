// Fills new local, shared and heap memory with abi::Poison.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Poison.h"

#include "Analysis/PointerBase.h"
#include "Instrumentation/Core/DeviceRuntime.h"
#include "Instrumentation/Core/Findings.h"
#include "Instrumentation/Core/HeapCalls.h"
#include "cudasan/ABI/Values.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cudasan {
namespace {

constexpr StringLiteral SiteComment = " // poison of ",
                        NumberMetadata = "cudasan.number";

/// Opaque to the optimiser, which deletes it with a store that is overwritten.
/// \p Offset is that of the scalar in its variable.
Value *emitPoison(IRBuilderBase &Builder, Type *Scalar, uint64_t Offset,
                  SiteTable::Chain Site) {
  // PTX has no registers of 8 bits.
  const unsigned Bits = Scalar->getPrimitiveSizeInBits(),
                 Held = std::max(Bits, 16U);
  const APInt Pattern = APInt::getSplat(64, APInt(32, abi::Poison))
                            .rotr(Offset % abi::WordSize * CHAR_BIT)
                            .trunc(Held);
  CallInst *Call = Builder.CreateCall(
      InlineAsm::get(FunctionType::get(Builder.getIntNTy(Held), false),
                     formatv("mov.b{0} $0, {1};{2}{3}\n", Held,
                             Pattern.getZExtValue(), SiteComment, Site)
                         .str(),
                     Held == 16   ? "=h"
                     : Held == 32 ? "=r"
                                  : "=l",
                     /*hasSideEffects=*/false));
  Call->setDoesNotAccessMemory();
  Call->setDoesNotThrow();
  Call->addFnAttr(Attribute::WillReturn);
  return Builder.CreateTruncOrBitCast(Call, Scalar);
}

const Value *withoutCast(const Value *V) {
  while (isa<BitCastInst, TruncInst>(V))
    V = cast<Instruction>(V)->getOperand(0);
  return V;
}

bool hasInitializer(AllocaInst &Variable, const DominatorTree &Dominators) {
  return any_of(Variable.users(), [&](User *Store) {
    return isa<StoreInst>(Store) &&
           getLoadStorePointerOperand(Store) == &Variable &&
           all_of(Variable.users(), [&](User *By) {
             return By == Store || isa<LifetimeIntrinsic>(By) ||
                    Dominators.dominates(Store, cast<Instruction>(By));
           });
  });
}

/// The scalars that \p Declared is made of, in order, as offsets. Pointers
/// would lose their bounds.
void listScalars(Type *Declared, uint64_t Offset, const DataLayout &Layout,
                 SmallVectorImpl<std::pair<Type *, uint64_t>> &Found) {
  if (auto *Struct = dyn_cast<StructType>(Declared)) {
    // Its members differ in how they are cut into registers.
    if (Struct->hasName() && Struct->getName().starts_with("union."))
      return;
    for (const auto [Index, Member] : enumerate(Struct->elements()))
      // Clang spells padding as an array of bytes.
      if (!Member->isArrayTy() ||
          !Member->getArrayElementType()->isIntegerTy(8))
        listScalars(Member,
                    Offset +
                        Layout.getStructLayout(Struct)->getElementOffset(Index),
                    Layout, Found);
  } else if (auto *Array = dyn_cast<ArrayType>(Declared)) {
    for (const uint64_t Index : seq(Array->getNumElements()))
      listScalars(Array->getElementType(),
                  Offset +
                      Index * Layout.getTypeAllocSize(Array->getElementType()),
                  Layout, Found);
  } else if ((Declared->isIntegerTy() || Declared->isFloatingPointTy()) &&
             is_contained({8U, 16U, 32U, 64U},
                          Declared->getScalarSizeInBits())) {
    Found.emplace_back(Declared, Offset);
  }
}

void poisonLocal(AllocaInst &Variable, Instruction &Start, ModuleState &State) {
  // So small a variable is likely to go to registers, which a loop would delay.
  constexpr uint64_t MostUnrolledBytes = 512;
  const DataLayout &Layout = Variable.getDataLayout();
  const uint64_t Size = Layout.getTypeAllocSize(Variable.getAllocatedType());
  const SiteTable::Chain Site =
      describeFinding(abi::Finding::Uninitialized, Start, State, "",
                      StaticObject::behind(&Variable, Layout));
  Variable.setAlignment(std::max(Variable.getAlign(), Align(abi::WordSize)));
  IRBuilder<> Builder(Start.getNextNode());
  if (Size <= MostUnrolledBytes) {
    SmallVector<std::pair<Type *, uint64_t>> Scalars;
    listScalars(Variable.getAllocatedType(), 0, Layout, Scalars);
    for (const auto &[Scalar, Offset] : Scalars)
      Builder.CreateAlignedStore(
          emitPoison(Builder, Scalar, Offset, Site),
          Offset ? Builder.CreateConstInBoundsGEP1_64(Builder.getInt8Ty(),
                                                      &Variable, Offset)
                 : &Variable,
          commonAlignment(Variable.getAlign(), Offset));
  } else {
    Value *Word = emitPoison(Builder, Builder.getInt32Ty(), 0, Site);
    const auto [Body, Index] = SplitBlockAndInsertSimpleForLoop(
        Builder.getInt32(Size / abi::WordSize), Builder.GetInsertPoint());
    Builder.SetInsertPoint(Body);
    Builder.CreateStore(
        Word, Builder.CreateInBoundsGEP(Word->getType(), &Variable, Index));
  }
}

void findSharedVariables(Value *V, SetVector<GlobalVariable *> &Found) {
  if (auto *Variable = dyn_cast<GlobalVariable>(V);
      Variable && Variable->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED)
    Found.insert(Variable);
  else if (auto *Expression = dyn_cast<ConstantExpr>(V))
    for (Value *Part : Expression->operands())
      findSharedVariables(Part, Found);
}

bool isInitializedWithPoison(GlobalVariable &Variable) {
  if (!Variable.hasInitializer() || Variable.getName().starts_with("__cudasan"))
    return false;
  Constant *Initial = Variable.getInitializer();
  if (Initial->isNullValue() || isa<UndefValue>(Initial))
    return false;
  const DataLayout &Layout = Variable.getDataLayout();
  const uint64_t Words =
      Layout.getTypeAllocSize(Initial->getType()) / abi::WordSize;
  Constant *Poison =
      ConstantInt::get(Type::getInt32Ty(Variable.getContext()), abi::Poison);
  return any_of(seq(Words), [&](uint64_t Word) {
    return ConstantFoldLoadFromConst(Initial, Poison->getType(),
                                     APInt(64, Word * abi::WordSize),
                                     Layout) == Poison;
  });
}

} // namespace

void poisonLocals(Function &F, ModuleState &State) {
  const DominatorTree Dominators(F);
  SmallVector<Instruction *> Starts;
  for (Instruction &I : instructions(F)) {
    // In PTX, a struct's members and padding are copied as numbers too.
    if (isa<LoadInst>(I) && !State.Opts.LiftedFrom && !isInLibrary(I, State) &&
        !I.getName().starts_with("bf.load") && !I.getType()->isVectorTy())
      I.setMetadata(NumberMetadata, MDNode::get(F.getContext(), {}));
    auto *Lifetime = dyn_cast<LifetimeIntrinsic>(&I);
    if (!Lifetime || isInLibrary(I, State) ||
        isIgnoredAt(I, Checker::Init, State))
      continue;
    auto *Variable = dyn_cast<AllocaInst>(I.getOperand(0));
    // Clang's temporaries have a dot in their names.
    if (Lifetime->getIntrinsicID() == Intrinsic::lifetime_start && Variable &&
        !Variable->getName().contains('.') &&
        !hasInitializer(*Variable, Dominators))
      Starts.push_back(&I);
  }
  for (Instruction *Start : Starts)
    poisonLocal(*cast<AllocaInst>(Start->getOperand(0)), *Start, State);
}

std::optional<SiteTable::Chain> declarationBehind(const Value &V) {
  auto *Call = dyn_cast<CallInst>(&V);
  auto *Asm = Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
  StringRef Text = Asm ? Asm->getAsmString().split(SiteComment).second : "";
  SiteTable::Chain Site = 0;
  return Text.consumeInteger(10, Site) ? std::nullopt : std::optional(Site);
}

bool isPoisonOfDeclaration(const Value &V) {
  return declarationBehind(*withoutCast(&V)).has_value();
}

std::optional<SiteTable::Chain> declarationOfScalar(const Value &Variable) {
  auto *Local = dyn_cast<AllocaInst>(&Variable);
  if (Local && Local->getAllocatedType()->isSingleValueType())
    for (const User *By : Local->users())
      if (auto *Store = dyn_cast<StoreInst>(By);
          Store && isPoisonOfDeclaration(*Store->getValueOperand()))
        return declarationBehind(*withoutCast(Store->getValueOperand()));
  return std::nullopt;
}

bool readsNumber(const Instruction &I) { return I.hasMetadata(NumberMetadata); }

void announcePoisonInVariables(Module &M) {
  if (none_of(M.globals(), isInitializedWithPoison))
    return;
  for (Function &Kernel : make_filter_range(M, isCheckedKernel)) {
    IRBuilder<> Builder(&*Kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    runtime::emitCheckerCall(Builder, "distrust_poison", {});
  }
}

void poisonSharedMemory(Function &Kernel, const Reachability &Calls) {
  // Naming any other would add it to the kernel's shared memory.
  SetVector<GlobalVariable *> Variables;
  for (Function *F : Calls.directlyFrom(&Kernel))
    for (Instruction &I : instructions(F))
      for (Value *Operand : I.operands())
        findSharedVariables(Operand, Variables);
  if (Variables.empty())
    return;

  IRBuilder<> Builder(&*Kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Value *Index = Builder.getInt32(0), *Count = Builder.getInt32(1);
  for (const auto &[Position, Extent] :
       {std::pair(Intrinsic::nvvm_read_ptx_sreg_tid_x,
                  Intrinsic::nvvm_read_ptx_sreg_ntid_x),
        {Intrinsic::nvvm_read_ptx_sreg_tid_y,
         Intrinsic::nvvm_read_ptx_sreg_ntid_y},
        {Intrinsic::nvvm_read_ptx_sreg_tid_z,
         Intrinsic::nvvm_read_ptx_sreg_ntid_z}}) {
    Index = Builder.CreateAdd(
        Builder.CreateMul(Builder.CreateIntrinsic(Position, {}), Count), Index);
    Count = Builder.CreateMul(Builder.CreateIntrinsic(Extent, {}), Count);
  }
  for (GlobalVariable *Variable : Variables)
    if (const auto Object =
            StaticObject::behind(Variable, Kernel.getDataLayout()))
      runtime::emitCheckerCall(Builder, "poison",
                               {emitAddress(Builder, Variable),
                                Object->emitSize(Builder), Index, Count});
  markAsOwn(*Builder.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_all,
                                     Builder.getInt32(0)));
}

void poisonHeapBlocks(Function &F) {
  for (Instruction &I : make_filter_range(instructions(F), isHeapCall))
    if (IRBuilder<> Builder(I.getNextNode()); !I.getType()->isVoidTy())
      runtime::emitCheckerCall(Builder, "poison",
                               {emitAddress(Builder, &I), I.getOperand(0),
                                Builder.getInt32(0), Builder.getInt32(1)});
}

} // namespace cudasan
