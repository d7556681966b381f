// Places the stages of the sanitizer in LLVM's pipeline.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Pipeline.h"

#include "Analysis/CudaFunctions.h"
#include "Analysis/Synchronization.h"
#include "DirectCalls.h"
#include "HostModule.h"
#include "InlineChecks.h"
#include "Instrumentation/Core/BoundedEntry.h"
#include "Instrumentation/Core/Findings.h"
#include "Instrumentation/Core/HeapCalls.h"
#include "Instrumentation/Core/HiddenArguments.h"
#include "Instrumentation/Core/HostSpeculation.h"
#include "Instrumentation/Core/KernelInfo.h"
#include "Instrumentation/Core/Marker.h"
#include "Instrumentation/Core/StorePins.h"
#include "Instrumentation/Core/Threads.h"
#include "Instrumentation/Init/CheckUses.h"
#include "Instrumentation/Init/HostReads.h"
#include "Instrumentation/Init/HostWrites.h"
#include "Instrumentation/Init/Poison.h"
#include "Instrumentation/Memory/Annotations.h"
#include "Instrumentation/Memory/BiasedPointers.h"
#include "Instrumentation/Memory/Closures.h"
#include "Instrumentation/Memory/Conditions.h"
#include "Instrumentation/Memory/MarkerParking.h"
#include "Instrumentation/Memory/NullChoices.h"
#include "Instrumentation/Memory/OriginTracer.h"
#include "Instrumentation/Memory/Stages.h"
#include "Instrumentation/Memory/VariableLists.h"
#include "Instrumentation/Race/CheckRaces.h"
#include "Instrumentation/Race/FlagIdioms.h"
#include "Instrumentation/Race/FollowHandoffs.h"
#include "Instrumentation/Race/Ownership/Ownership.h"
#include "Instrumentation/Race/RaceEntries.h"
#include "Instrumentation/Race/Rivals.h"
#include "Instrumentation/Race/Streams/RecordFootprint.h"
#include "Instrumentation/Race/Streams/WatchHost.h"
#include "Instrumentation/Sync/CheckBarriers.h"
#include "KernelSelection.h"
#include "LibraryCalls.h"
#include "PointerForms.h"
#include "PolledFlags.h"
#include "Reconvergence.h"
#include "Recursion.h"
#include "Reductions.h"
#include "RegisterCap.h"
#include "RuntimeCalls.h"
#include "Version/ObjectVersion.h"
#include "Warpgroups.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/IPO/ArgumentPromotion.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/InstSimplifyPass.h"
#include "llvm/Transforms/Scalar/LoopDeletion.h"
#include "llvm/Transforms/Scalar/Reassociate.h"
#include "llvm/Transforms/Scalar/SCCP.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"

using namespace llvm;

namespace cudasan {
namespace {

using SharedState = std::shared_ptr<ModuleState>;

template <class Pass> struct Stage : PassInfoMixin<Pass> {
  explicit Stage(SharedState State) : State(std::move(State)) {}
  /// At -O0 too.
  static bool isRequired() { return true; }

  SharedState State;
};

FunctionAnalysisManager &functionAnalyses(Module &M,
                                          ModuleAnalysisManager &Analyses) {
  return Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
}

/// Runs before any optimisation.
struct MarkPass : Stage<MarkPass> {
  MarkPass(SharedState State, OptionSource ReadOptions, OptimizationLevel Level)
      : Stage(std::move(State)), ReadOptions(std::move(ReadOptions)),
        Level(Level) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    *State = ModuleState();
    Expected<Options> Opts = ReadOptions();
    if (!Opts) {
      M.getContext().emitError(toString(Opts.takeError()));
      return PreservedAnalyses::all();
    }
    State->Opts = std::move(*Opts);
    State->Level = Level;
    if (M.getModuleFlag("cudasan"))
      return PreservedAnalyses::all();
    M.addModuleFlag(Module::Max, "cudasan", 1);
    if (!M.getTargetTriple().isNVPTX()) {
      instrumentHostModule(M, State->Opts);
      if (State->Opts.ChecksInit || State->Opts.checksStreams())
        suppressHostSpeculation(M);
      State->IsHost = true;
      return PreservedAnalyses::none();
    }

    State->Active = true;
    runtime::defineAbstractMethods(M);
    if (!State->Opts.RunsOnCpu)
      prepareRegisterCaps(M, *State);
    for_each(make_filter_range(M, isMathsRoutine), markExcluded);
    selectKernels(M, State->Opts);
    if (State->Opts.ChecksRaces)
      exposeUnusedAtomics(M);
    ignoreLibraryCallees(M, *State);
    State->recordFunctions(M);
    for_each(M, tagRelaxedAtomics);
    if (State->Opts.hasFindings())
      prepareForFindings(M, *State);
    for (Function &F : make_filter_range(M, isChecked))
      if (State->Opts.ChecksMemory)
        markPassedSubscripts(F, *State);
    for (Function &F : M) {
      if (isChecked(F))
        markAccesses(F, *State);
      if (isChecked(F) && State->Opts.ChecksInit)
        poisonLocals(F, *State);
      prepareAnnotations(F, *State);
    }
    markHeapCalls(M, *State);
    remarkOnLibraryCalls(M, *State);
    return PreservedAnalyses::none();
  }

  OptionSource ReadOptions;
  OptimizationLevel Level;
};

/// Runs between optimisations.
struct FoldPass : Stage<FoldPass> {
  using Stage::Stage;

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    PreservedAnalyses Preserved = PreservedAnalyses::all();
    // A local that goes to registers may have held a pointer to another.
    for (Folded Change = Folded::MarkersOnLocals;
         State->Active && Change == Folded::MarkersOnLocals;) {
      Change = foldMarkers(F, Analyses, *State);
      if (Change == Folded::Nothing)
        break;
      Preserved = PreservedAnalyses::none();
      Analyses.invalidate(F, Preserved);
      if (Change == Folded::MarkersOnLocals && !F.hasOptNone())
        Analyses.invalidate(F,
                            SROAPass(SROAOptions::ModifyCFG).run(F, Analyses));
    }
    return Preserved;
  }
};

/// Runs between optimisations, and keeps those that follow from hiding a bug or
/// inventing one.
struct GuardPass : Stage<GuardPass> {
  using Stage::Stage;

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    if (!State->Active || !isChecked(F) || F.hasOptNone())
      return PreservedAnalyses::all();
    bool HasChanged = dropClaimsOnNull(F);
    if (State->Opts.ChecksRaces)
      HasChanged |= pinStoresInLoops(F, Analyses);
    return HasChanged ? PreservedAnalyses::allInSet<CFGAnalyses>()
                      : PreservedAnalyses::all();
  }
};

/// Runs between optimisations.
struct HoistPass : Stage<HoistPass> {
  using Stage::Stage;

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    if (!State->Active || F.hasOptNone() || !Marker::existsIn(F))
      return PreservedAnalyses::all();
    const PreservedAnalyses Preserved = LoopSimplifyPass().run(F, Analyses);
    Analyses.invalidate(F, Preserved);
    return hoistInvariantLoads(F, Analyses) ? PreservedAnalyses::none()
                                            : Preserved;
  }
};

/// Runs after LLVM's inliner, so that it sways none of its choices.
void dissolveClosures(Module &M, ModuleAnalysisManager &ModuleAnalyses,
                      const SharedState &State) {
  FunctionAnalysisManager &Analyses = functionAnalyses(M, ModuleAnalyses);
  FunctionPassManager Passes;
  // The first round frees the closure, and the second what it pointed to.
  for ([[maybe_unused]] const int Round : {1, 2}) {
    Passes.addPass(FoldPass(State));
    Passes.addPass(SROAPass(SROAOptions::PreserveCFG));
    Passes.addPass(InstSimplifyPass());
  }
  Passes.addPass(SCCPPass());
  Passes.addPass(createFunctionToLoopPassAdaptor(LoopDeletionPass()));
  Passes.addPass(SimplifyCFGPass());
  bool HasInlined = false;
  for (Function &F : make_filter_range(M, isChecked))
    if (inlineClosureCalls(F)) {
      Analyses.invalidate(F, PreservedAnalyses::none());
      Passes.run(F, Analyses);
      HasInlined = true;
    }
  if (!HasInlined)
    return;
  Analyses.clear();
  GlobalDCEPass().run(M, ModuleAnalyses);
}

/// Runs after inlining and before loops are unrolled.
struct BindPass : Stage<BindPass> {
  using Stage::Stage;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &ModuleAnalyses) {
    if (!State->Active)
      return PreservedAnalyses::all();
    FunctionAnalysisManager &Analyses = functionAnalyses(M, ModuleAnalyses);
    if (State->Opts.ChecksMemory)
      dissolveClosures(M, ModuleAnalyses, State);
    promoteIndirectCalls(M);
    SmallVector<Function *> WithChecks;
    for (Function &F : M) {
      if (isChecked(F)) {
        removeUnreachableBlocks(F);
        // One variable may have held the address of another.
        while (promotePointerVariables(F)) {
          Analyses.invalidate(F, PreservedAnalyses::none());
          FoldPass(State).run(F, Analyses);
        }
        traceIntegerAddresses(F);
        Analyses.invalidate(F, PreservedAnalyses::none());
      }
      FoldPass(State).run(F, Analyses);
      if (Marker::existsIn(F) || any_of(instructions(F), isHeapCall) ||
          (isChecked(F) && concernsFindings(F, State->Opts)))
        WithChecks.push_back(&F);
    }
    recordPolledFlags(M, Analyses, *State);
    tagEscapingVariables(M, *State);
    for (Function &Kernel : make_filter_range(M, isCheckedKernel))
      recordArgumentUses(Kernel, Analyses, *State);
    for (Function &Kernel : make_filter_range(M, isCheckedKernel))
      if (State->Opts.checksStreams())
        recordFootprint(Kernel, Analyses, *State);

    Analyses.clear();
    runtime::link(M, State->Opts);
    addHiddenArguments(M, WithChecks, State->Opts);
    for (Function &F : M) {
      if (State->Opts.ChecksRaces && isCheckedKernel(F))
        proveOwnership(F, *State);
      if (isChecked(F)) {
        completeConditions(F, Analyses, *State);
        bindMarkers(F, *State);
      }
      stripAnnotations(F);
      Analyses.invalidate(F, PreservedAnalyses::none());
      if (F.hasOptNone() || !Marker::existsIn(F))
        continue;
      // The accesses through one pointer ask the same of its alignment.
      Analyses.invalidate(F, EarlyCSEPass().run(F, Analyses));
      FoldPass(State).run(F, Analyses);
      versionLoops(F, Analyses);
    }
    return PreservedAnalyses::none();
  }
};

/// What has to come while the function has no branches for memory checks.
void checkSourceOperations(Function &F, const BoundedEntry *Entry,
                           const Reachability &Calls, ModuleState &State) {
  const Options &Opts = State.Opts;
  if (Opts.ChecksRaces && F.hasKernelCallingConv() &&
      !(Entry && Entry->isProven()) && findRivals(F, Entry, State))
    startThread(F, State);
  if (Opts.ChecksSync)
    checkBarriers(F, Calls, State);
}

/// Runs after all optimisation.
struct EmitPass : Stage<EmitPass> {
  using Stage::Stage;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &ModuleAnalyses) {
    if (State->IsHost) {
      allowHostSpeculation(M);
      if (State->Opts.ChecksInit) {
        checkHostReads(M);
        announceHostWrites(M);
      }
      return PreservedAnalyses::none();
    }
    if (!State->Active)
      return PreservedAnalyses::all();
    FunctionAnalysisManager &Analyses = functionAnalyses(M, ModuleAnalyses);
    for_each(M, removeStorePins);
    const Reachability CallsOfKernels(M);
    SmallVector<BoundedEntry, 0> Entries;
    for (Function *F :
         to_vector(make_pointer_range(make_filter_range(M, isChecked)))) {
      if (!F->hasOptNone() && Marker::existsIn(*F)) {
        simplifyAlignments(*F, Analyses.getResult<ScalarEvolutionAnalysis>(*F));
        Analyses.invalidate(*F, EarlyCSEPass().run(*F, Analyses));
      }
      FoldPass(State).run(*F, Analyses);
      if (State->Opts.ChecksRaces)
        tagFlagIdioms(*F);
      if (!F->hasKernelCallingConv() || F->hasOptNone())
        continue;
      noteOccupancyOfProducts(*F);
      if (State->Opts.ChecksRaces)
        proveOwnership(*F, *State);
      append_range(Entries,
                   State->Opts.ChecksRaces
                       ? raceEntriesOf(*F, *State)
                       : BoundedEntry::copiesOf(*F, CallsOfKernels, *State));
    }
    EntryByFunction EntryOf;
    for (BoundedEntry &Entry : Entries) {
      Function &F = Entry.function();
      EntryOf[&F] = &Entry;
      Analyses.invalidate(F, EarlyCSEPass().run(F, Analyses));
      FoldPass(State).run(F, Analyses);
    }
    const Reachability Calls(M);
    for (Function &F : make_filter_range(M, isChecked))
      checkSourceOperations(F, EntryOf.lookup(&F), Calls, *State);
    if (State->Opts.ChecksInit)
      checkUses(M, Calls, *State);
    Analyses.clear();
    emitVariableLists(M, *State);
    for (Function &F : make_filter_range(M, isChecked)) {
      separateComparedLocals(F);
      emitHeapCalls(F, *State);
      emitChecks(F, EntryOf.lookup(&F), Analyses, *State);
      if (State->Opts.tracksThreads())
        followSynchronization(F, *State);
      if (!State->Opts.RunsOnCpu)
        reconvergeAtBarriers(F);
      thawPointers(F);
      F.removeFnAttr(Attribute::Memory);
      F.removeFnAttr(Attribute::NoSync);
    }
    if (State->Opts.ChecksRaces) {
      followHandoffs(M, Calls, *State);
      checkRaces(M, Calls, EntryOf, *State);
    }
    lookUpAmongVariables(M, Calls, *State);
    passTraces(M, *State);
    for (Function &Kernel : make_filter_range(M, isCheckedKernel))
      inlineThreadChecks(Kernel, Analyses, *State);
    if (State->Opts.ChecksRaces)
      specializeRaceChecks(M, Analyses);
    BoundedEntry::finish(Entries, *State);
    Constant *Globals = listOfGlobals(M, *State);
    runtime::finish(M, *State, Globals);

    Analyses.clear();
    for (Function &F : make_filter_range(M, isChecked))
      if (!F.hasOptNone())
        EarlyCSEPass().run(F, Analyses);
    if (any_of(M, isChecked))
      defineForHost(M, Twine(abi::VersionPrefix) + objectVersion());
    emitKernelInfo(M, *State);
    if (!State->Opts.RunsOnCpu) {
      for (Function &Kernel : make_filter_range(M, isCheckedKernel))
        spellReductions(Kernel);
      for (Function &F : make_filter_range(M, isChecked)) {
        spellOffsetsFromNull(F);
        waitBeforeSlowPaths(F);
        dropRegisterMoves(F);
      }
      separateLinkedBodies(M);
      capRegisters(M, *State);
      describeRecursion(M, *State);
      settleRuntimeCalls(M, *State);
    }
    State->Active = false;
    return PreservedAnalyses::none();
  }
};

/// Runs on host code, after inlining and before pointers are put in vectors.
struct HostPass : Stage<HostPass> {
  using Stage::Stage;

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    if (!State->IsHost)
      return PreservedAnalyses::all();
    const Options &Opts = State->Opts;
    if (Opts.ChecksMemory && announceBiasedPointers(F))
      Analyses.invalidate(F, PreservedAnalyses::none());
    if (!Opts.checksStreams() || !isOfHost(F) ||
        isIgnored(F, Opts.Ignored.forChecker("cuda-race")))
      return PreservedAnalyses::all();
    watchHostAccesses(F, Analyses);
    return PreservedAnalyses::none();
  }
};

/// Whether LLVM's own \p Pass may run on \p Unit.
bool mayRun(StringRef Pass, const Any &Unit, const ModuleState &State) {
  if (!State.Active)
    return true;
  // ParkedReassociatePass has done its work.
  if (Pass == ReassociatePass::name())
    return !Marker::existsIn(*any_cast<const Function *>(Unit));
  // It would read a reference argument in the caller, even where the callee
  // does not, and that read could race.
  return Pass != ArgumentPromotionPass::name() || !State.Opts.ChecksRaces;
}

} // namespace

void registerPasses(PassBuilder &Builder, const OptionSource &ReadOptions) {
  const auto State = std::make_shared<ModuleState>();
  if (auto *Callbacks = Builder.getPassInstrumentationCallbacks())
    Callbacks->registerShouldRunOptionalPassCallback(
        [=](StringRef Pass, const Any &Unit) {
          return mayRun(Pass, Unit, *State);
        });
  Builder.registerPipelineStartEPCallback(
      [=](ModulePassManager &Passes, OptimizationLevel Level) {
        Passes.addPass(MarkPass(State, ReadOptions, Level));
      });
  Builder.registerPipelineEarlySimplificationEPCallback(
      [=](ModulePassManager &Passes, OptimizationLevel, ThinOrFullLTOPhase) {
        Passes.addPass(createModuleToFunctionPassAdaptor(GuardPass(State)));
      });
  // The first peephole after the inliner is the last before Reassociate.
  const auto FollowsInliner = std::make_shared<bool>();
  // Straight after inlining, so that the usual SROA finds its locals free.
  Builder.registerCGSCCOptimizerLateEPCallback(
      [=](CGSCCPassManager &Passes, OptimizationLevel) {
        Passes.addPass(createCGSCCToFunctionPassAdaptor(FoldPass(State)));
        Passes.addPass(createCGSCCToFunctionPassAdaptor(GuardPass(State)));
        *FollowsInliner = true;
      });
  Builder.registerPeepholeEPCallback(
      [=](FunctionPassManager &Passes, OptimizationLevel Level) {
        Passes.addPass(FoldPass(State));
        if (std::exchange(*FollowsInliner, false))
          Passes.addPass(ParkedReassociatePass(Level));
        Passes.addPass(GuardPass(State));
      });
  Builder.registerScalarOptimizerLateEPCallback(
      [=](FunctionPassManager &Passes, OptimizationLevel) {
        Passes.addPass(HoistPass(State));
        Passes.addPass(GuardPass(State));
      });
  Builder.registerOptimizerEarlyEPCallback(
      [=](ModulePassManager &Passes, OptimizationLevel, ThinOrFullLTOPhase) {
        Passes.addPass(BindPass(State));
        Passes.addPass(createModuleToFunctionPassAdaptor(HostPass(State)));
      });
  Builder.registerOptimizerLastEPCallback(
      [=](ModulePassManager &Passes, OptimizationLevel, ThinOrFullLTOPhase) {
        Passes.addPass(EmitPass(State));
      });

  Builder.registerPipelineParsingCallback(
      [=](StringRef Name, ModulePassManager &Passes,
          ArrayRef<PassBuilder::PipelineElement>) {
        bool Known = false;
        auto AddIfNamed = [&](StringRef StageName, auto Pass) {
          if (Name == "cudasan" || Name == StageName) {
            Passes.addPass(std::move(Pass));
            Known = true;
          }
        };
        AddIfNamed("cudasan-mark",
                   MarkPass(State, ReadOptions, OptimizationLevel::O2));
        AddIfNamed("cudasan-fold",
                   createModuleToFunctionPassAdaptor(FoldPass(State)));
        AddIfNamed("cudasan-bind", BindPass(State));
        AddIfNamed("cudasan-emit", EmitPass(State));
        return Known;
      });
}

} // namespace cudasan
