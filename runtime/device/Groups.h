// Finds which checks of a group have failed, from the module's table.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_GROUPS_H
#define CUDASAN_RUNTIME_DEVICE_GROUPS_H

#include "Resolve.h"
#include "cudasan/ABI/Groups.h"

/// The pass defines it.
extern "C" const uint64_t __cudasan_groups[];

namespace cudasan::device {

/// It lies on the kernel's stack, and is followed by the words that the kernel
/// has stored.
struct GroupFrame {
  Question Asked;
  /// The word of the table at which the group's header is.
  uint32_t Group;
  uint32_t Member;
  /// A bit for each span that is in bounds, and for each member that is not.
  uint32_t PassedSpans, FailedMembers;

  auto &header() const { return *tableAt<abi::GroupHeader>(0); }
  auto &member() const {
    return tableAt<abi::GroupMember>(sizeof(abi::GroupHeader) +
                                     header().SpanCount *
                                         sizeof(abi::GroupSpan))[Member];
  }
  auto &span() const {
    return tableAt<abi::GroupSpan>(sizeof(abi::GroupHeader))[member().Span];
  }

  int64_t value(abi::GroupValue Where) const {
    return Where < 0 ? tableAt<int64_t>(0)[Where]
                     : reinterpret_cast<const int64_t *>(this + 1)[Where];
  }

private:
  template <class T> Global<const T> *tableAt(uint32_t Offset) const {
    return globalPointer<const T>(
        reinterpret_cast<uint64_t>(__cudasan_groups + Group) + Offset);
  }
};
static_assert(sizeof(GroupFrame) == abi::GroupWorkWords * sizeof(uint64_t));

/// Describes the current member's access, but at the position of its span's
/// first.
inline void readMember(GroupFrame &Frame) {
  auto &Header = Frame.header();
  auto &Member = Frame.member();
  auto &Span = Frame.span();
  Question &Asked = Frame.Asked;
  Asked = {{Member.Site,
            static_cast<uint64_t>(Header.CallPath),
            static_cast<uint64_t>(Header.Launch),
            Span.Start,
            static_cast<uint64_t>(Member.Size),
            {Span.Begin, Span.End, Span.Root},
            Member.Subject,
            static_cast<uint64_t>(Member.Name)},
           static_cast<uint64_t>(Header.Variables),
           Span.Before,
           Span.After};
  // So far, each word from CallPath to Variables only says where its value is.
  auto *Words = reinterpret_cast<int64_t *>(&Asked);
#pragma nounroll
  for (uint32_t I = offsetof(Fault, CallPath) / sizeof *Words;
       I <= offsetof(Question, Variables) / sizeof *Words; ++I)
    Words[I] = Frame.value(static_cast<abi::GroupValue>(Words[I]));

  if (Frame.value(Frame.header().Skipped) & Frame.member().Predicate)
    Asked.Access.Size = 0;
  auto &Again = Frame.span();
  const int64_t Index = Frame.value(Again.Index);
  Asked.Access.Position +=
      Again.Offset + (Again.Flags & abi::GroupSpan::HasSignedIndex
                          ? int64_t{static_cast<int32_t>(Index)}
                          : int64_t{static_cast<uint32_t>(Index)}) *
                         Again.Scale;
}

/// Bounds are signed, so that `End - Size` cannot wrap. A negative size is a
/// huge one.
inline bool isWithin(int64_t Position, int64_t Size, const Origin &Object) {
  return Size > 0 && Position >= Object.Begin && Position <= Object.End - Size;
}

/// Whether all accesses of the current member's span are in bounds.
inline bool spanPasses(const GroupFrame &Frame) {
  auto &Span = Frame.span();
  const Fault &First = Frame.Asked.Access;
  return isWithin(First.Position - Span.Before, Span.Extent, First.Object);
}

/// Whether the current member is a word that encloses some of its object.
inline bool memberEncloses(const GroupFrame &Frame) {
  auto &Member = Frame.member();
  const Fault &First = Frame.Asked.Access;
  const Origin &Object = First.Object;
  const int64_t Position = First.Position + Member.Distance;
  // The swapped ends of a dead object may be less than a word apart.
  return Member.Flags & abi::GroupMember::MayEnclose &&
         Object.Begin < Object.End && Position < Object.End &&
         Position > Object.Begin - static_cast<int64_t>(First.Size);
}

/// Moves on to the current member's own position. If it fails there, it is
/// ready to be reported.
inline bool memberPasses(GroupFrame &Frame) {
  if (memberEncloses(Frame))
    return true;
  auto &Member = Frame.member();
  Fault &Access = Frame.Asked.Access;
  const auto Size = static_cast<int64_t>(Access.Size);
  Access.Position += Member.Distance;
  Access.Size = Frame.value(Member.ReportedSize);
  return !Size || isWithin(Access.Position, Size, Access.Object);
}

/// For a group of which some member is sure to be bad. It does not return.
inline void reportGroup(GroupFrame &Frame, uint32_t Group) {
  Frame.Group = Group;
  Frame.Member = 0;
  do
    __cudasan_read_member(localPointer(Frame));
  while (memberPasses(Frame) && ++Frame.Member < Frame.header().MemberCount);
  __cudasan_report_in_memory(localPointer(Frame.Asked.Access));
}

/// Constant distances stay within one object, so the object at a span's first
/// access decides them all.
inline bool resolvedMemberPasses(GroupFrame &Frame) {
  if (Frame.PassedSpans >> Frame.member().Span & 1)
    return true;
  __cudasan_read_member(localPointer(Frame));
  bool SpanPasses = spanPasses(Frame);
  if (!SpanPasses && !(Frame.span().Flags & abi::GroupSpan::IsFinal)) {
    // The word may start in the object before.
    if (memberEncloses(Frame))
      return true;
    resolve(Frame.Asked);
    SpanPasses = spanPasses(Frame);
  }
  Frame.PassedSpans |= uint32_t{SpanPasses} << Frame.member().Span;
  return SpanPasses || memberPasses(Frame);
}

/// Calls \p Visit for each member in turn, until all spans have passed.
template <class Visitor>
void visitMembers(GroupFrame &Frame, uint32_t Group, Visitor Visit) {
  Frame.Group = Group;
  Frame.Member = Frame.PassedSpans = Frame.FailedMembers = 0;
  do
    Visit();
  while (++Frame.Member < Frame.header().MemberCount &&
         __builtin_popcount(Frame.PassedSpans) < Frame.header().SpanCount);
}

/// Returns if every access is good after all, as through a biased pointer.
inline void judgeGroup(GroupFrame &Frame, uint32_t Group) {
  visitMembers(Frame, Group, [&] {
    if (!resolvedMemberPasses(Frame))
      __cudasan_report_in_memory(localPointer(Frame.Asked.Access));
  });
}

/// Returns a bit for each member whose access has to be dropped.
inline uint32_t recoverGroup(GroupFrame &Frame, uint32_t Group) {
  visitMembers(Frame, Group, [&] {
    if (!(Frame.member().Flags & abi::GroupMember::ContinuesAccess &&
          Frame.FailedMembers >> (Frame.Member - 1) & 1)) {
      if (resolvedMemberPasses(Frame))
        return;
      __cudasan_recover_in_memory(localPointer(Frame.Asked.Access));
    }
    Frame.FailedMembers |= 1U << Frame.Member;
  });
  return Frame.FailedMembers;
}

} // namespace cudasan::device

#endif
