// Has host code tell the runtime of accesses that may race with queued work.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Only a call, or a volatile or atomic access, can order a thread with a
// stream. So the accesses between two of those share one test of the watch
// table. An innermost loop with none of those is tested once, ahead of it, and
// has a copy that tells the runtime. The usual copy is optimised as in a plain
// build.

#include "WatchHost.h"
#include "FileTransfers.h"
#include "Instrumentation/Core/HostHook.h"
#include "Instrumentation/Core/LoopCopy.h"
#include "cudasan/ABI/HostWatch.h"

#include "llvm/Analysis/DomTreeUpdater.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace cudasan {
namespace {

using abi::HostAccess;

struct WatchedAccess {
  Instruction *At;
  Value *Pointer, *Size;
  HostAccess Kind;

  Value *base() const {
    return const_cast<Value *>(getUnderlyingObjectAggressive(Pointer));
  }
};
using WatchedAccesses = SmallVector<WatchedAccess, 8>;

bool comparesMemory(const CallBase &Call) {
  return Call.arg_size() == 3 &&
         is_contained({"memcmp", "bcmp"}, Call.getCalledOperand()->getName());
}

bool mayOrder(const Instruction &I) {
  if (auto *Call = dyn_cast<CallBase>(&I))
    return !isa<IntrinsicInst>(I) && !Call->doesNotAccessMemory() &&
           !comparesMemory(*Call);
  return I.isAtomic() || I.isVolatile();
}

/// cudaHostRegister may pin a variable, though a local one is not worth a test.
bool mayBeUsedByDevice(const WatchedAccess &Access) {
  const Value *Base = Access.base();
  auto *Variable = dyn_cast<GlobalVariable>(Base);
  return !Access.Pointer->getType()->getPointerAddressSpace() &&
         !isa<AllocaInst>(Base) &&
         !(Variable && (Variable->isConstant() || Variable->isThreadLocal()));
}

void addAccessesOf(Instruction &I, WatchedAccesses &To) {
  const auto Add = [&](Value *Pointer, Value *Size, HostAccess Kind) {
    if (const WatchedAccess New = {&I, Pointer, Size, Kind};
        mayBeUsedByDevice(New))
      To.push_back(New);
  };
  auto *Call = dyn_cast<CallInst>(&I);
  if (I.hasMetadata(LLVMContext::MD_nosanitize))
    return;
  if (isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(I)) {
    const TypeSize Bytes =
        I.getDataLayout().getTypeStoreSize(I.getAccessType());
    Value *Size = ConstantInt::get(Type::getInt64Ty(I.getContext()),
                                   Bytes.getKnownMinValue());
    Value *Pointer = I.getOperand(isa<StoreInst>(I));
    if (!mayOrder(I))
      Add(Pointer, Size,
          isa<StoreInst>(I) ? HostAccess::Write : HostAccess::Read);
    else if (!I.use_empty())
      Add(Pointer, Size, HostAccess::Poll);
  } else if (auto *Block = dyn_cast<MemIntrinsic>(&I); Block && !mayOrder(I)) {
    if (auto *Copy = dyn_cast<MemTransferInst>(Block))
      Add(Copy->getRawSource(), Copy->getLength(), HostAccess::Read);
    Add(Block->getRawDest(), Block->getLength(), HostAccess::Write);
  } else if (Call && comparesMemory(*Call)) {
    for (const unsigned Side : {0, 1})
      Add(Call->getArgOperand(Side), Call->getArgOperand(2), HostAccess::Read);
  }
}

/// Each file defines it, since one without kernels may be linked without the
/// runtime.
GlobalVariable &watchTablePointer(Module &M) {
  if (GlobalVariable *Found = M.getNamedGlobal(abi::WatchTableName))
    return *Found;
  const auto Define = [&](Constant *Value, const Twine &Name) {
    auto *New = new GlobalVariable(M, Value->getType(), /*isConstant=*/false,
                                   GlobalValue::WeakAnyLinkage, Value, Name);
    New->setVisibility(GlobalValue::HiddenVisibility);
    New->setComdat(M.getOrInsertComdat(abi::WatchTableName));
    New->setNoSanitizeMetadata();
    return New;
  };
  Type *Table =
      ArrayType::get(Type::getInt8Ty(M.getContext()), abi::WatchTableSize);
  return *Define(Define(Constant::getNullValue(Table),
                        Twine(abi::WatchTableName) + "_of_zeros"),
                 abi::WatchTableName);
}

/// Whether any of \p Accesses, which are all polls or all not, is to be told.
Value *emitIsWatched(IRBuilderBase &Builder, ArrayRef<WatchedAccess> Accesses) {
  const auto Load = [&](Type *Of, Value *From) {
    LoadInst *New = Builder.CreateLoad(Of, From);
    New->setNoSanitizeMetadata();
    return New;
  };
  Value *Table = Load(Builder.getPtrTy(),
                      &watchTablePointer(*Accesses[0].At->getModule()));
  Value *Bits = nullptr;
  SmallPtrSet<Value *, 8> Bases;
  for (const WatchedAccess &Each : Accesses) {
    if (!Bases.insert(Each.base()).second)
      continue;
    // Ahead of a loop, a pointer that the loop never uses may be poison.
    Value *Address = Builder.CreateFreeze(
        Builder.CreatePtrToInt(Each.base(), Builder.getInt64Ty()));
    Value *Index = Builder.CreateAnd(
        Builder.CreateLShr(Address, abi::WatchShift), abi::WatchTableSize - 1);
    Value *Own = Load(Builder.getInt8Ty(), Builder.CreatePtrAdd(Table, Index));
    Bits = Bits ? Builder.CreateOr(Bits, Own) : Own;
  }
  return Builder.CreateIsNotNull(Builder.CreateAnd(
      Bits,
      Accesses[0].Kind == HostAccess::Poll ? abi::MayHoldFlag : abi::IsInUse));
}

/// An access that has left its loop has no line. The code before it at least
/// tells its function.
DebugLoc locationOf(const Instruction &Access) {
  for (const Instruction *I = &Access; I; I = I->getPrevNode())
    if (const DILocation *Place = I->getDebugLoc())
      return I == &Access
                 ? Place
                 : DILocation::get(Place->getContext(), 0, 0, Place->getScope(),
                                   Place->getInlinedAt());
  return {};
}

/// Only the runtime sets bits of the table, so the hook is there.
void emitTell(IRBuilderBase &Builder, const WatchedAccess &Access) {
  Builder.SetCurrentDebugLocation(locationOf(*Access.At));
  Type *Word = Builder.getInt64Ty();
  emitHostCall(Builder, abi::HostAccessName,
               {Builder.CreatePtrToInt(Access.Pointer, Word),
                Builder.CreateZExtOrTrunc(Access.Size, Word),
                Builder.getInt64(static_cast<uint64_t>(Access.Kind))});
}

void watchRun(ArrayRef<WatchedAccess> Run, Instruction &Before) {
  IRBuilder<> Builder(&Before);
  enterUnlikelyBlock(Builder, emitIsWatched(Builder, Run));
  for (const WatchedAccess &Each : Run)
    emitTell(Builder, Each);
}

/// The first byte that \p Access may make in \p L, and how many follow.
std::optional<std::pair<const SCEV *, const SCEV *>>
rangeOf(const WatchedAccess &Access, const Loop &L, ScalarEvolution &Values) {
  Type *Word = Type::getInt64Ty(Access.At->getContext());
  const SCEV *First =
      Values.getPtrToIntExpr(Values.getSCEV(Access.Pointer), Word);
  const SCEV *Size =
      Values.getTruncateOrZeroExtend(Values.getSCEV(Access.Size), Word);
  if (isa<SCEVCouldNotCompute>(First) || !Values.isLoopInvariant(Size, &L))
    return std::nullopt;
  if (Values.isLoopInvariant(First, &L))
    return std::pair(First, Size);
  auto *Series = dyn_cast<SCEVAddRecExpr>(First);
  const SCEV *Repeats = Values.getSymbolicMaxBackedgeTakenCount(&L);
  if (!Series || Series->getLoop() != &L || !Series->isAffine() ||
      isa<SCEVCouldNotCompute>(Repeats))
    return std::nullopt;
  const SCEV *Last = Series->evaluateAtIteration(Repeats, Values);
  const SCEV *Low = Values.getUMinExpr(Series->getStart(), Last),
             *High = Values.getUMaxExpr(Series->getStart(), Last);
  return std::pair(Low,
                   Values.getAddExpr(Values.getMinusSCEV(High, Low), Size));
}

/// Whether \p L can run without telling of \p Accesses. It is emitted at the
/// end of the loop's preheader, where \p Builder stays.
Value *emitIsQuiet(IRBuilderBase &Builder, ArrayRef<WatchedAccess> Accesses,
                   const Loop &L, LoopInfo &Loops, DominatorTree &Dominators,
                   ScalarEvolution &Values) {
  Value *IsWatched = emitIsWatched(Builder, Accesses);
  Instruction *End = &*Builder.GetInsertPoint();
  SCEVExpander Expander(Values, "range");
  SmallVector<std::pair<const SCEV *, const SCEV *>> Ranges;
  for (const WatchedAccess &Each : Accesses) {
    const auto Range = rangeOf(Each, L, Values);
    if (!Range || !Expander.isSafeToExpandAt(Range->first, End) ||
        !Expander.isSafeToExpandAt(Range->second, End))
      return Builder.CreateNot(IsWatched);
    Ranges.push_back(*Range);
  }

  BasicBlock *Unwatched = End->getParent();
  DomTreeUpdater Updates(Dominators, DomTreeUpdater::UpdateStrategy::Eager);
  Instruction *Asking = SplitBlockAndInsertIfThen(
      IsWatched, End, /*Unreachable=*/false,
      MDBuilder(End->getContext()).createUnlikelyBranchWeights(), &Updates,
      &Loops);
  Builder.SetInsertPoint(Asking);
  Value *AreFree = Builder.getTrue();
  for (const auto &[Access, Range] : zip_equal(Accesses, Ranges)) {
    const auto Emit = [&](const SCEV *Part) {
      return Builder.CreateFreeze(
          Expander.expandCodeFor(Part, nullptr, Asking));
    };
    AreFree = Builder.CreateAnd(
        AreFree, emitHostQuestion(
                     Builder, abi::HostRangeIsFreeName,
                     {Emit(Range.first), Emit(Range.second),
                      Builder.getInt64(static_cast<uint64_t>(Access.Kind))}));
  }
  Builder.SetInsertPoint(End);
  PHINode *IsQuiet = Builder.CreatePHI(Builder.getInt1Ty(), 2);
  IsQuiet->addIncoming(Builder.getTrue(), Unwatched);
  IsQuiet->addIncoming(AreFree, Asking->getParent());
  return IsQuiet;
}

/// Adds the loop to \p Done, unless each iteration needs its own test.
void watchAheadOf(Loop &L, LoopInfo &Loops, DominatorTree &Dominators,
                  ScalarEvolution &Values,
                  SmallPtrSetImpl<BasicBlock *> &Done) {
  if (!L.isInnermost() || !L.isSafeToClone())
    return;
  simplifyLoop(&L, &Dominators, &Loops, &Values, nullptr, nullptr,
               /*PreserveLCSSA=*/false);
  if (!L.isInnermost() || !L.isLoopSimplifyForm())
    return;
  WatchedAccesses Accesses;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      if (mayOrder(I) || I.isEHPad())
        return;
      addAccessesOf(I, Accesses);
    }
  if (Accesses.empty() || any_of(Accesses, [&](const WatchedAccess &Each) {
        return !L.isLoopInvariant(Each.base());
      }))
    return;
  formLCSSA(L, Dominators, &Loops, &Values);

  IRBuilder<> Builder(L.getLoopPreheader()->getTerminator());
  Value *IsQuiet = emitIsQuiet(Builder, Accesses, L, Loops, Dominators, Values);
  Values.forgetTopmostLoop(&L);
  ValueToValueMapTy Copies;
  Loop &Copy = addLoopCopy(L, Builder, IsQuiet, Loops, Dominators, Copies);
  for (BasicBlock *Block : Copy.blocks())
    for (Instruction &I : *Block) {
      WatchedAccesses Own;
      addAccessesOf(I, Own);
      Builder.SetInsertPoint(&I);
      for (const WatchedAccess &Each : Own)
        emitTell(Builder, Each);
    }
  Values.forgetBlockAndLoopDispositions();
  Done.insert_range(L.blocks());
  Done.insert_range(Copy.blocks());
}

void watchBlock(BasicBlock &Block) {
  std::vector<std::pair<WatchedAccesses, Instruction *>> Runs;
  WatchedAccesses Run;
  for (Instruction &I : Block) {
    // Nothing may come between such a call and its return.
    auto *Call = dyn_cast<CallInst>(&I);
    const bool IsLast = I.isTerminator() || (Call && Call->isMustTailCall());
    if (!Run.empty() && (IsLast || mayOrder(I)))
      Runs.emplace_back(std::exchange(Run, {}), &I);
    if (IsLast)
      break;
    addAccessesOf(I, Run);
    if (!Run.empty() && mayOrder(I))
      Runs.emplace_back(std::exchange(Run, {}), I.getNextNode());
  }
  for (const auto &[Each, Before] : Runs)
    watchRun(Each, *Before);
}

/// Through a pipe or a socket, the call may itself hand the buffer from one
/// thread to another. So a buffer that is filled counts after the call, and one
/// that is written out counts before it.
void watchTransfer(CallBase &Call) {
  const std::optional<FileTransfer> Transfer = FileTransfer::of(Call);
  if (!Transfer || Call.isMustTailCall())
    return;
  WatchedAccess Access = {&Call, Transfer->buffer(), nullptr,
                          Transfer->fills() ? HostAccess::Write
                                            : HostAccess::Read};
  if (!mayBeUsedByDevice(Access))
    return;
  Instruction *Before = Transfer->fills() ? Call.getNextNode() : &Call;
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call); Invoke && !Before)
    Before = &*SplitEdge(Invoke->getParent(), Invoke->getNormalDest())
                   ->getFirstInsertionPt();
  IRBuilder<> Builder(Before);
  Access.Size = Transfer->emitSize(Builder);
  watchRun(Access, *Before);
}

} // namespace

void watchHostAccesses(Function &F, FunctionAnalysisManager &Analyses) {
  // The link takes a file without it to be unwatched.
  watchTablePointer(*F.getParent());
  SmallPtrSet<BasicBlock *, 16> Done;
  if (!F.hasOptNone()) {
    LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
    for (Loop *Each : Loops.getLoopsInPreorder())
      watchAheadOf(*Each, Loops, Analyses.getResult<DominatorTreeAnalysis>(F),
                   Analyses.getResult<ScalarEvolutionAnalysis>(F), Done);
  }
  for (BasicBlock *Block : to_vector(make_pointer_range(F)))
    if (!Done.contains(Block))
      watchBlock(*Block);
  for (Instruction *I : to_vector(make_pointer_range(instructions(F))))
    if (auto *Call = dyn_cast<CallBase>(I))
      watchTransfer(*Call);
  F.removeFnAttr(Attribute::Memory);
}

} // namespace cudasan
