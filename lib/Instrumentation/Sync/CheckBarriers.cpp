// The checker of barriers and warp masks.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Instrumentation/Sync/CheckBarriers.h"

#include "cudasan/Analysis/BarrierDivergence.h"
#include "cudasan/Instrumentation/Findings.h"
#include "cudasan/Instrumentation/HiddenArguments.h"
#include "cudasan/Instrumentation/Threads.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace cudasan {
namespace {

bool barriersMayDiverge(Function &Kernel, const Reachability &Calls) {
  const InstructionSet Barriers(
      from_range, make_pointer_range(
                      make_filter_range(instructions(Kernel), isSyncThreads)));
  // Another file's function has only a stand-in here.
  return any_of(Calls.from(&Kernel),
                [&](Function *Callee) {
                  return Callee != &Kernel && takesTrace(*Callee) &&
                         (!isChecked(*Callee) ||
                          any_of(instructions(Callee), isSyncThreads));
                }) ||
         (Barriers.size() > 1 && mayMeetApart(Kernel, Barriers));
}

void checkPlaces(Function &F, const Trace &Path, ModuleState &State) {
  Value *Thread = threadOf(F, State);
  for (Instruction &I : make_filter_range(instructions(F), isSyncThreads))
    if (IRBuilder<> Builder(&I);
        !isa<Constant>(Thread) && !isIgnoredAt(I, Checker::Sync, State))
      runtime::emitCheckerCall(
          Builder, "check_barrier",
          {Thread,
           Builder.getInt32(describeFinding(abi::Finding::Barrier, I, State)),
           Path.CallPath});
}

void checkMasks(Function &F, const Trace &Path, ModuleState &State) {
  std::vector<RareReport> Reports;
  for (Instruction &I : instructions(F)) {
    const Synchronization Sync = Synchronization::of(I);
    Value *Mask = Sync.Operand;
    if (!Mask || Sync.Is == Synchronization::Kind::AwaitCopies ||
        PatternMatch::match(Mask, PatternMatch::m_AllOnes()) ||
        isIgnoredAt(I, Checker::Sync, State))
      continue;
    IRBuilder<> Builder(&I);
    Value *Own =
        Builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_lanemask_eq, {});
    Value *Site =
        Builder.getInt32(describeFinding(abi::Finding::Mask, I, State));
    Reports.push_back({&I, Builder.CreateIsNull(Builder.CreateAnd(Mask, Own)),
                       [=](IRBuilderBase &Builder) {
                         runtime::emitCheckerCall(
                             Builder, "report_mask",
                             {Site, Path.CallPath, Path.Launch, Mask});
                       }});
  }
  emitRareReports(Reports);
}

} // namespace

void checkBarriers(Function &F, const Reachability &Calls, ModuleState &State) {
  if (F.hasKernelCallingConv() && barriersMayDiverge(F, Calls))
    startThread(F, State);
  const Trace Path = emitTraceAtEntry(F);
  checkPlaces(F, Path, State);
  checkMasks(F, Path, State);
}

} // namespace cudasan
