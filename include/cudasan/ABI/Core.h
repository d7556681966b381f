// What the pass, the device runtime and the host runtime agree on.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ABI_CORE_H
#define CUDASAN_ABI_CORE_H

// The device runtime is built without a C++ library.
#include <stddef.h> // NOLINT(modernize-deprecated-headers)
#include <stdint.h> // NOLINT(modernize-deprecated-headers)

namespace cudasan::abi {

// The build hashes these headers into CUDASAN_OBJECT_VERSION, so any change to
// them makes a new version; see cmake/WriteVersions.cmake. The driver and the
// runtime recognise other builds by the next four names. Never change those.

/// Followed by the version, names a variable that each device module with
/// checks defines.
constexpr char VersionPrefix[] = "__cudasan_version_";
/// Followed by the version, names a variable of the host runtime. Host objects
/// refer to it, so that they link only with a runtime of their own version. It
/// holds its own name, by which the driver knows a stripped shared library.
constexpr char HostRuntimePrefix[] = "__cudasan_runtime_";
/// A Context in each device module: in constant memory, or under the second
/// name in global memory where the constant bank may be full.
constexpr char ConstantContextName[] = "__cudasan_context_v1";
constexpr char GlobalContextName[] = "__cudasan_global_context_v1";
/// The descriptions of a file's checked kernels: see Kernel.h.
constexpr char KernelTableName[] = "__cudasan_kernels";
/// Followed by a kernel's mangled name, names a table of that kernel alone.
/// Separately compiled files have these, since the host could not list theirs.
constexpr char KernelInfoPrefix[] = "__cudasan_kernel_";
/// Defined by a separately compiled file that has a recursion, which kernels of
/// other files may reach.
constexpr char RecursionName[] = "__cudasan_recursion";
/// Followed by the name of a function or kernel in such a file: a 32-bit
/// length, and a line for each function of another file that it may call.
constexpr char CallsPrefix[] = "__cudasan_calls_";
/// Defined by a file that has kernels which a filter has excluded.
constexpr char HasExcludedName[] = "__cudasan_has_excluded";
/// Followed by the name of such a kernel: a 32-bit length, and a word with its
/// KernelInfo::MaySignal and MayWait.
constexpr char ExcludedPrefix[] = "__cudasan_excluded_";
/// Followed by a number N: checks have made the stack frames of a file's
/// recursive functions up to N times as large. The number is in the name since
/// the linker keeps only one variable of each name.
constexpr char StackGrowthPrefix[] = "__cudasan_stack_growth_";
constexpr unsigned MostStackGrowth = 64;
/// Defined by a separately compiled file whose checked code uses the device
/// heap.
constexpr char HeapName[] = "__cudasan_heap";
/// Defined by any file whose other code does.
constexpr char UncheckedHeapName[] = "__cudasan_unchecked_heap";
/// Defined by a file whose checks recover.
constexpr char RecoveryName[] = "__cudasan_recovery";
/// The host section that holds FilterRecords.
constexpr char FilterSection[] = "cudasan_filters";

/// An object's bytes, [Begin, End). A freed object has the two swapped, so that
/// the comparisons that bound a live object reject every access to it. They are
/// signed so that `End - Size` cannot wrap.
struct alignas(16) Bounds {
  int64_t Begin;
  int64_t End;
};
static_assert(sizeof(Bounds) == 16);

/// The shadow is a radix tree: regions, then pages, then as many more tables as
/// it takes to tell objects apart. An entry is an object's Bounds, or a link if
/// its Begin is negative. Bounds are only candidates: readers compare the
/// address.
constexpr unsigned GranuleShift = 9, PageShift = 21, RegionShift = 34;
constexpr uint64_t PageSize = 1U << PageShift;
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
/// With that one: it is a framework's tensor or array. A pointer to its start
/// is not biased, so whatever that reaches beyond its end is out of bounds.
constexpr int64_t TensorFlag = int64_t{1} << 61;
constexpr int64_t EndFlags = UnpaddedFlag | TensorFlag;

constexpr uint64_t regionIndex(uint64_t Address) {
  return (Address >> RegionShift) % RegionCount;
}

/// Where the padding ends that follows an allocation's last byte.
constexpr int64_t MinPadding = 32;
constexpr int64_t paddedEnd(int64_t End) {
  constexpr int64_t Mask = (1 << GranuleShift) - 1;
  return (End + MinPadding + Mask) & ~Mask;
}

/// Code may rely on this of an allocation's start, once it has asked.
constexpr int64_t WholeAlignment = 16;

/// Addresses below this are null pointers plus an offset.
constexpr int64_t NullLimit = 1 << 20;

/// Under recovery, this replaces the pointer to an element whose subscript has
/// been reported, so that accesses through it are dropped with no second
/// report. No real address has its top 16 bits. The shadow ignores those, and
/// finds null's bounds in the rest, so that every check of it fails.
constexpr int64_t DroppedAddress =
    static_cast<int64_t>(0xC0DDULL << 48 | NullLimit / 2);
/// Whether \p Address is DroppedAddress, give or take a member's offset.
constexpr bool isDropped(uint64_t Address) {
  return Address - DroppedAddress + (1ULL << 31) < 1ULL << 32;
}

/// A check's root is the pointer that its bounds were looked up for. For an
/// object known at compile time it is this tag over the object's text chain.
constexpr uint32_t StaticRootTag = 0xC0DA5A17;
constexpr int64_t staticRoot(uint32_t Chain) {
  return static_cast<int64_t>(uint64_t{StaticRootTag} << 32 | Chain);
}
/// Other roots that are no pointer have one of these over an address: that of
/// a TextNode, which other files can read, or that of a HeapBlock.
constexpr uint64_t LinkedRootTag = 0xC0DBULL << 48,
                   HeapRootTag = 0xC0DCULL << 48, RootTagMask = 0xFFFFULL << 48;
constexpr unsigned StaticTagShift = 49;
constexpr bool isStaticRoot(int64_t Root) {
  return static_cast<uint64_t>(Root) >> StaticTagShift ==
         LinkedRootTag >> StaticTagShift;
}
constexpr bool isHeapRoot(int64_t Root) {
  return (Root & RootTagMask) == HeapRootTag;
}

/// A variable whose address has gone where its bounds cannot follow.
struct Variable {
  uint64_t Begin;
  uint64_t SizeAndFlags;
  int64_t Root;
};
static_assert(sizeof(Variable) == 24);
constexpr uint64_t OutOfScopeFlag = 1ULL << 63;
/// A pointer that was made from it may lie before it, in another variable.
constexpr uint64_t BiasedFlag = 1ULL << 62;
/// Only the host takes its address, and may bias that.
constexpr uint64_t HostOnlyFlag = 1ULL << 61;

/// Followed by its Variables. A running function's list is on its stack.
struct VariableList {
  /// The list of the nearest caller that has one. It ends in NoMoreLists, or
  /// in 0 if a caller's variables are not known.
  uint64_t Outer;
  uint64_t Count;
};
static_assert(sizeof(VariableList) == 16);
constexpr uint64_t NoMoreLists = 1;

/// Starts a module's table of names and source locations, and is followed by
/// its nodes. A failing thread copies its own text out, because device memory
/// is lost with the fault.
struct SiteTableHeader {
  uint32_t CallSitesOffset; ///< One chain for each digit of a call path.
  uint32_t CallDigitBits;
};
static_assert(sizeof(SiteTableHeader) == 8);

/// One field of a chain. Both members count bytes from this node, and chains
/// share their tails.
struct TextNode {
  int32_t String;
  int32_t Next; ///< 0 in the last.
};
static_assert(sizeof(TextNode) == 8);

/// The first character of a field, which ends in a null.
enum class Field : char {
  Access = 'A',    ///< READ or WRITE.
  Argument = 'R',  ///< The argument that the pointer came from.
  Space = 'M',     ///< The memory that a static object lies in.
  Object = 'O',    ///< That object in words.
  Subscript = 'I', ///< The check is of this subscript of the object.
  Alignment = 'G', ///< The check is for this alignment.
  Finding = 'K',   ///< See Checkers.h. A second one starts the other site.
  Size = 'Z',      ///< Of the access, where the record does not have it.
  Call = 'C',      ///< malloc or free; its frames follow.
  Name = 'N',      ///< Of a view.
  Function = 'F',  ///< Starts a frame; frames run from the inside out.
  File = 'P',      ///< Opens from the directory in which the compiler ran.
  Directory = 'D', ///< What File is relative to.
  Position = 'L',  ///< line:column.
  Library = 'S',   ///< The frame is in the compiler's or the toolkit's headers.
  /// gfortran's own texts. The message's numbers are the record's Position, and
  /// its Object's Begin and End.
  GfortranPlace = 'W',
  GfortranMessage = 'T',
};

struct Dim3 {
  uint32_t X, Y, Z;

  constexpr uint64_t volume() const { return uint64_t{X} * Y * Z; }
};
static_assert(sizeof(Dim3) == 12);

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

enum class Space : uint32_t { Global, Shared, Local };

/// In the address of a view's name: the host cannot read it.
constexpr uint64_t NameOnDevice = 1ULL << 55;
/// In its place: the address is that of the TextNode of a second site.
constexpr uint64_t OtherSiteFlag = 1ULL << 54;
/// With that one: Object.Begin is the call path of the second site.
constexpr uint64_t OtherPathFlag = 1ULL << 53;

/// A bad access. It lies in mapped host memory.
struct FaultRecord {
  /// Written last. After recovery, one more than the index of its count.
  uint32_t Complete;
  uint32_t TextLength;
  /// An address, an offset where Object.Begin is 0, or a subscript.
  int64_t Position;
  uint64_t Size;
  int64_t Root;
  Bounds Object;
  uint32_t KernelHash; ///< 0 in a function that cannot know its kernel.
  uint32_t ArgumentHash;
  Dim3 Thread, Block, BlockSize, GridSize;
  /// A subscripted array's address, or a misaligned address or offset.
  int64_t Subject;
  uint64_t Name; ///< The address of a view's.
  Space Memory;
  char Text[65536 - 124];
};
static_assert(offsetof(FaultRecord, Text) == 124 &&
              sizeof(FaultRecord) == 65536);

/// The first access to a page that the shadow does not know is noted, and the
/// note is withdrawn once the hardware has let a load through.
constexpr uint32_t MostNotes = 8, MostProbedPages = 4096;

struct FaultRecords {
  FaultRecord Fatal;
  FaultRecord Notes[MostNotes];
};
static_assert(sizeof(FaultRecords) == 589824);

/// Follows a block of the device heap, which code without checks may free.
struct HeapBlock {
  int64_t Begin, End;
  uint64_t AllocatedAt, FreedAt; ///< Addresses of TextNodes.
};
static_assert(sizeof(HeapBlock) == 32);
/// No two blocks share a cell, since a HeapBlock is as large.
constexpr unsigned HeapCellShift = 5;

struct HeapState {
  /// The address of each cell's HeapBlock. The table wraps round.
  uint64_t Cells;
  uint32_t CellCount;
  uint32_t Frees;
  /// What is left of the bytes that were added to the heap's limit.
  int64_t RoomForBlocks, RoomForQuarantine;
  uint64_t Quarantine[1024];
};
static_assert(sizeof(HeapState) == 8224);

constexpr uint32_t MostRecoveredSites = 256;

struct RecoveryState {
  uint64_t Records; ///< One for each site, in the order of their faults.
  uint64_t Unrecorded;
  uint64_t Counts[MostRecoveredSites];
  uint64_t Sites[MostRecoveredSites];
  uint32_t SiteCount;
};
static_assert(sizeof(RecoveryState) == 4120);

/// A biased pointer, such as `buffer - first`, may equal the start of another
/// allocation. The host marks such starts in a hash table, and an access
/// through one is then judged by where it lands. A collision only does the same
/// for one more allocation.
constexpr unsigned BiasSlotBits = 13;
constexpr uint32_t biasSlot(uint64_t Address) {
  return Address * 0x9E3779B97F4A7C15 >> (64 - BiasSlotBits);
}
/// Host code calls this with a pointer that it has stepped backwards, if that
/// is aligned as the start of an allocation is.
constexpr char SteppedBackName[] = "__cudasan_stepped_back";
constexpr uint64_t AllocationAlignment = 256;

/// Host code calls this with the `int` status of a failed launch call whose
/// result it discards, as the stub behind `<<<>>>` does. The status is a
/// cudaError_t or a CUresult.
constexpr char LaunchResultDroppedName[] = "__cudasan_launch_result_dropped";

/// What device code may write in device memory.
struct DeviceState {
  uint64_t UnknownChecks;
  uint32_t FaultClaimed; ///< The warp that writes the record, or 0.
  uint32_t NoteLocks[MostNotes];
  uint64_t ProbedPages[MostProbedPages];
  HeapState Heap;
  RecoveryState Recovery;
  uint64_t Checkers; ///< The address of a CheckerState, or 0.
  uint8_t MayBeBiased[1U << BiasSlotBits]; ///< By biasSlot().
  uint64_t TensorShapes; ///< The address of their table, or 0.
};
static_assert(sizeof(DeviceState) == 53368);

/// In a module that the host runtime has not seen, Shadow points at one zeroed
/// entry and all else is zero, so that lookups find nothing and need no test.
struct Context {
  /// The table of regions. It holds the offset from here to each one's pages.
  uint64_t Shadow;
  uint32_t RegionMask;
  uint32_t PageMask;
  uint64_t State;
  uint64_t Faults;
  /// All ones under strict_origins.
  uint64_t StrictMask;
  uint64_t CountUnknown;
  /// The address of a ValueState, or 0.
  uint64_t Values;
  /// The same, or else that of EmptyBytes zeros, so that it needs no test.
  uint64_t ValueFlags;
};
static_assert(sizeof(Context) == 64);
constexpr size_t EmptyBytes = 256;

/// Why an access has no check.
enum class Unchecked : uint8_t {
  InlinePTX,
  Intrinsic,
  Ignored,
  ExternalCall,
  UnknownObject,
  EscapedPointer,
  ForRaces,
};
constexpr const char *UncheckedNames[] = {
    "inline PTX",     "intrinsic",       "ignored",  "call out of the file",
    "unknown object", "escaped pointer", "for races"};
constexpr size_t UncheckedReasons = sizeof UncheckedNames / sizeof(char *);

/// A checked kernel. Counts are of the accesses in its source and its callees'.
struct KernelInfo {
  enum : uint32_t {
    Recurses = 1,
    UsesHeap = 2,
    ChecksGlobalRaces = 4,
    /// It may set a flag in global memory that the host or another kernel
    /// polls, as `*(volatile int *)flag = 1` does.
    MaySignal = 8,
    /// It may spin on such a flag, as `while (!*(volatile int *)flag);` does.
    MayWait = 16,
    /// It may write global memory without cuda-init's tests.
    MayWriteUnseen = 32,
  };
  uint32_t Flags;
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
static_assert(sizeof(FilterRecord) == 16);

} // namespace cudasan::abi

#endif
