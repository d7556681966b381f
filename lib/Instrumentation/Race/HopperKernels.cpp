// Finds the kernels whose races involve Hopper's asynchronous operations, or
// other blocks' shared memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "HopperKernels.h"

#include "Analysis/BlockMapping.h"
#include "Analysis/CudaFunctions.h"
#include "Analysis/InlinePTX.h"
#include "Instrumentation/Core/HiddenArguments.h"
#include "Instrumentation/Core/Threads.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/CycleInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cudasan {
namespace {

constexpr StringLiteral RunsInAttribute = "cudasan-in-hopper-kernel",
                        VisitsAttribute = "cudasan-visits-blocks",
                        TraitsAttribute = "cudasan-hopper-traits";

/// A flag that is only loaded or stored completes no operation.
bool mayWaitOrFence(Function *F) {
  if (runtime::isOwn(*F) || isMathsRoutine(*F))
    return false;
  if (F->isDeclaration())
    return !isProvidedByCuda(*F);
  const FunctionAccesses Accesses = collectAccesses(*F);
  return !Accesses.Async.empty() || Accesses.HidesAsync ||
         any_of(instructions(*F), [](Instruction &I) {
           return isa<CallBase>(I) && !synchronizationAt(I).isNothing();
         });
}

/// A wait or a fence that is missed would leave its accesses looking unordered.
bool mayHideWaits(Function &F, const Reachability &Calls) {
  if (runtime::isOwn(F) || isMathsRoutine(F))
    return false;
  if (isChecked(F) && (F.hasKernelCallingConv() || takesTrace(F)))
    return collectAccesses(F).HidesAsync;
  // It has no thread's state to use or to pass on.
  return any_of(Calls.from(&F), mayWaitOrFence);
}

bool isMulticast(const AsyncOperation &Operation) {
  const auto *Copy = std::get_if<BulkCopy>(&Operation.Does);
  return Copy && Copy->Blocks;
}

uint32_t traitsOf(Function &F) {
  uint32_t Traits = any_of(F, hasWarpgroupMultiply) ? abi::Multiplies : 0;
  CycleInfo Cycles;
  Cycles.compute(F);
  for (Instruction &I : instructions(F)) {
    const Synchronization Sync = synchronizationAt(I);
    const StringRef Text = spellingOf(I);
    const bool MayRepeat = !F.hasKernelCallingConv() || Text.contains("bra") ||
                           Cycles.getCycle(I.getParent());
    if (Text.contains("async.ca.") || Text.contains("async.cg."))
      Traits |= abi::HasSmallCopies;
    if (Text.contains("barrier.cluster") &&
        (Sync.Through != abi::Channel::ClusterBarrier || Text.contains('[')))
      Traits |= abi::HidesClusterBarrier;
    if (Sync.does(abi::Acquires) && (Sync.Through == abi::Channel::Unknown ||
                                     (Sync.Through == abi::Channel::Memory &&
                                      !Text.contains("mbarrier") && MayRepeat)))
      Traits |= abi::ReadsFlags;
  }
  return Traits;
}

} // namespace

bool usesHopperUnits(const Function &F) {
  return !runtime::isOwn(F) &&
         any_of(instructions(F), [](const Instruction &I) {
           const StringRef Text = spellingOf(I);
           return Text.contains("async.bulk") || Text.contains("wgmma") ||
                  mayMapToOtherBlock(I);
         });
}

void markHopperKernels(Module &M, const Reachability &Calls) {
  for (Function &Kernel : make_filter_range(M, isCheckedKernel)) {
    const FunctionSet Reached = Calls.from(&Kernel);
    if (none_of(Reached, [](Function *F) { return usesHopperUnits(*F); }) ||
        any_of(Reached, [&](Function *F) { return mayHideWaits(*F, Calls); }))
      continue;
    const bool Visits = any_of(Reached, [](Function *F) {
      return isChecked(*F) && (any_of(instructions(*F), mayMapToOtherBlock) ||
                               any_of(collectAccesses(*F).Async, isMulticast));
    });
    uint32_t Traits = 0;
    for (Function *F : Reached)
      if (isChecked(*F)) {
        F->addFnAttr(RunsInAttribute);
        if (Visits)
          F->addFnAttr(VisitsAttribute);
        Traits |= traitsOf(*F);
      }
    Kernel.addFnAttr(TraitsAttribute, utostr(Traits));
  }
}

std::optional<uint32_t> hopperTraitsOf(const Function &Kernel) {
  if (!Kernel.hasFnAttribute(TraitsAttribute))
    return std::nullopt;
  return Kernel.getFnAttributeAsParsedInteger(TraitsAttribute);
}

bool runsInHopperKernel(const Function &F) {
  return F.hasFnAttribute(RunsInAttribute);
}

bool mayVisitOtherBlocks(const Function &F) {
  return F.hasFnAttribute(VisitsAttribute);
}

} // namespace cudasan
