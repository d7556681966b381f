// Keeps every launch of the plain build legal, though checks need registers.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "RegisterCap.h"

#include "Analysis/InlinePTX.h"
#include "Analysis/LaunchAttributes.h"
#include "Analysis/Reachability.h"
#include "Instrumentation/Core/DeviceRuntime.h"
#include "Instrumentation/Core/Marker.h"
#include "Instrumentation/Memory/Annotations.h"
#include "cudasan/ABI/Bounded.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

// A multiprocessor has four schedulers, each with 512 registers for each lane
// of its warps, which it hands out 8 at a time.
constexpr unsigned RegistersPerLane = 512, RegisterStep = 8,
                   MostRegisters = 255;
constexpr unsigned MostWarps = 16, Schedulers = 4, WarpSize = 32;

/// How many of a kernel's warps a scheduler can get, for lack of shared memory.
constexpr StringLiteral MostWarpsAttribute = "cudasan-most-warps";

/// The most registers with which a scheduler holds as many warps as it does
/// with \p Plain. That keeps every block size, and also every cooperative
/// launch, which needs all its blocks resident. It is faster than the fewer
/// spills of a higher cap, too.
unsigned mostRegistersLike(unsigned Plain, unsigned WarpLimit = MostWarps) {
  const unsigned Warps = std::min<unsigned>(
      RegistersPerLane / alignTo(std::max(Plain, 1U), RegisterStep),
      std::min(WarpLimit, MostWarps));
  return std::min<unsigned>(alignDown(RegistersPerLane / Warps, RegisterStep),
                            MostRegisters);
}

/// By the kernel's launch bounds; 0 if it has none.
uint64_t mostThreadsOf(const Function &Kernel) {
  for (const StringRef Name : {"nvvm.reqntid", "nvvm.maxntid"})
    if (const uint64_t Threads = sizeIn(Kernel, Name).volume())
      return Threads;
  return 0;
}

/// Warp-group instructions cannot be spilled around, so ptxas refuses them
/// under a low cap.
bool needsManyRegisters(const Function *F) {
  return any_of(instructions(F), [](const Instruction &I) {
    const StringRef Text = spellingOf(I);
    return Text.contains("wgmma") || Text.contains("setmaxnreg") ||
           Text.contains("tcgen05");
  });
}

} // namespace

void capOwnCode(Function &F, unsigned Cap) {
  IRBuilder<> Builder(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Builder.CreateCall(InlineAsm::get(
      FunctionType::get(Builder.getVoidTy(), false),
      ".pragma \"local_maxnreg " + utostr(Cap) + "\";", "", true));
}

void prepareRegisterCaps(Module &M, ModuleState &State) {
  if (State.Opts.LiftedFrom)
    State.PlainBuild =
        std::async(std::launch::deferred,
                   [Known = *State.Opts.LiftedFrom] { return Known; });
  else if (State.Opts.RelocatableDeviceCode ||
           any_of(M, [&](const Function &F) {
             return isCheckedKernel(F) &&
                    State.Opts.Kernels.checks(F.getName());
           }))
    State.PlainBuild =
        measurePlainBuild(M, stripAnnotations, State.Level, State.Opts.Ptxas);
}

void noteOccupancyOfProducts(Function &Kernel) {
  // Only sm_90a has wgmma.
  constexpr uint64_t SharedBytesOfMultiprocessor = 228 << 10;
  const uint64_t Threads = mostThreadsOf(Kernel);
  const auto Product = find_if(Kernel, hasWarpgroupMultiply);
  if (!Threads || Product == Kernel.end())
    return;
  const DominatorTree Dominators(Kernel);
  uint64_t Needed = 1;
  for (const Marker M : Marker::allIn(Kernel))
    if (uint64_t Offset = 0;
        M.isBound() && !M.isCondition() &&
        match(M.position(), m_ConstantInt(Offset)) &&
        match(M.origin().End,
              m_ZExt(m_Intrinsic<
                     Intrinsic::nvvm_read_ptx_sreg_dynamic_smem_size>())) &&
        Offset < SharedBytesOfMultiprocessor &&
        Dominators.dominates(M.call().getParent(), &*Product))
      Needed = std::max(Needed, Offset);
  const uint64_t Warps =
      SharedBytesOfMultiprocessor / Needed * divideCeil(Threads, WarpSize);
  Kernel.addFnAttr(MostWarpsAttribute, utostr(divideCeil(Warps, Schedulers)));
}

void capRegisters(Module &M, ModuleState &State) {
  const ResourceTable Plain =
      State.PlainBuild.valid() ? State.PlainBuild.get() : ResourceTable();
  const Reachability Calls(M);
  const bool Relocatable = State.Opts.RelocatableDeviceCode;

  for (Function &Kernel : make_filter_range(M, isCheckedKernel)) {
    const unsigned Measured =
        Plain.lookup(abi::withoutEntrySuffix(Kernel.getName())).Registers;
    if (!Measured && any_of(Calls.from(&Kernel), needsManyRegisters))
      continue;
    if (!Measured && !isBoundedEntry(Kernel))
      M.getContext().diagnose(
          OptimizationRemarkMissed("cudasan", "Unmeasured", &Kernel)
          << "ptxas did not count the plain build's registers, so this kernel "
             "gets the lowest cap");
    unsigned Cap = mostRegistersLike(
        Measured,
        Kernel.getFnAttributeAsParsedInteger(MostWarpsAttribute, MostWarps));
    Cap = std::min<uint64_t>(
        Cap, Kernel.getFnAttributeAsParsedInteger("nvvm.maxnreg", Cap));
    if (Relocatable)
      capOwnCode(Kernel, Cap);
    else
      Kernel.addFnAttr("nvvm.maxnreg", utostr(Cap));
  }

  // The linker gives a kernel the count of its largest callee, and refuses one
  // that its launch bounds do not allow.
  if (!Relocatable)
    return;
  for (Function &F : M) {
    if (!isChecked(F) && !runtime::isOwn(F))
      continue;
    const unsigned Measured =
        Plain.lookup(sourceSymbolOf(F.getName())).Registers;
    if (!F.hasKernelCallingConv() && (Measured || !needsManyRegisters(&F)))
      capOwnCode(F, mostRegistersLike(Measured));
  }
}

} // namespace cudasan
