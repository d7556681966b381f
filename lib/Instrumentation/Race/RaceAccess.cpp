// The accesses that take part in races.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "RaceAccess.h"

#include "Analysis/AtomicUpdate.h"
#include "Analysis/CudaFunctions.h"
#include "FlagIdioms.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace cudasan {
namespace {

using Strength = Synchronization::Strength;

/// The read that starts a compare-and-swap loop races with nothing, not even a
/// plain write of a neighbouring byte: the swap fails if the word has changed.
bool precedesSwap(Instruction &I) {
  auto *Load = dyn_cast<LoadInst>(&I);
  return Load && any_of(Load->getPointerOperand()->users(), [&](User *By) {
           auto *Swap = dyn_cast<Instruction>(By);
           return Swap && Swap->getFunction() == I.getFunction() &&
                  isCompareAndSwap(*Swap) && isPotentiallyReachable(&I, Swap);
         });
}

bool isNeverWritten(const Value *Object) {
  auto *Variable = dyn_cast<GlobalVariable>(Object);
  return (Variable && Variable->isConstant()) || isMathsTable(Object);
}

bool mayBeInCluster(const Value *Pointer) {
  return any_of(objectsOf(Pointer), [](const Value *Object) {
    return Object->getType()->getPointerAddressSpace() ==
           NVPTXAS::ADDRESS_SPACE_SHARED_CLUSTER;
  });
}

/// A copy's read is described just before its write.
Value *sourceOfCopy(ArrayRef<MemoryAccess> All, size_t Write) {
  return Write && All[Write].Kind == AccessKind::Write &&
                 All[Write - 1].Kind == AccessKind::Read &&
                 All[Write - 1].At == All[Write].At
             ? All[Write - 1].Pointer
             : nullptr;
}

} // namespace

SmallVector<RaceAccess, 0> RaceAccess::allIn(Function &F, ModuleState &State) {
  SmallVector<RaceAccess, 0> All;
  const FunctionAccesses Found = collectAccesses(F);
  for (const auto [Index, Access] : enumerate(Found.Described)) {
    // The lines of shared memory record the one, and the other is a channel.
    if (Access.Is == AccessRole::BulkCopy || Access.Is == AccessRole::Barrier)
      continue;
    const bool IsBulk = Access.Is == AccessRole::GlobalBulkCopy;
    const Strength How =
        IsBulk ? Strength::AsyncCopy : Synchronization::of(*Access.At).Accesses;
    Spaces May = Spaces::of(Access.Pointer);
    May.Shared = !IsBulk && (May.Shared || mayBeInCluster(Access.Pointer));
    May.Global &= State.Opts.ChecksGlobalRaces;
    if (May.isShareable() && How != Strength::AtomicRead &&
        !all_of(objectsOf(Access.Pointer), isNeverWritten) &&
        !precedesSwap(*Access.At) &&
        !isIgnoredAt(*Access.At, Checker::Race, State))
      All.push_back({Access, How, May,
                     How == Strength::AsyncCopy && !IsBulk
                         ? sourceOfCopy(Found.Described, Index)
                         : nullptr});
  }
  return All;
}

abi::Touch RaceAccess::touch() const {
  if (Kind == AccessKind::Read)
    return abi::Touch::Read;
  if (How == Strength::Atomic || How == Strength::BlockAtomic)
    return How == Strength::Atomic ? abi::Touch::Atomic
                                   : abi::Touch::BlockAtomic;
  return How == Strength::AsyncCopy ? abi::Touch::PendingWrite
                                    : abi::Touch::Write;
}

abi::Touch RaceAccess::touchInGlobal() const {
  return How == Strength::Volatile && !isVolatileUpdate(*At)
             ? abi::Touch::Atomic
             : touch();
}

uint32_t RaceAccess::marks() const {
  const Synchronization Sync = Synchronization::of(*At);
  const bool IsVolatile = How == Strength::Volatile;
  return (IsVolatile || isPlainUnlock(*At) || Sync.does(abi::Acquires) ||
                  Sync.does(abi::Signals)
              ? abi::MayBeFlag
              : 0) |
         (IsVolatile ? abi::IsVolatile : 0) |
         (isVolatileUpdate(*At) ? abi::IsVolatileUpdate : 0);
}

} // namespace cudasan
