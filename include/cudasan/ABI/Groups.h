// The table from which the device runtime learns what a failed branch checked.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Neighbouring checks form a group, and share one branch. When that fails, the
// kernel only stores the values that the group's condition was made of, and
// names the group. Its entry in the module's table holds, in order:
//
//   GroupHeader
//   a GroupSpan for each run of accesses at constant distances from each other
//   a GroupMember for each check, in the order of the source
//
// and is preceded by the constants that those refer to.

#ifndef CUDASAN_ABI_GROUPS_H
#define CUDASAN_ABI_GROUPS_H

#include "cudasan/ABI/Core.h"

namespace cudasan::abi {

/// Where a 64-bit value is. From 0 up, it is that word of those which the
/// kernel has stored. Below 0, it is the constant so many words before the
/// GroupHeader.
using GroupValue = int16_t;

/// The kernel stores its words after this many, which the runtime works in.
constexpr uint32_t GroupWorkWords = 14;

/// The runtime keeps a bit for each span, and under recovery for each member.
constexpr uint32_t MostGroupSpans = 32, MostRecoveringMembers = 32;

struct alignas(8) GroupHeader {
  uint16_t SpanCount, MemberCount;
  GroupValue CallPath, Launch, Variables;
  /// A bit for each predicate that is false: see GroupMember::Predicate.
  GroupValue Skipped;
  uint16_t Unused[2];
};
static_assert(sizeof(GroupHeader) == 16);

struct GroupSpan {
  enum : uint16_t {
    /// An access outside its bounds is bad, whatever lies there.
    IsFinal = 1,
    HasSignedIndex = 2,
  };
  /// The first access is at Start + Index * Scale + Offset. Only the low 32
  /// bits of the index count.
  GroupValue Start, Begin, End, Root, Index;
  uint16_t Flags;
  int32_t Scale, Offset;
  /// The other accesses start up to so many bytes before and after the first.
  uint32_t Before, After;
  /// All lie within so many bytes of the lowest. 0 if a size is not fixed.
  uint32_t Extent;
};
static_assert(sizeof(GroupSpan) == 32);

struct GroupMember {
  enum : uint8_t {
    /// It is enough that one of its bytes is in bounds.
    MayEnclose = 1,
    /// It checks the same access as the member before, and only the first of
    /// them to fail counts.
    ContinuesAccess = 2,
  };
  uint32_t Site;
  /// From its span's first access.
  int32_t Distance;
  /// The last three are for the report alone: see FaultRecord.
  GroupValue Size, ReportedSize, Subject, Name;
  uint8_t Span, Flags;
  /// For an access under a predicate, that one's bit in GroupHeader::Skipped.
  /// Otherwise 0.
  uint16_t Predicate;
};
static_assert(sizeof(GroupMember) == 20);

} // namespace cudasan::abi

#endif
