// Tells the host which kernels may set a polled flag, or wait for one.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "PolledFlags.h"

#include "Analysis/CudaFunctions.h"
#include "Analysis/FlagAccess.h"
#include "Analysis/Reachability.h"
#include "Analysis/SpinLoops.h"
#include "Instrumentation/Core/KernelInfo.h"
#include "Instrumentation/Core/ScratchCopy.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cudasan {
namespace {

bool isIndirectCall(const Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  return Call && !Call->isInlineAsm() && !Call->getCalledFunction();
}

/// What functions may do with flags, whatever their arguments are.
class CalleeSummaries {
public:
  CalleeSummaries(Module &M, const Options &Opts)
      : Calls(M), IsLinked(Opts.RelocatableDeviceCode) {}

  /// With all that \p F may call.
  FlagAccess of(Function &F) {
    // Calls does not know the intrinsics that a ScratchCopy has declared.
    if (F.isDeclaration())
      return ofBody(F);
    const auto [Known, IsNew] = WithCallees.try_emplace(&F);
    if (IsNew)
      for (Function *Reached : Calls.from(&F))
        Known->second |= ofBody(*Reached);
    return Known->second;
  }

  FlagAccess ofCallees(Instruction &I) {
    auto *Call = dyn_cast<CallBase>(&I);
    if (Call && Call->getCalledFunction())
      return of(*Call->getCalledFunction());
    if (!isIndirectCall(I))
      return {};
    FlagAccess All = ofUnseenTargets();
    for (Function *Target : Calls.addressTaken())
      All |= of(*Target);
    return All;
  }

private:
  FlagAccess ofUnseenTargets() const {
    return IsLinked || Calls.addressTaken().empty() ? FlagAccess::unknown()
                                                    : FlagAccess();
  }

  /// A kernel that is launched from the device is as good as called.
  bool isUnseen(const Function &F) const {
    return F.isDeclaration()
               ? !isProvidedByCuda(F) || F.getName().contains("Launch")
               : IsLinked && F.isInterposable();
  }

  FlagAccess ofBody(Function &F) {
    if (isUnseen(F))
      return FlagAccess::unknown();
    const auto [Known, IsNew] = Bodies.try_emplace(&F);
    if (IsNew)
      for (Instruction &I : instructions(F))
        Known->second |=
            isIndirectCall(I) ? ofUnseenTargets() : FlagAccess::of(I);
    return Known->second;
  }

  const Reachability Calls;
  const bool IsLinked;
  DenseMap<Function *, FlagAccess> Bodies, WithCallees;
};

/// Inlining shows which pointers are to shared memory, and which loops a
/// callee's reads are in. A call that remains counts as waiting if it polls.
uint32_t flagsOf(Function &Kernel, CalleeSummaries &Summaries,
                 FunctionAnalysisManager &Analyses) {
  const auto Matters = [&](Function &F) {
    return !Summaries.of(F).isNothing();
  };
  if (!Matters(Kernel))
    return 0;
  const ScratchCopy Flat(Kernel, Analyses, {}, Matters);
  FlagAccess Own, Called;
  for (Instruction &I : instructions(Flat.function())) {
    Own |= FlagAccess::of(I);
    Called |= Summaries.ofCallees(I);
  }
  uint32_t Flags = 0;
  if (Own.Signals || Called.Signals)
    Flags |= abi::KernelInfo::MaySignal;
  if (Own.Spins || Called.Polls || hasSpinLoop(Flat.function()))
    Flags |= abi::KernelInfo::MayWait;
  return Flags;
}

} // namespace

void recordPolledFlags(Module &M, FunctionAnalysisManager &Analyses,
                       ModuleState &State) {
  CalleeSummaries Summaries(M, State.Opts);
  bool HasExcluded = false;
  for (Function &Kernel : M) {
    if (!Kernel.hasKernelCallingConv() || Kernel.isDeclaration())
      continue;
    const uint32_t Flags = flagsOf(Kernel, Summaries, Analyses);
    if (isChecked(Kernel)) {
      State.Descriptions[Kernel.getName()].Flags |= Flags;
    } else {
      emitTextForHost(Kernel, abi::ExcludedPrefix, bytesOf(Flags));
      HasExcluded = true;
    }
  }
  if (HasExcluded)
    defineForHost(M, abi::HasExcludedName);
}

} // namespace cudasan
