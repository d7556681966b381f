// What the pass and the host runtime share about bounded entries: copies of a
// kernel that take the bounds of its pointer arguments as one more argument.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ABI_BOUNDED_H
#define CUDASAN_ABI_BOUNDED_H

#include "cudasan/ABI/Core.h"

#include <algorithm>
#include <string>
#include <string_view>

namespace cudasan::abi {

/// What an entry takes for granted of every root.
enum class EntryKind : uint32_t {
  /// It is null or starts a padded allocation, so a failed check is final.
  Whole,
  /// Nothing: its bounds only say where all is well.
  Interior,
  /// It is null or in an allocation, which no other root is in if either is
  /// written through. Its bounds are as for Interior.
  Apart,
  /// As for Apart. Also, the launch passes a guard which proves that no two
  /// threads touch the same byte, so the entry has no race checks.
  Proven,
};

struct EntryHeader {
  enum : uint32_t {
    /// It needs no bounds but those it is given, so the shadow may be stale.
    IsSelfContained = 1,
    /// It comes from a language that passes arrays, such as Triton. So a root
    /// is never the end of the array before.
    TakesArrays = 2,
  };
  EntryKind Kind;
  /// Those of the kernel.
  uint32_t ArgumentCount;
  uint32_t RootCount, RangeCount;
  /// For Apart and Proven, a bit for each root.
  uint32_t WrittenRoots;
  uint32_t Flags = 0;
  /// The length of its guard, which evaluates proofs of ownership. For Proven,
  /// those are all of the kernel's, and a launch has to pass. For Apart, they
  /// are those for shared memory, and a launch that passes needs no shadow
  /// there. For Whole, it tests a Fortran kernel's arrays, and a launch has to
  /// pass. A guard may read the slots, as the argument after the kernel's own.
  uint32_t StepCount = 0;
  /// Not 0 if it can keep the race shadow of its shared memory in more shared
  /// memory: see SharedSplit. One race cell then stands for so many bytes.
  uint32_t BytesPerCell = 0;
};
static_assert(sizeof(EntryHeader) == 32);

/// Where a pointer lies among the arguments, and the alignment that it needs.
struct RootPlace {
  uint32_t Argument, Offset, Alignment;
};
static_assert(sizeof(RootPlace) == 12);

enum class Operand : uint32_t { Address, SignedIndex, UnsignedIndex };

/// Asks for the values of an operand at which bytes [Low, High) are within a
/// root's bounds. They count from the address, or from root + index * Scale.
struct RangeRequest {
  uint32_t Root;
  Operand Of;
  int32_t Scale, Low, High;

  constexpr bool operator==(const RangeRequest &Other) const {
    return Root == Other.Root && Of == Other.Of && Scale == Other.Scale &&
           Low == Other.Low && High == Other.High;
  }
};
static_assert(sizeof(RangeRequest) == 20);

/// An operand passes if `operand - First < Count`, unsigned and at its width.
struct Range {
  int64_t First, Count;
};
static_assert(sizeof(Range) == 16);

/// For a root at \p Root, which is 0 where the operand is an address.
constexpr Range rangeOf(const RangeRequest &Asked, int64_t Root, Bounds In) {
  auto RoundedDown = [&](int64_t Bytes) {
    return Bytes / Asked.Scale - (Bytes % Asked.Scale < 0);
  };
  int64_t First = -RoundedDown(Root + Asked.Low - In.Begin);
  int64_t Last = RoundedDown(In.End - Root - Asked.High);
  if (Asked.Of != Operand::Address) {
    const bool IsSigned = Asked.Of == Operand::SignedIndex;
    First = std::max<int64_t>(First, IsSigned ? INT32_MIN : 0);
    Last = std::min<int64_t>(Last, IsSigned ? INT32_MAX : UINT32_MAX);
  }
  return {First, std::max<int64_t>(Last - First + 1, 0)};
}

/// The last argument is an array of these: the launch key and a SharedSplit,
/// then the begin and end for each root, and then each Range.
struct Slot {
  int64_t First, Second;
};
static_assert(sizeof(Slot) == 16);
constexpr size_t MostRoots = 32, MostRanges = 64;

constexpr std::string_view EntrySuffix = "$bounded";

/// Several files may define one kernel, and the linker may keep one's entry
/// and another's description. So an entry's name depends on its \p Description.
inline std::string entryName(std::string_view Kernel, EntryKind Kind,
                             std::string_view Description) {
  constexpr const char *KindNames[] = {"Whole", "Interior", "Apart", "Proven"};
  return std::string(Kernel)
             .append(EntrySuffix)
             .append(KindNames[static_cast<size_t>(Kind)]) +
         std::to_string(hashName(Description.data(), Description.size()));
}

constexpr std::string_view withoutEntrySuffix(std::string_view Name) {
  return Name.substr(0, Name.find(EntrySuffix));
}

} // namespace cudasan::abi

#endif
