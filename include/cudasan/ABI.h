// What the pass, the device runtime and the host runtime agree on.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ABI_H
#define CUDASAN_ABI_H

// The device runtime is built without a C++ library.
#include <stddef.h> // NOLINT(modernize-deprecated-headers)
#include <stdint.h> // NOLINT(modernize-deprecated-headers)

namespace cudasan::abi {

/// Raise it, and the names that end in it, on any change to this file.
constexpr uint32_t Version = 1;

/// A Context in each device module: in constant memory, or under the second
/// name in global memory where the constant bank may be full.
constexpr char ConstantContextName[] = "__cudasan_context_v1";
constexpr char GlobalContextName[] = "__cudasan_global_context_v1";
/// Followed by a checked kernel's mangled name, names its KernelInfo.
constexpr char KernelInfoPrefix[] = "__cudasan_kernel_";
/// Defined by a separately compiled file that has a recursion, which kernels of
/// other files may reach.
constexpr char RecursionName[] = "__cudasan_recursion";
/// Host objects refer to this, so that they do not link without the runtime.
constexpr char HostRuntimeName[] = "__cudasan_runtime_v1";
/// The host section that holds FilterRecords.
constexpr char FilterSection[] = "cudasan_filters";

/// An object's bytes, [Begin, End). A freed object has the two swapped, so that
/// the comparisons that bound a live object reject every access to it. They are
/// signed so that `End - Size` cannot wrap.
struct alignas(16) Bounds {
  int64_t Begin;
  int64_t End;
};

/// The shadow is a radix tree: regions, then pages, then as many more tables as
/// it takes to tell objects apart. An entry is an object's Bounds, or a link if
/// its Begin is negative. Bounds are only candidates: readers compare the
/// address.
constexpr unsigned GranuleShift = 9, PageShift = 21, RegionShift = 34;
constexpr uint64_t GranuleSize = 1U << GranuleShift, PageSize = 1U << PageShift;
constexpr uint64_t GranulesPerPage = 1U << (PageShift - GranuleShift);
constexpr uint64_t PagesPerRegion = 1U << (RegionShift - PageShift);
constexpr uint64_t RegionCount = 1U << (48 - RegionShift);

/// To a table of 2^IndexBits entries, each for 2^Shift bytes.
constexpr int64_t link(uint64_t Table, uint64_t Shift, uint64_t IndexBits) {
  return INT64_MIN |
         static_cast<int64_t>(IndexBits << 56 | Shift << 48 | Table);
}
constexpr uint64_t linkedTable(int64_t Link) {
  return Link & ((int64_t{1} << 48) - 1);
}
constexpr uint32_t linkedIndex(int64_t Link, uint64_t Address) {
  return static_cast<uint32_t>(Address) >> (Link >> 48 & 31) &
         ((1U << (Link >> 56 & 31)) - 1);
}

/// In an entry's End: the object has no padding, so a pointer to its start may
/// be the end of the one before. Such an entry lies only on bytes that it
/// decides.
constexpr int64_t UnpaddedFlag = int64_t{1} << 62;

constexpr uint64_t regionIndex(uint64_t Address) {
  return (Address >> RegionShift) % RegionCount;
}
constexpr uint64_t pageIndex(uint64_t Address) {
  return (Address >> PageShift) % PagesPerRegion;
}
constexpr uint64_t granuleIndex(uint64_t Address) {
  return (Address >> GranuleShift) % GranulesPerPage;
}

/// Where the padding ends that follows an allocation's last byte.
constexpr int64_t MinPadding = 32;
constexpr int64_t paddedEnd(int64_t End) {
  constexpr int64_t Mask = (1 << GranuleShift) - 1;
  return (End + MinPadding + Mask) & ~Mask;
}

/// Addresses below this are null pointers plus an offset.
constexpr int64_t NullLimit = 1 << 20;

/// A check's root is the pointer that its bounds were looked up for. For an
/// object known at compile time it is this tag over the object's text chain.
constexpr uint32_t StaticRootTag = 0xC0DA5A17;
constexpr int64_t staticRoot(uint32_t Chain) {
  return static_cast<int64_t>(uint64_t{StaticRootTag} << 32 | Chain);
}
constexpr bool isStaticRoot(int64_t Root) {
  return static_cast<uint64_t>(Root) >> 32 == StaticRootTag;
}

/// Starts a module's table of names and source locations. A failing thread
/// copies its own text out, because device memory is lost with the fault.
/// Offsets count bytes from the start of the table.
struct SiteTableHeader {
  uint32_t NodesOffset;
  uint32_t CallSitesOffset; ///< One chain for each digit of a call path.
  uint32_t StringsOffset;
  uint32_t CallDigitBits;
};

/// One field of a chain. Chains share their tails; node 0 ends them all.
struct TextNode {
  uint32_t String;
  uint32_t Next;
};

/// The first character of a field, which ends in a null.
enum class Field : char {
  Access = 'A',    ///< READ or WRITE.
  Argument = 'R',  ///< The argument that the pointer came from.
  Space = 'M',     ///< The memory that a static object lies in.
  Object = 'O',    ///< That object in words.
  Function = 'F',  ///< Starts a frame; frames run from the inside out.
  File = 'P',      ///< As the compiler was given it.
  Directory = 'D', ///< What File is relative to.
  Position = 'L',  ///< line:column.
  Library = 'S',   ///< The frame is in the compiler's or the toolkit's headers.
};

struct Dim3 {
  uint32_t X, Y, Z;

  constexpr uint64_t volume() const { return uint64_t{X} * Y * Z; }
};

/// Tells launches apart: the kernel's name and its arguments, each hashed.
constexpr uint32_t HashFactor = 0x01000193;
constexpr uint32_t hashStep(uint32_t Hash, uint32_t Word) {
  return (Hash + Word + 1) * HashFactor;
}
constexpr uint32_t hashName(const char *Name, size_t Length) {
  uint32_t Hash = 0;
  for (size_t I = 0; I < Length; ++I)
    Hash = hashStep(Hash, static_cast<unsigned char>(Name[I]));
  return Hash;
}

/// The first bad access of a context. It lies in mapped host memory.
struct FaultRecord {
  uint32_t Complete; ///< Written last.
  uint32_t TextLength;
  int64_t Position; ///< An address, or an offset where Object.Begin is 0.
  uint64_t Size;
  int64_t Root;
  Bounds Object;
  uint32_t KernelHash; ///< 0 in a function that cannot know its kernel.
  uint32_t ArgumentHash;
  Dim3 Thread, Block, BlockSize, GridSize;
  char Text[65536 - 104];
};
static_assert(offsetof(FaultRecord, Text) == 104 &&
              sizeof(FaultRecord) == 65536);

/// What device code may write in device memory.
struct DeviceState {
  /// Several counters, to be summed: ptxas wraps an atomic on one address in
  /// code that every check would carry.
  uint64_t UnknownChecks[16];
  uint32_t FaultClaimed; ///< The warp that writes the record, or 0.
};

/// In a module that the host runtime has not seen, Shadow points at one zeroed
/// entry and all else is zero, so that lookups find nothing and need no test.
struct Context {
  /// The table of regions. It holds the offset from here to each one's pages.
  uint64_t Shadow;
  uint32_t RegionMask;
  uint32_t PageMask;
  uint64_t State;
  uint64_t Fault;
  /// All ones under strict_origins.
  uint64_t StrictMask;
  uint64_t CountUnknown;
};
static_assert(sizeof(Context) == 48);

/// Why an access has no check.
enum class Unchecked : uint8_t {
  InlinePTX,
  Intrinsic,
  Ignored,
  ExternalCall,
  UnknownObject,
  EscapedPointer,
};
constexpr const char *UncheckedNames[] = {
    "inline PTX",           "intrinsic",      "ignored",
    "call out of the file", "unknown object", "escaped pointer"};
constexpr size_t UncheckedReasons = sizeof UncheckedNames / sizeof(char *);

/// A checked kernel. Counts are of the accesses in its source and its callees'.
struct KernelInfo {
  uint32_t Version;
  uint32_t IsRecursive;
  uint32_t Checked;
  uint32_t ProvenSafe;
  uint32_t Unchecked[UncheckedReasons];
  /// How many leading bytes of each argument go into the argument hash, as
  /// little-endian words.
  uint8_t HashedBytes[24];
};
static_assert(sizeof(KernelInfo) == 64);

/// One kernel filter, as one source file saw it.
struct FilterRecord {
  const char *Flag;
  uint64_t Matched;
};

} // namespace cudasan::abi

#endif
