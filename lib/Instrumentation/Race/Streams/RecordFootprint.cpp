// Describes a kernel's accesses of global memory for the host.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "RecordFootprint.h"
#include "Analysis/AtomicUpdate.h"
#include "Analysis/CudaFunctions.h"
#include "Analysis/Guards.h"
#include "Analysis/PointerBase.h"
#include "Analysis/Synchronization.h"
#include "DependentLaunch.h"
#include "ExposeAddresses.h"
#include "Instrumentation/Core/Findings.h"
#include "Instrumentation/Core/KernelInfo.h"
#include "Instrumentation/Core/ScratchCopy.h"
#include "Instrumentation/Core/SourceFrames.h"
#include "Instrumentation/Race/Speculation.h"
#include "cudasan/ABI/Footprint.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

#include <set>

using namespace llvm;

namespace cudasan {
namespace {

using abi::AccessRecord;
using abi::AccessRole;
using Step = GuardBuilder::Step;
using Strength = Synchronization::Strength;

std::optional<uint64_t> constantStoredBy(const Instruction &I) {
  if (auto *Fill = dyn_cast<MemSetInst>(&I))
    if (auto *Byte = dyn_cast<ConstantInt>(Fill->getValue()))
      return APInt::getSplat(64, Byte->getValue()).getZExtValue();
  auto *Store = dyn_cast<StoreInst>(&I);
  auto *Stored = Store ? dyn_cast<Constant>(Store->getValueOperand()) : nullptr;
  if (Stored && Stored->isNullValue())
    return 0;
  if (auto *Real = dyn_cast_or_null<ConstantFP>(Stored))
    return Real->getValue().bitcastToAPInt().tryZExtValue();
  auto *Number = dyn_cast_or_null<ConstantInt>(Stored);
  return Number ? Number->getValue().tryZExtValue() : std::nullopt;
}

/// An atomic on a byte is made on the word around it, by a swap or by masks.
/// Its other bytes may be another kernel's.
bool mayBeWiderThanMeant(const MemoryAccess &Access) {
  auto *Update = dyn_cast<AtomicRMWInst>(Access.At);
  if (!Update)
    return Access.MayEnclose;
  return is_contained(
      {AtomicRMWInst::And, AtomicRMWInst::Or, AtomicRMWInst::Xor},
      Update->getOperation());
}

/// What \p Pointer may be derived from. If it is made from a sum of integers,
/// as a lifted function's result is, any of the terms may be the address.
SmallVector<Value *> sourcesOf(Value *Pointer) {
  using namespace PatternMatch;
  constexpr size_t MostValues = 32;
  SetVector<Value *> Values;
  Values.insert_range(objectsOf(stripDerivation(Pointer)));
  for (size_t I = 0; I < std::min(Values.size(), MostValues); ++I) {
    Value *Left = nullptr, *Right = nullptr;
    if (match(Values[I], m_IntToPtr(m_Value(Left))))
      Values.insert(Left);
    else if (match(Values[I], m_Add(m_Value(Left), m_Value(Right))))
      Values.insert_range(ArrayRef{Left, Right});
    else if (match(Values[I], m_PtrToInt(m_Value(Left))))
      Values.insert_range(objectsOf(stripDerivation(Left)));
  }
  return to_vector(Values);
}

/// Whether \p Pointer has been loaded, and then moved only by constants.
bool isAtFixedOffsetFromLoad(Value *Pointer) {
  using namespace PatternMatch;
  while (true) {
    auto *Member = dyn_cast<GetElementPtrInst>(Pointer);
    if (!isa<CastInst>(Pointer) &&
        !(Member && Member->hasAllConstantIndices()) &&
        !match(Pointer, m_Add(m_Value(), m_ConstantInt())))
      return isa<LoadInst>(Pointer);
    Pointer = cast<Instruction>(Pointer)->getOperand(0);
  }
}

class FootprintWriter {
public:
  FootprintWriter(Function &Flat, FunctionAnalysisManager &Analyses,
                  ModuleState &State)
      : State(State), Accesses(collectAccesses(Flat).Described),
        Finder(Flat, Analyses), After(Flat),
        AfterWait(mayFollowDependencyStep(Flat, "wait")),
        AfterTrigger(mayFollowDependencyStep(Flat, "launch")) {}

  std::string run() {
    // Steps are numbered with 16 bits, and one access adds far fewer.
    constexpr size_t MostNodes = 30000;
    // If some have to be left out, a write takes part in more races.
    for (const bool AreWrites : {true, false})
      for (const MemoryAccess &Each : Accesses)
        if ((Each.Kind == AccessKind::Write) == AreWrites &&
            Described.size() < abi::MostFootprintAccesses &&
            Finder.Builder.size() < MostNodes)
          describe(Each);
    return Described.empty() ? "" : serialize();
  }

private:
  struct Description {
    AccessRecord Record;
    Step Guard, Address, Size;
    SourceFrame Where;
  };

  uint64_t rootsOf(const MemoryAccess &Access) {
    uint64_t Mask = 0;
    for (Value *Object : sourcesOf(Access.Pointer)) {
      auto *Variable = dyn_cast<GlobalVariable>(Object);
      if (Variable
              ? isMathsTable(Variable) || (Variable->isConstant() &&
                                           !Variable->isExternallyInitialized())
              : !kernelArgumentIn(Object))
        continue;
      const Step Root = Finder.valueOf(Object, *Access.At->getParent());
      if (Root == GuardBuilder::Unknown ||
          (Roots.size() == abi::MostFootprintRoots && !Roots.contains(Root)))
        continue;
      Roots.insert(Root);
      Mask |= uint64_t{1} << (find(Roots, Root) - Roots.begin());
    }
    return Mask;
  }

  /// The writes are described first, so UpdatedRoots is complete for a read.
  AccessRole roleOf(const MemoryAccess &Access, Strength How, uint64_t Mask) {
    if (Access.Kind == AccessKind::Read)
      return Mask & UpdatedRoots ? AccessRole::Peek : AccessRole::Read;
    if (How != Strength::Atomic && How != Strength::BlockAtomic)
      return AccessRole::Write;
    UpdatedRoots |= Mask;
    return AccessRole::Atomic;
  }

  void describeUnrooted(const MemoryAccess &Access) {
    if (!Spaces::of(Access.Pointer).Global ||
        none_of(sourcesOf(Access.Pointer), IsaPred<LoadInst>))
      return;
    if (!Unrooted) {
      Unrooted = Described.size();
      Described.emplace_back().Where = ownFrameOf(*Access.At, State);
    }
    if (Access.Kind != AccessKind::Read &&
        isAtFixedOffsetFromLoad(Access.Pointer))
      Described[*Unrooted].Record.Flags |= AccessRecord::MayStoreFlag;
  }

  void describe(const MemoryAccess &Access) {
    Instruction &At = *Access.At;
    const Strength How = Synchronization::of(At).Accesses;
    // Programs pass flags through these, to other kernels and to the host.
    if (How == Strength::Volatile || How == Strength::AtomicRead ||
        isIgnoredAt(At, Checker::Race, State))
      return;
    Description New = {};
    AccessRecord &Record = New.Record;
    if (Record.Roots = rootsOf(Access); !Record.Roots)
      return describeUnrooted(Access);
    Record.Role = roleOf(Access, How, Record.Roots);

    // Under `if (i < n && mask[i])`, at least `i < n` narrows the threads down.
    BasicBlock *Known = At.getParent();
    if (!Finder.dominators().isReachableFromEntry(Known))
      return;
    while ((New.Guard = Finder.entersAndReaches(*Known)) ==
               GuardBuilder::Unknown &&
           !Known->isEntryBlock())
      Known = Finder.dominators()[Known]->getIDom()->getBlock();
    New.Address = Finder.valueOf(Access.Pointer, *At.getParent());
    New.Size = Finder.Builder.cast(
        abi::GuardOp::Resize, Finder.valueOf(Access.Size, *At.getParent()), 64);

    if (Known == At.getParent() && How != Strength::Untracked &&
        !mayBeWiderThanMeant(Access) &&
        !(State.Opts.LiftedFrom && mayBeSpeculated(At, After)))
      Record.Flags |= AccessRecord::IsSure;
    if (Finder.stopsAtFirstIteration(New.Guard) ||
        Finder.stopsAtFirstIteration(New.Address))
      Record.Flags |= AccessRecord::IsPartial;
    if (AfterWait.contains(&At))
      Record.Flags |= AccessRecord::MayFollowWait;
    if (AfterTrigger.contains(&At))
      Record.Flags |= AccessRecord::MayFollowTrigger;
    if (const std::optional<uint64_t> Stored = constantStoredBy(At)) {
      Record.Flags |= AccessRecord::StoresConstant;
      Record.Stored = *Stored;
    }
    if (!Distinct.emplace(bytesOf(Record), New.Guard, New.Address, New.Size)
             .second)
      return;
    New.Where = ownFrameOf(At, State);
    Described.push_back(std::move(New));
  }

  uint16_t numberOf(const std::string &Text) {
    const auto Found = find(Strings, Text);
    const size_t Number = Found - Strings.begin();
    if (Found == Strings.end())
      Strings.push_back(Text);
    return Number;
  }

  std::string serialize() {
    SmallVector<Step> Results;
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
    for (size_t I = 0; I < Finder.NumberedLoops.size(); ++I)
      Results.push_back(Finder.makesIteration(*Finder.NumberedLoops[I]));
    append_range(Results, Roots);
    const size_t LoopsAndRoots = Results.size();
    for (const Description &Each : Described)
      Results.append({Each.Guard, Each.Address, Each.Size});
    const std::optional<Guard> Steps =
        Finder.Builder.finishAll(Results, UINT16_MAX);
    if (!Steps)
      return "";

    std::string Body = bytesOfEach(*Steps);
    for (const Step Each : ArrayRef(Results).take_front(LoopsAndRoots))
      Body += bytesOf<uint16_t>(Each);
    for (const GlobalVariable *Variable : Finder.Variables)
      Strings.push_back(Variable->getName().str());
    const Step *Next = Results.data() + LoopsAndRoots;
    for (Description &Each : Described) {
      AccessRecord &Record = Each.Record;
      for (uint16_t *Field : {&Record.Guard, &Record.Address, &Record.Size})
        *Field = *Next++;
      Record.Line = Each.Where.Line;
      Record.Column = Each.Where.Column;
      Record.Flags |= Each.Where.InLibrary ? AccessRecord::InLibrary : 0;
      Record.Function = numberOf(Each.Where.Function);
      Record.File = numberOf(Each.Where.File);
      Record.Directory = numberOf(Each.Where.Directory);
      Body += bytesOf(Record);
    }
    for (const StringRef Text : Strings) {
      const StringRef Kept = Text.take_front(UINT16_MAX);
      Body += bytesOf<uint16_t>(Kept.size()) + Kept.str();
    }
    const auto Count = [](const auto &List) -> uint16_t { return List.size(); };
    return bytesOf(abi::FootprintHeader{
               Count(*Steps), Count(Finder.NumberedLoops), Count(Roots),
               Count(Described), Count(Strings), Count(Finder.Variables)}) +
           Body;
  }

  ModuleState &State;
  /// Collecting them adds instructions, so they come before the analyses.
  SmallVector<MemoryAccess, 0> Accesses;
  Guards Finder;
  const PostDominatorTree After;
  const SmallPtrSet<const Instruction *, 32> AfterWait, AfterTrigger;

  SetVector<Step> Roots;
  /// Those on which the kernel makes atomics.
  uint64_t UpdatedRoots = 0;
  /// The place in Described of the record without roots.
  std::optional<size_t> Unrooted;
  std::set<std::tuple<std::string, Step, Step, Step>> Distinct;
  std::vector<Description> Described;
  std::vector<std::string> Strings;
};

} // namespace

void recordFootprint(Function &Kernel, FunctionAnalysisManager &Analyses,
                     ModuleState &State) {
  const ScratchCopy Copy(Kernel, Analyses, {}, std::not_fn(isMathsRoutine));
  Function &Flat = Copy.function();
  exposeAddresses(Flat, Analyses);
  State.Descriptions[Kernel.getName()].Footprint =
      FootprintWriter(Flat, Analyses, State).run();
}

} // namespace cudasan
