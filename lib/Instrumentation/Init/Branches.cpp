// Emits the kernel's tests, and the branch that ends each stretch.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Branches.h"

#include "Analysis/Synchronization.h"
#include "Filters.h"
#include "Instrumentation/Core/HiddenArguments.h"
#include "Programs.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

using abi::Operation;

bool mayMeetNotes(const Step &S) {
  return S.Does == Operation::Send || S.Does == Operation::Receive ||
         S.IsInBlock;
}

bool loadsGlobal(const Step &S) {
  return S.Does == Operation::Load && S.Reads.Global;
}

bool watchesLines(const Step &S) { return !S.Lines.empty(); }

/// Where lanes have to run a stretch together, one is enough to need it.
Value *emitInAnyLane(IRBuilderBase &Builder, const Stretch &Own, Value *Needs) {
  if (!Own.Lanes)
    return Needs;
  Value *Vote = Builder.CreateIntrinsic(Intrinsic::nvvm_vote_any_sync,
                                        {Own.Lanes.Of, Needs});
  markAsOwn(*cast<Instruction>(Vote));
  return Vote;
}

/// Whether any of \p Steps may have written a word that the runtime has to know
/// about. It takes a load or two for each, so it is off the kernel's main path.
Value *emitSecondLook(IRBuilderBase &Builder, ArrayRef<Step> Steps) {
  Value *Any = Builder.getInt64(0);
  auto Ask = [&](StringRef Helper, const Scalar &Base, int32_t Distance) {
    Value *Address =
        Builder.CreateAdd(Base.emit(Builder), Builder.getInt64(Distance));
    Any = Builder.CreateOr(runtime::emitCheckerCall(Builder, Helper, Address),
                           Any);
  };
  SmallDenseSet<std::pair<Value *, int32_t>> Lines;
  for (const Step &S : Steps) {
    if (S.Means == Hit::ReadsBack)
      Ask("stored_byte_matters", S.X, S.Constant);
    for (const int32_t Distance : S.Lines)
      if (Lines.insert({S.X.Of, Distance}).second)
        Ask("parts_in_line", S.X, Distance);
  }
  return Builder.CreateIsNotNull(Any);
}

/// What \p Builder emits from now on runs only if \p Condition holds.
void continueIf(IRBuilderBase &Builder, Value *Condition) {
  const DebugLoc Line = Builder.getCurrentDebugLocation();
  Builder.SetInsertPoint(SplitBlockAndInsertIfThen(
      Condition, Builder.GetInsertPoint(), /*Unreachable=*/false));
  Builder.SetCurrentDebugLocation(Line);
}

class BranchEmitter {
public:
  BranchEmitter(Trail &Path, uint32_t Kernel)
      : Path(Path), F(Path.F), Kernel(Kernel),
        Stretches(cutIntoStretches(Path)),
        Table(writePrograms(Path, Stretches, Kernel)), Builder(F.getContext()) {
  }

  void run() {
    // Each test goes before the instruction that now follows its step.
    std::vector<Instruction *> Places;
    Places.reserve(Path.Steps.size());
    for (const Step &S : Path.Steps)
      Places.push_back(S.IsBefore ? S.At : S.At->getNextNode());
    const SmallVector<Instruction *> Meetings(
        make_pointer_range(make_filter_range(instructions(F), synchronizes)));

    Builder.SetInsertPoint(F.getEntryBlock().begin());
    Mode = Builder.CreateAlloca(Builder.getInt32Ty());
    Frame = Builder.CreateAlloca(ArrayType::get(
        Builder.getInt64Ty(), divideCeil(Table.FrameBytes, sizeof(uint64_t))));
    Builder.SetInsertPoint(F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    Calls = emitTrace(Builder);
    Builder.CreateStore(any_of(Path.Steps, loadsGlobal) ? call("mode_for_loads")
                                                        : Builder.getInt32(0),
                        Mode);
    const bool MeetsNotes = any_of(Path.Steps, mayMeetNotes),
               WatchesLines = any_of(Path.Steps, watchesLines);
    auto LookAround = [&](bool IsOrdered) {
      if (MeetsNotes)
        addToMode(call("mode_for_notes", Builder.getInt32(Kernel)));
      if (WatchesLines && IsOrdered)
        addToMode(call("mode_for_stores"));
    };
    LookAround(true);
    for (Instruction *Meeting : Meetings)
      if (!isa<UnreachableInst>(Meeting->getNextNode())) {
        Builder.SetInsertPoint(Meeting->getNextNode());
        LookAround(!isRelaxedAtomic(*Meeting));
      }

    std::vector<RareReport> Branches;
    for (const auto &[Each, Start] : zip_equal(Stretches, Table.Starts))
      Branches.push_back(branchFor(Each, Start, Places));
    emitRareReports(Branches);
    for (const RareReport &Each : Branches)
      Each.Before->eraseFromParent();
    DominatorTree Dominators(F);
    PromoteMemToReg(Mode, Dominators);
  }

private:
  Value *call(StringRef Name, ArrayRef<Value *> Arguments = {}) {
    return runtime::emitCheckerCall(Builder, Name, Arguments);
  }
  Value *mode(IRBuilderBase &At) const {
    return At.CreateLoad(At.getInt32Ty(), Mode);
  }
  void addToMode(Value *Bits) {
    Builder.CreateStore(Builder.CreateOr(mode(Builder), Bits), Mode);
  }
  Value *modeHas(IRBuilderBase &At, uint32_t Bits) const {
    return At.CreateIsNotNull(At.CreateAnd(mode(At), Bits));
  }

  /// Whether any of the stretch's tests hits that \p Means that.
  Value *emitTests(const Stretch &Own, ArrayRef<Instruction *> Places,
                   Hit Means) {
    Value *Any = Builder.getFalse(), *Nearest = nullptr;
    for (const size_t Index : seq(Own.Begin, Own.End)) {
      const Step &S = Path.Steps[Index];
      if (!S.Test || S.Means != Means)
        continue;
      Builder.SetInsertPoint(Places[Index]);
      Value *Test = S.Test(Builder);
      if (Test->getType()->isIntegerTy(1))
        Any = Builder.CreateOr(Test, Any);
      else
        Nearest = emitNearer(Builder, Nearest, Test);
    }
    Builder.SetInsertPoint(Own.Before);
    if (Nearest)
      Any = Builder.CreateOr(emitIsNear(Builder, Nearest), Any);
    return isa<ConstantInt>(Any) ? Any : Builder.CreateFreeze(Any);
  }

  RareReport branchFor(const Stretch &Own, uint32_t Start,
                       ArrayRef<Instruction *> Places) {
    const ArrayRef<Step> Steps =
        ArrayRef(Path.Steps).slice(Own.Begin, Own.End - Own.Begin);
    Value *Interprets = emitTests(Own, Places, Hit::Interprets);
    Value *Screens = emitTests(Own, Places, Hit::Screens);
    Value *ReadsBack = emitTests(Own, Places, Hit::ReadsBack);
    Value *AnyHit = Builder.CreateOr(Interprets, Screens);
    // The bits of the mode that call for the runtime, and for a second look.
    const uint32_t ToRun =
        abi::HoldsUnwritten | abi::HasNotes |
        (any_of(Steps, loadsGlobal) ? -abi::OneExactStretch : 0);
    const uint32_t ToLook =
        any_of(Steps, watchesLines) ? abi::HasOpenParts : 0U;
    Value *Leaves = emitInAnyLane(
        Builder, Own,
        Builder.CreateOr(
            Builder.CreateOr(modeHas(Builder, ToRun | ToLook), AnyHit),
            ReadsBack));
    const bool MayLook = ToLook || ReadsBack != Builder.getFalse();
    // The next stretch may end at the same instruction.
    Instruction *End = Builder.Insert(new FreezeInst(Builder.getTrue()));
    return {End, Leaves, [=, &Own](IRBuilderBase &Cold) {
              if (MayLook) {
                Value *Runs = Cold.CreateOr(modeHas(Cold, ToRun), AnyHit);
                Runs = Cold.CreateOr(emitSecondLook(Cold, Steps), Runs);
                continueIf(Cold, emitInAnyLane(Cold, Own, Runs));
              }
              emitInterpretation(Cold, Own, Start, Interprets);
            }};
  }

  void emitInterpretation(IRBuilderBase &Cold, const Stretch &Own,
                          uint32_t Start, Value *HasHit) const {
    Value *Words = Cold.CreateAddrSpaceCast(
        Frame, Cold.getPtrTy(NVPTXAS::ADDRESS_SPACE_LOCAL));
    SmallVector<Scalar> All = {Calls.CallPath, Calls.Launch};
    append_range(All, Own.Captured);
    for (const auto [Index, Each] : enumerate(All))
      markAsOwn(*Cold.CreateStore(
          Cold.CreateZExt(Each.emit(Cold), Cold.getInt64Ty()),
          Cold.CreateConstGEP1_32(Cold.getInt64Ty(), Words, Index)));
    Value *Given = Cold.CreateOr(
        mode(Cold), Cold.CreateSelect(HasHit, Cold.getInt32(abi::HasHit),
                                      Cold.getInt32(0)));
    Cold.CreateStore(
        runtime::emitCheckerCall(Cold, "follow_values",
                                 {Words, Cold.getInt32(Start), Given}),
        Mode);
  }

  Trail &Path;
  Function &F;
  const uint32_t Kernel;
  const std::vector<Stretch> Stretches;
  const Programs Table;
  IRBuilder<> Builder;
  AllocaInst *Mode = nullptr, *Frame = nullptr;
  Trace Calls = {};
};

/// The runtime's small functions, which the kernel's own tests are made of.
void inlineHelpers(Function &F) {
  SmallVector<CallInst *> Calls;
  CallInst *HasRealParts = nullptr;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<CallInst>(&I);
    StringRef Name = Call ? Call->getCalledOperand()->getName() : "";
    if (!Name.consume_front("__cudasan_") ||
        !is_contained({"mode_for_loads", "mode_for_stores", "mode_for_notes",
                       "address_to_peek", "has_real_parts", "unless_muted",
                       "parts_in_line", "stored_byte_matters"},
                      Name))
      continue;
    // A stale answer only has the thread interpret more, so one is enough.
    if (Name == "has_real_parts" && HasRealParts) {
      Call->replaceAllUsesWith(HasRealParts);
    } else if (Name == "has_real_parts") {
      HasRealParts = Call;
      Call->moveBefore(F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    }
    if (Call->use_empty())
      Call->eraseFromParent();
    else
      Calls.push_back(Call);
  }
  for (CallInst *Call : Calls) {
    assert(Call->getCalledFunction()->size() == 1 &&
           "a split block would change which products are fused");
    for (Instruction &I : instructions(Call->getCalledFunction()))
      markAsOwn(I);
    InlineFunctionInfo Info;
    InlineFunction(*Call, Info);
  }
}

/// LLVM keeps an `activemask` whose step has been pruned.
void dropUnusedMasks(Function &F) {
  for (BasicBlock &Block : F)
    for (Instruction &I : make_early_inc_range(reverse(Block)))
      if (I.hasMetadata(LLVMContext::MD_nosanitize) && I.use_empty() &&
          (match(&I, m_Intrinsic<Intrinsic::nvvm_activemask>()) ||
           isInstructionTriviallyDead(&I)))
        I.eraseFromParent();
}

} // namespace

void emitBranches(Trail &Path, uint32_t Kernel) {
  if (!Path.Steps.empty())
    BranchEmitter(Path, Kernel).run();
  inlineHelpers(Path.F);
  dropUnusedMasks(Path.F);
}

} // namespace cudasan
