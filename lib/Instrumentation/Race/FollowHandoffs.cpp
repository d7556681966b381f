// Tells the device runtime of the fences, flags and barriers that hand data
// from one thread to another.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "FollowHandoffs.h"

#include "Analysis/InlinePTX.h"
#include "FlagIdioms.h"
#include "FollowHopper.h"
#include "HopperKernels.h"
#include "Instrumentation/Core/Findings.h"
#include "Instrumentation/Core/HiddenArguments.h"
#include "Instrumentation/Core/Threads.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cudasan {
namespace {

using Kind = Synchronization::Kind;

/// The instructions of one function that order threads.
using Steps = SmallVector<std::pair<Instruction *, Synchronization>, 0>;

Steps stepsOf(Function &F) {
  Steps Found;
  for (Instruction &I : instructions(F)) {
    if (I.hasMetadata(LLVMContext::MD_nosanitize))
      continue;
    Synchronization Sync = synchronizationAt(I);
    if (isOnlyForVolatileUpdate(I))
      Sync.Handoffs &= ~(1U << abi::Acquires);
    if (isPlainUnlock(I)) {
      Sync.Handoffs = 1U << abi::Signals;
      Sync.Through = abi::Channel::Memory;
    }
    if (!Sync.isNothing())
      Found.emplace_back(&I, Sync);
  }
  return Found;
}

/// What a kernel's threads are told of all the code that they may run.
struct HandoffTraits {
  /// That of another file's function, which is taken to leave barrier 0 to
  /// __syncthreads.
  static HandoffTraits unknown() {
    HandoffTraits Any = {Synchronization::unknown().Handoffs, UINT16_MAX - 1,
                         1};
    Any.Exchanges = Any.MaySkipArrivals = Any.RunsUnknownCode = true;
    return Any;
  }

  static HandoffTraits of(const Steps &All) {
    HandoffTraits Found;
    for (const auto &[I, Sync] : All) {
      auto *Number = dyn_cast_or_null<ConstantInt>(Sync.Barrier);
      const uint16_t Barriers =
          Number ? 1U << Number->getZExtValue() % 16 : UINT16_MAX;
      Found.Handoffs |= Sync.Handoffs;
      Found.Counted |=
          Sync.Through == abi::Channel::NamedBarrier ? Barriers : 0;
      Found.OfWholeBlock |= Sync.Is == Kind::BlockBarrier ? Barriers : 0;
      Found.Exchanges |= Sync.Is == Kind::WarpExchange;
      Found.AwaitsCluster |= Sync.Is == Kind::ClusterWait;
      Found.MaySkipArrivals |= Sync.Through == abi::Channel::ClusterBarrier &&
                               spellingOf(*I).contains('@');
    }
    return Found;
  }

  void include(const HandoffTraits &Other) {
    Handoffs |= Other.Handoffs;
    Counted |= Other.Counted;
    OfWholeBlock |= Other.OfWholeBlock;
    Exchanges |= Other.Exchanges;
    AwaitsCluster |= Other.AwaitsCluster;
    MaySkipArrivals |= Other.MaySkipArrivals;
    RunsUnknownCode |= Other.RunsUnknownCode;
  }

  bool hasHandoffs() const {
    return UsesHopperUnits ||
           (Handoffs >> abi::ReleasesToBlock & 1 &&
            (Handoffs >> abi::Acquires & 1 || Counted & OfWholeBlock));
  }

  uint32_t Handoffs = 0;
  /// A bit for each barrier that is used with a thread count, and without one.
  uint16_t Counted = 0, OfWholeBlock = 0;
  bool Exchanges = false, AwaitsCluster = false;
  /// An arrival at the cluster's barrier has a predicate.
  bool MaySkipArrivals = false;
  bool RunsUnknownCode = false;
  /// The wait for an asynchronous operation is passed on like a release.
  bool UsesHopperUnits = false;
};

struct Channel {
  abi::Channel Through;
  Value *Place, *Size;
};

void emitSignal(IRBuilderBase &Builder, Value *Thread, bool Arrives,
                abi::Scope Reach, const Channel &To) {
  runtime::emitCheckerCall(Builder, "signal",
                           {Thread, Builder.getInt1(Arrives),
                            Builder.getInt32(static_cast<uint32_t>(Reach)),
                            Builder.getInt32(static_cast<uint32_t>(To.Through)),
                            To.Place, To.Size});
}

void emitAcquire(IRBuilderBase &Builder, Value *Thread, Value *Wakes,
                 const Channel &From) {
  runtime::emitCheckerCall(
      Builder, "acquire",
      {Thread, Wakes, Builder.getInt32(static_cast<uint32_t>(From.Through)),
       From.Place, From.Size});
}

class HandoffFollower {
public:
  HandoffFollower(Function &F, Value *Thread) : Thread(Thread) {
    const FunctionAccesses All = collectAccesses(F);
    for (const MemoryAccess &Access : All.Described)
      if (Access.Is == AccessRole::Ordinary || Access.Is == AccessRole::Barrier)
        Accesses[Access.At].push_back(Access);
    for (const OpaqueAccess &Access : All.Opaque)
      Opaque.insert(Access.At);
  }

  void follow(Instruction &I, const Synchronization &Sync) const {
    IRBuilder<> Before(&I), After(I.getNextNode());
    After.SetCurrentDebugLocation(I.getDebugLoc());
    if (Sync.Is == Kind::BlockBarrier) {
      Value *Number = Sync.Barrier ? Sync.Barrier : Before.getInt32(0);
      runtime::emitCheckerCall(Before, "share_with_block", {Thread, Number});
      runtime::emitCheckerCall(After, "collect_from_block", {Thread, Number});
    }

    Value *Reach = Before.getInt32(static_cast<uint32_t>(Sync.Reach));
    if (Sync.does(abi::Fences))
      runtime::emitCheckerCall(Before, "fence", {Thread, Reach});
    // A barrier, unlike a flag, wakes many threads at once. Of the waits on
    // memory, only an mbarrier's lets copies land.
    Value *Wakes = Before.getInt1(Sync.Through != abi::Channel::Memory ||
                                  (Sync.HidesCopies && Sync.ByOneInstruction));
    for (const Channel &Each : channelsOf(Before, I, Sync)) {
      if (Sync.does(abi::Signals) || Sync.does(abi::Arrives))
        emitSignal(Before, Thread, Sync.does(abi::Arrives), Sync.Reach, Each);
      if (Sync.does(abi::Acquires))
        emitAcquire(After, Thread, Wakes, Each);
    }
    if (Sync.Through == abi::Channel::ClusterBarrier &&
        runsInHopperKernel(*I.getFunction()))
      runtime::emitCheckerCall(Before, "meet_cluster", Thread);
    if (Sync.does(abi::ReleasesToBlock))
      runtime::emitCheckerCall(After, "pass_release", Thread);
  }

private:
  SmallVector<Channel, 1> channelsOf(IRBuilderBase &Builder, Instruction &I,
                                     const Synchronization &Sync) const {
    Value *Zero = Builder.getInt64(0);
    if (Sync.Through == abi::Channel::None)
      return {};
    if (Sync.Through != abi::Channel::Memory)
      return {{Sync.Through, Sync.Barrier ? Sync.Barrier : Zero, Zero}};
    if (Opaque.contains(&I) || !Accesses.contains(&I))
      return {{abi::Channel::Unknown, Zero, Zero}};
    ArrayRef<MemoryAccess> Flags = Accesses.at(&I);
    // An asynchronous copy or store names its mbarrier last.
    if (Sync.does(abi::Arrives) && Sync.ByOneInstruction)
      Flags = Flags.take_back();
    SmallVector<Channel, 1> Found;
    for (const MemoryAccess &Flag : Flags)
      if (const Spaces May = Spaces::of(Flag.Pointer);
          May.isShareable() || !May.Local)
        Found.push_back(
            {Sync.Through, emitAddress(Builder, Flag.Pointer), Flag.Size});
    return Found;
  }

  Value *Thread;
  DenseMap<Instruction *, SmallVector<MemoryAccess, 1>> Accesses;
  SmallPtrSet<Instruction *, 4> Opaque;
};

void startKnowledge(Function &Kernel, const HandoffTraits &Traits,
                    ModuleState &State) {
  Value *Thread = threadOf(Kernel, State);
  IRBuilder<> Builder(&Kernel.getEntryBlock().front());
  const std::optional<uint32_t> Hopper = hopperTraitsOf(Kernel);
  const size_t Bytes = abi::KnowledgeSize + (Hopper ? abi::HopperStateSize : 0);
  Value *Room = Builder.CreateAlloca(
      ArrayType::get(Builder.getInt64Ty(), Bytes / sizeof(uint64_t)));
  Builder.SetInsertPoint(&startThread(Kernel, State));
  runtime::emitCheckerCall(
      Builder, "start_handoffs",
      {Thread, emitAddress(Builder, Room),
       Builder.getInt32(Traits.Counted & Traits.OfWholeBlock),
       Builder.getInt1(Traits.Exchanges),
       Builder.getInt1(Traits.MaySkipArrivals)});
  if (Hopper)
    runtime::emitCheckerCall(Builder, "start_hopper",
                             {Thread, Builder.getInt32(*Hopper)});
}

/// A trap is no exit: it ends the whole kernel.
bool mayExit(const Instruction &I) {
  auto *Call = dyn_cast<CallInst>(&I);
  if (!Call)
    return isa<ReturnInst>(I) && I.getFunction()->hasKernelCallingConv();
  auto *Asm = dyn_cast<InlineAsm>(Call->getCalledOperand());
  return Asm ? Asm->getAsmString().contains("exit") && mayEndThread(I)
             : Call->getIntrinsicID() == Intrinsic::nvvm_exit;
}

/// The threads that stay may pass a barrier, which counts this one as arrived.
void followExits(Function &F, const HandoffTraits &Traits, Value *Thread) {
  for (Instruction &I : instructions(F)) {
    if (!mayExit(I) || I.hasMetadata(LLVMContext::MD_nosanitize))
      continue;
    IRBuilder<> Builder(&I);
    Value *Zero = Builder.getInt32(0);
    if (Traits.OfWholeBlock)
      runtime::emitCheckerCall(Builder, "share_with_block", {Thread, Zero});
    if (Traits.AwaitsCluster || Traits.RunsUnknownCode)
      runtime::emitCheckerCall(Builder, "arrive_at_exit",
                               {Thread, Builder.getInt1(Traits.AwaitsCluster)});
  }
}

} // namespace

void followHandoffs(Module &M, const Reachability &Calls, ModuleState &State) {
  markHopperKernels(M, Calls);
  MapVector<Function *, Steps> StepsOf;
  DenseMap<Function *, HandoffTraits> Own;
  for (Function &F : M) {
    if ((!isChecked(F) && !takesTrace(F)) || F.isDeclaration())
      continue;
    StepsOf[&F] = stepsOf(F);
    Own[&F] = HandoffTraits::of(StepsOf[&F]);
    if (!isChecked(F))
      Own[&F].include(HandoffTraits::unknown());
  }

  bool HasAny = State.Opts.RelocatableDeviceCode;
  for (auto &[F, All] : StepsOf) {
    const bool IsKernel = F->hasKernelCallingConv();
    HandoffTraits Traits =
        IsKernel ? HandoffTraits() : HandoffTraits::unknown();
    if (IsKernel)
      for (Function *Callee : Calls.from(F))
        Traits.include(Callee->isDeclaration() && takesTrace(*Callee)
                           ? HandoffTraits::unknown()
                           : Own.lookup(Callee));
    Traits.UsesHopperUnits = hopperTraitsOf(*F).has_value();
    // One lane's wait serves the lanes that start a product with it.
    Traits.Exchanges |= hopperTraitsOf(*F).value_or(0) & abi::Multiplies;
    // Even with no access to check, it may relay a hand-off of another kernel.
    if (IsKernel && Traits.hasHandoffs())
      startThread(*F, State);
    if (isChecked(*F))
      followHopperUnits(*F, State);
    Value *Thread = threadOf(*F, State);
    if (isa<Constant>(Thread))
      continue;
    for (const auto &[I, Sync] : All)
      if (IRBuilder<> Builder(I); Sync.Handoffs)
        runtime::emitCheckerCall(Builder, "summarize",
                                 {Thread, Builder.getInt32(Sync.Handoffs)});
    if (!Traits.hasHandoffs())
      continue;
    if (IsKernel)
      startKnowledge(*F, Traits, State);
    HasAny |= IsKernel;
    followExits(*F, Traits, Thread);
    if (All.empty())
      continue;
    const HandoffFollower Follower(*F, Thread);
    for (const auto &[I, Sync] : All)
      Follower.follow(*I, Sync);
  }
  runtime::settleHandoffs(M, HasAny);
}

} // namespace cudasan
