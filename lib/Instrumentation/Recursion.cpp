// Tells the host runtime how much more stack a checked recursion needs.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Recursion.h"

#include "Analysis/CudaFunctions.h"
#include "Analysis/Reachability.h"
#include "Instrumentation/Core/HiddenArguments.h"
#include "Instrumentation/Core/KernelInfo.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cudasan {
namespace {

/// The functions of other files that \p Roots may call, one on each line.
std::string calleesElsewhere(ArrayRef<Function *> Roots,
                             const Reachability &Calls) {
  std::string Names;
  for (const Function *F : Calls.from(Roots))
    if (F->isDeclaration() && !isProvidedByCuda(*F))
      Names += (F->getName() + "\n").str();
  return Names;
}

/// Describes the calls that leave the file, so that the host runtime can find a
/// recursion that runs through several. Adds their callers to \p MayRecur.
void describeCallsElsewhere(Module &M, const Reachability &Calls,
                            FunctionSet &MayRecur) {
  // No name tells where another file's indirect call goes.
  if (!MayRecur.empty() ||
      !calleesElsewhere(Calls.addressTaken().getArrayRef(), Calls).empty())
    defineForHost(M, abi::RecursionName);
  for (Function &F : M) {
    const std::string Callees = F.isDeclaration() || isBoundedEntry(F)
                                    ? ""
                                    : calleesElsewhere(&F, Calls);
    if (Callees.empty())
      continue;
    if (!F.hasKernelCallingConv())
      MayRecur.insert(&F);
    if (F.hasKernelCallingConv() || (!F.hasLocalLinkage() && !takesTrace(F)))
      emitTextForHost(F, abi::CallsPrefix, Callees);
  }
}

/// The largest ratio of a checked frame to the plain build's, rounded up.
unsigned growthOf(const FunctionSet &Functions, const ResourceTable &Plain,
                  const ResourceTable &Checked) {
  // One function of the source may have become a forwarder and a body.
  StringMap<unsigned> CheckedBytes;
  for (const auto &[Name, Used] : Checked)
    CheckedBytes[sourceSymbolOf(Name)] += Used.FrameBytes;
  // A return address and one saved register, where the plain build has inlined
  // the function.
  constexpr unsigned SmallestFrame = 16;
  unsigned Growth = 1;
  for (const Function *F : Functions) {
    const StringRef Symbol = sourceSymbolOf(F->getName());
    const unsigned Before = Plain.lookup(Symbol).FrameBytes;
    Growth = std::max(Growth, divideCeil(CheckedBytes.lookup(Symbol),
                                         Before ? Before : SmallestFrame));
  }
  return Growth;
}

} // namespace

void describeRecursion(Module &M, const ModuleState &State) {
  const Reachability Calls(M);
  FunctionSet MayRecur = Calls.recursiveFunctions(M);
  if (State.Opts.RelocatableDeviceCode)
    describeCallsElsewhere(M, Calls, MayRecur);
  MayRecur.remove_if([](const Function *F) { return !isChecked(*F); });
  if (MayRecur.empty() || !State.PlainBuild.valid() || State.Opts.LiftedFrom)
    return;
  const ResourceTable Checked =
      measureFinishedModule(M, State.Level, State.Opts.Ptxas);
  if (Checked.empty())
    return;
  const unsigned Growth = growthOf(MayRecur, State.PlainBuild.get(), Checked);
  defineForHost(M, abi::StackGrowthPrefix +
                       utostr(std::min(Growth, abi::MostStackGrowth)));
}

} // namespace cudasan
