// Describes a group of checks to the device runtime: see ABI/Groups.h.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "GroupRecord.h"

#include "Instrumentation/Core/KernelInfo.h"
#include "Instrumentation/Core/SourceFrames.h"
#include "cudasan/ABI/Groups.h"
#include "llvm/ADT/SetVector.h"

#include <map>

using namespace llvm;

namespace cudasan {
namespace {

class GroupRecorder {
public:
  GroupRecorder(IRBuilderBase &Builder, const FunctionChecks &Shared,
                ModuleState &State)
      : Builder(Builder), Shared(Shared), State(State) {}

  GroupRecord run(const CheckGroup &Group) {
    SmallVector<abi::GroupSpan> Spans;
    for (const Span &S : Group.Spans)
      Spans.push_back(recordOf(S));
    SmallVector<abi::GroupMember> Members;
    for (const CheckGroup::Member &M : Group.Members) {
      Members.push_back(recordOf(M));
      abi::GroupSpan &Own = Spans[M.Span];
      Own.Before = std::max<int64_t>(Own.Before, -M.Distance);
      Own.After = std::max<int64_t>(Own.After, M.Distance);
    }
    const bool MayResolve = any_of(Spans, [](const abi::GroupSpan &S) {
      return !(S.Flags & abi::GroupSpan::IsFinal);
    });
    const abi::GroupHeader Header = {
        static_cast<uint16_t>(Spans.size()),
        static_cast<uint16_t>(Members.size()),
        place(Shared.Path.CallPath),
        place(Shared.Path.Launch),
        place(MayResolve ? Shared.Variables : nullptr),
        place(emitSkipped()),
        {}};

    const uint32_t Start = State.Groups.add(
        bytesOfEach(to_vector(reverse(Constants))) + bytesOf(Header) +
        bytesOfEach(Spans) + bytesOfEach(Members));
    return {static_cast<uint32_t>(Start + Constants.size()),
            Stored.takeVector()};
  }

private:
  abi::GroupValue placeConstant(uint64_t Word) {
    const auto [Known, IsNew] =
        ConstantPlaces.try_emplace(Word, ~Constants.size());
    if (IsNew)
      Constants.push_back(Word);
    return Known->second;
  }

  /// Null stands for zero.
  abi::GroupValue place(Value *V) {
    if (auto *Known = dyn_cast_or_null<ConstantInt>(V); Known || !V)
      return placeConstant(Known ? Known->getZExtValue() : 0);
    Stored.insert(V);
    return static_cast<abi::GroupValue>(find(Stored, V) - Stored.begin());
  }

  /// One word serves all predicates. ptxas would make a size for each ahead of
  /// the branch, in registers that the fast path needs.
  Value *emitSkipped() {
    Value *Bits = Builder.getInt32(0);
    for (const auto [Index, Predicate] : enumerate(Predicates))
      Bits =
          Builder.CreateOr(Builder.CreateSelect(Predicate, Builder.getInt32(0),
                                                Builder.getInt32(1U << Index)),
                           Bits);
    return Builder.CreateZExt(Bits, Builder.getInt64Ty());
  }

  void recordSize(Value *Size, abi::GroupMember &Record) {
    constexpr size_t MostPredicates = 8 * sizeof Record.Predicate;
    const std::optional<PredicatedSize> Split = PredicatedSize::of(Size);
    if (Split && Predicates.size() < MostPredicates)
      Predicates.insert(Split->Predicate);
    if (!Split || !Predicates.contains(Split->Predicate)) {
      Record.Size = place(Size);
      return;
    }
    Record.Size = placeConstant(Split->Bytes);
    Record.Predicate =
        1U << (find(Predicates, Split->Predicate) - Predicates.begin());
  }

  /// Where the branch has compared an index, the kernel stores that index, so
  /// that it need not have the address at hand.
  abi::GroupSpan recordOf(const Span &S) {
    const Origin Object = S.leader().origin();
    abi::GroupSpan Record = {};
    if (const std::optional<ScaledIndex> Offset = S.index(Shared.Entry)) {
      Value *&Index = Indices[{Offset->Index, Offset->IsSigned}];
      if (!Index)
        Index = Offset->emitIndex(Builder);
      Record.Start = place(Object.isStatic() ? Object.Begin : Object.Root);
      Record.Index = place(Index);
      Record.Flags = Offset->IsSigned ? abi::GroupSpan::HasSignedIndex : 0;
      Record.Scale = Offset->Scale;
      Record.Offset = Offset->Constant;
    } else {
      Record.Start = place(S.leader().position());
      Record.Index = place(nullptr);
    }
    Record.Begin = place(Object.Begin);
    Record.End = place(Object.End);
    Record.Root = place(Object.Root);
    Record.Flags |= Object.isFinal() ? abi::GroupSpan::IsFinal : 0;
    Record.Extent = isUInt<32>(S.extent()) ? S.extent() : 0;
    return Record;
  }

  abi::GroupMember recordOf(const CheckGroup::Member &M) {
    const Marker Check = M.Check;
    abi::GroupMember Record = {};
    Record.Site = describe(Check);
    Record.Distance = static_cast<int32_t>(M.Distance);
    recordSize(Check.size(), Record);
    Record.ReportedSize =
        Check.isCondition() ? placeConstant(State.Accesses[Check.access()].Size)
                            : Record.Size;
    Record.Subject = place(Check.details().Subject);
    Record.Name = place(Check.details().Name);
    Record.Span = M.Span;
    Record.Flags =
        (Check.mayEnclose() ? abi::GroupMember::MayEnclose : 0) |
        (continuesAccess(Check) ? abi::GroupMember::ContinuesAccess : 0);
    return Record;
  }

  /// An access has a check for each subscript, one for its alignment and one
  /// for its address. A check that comes again is that of an unrolled copy.
  bool continuesAccess(Marker M) {
    const Value *Subject = M.isCondition() ? M.origin().Root : nullptr;
    const bool Continues =
        std::exchange(LastAccess, M.access()) == M.access() &&
        !is_contained(CheckedOfAccess, Subject);
    if (!Continues)
      CheckedOfAccess.clear();
    CheckedOfAccess.push_back(Subject);
    return Continues;
  }

  SiteTable::Chain describe(Marker M) {
    SourceAccess &Access = State.Accesses[M.access()];
    Access.Checked = true;
    const bool Writes =
        Access.IsOfView ? M.isOfViewWrite() : Access.Kind == AccessKind::Write;
    const SiteTable::Chain Site = State.Sites.prepend(
        abi::Field::Access, Writes ? "WRITE" : "READ",
        describeFrames(M.call(), State.Functions[Access.Function].MangledName,
                       State));
    return M.argumentName().empty()
               ? Site
               : State.Sites.prepend(abi::Field::Argument, M.argumentName(),
                                     Site);
  }

  IRBuilderBase &Builder;
  const FunctionChecks &Shared;
  ModuleState &State;

  SmallSetVector<Value *, 16> Stored, Predicates;
  SmallVector<uint64_t> Constants;
  std::map<uint64_t, abi::GroupValue> ConstantPlaces;
  std::map<std::pair<Value *, bool>, Value *> Indices;
  std::optional<unsigned> LastAccess;
  /// The root of each condition, and null for the address.
  SmallVector<const Value *, 4> CheckedOfAccess;
};

} // namespace

GroupRecord recordGroup(IRBuilderBase &Builder, const CheckGroup &Group,
                        const FunctionChecks &Shared, ModuleState &State) {
  return GroupRecorder(Builder, Shared, State).run(Group);
}

} // namespace cudasan
