// The memory that one launch, copy or set accesses.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Operation.h"

#include <algorithm>

namespace cudasan {

using abi::AccessRecord;
using abi::GuardOp;

Target Target::at(uint64_t Address, const ObjectMap &Objects) {
  const ObjectMap::Found There = Objects.lookup(Address);
  Target Found;
  if (const Allocation *A = There.Allocated; A && A->isLive())
    Found = {{A->Begin, A->Size}, A->share(), 0, A->Kind};
  else if (const PartRef &Mapped = There.Mapping; Mapped && Mapped->isLive())
    Found = {{Mapped->Begin, Mapped->End - Mapped->Begin}};
  const PartRef &Block = There.Block;
  Found.Innermost = Block && Block->isLive()
                        ? ByteRange{Block->Begin, Block->End - Block->Begin}
                        : Found.Bytes;
  return Found;
}

bool Target::isSameMemory(const Target &Other) const {
  return Owner == Other.Owner && Scope == Other.Scope && isKnown() &&
         Other.isKnown() &&
         (holds(Other.Bytes.Begin) || Other.holds(Bytes.Begin));
}

uint64_t Target::hashBit() const {
  constexpr uint64_t Mixer = 0x9E3779B97F4A7C15;
  return uint64_t{isKnown()} << ((Owner ? Owner->Begin * Mixer : 0) >> 58);
}

/// A managed variable is the same memory in every context.
static Target variableAt(ByteRange Bytes, MemoryKind Kind, const Context &In) {
  return {Bytes, nullptr, Kind == MemoryKind::Device ? In.Id : 0, Kind, Bytes};
}

Operation::Operation(const Kernel &Of, const LaunchArguments &Given,
                     const KernelLaunch &Launch, const Context &In,
                     const ObjectMap &Objects)
    : Launch{Of.Name, Of.NameHash, 0, Launch.Grid, Launch.Block, nullptr},
      Device(In.Gpu->ordinal()), Accesses(Of.Checks->Accesses) {
  CUDASAN_CHECK(Accesses && (Given.data() || Accesses->ArgumentSteps.empty()));
  Arguments.reserve(Accesses->ArgumentSteps.size());
  for (const uint16_t Step : Accesses->ArgumentSteps)
    Arguments.push_back(readArgument(Accesses->Steps[Step], Given.data()));
  Targets.reserve(Accesses->Roots.size());
  for (const uint16_t Root : Accesses->Roots)
    if (const abi::GuardStep &Step = Accesses->Steps[Root];
        Step.Op == GuardOp::Variable) {
      const Footprint::Variable &Named = Accesses->Variables[Step.Value];
      Targets.push_back(variableAt(Named.Bytes, Named.Kind, In));
    } else {
      Targets.push_back(Target::at(valueOf(Root).value_or(0), Objects));
    }
  hashTargets();
}

/// Pageable memory is no target: CUDA has staged it when the call returns.
static Target targetOf(const Span &Side, const Context &In,
                       const ObjectMap &Objects) {
  if (!Side.Size)
    return {};
  if (Target Found = Target::at(Side.firstByte(), Objects); Found.isKnown())
    return Found;
  const std::optional<DriverRange> Range = In.Gpu->identify(Side.firstByte());
  const MemoryKind Kind = Range ? Range->Kind : MemoryKind::Device;
  if (Side.SymbolAddress)
    return variableAt({Side.SymbolAddress, Side.SymbolSize}, Kind, In);
  return Range && !Range->Pool
             ? variableAt({Range->Begin, Range->Size}, Kind, In)
             : Target();
}

Operation::Operation(const Copy &Made, const Context &In,
                     const ObjectMap &Objects)
    : Targets{targetOf(Made.To, In, Objects), targetOf(Made.From, In, Objects)},
      Transfer(Made), Device(In.Gpu->ordinal()) {
  for (const size_t Side : {0, 1}) {
    Sides[Side].Roots = 1U << Side;
    Sides[Side].Flags = AccessRecord::IsSure;
  }
  Sides[0].Role = abi::AccessRole::Write;
  if (Made.IsSet) {
    Sides[0].Flags |= AccessRecord::StoresConstant;
    Sides[0].Stored = uint64_t{Made.Pattern} << 32 | Made.Pattern;
  }
  hashTargets();
}

void Operation::placeInGraph(uint64_t Graph) {
  constexpr ByteRange Everywhere = {abi::NullLimit, uint64_t{1} << 56};
  for (Target &Each : Targets)
    if (!Each.isKnown() || (Each.Owner && Each.Owner->From == Source::Graph))
      Each = {Everywhere, nullptr, Graph};
  hashTargets();
}

void Operation::hashTargets() {
  Reads = Writes = 0;
  for (size_t Root = 0; Root < Targets.size(); ++Root)
    (mayWrite(Root) ? Writes : Reads) |= Targets[Root].hashBit();
}

std::optional<uint64_t> Operation::valueOf(size_t Number) const {
  const abi::GuardStep &Step = Accesses->Steps[Number];
  if (Step.Op == GuardOp::Variable) {
    const ByteRange Bytes = Accesses->Variables[Step.Value].Bytes;
    return Bytes.Size ? std::optional(Bytes.Begin) : std::nullopt;
  }
  const std::vector<uint16_t> &Steps = Accesses->ArgumentSteps;
  const auto Found = std::lower_bound(Steps.begin(), Steps.end(), Number);
  if (Found == Steps.end() || *Found != Number)
    return std::nullopt;
  return Arguments[Found - Steps.begin()];
}

bool Operation::isScattered(size_t Access) const {
  return Accesses &&
         Accesses->Steps[record(Access).Address].Op == GuardOp::Unknown;
}

/// A pointer into the middle of an object may be biased from another.
bool Operation::isAnchored(size_t Access) const {
  const uint64_t Roots = record(Access).Roots;
  const size_t First = __builtin_ctzll(Roots);
  return Roots == uint64_t{1} << First &&
         valueOf(Accesses->Roots[First]) == Targets[First].Innermost.Begin;
}

uint64_t Operation::pointerOf(size_t Root) const {
  return Accesses ? valueOf(Accesses->Roots[Root]).value_or(0)
                  : (Root ? Transfer.From : Transfer.To).firstByte();
}

const Region &Operation::region(size_t Access) const {
  Regions.resize(accessCount());
  std::shared_ptr<const Region> &Known = Regions[Access];
  if (!Known && !Accesses)
    Known = std::make_shared<Region>(Access ? Transfer.From : Transfer.To);
  if (Known)
    return *Known;
  std::optional<ByteRange> Anywhere;
  if (isScattered(Access))
    Anywhere = Targets[__builtin_ctzll(record(Access).Roots)].Innermost;
  const auto ValueOf = [this](size_t Step) { return valueOf(Step); };
  Known = std::make_shared<Region>(*Accesses, record(Access), Launch.Grid,
                                   Launch.Block, ValueOf, Anywhere);
  return *Known;
}

uint64_t Operation::sizeOf(size_t Access, const Patch &One) const {
  if (!isScattered(Access))
    return One.Size.Low;
  const abi::GuardStep *Size = &Accesses->Steps[record(Access).Size];
  while (Size->Op == GuardOp::Resize)
    Size = &Accesses->Steps[Size->Inputs[0]];
  return Size->Op == GuardOp::Constant ? Size->Value : 1;
}

Interval::Ends Operation::extentOf(size_t Access) const {
  const Interval::Ends Known = region(Access).whole().extent();
  if (!region(Access).isPartial())
    return Known;
  const ByteRange All =
      Targets[__builtin_ctzll(record(Access).Roots)].Innermost;
  if (!All.Size)
    return Known;
  return {Known.High ? std::min<Wide>(Known.Low, All.Begin) : All.Begin,
          std::max<Wide>(Known.High, All.Begin + All.Size)};
}

std::vector<Operation::Extent> Operation::extents() const {
  std::vector<Extent> ByRoot(2 * Targets.size());
  for (size_t Access = 0; Access < accessCount(); ++Access) {
    const bool IsWrite = writes(record(Access));
    const Interval::Ends Own = extentOf(Access);
    const uint64_t Low = Own.Low, High = std::min<Wide>(Own.High, UINT64_MAX);
    Extent &All = ByRoot[2 * __builtin_ctzll(record(Access).Roots) + IsWrite];
    if (High)
      All = {All.High ? std::min(All.Low, Low) : Low, std::max(All.High, High),
             IsWrite};
  }
  ByRoot.erase(std::remove_if(ByRoot.begin(), ByRoot.end(),
                              [](const Extent &Each) { return !Each.High; }),
               ByRoot.end());
  return ByRoot;
}

bool Operation::mayUseAsFlag(size_t Root) const {
  Wide Low = UINT64_MAX, High = 0;
  for (size_t Access = 0; Access < accessCount(); ++Access)
    if (record(Access).Roots >> Root & 1)
      if (const Interval::Ends Own = extentOf(Access); Own.High) {
        Low = std::min(Low, Own.Low);
        High = std::max(High, Own.High);
      }
  return High <= Low + LargestFlag;
}

const std::string *Operation::symbolOf(size_t Root) const {
  if (!Accesses)
    return nullptr;
  const abi::GuardStep &Step = Accesses->Steps[Accesses->Roots[Root]];
  return Step.Op == GuardOp::Variable ? &Accesses->Variables[Step.Value].Symbol
                                      : nullptr;
}

void Operation::writeKey(std::vector<uint64_t> &Key) const {
  Key.assign(1, reinterpret_cast<uint64_t>(Accesses.get()));
  Key.insert(Key.end(), Arguments.begin(), Arguments.end());
  if (Accesses)
    for (const abi::Dim3 Sizes : {Launch.Grid, Launch.Block})
      Key.insert(Key.end(), {Sizes.X, Sizes.Y, Sizes.Z});
  else
    for (const Span &Side : {Transfer.To, Transfer.From})
      Key.insert(Key.end(),
                 {Side.firstByte(), Side.Size, Side.RowSize, Side.Pitch,
                  Side.RowCount, Side.SlicePitch, Sides[0].Stored});
  for (const Target &Each : Targets)
    Key.insert(Key.end(),
               {reinterpret_cast<uint64_t>(Each.Owner.get()), Each.Scope,
                Each.Innermost.Begin, Each.Innermost.Size});
}

Work::Work(std::vector<Operation> Given) : Operations(std::move(Given)) {
  for (const Operation &Each : Operations) {
    HasUntoldUnrooted |= Each.unrooted() != nullptr;
    Reads |= Each.Reads;
    Writes |= Each.Writes;
    for (const Target &Used : Each.Targets)
      if (Used.isKnown() && Used.Kind != MemoryKind::Device &&
          (VisibleToHost.empty() ||
           VisibleToHost.back().Begin != Used.Bytes.Begin))
        VisibleToHost.push_back(Used.Bytes);
  }
}

const std::vector<Operation::Extent> &Work::extents() const {
  if (!Extents) {
    Extents.emplace();
    for (const Operation &Each : Operations)
      for (const Operation::Extent &Own : Each.extents())
        Extents->push_back(Own);
  }
  return *Extents;
}

bool Work::leavesToHost(ByteRange Bytes, bool HostWrites,
                        Interval::Ends &Gap) const {
  return VisibleToHost.empty() ||
         std::all_of(extents().begin(), extents().end(), [&](auto &Each) {
           return !(HostWrites || Each.Writes) ||
                  narrowGap(Gap, Bytes, {Each.Low, Each.High});
         });
}

bool Work::mayConflictWith(const Work &Other) const {
  if (!(Writes & (Other.Reads | Other.Writes)) && !(Reads & Other.Writes))
    return false;
  // A graph has many extents, and is launched again. Its verdicts are kept.
  if (Operations.size() != 1 || Other.Operations.size() != 1)
    return true;
  for (const Operation::Extent &A : extents())
    for (const Operation::Extent &B : Other.extents())
      if (A.Low < B.High && B.Low < A.High && (A.Writes || B.Writes))
        return true;
  return false;
}

} // namespace cudasan
