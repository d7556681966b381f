// The part of the ABI for races and barriers.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ABI_CHECKERS_H
#define CUDASAN_ABI_CHECKERS_H

#include "cudasan/ABI/Hopper.h"

namespace cudasan::abi {

/// Defined by a device file that needs a CheckerState, and by one that needs
/// its race shadow too.
constexpr char CheckersName[] = "__cudasan_checkers",
               RacesName[] = "__cudasan_races";
/// Defined by a host object whose kernels need the race shadow.
constexpr char ChecksRacesName[] = "__cudasan_checks_races";

/// The text of a Field::Finding.
enum class Finding : char {
  Race = 'r',
  Uninitialized = 'u',
  Barrier = 'b',
  Mask = 'm',
  Deadlock = 'd'
};

/// The pass reserves this much of a thread's stack for the device runtime.
constexpr size_t ThreadStateSize = 304;

enum class Touch : uint8_t {
  Read,
  Atomic,
  BlockAtomic,
  Write,
  /// Unordered threads have written the same value.
  AgreedWrite,
  /// An asynchronous copy that has not been waited for.
  PendingWrite,
  /// In global memory, as is the write of a volatile `*p += x`.
  VolatileWrite,
  VolatileUpdate,
};

/// What the pass tells of an access, apart from its Touch.
enum AccessMark : uint8_t {
  /// It is atomic or volatile, or bypasses the L1 cache.
  MayBeFlag = 1,
  IsVolatile = 2,
  IsVolatileUpdate = 4,
};

/// In place of the logarithm of the bytes that a cell stands for.
constexpr uint8_t NoGlobalRaces = 255;

/// A hash of what a write stores is below this, a prime, or else is this.
constexpr uint32_t UnknownValue = 4093;

/// Who made an access, and when.
struct Accessor {
  static constexpr unsigned BlockBits = 19, BlockAndClockBits = 27,
                            BarrierBits = 11;

  uint64_t Thread : 10;
  /// The block's number has as many low bits as the grid needs, up to
  /// BlockBits, and none in shared memory. The thread's clock has the rest.
  uint64_t BlockAndClock : BlockAndClockBits;
  uint64_t Kind : 3;
  uint64_t IsFlag : 1;
  uint64_t Barriers : BarrierBits;
  /// Of a write, a hash. Of a read or an atomic, a bit for each byte that it
  /// needs or changes, by its address modulo 8, and the flags below.
  uint64_t Value : 12;
};
static_assert(sizeof(Accessor) == 8);
constexpr uint32_t AllBytes = 0xFF;
/// The read may follow a write of its cell.
constexpr uint32_t MayFollowWriteFlag = 0x100;
/// The read is volatile, and in global memory.
constexpr uint32_t VolatileFlag = 0x200;

/// What would have ordered the two accesses of a race.
enum class Missing : uint8_t {
  Nothing,
  Barrier,
  /// The earlier thread has made no release that covers its access.
  Release,
  /// It has, but the later thread is outside the scope.
  Scope,
  /// It has, but the later thread has not waited for it.
  Wait,
  /// An atomic in place of a volatile update.
  Atomic,

  // The earlier access is that of an asynchronous operation.
  /// A wait for the phase of the copy's mbarrier.
  PhaseWait,
  /// A wait for its group, which no thread has made.
  CopyWait,
  ProductWait,
  /// One has, but nothing orders the later access after that.
  OrderAfterCopyWait,
  OrderAfterProductWait,

  /// The later access is, and reads what an ordinary store has written.
  ProxyFence,

  /// The only access is to the shared memory of the report's block, which has
  /// exited.
  LiveOwner,
  /// Likewise, but that block may not have started.
  StartedOwner,
  /// The report tells of the only access, and that memory's block is exiting.
  WaitBeforeExit,
};

/// The earlier access of a race, in FaultRecord::Object.End.
struct RaceReport {
  /// The low Accessor::BlockBits.
  uint32_t Block;
  uint16_t Thread : 15;
  /// Just one of the two accesses is atomic or volatile.
  uint16_t IsHalfAtomic : 1;
  Touch Kind;
  Missing Lack;
};
static_assert(sizeof(RaceReport) == 8);

/// A race shadow has a plane of cells for writes, and two for other accesses.
constexpr uint64_t RacePlanes = 3,
                   RaceBytesPerIndex = RacePlanes * sizeof(Cell);

/// Each time that addresses go round a shadow of global memory, they start this
/// part of it further on.
constexpr uint32_t RaceSkew = 64;

/// One word, so that the host can replace it while kernels run.
struct RaceShadow {
  static constexpr uint64_t Alignment = 32;

  /// \p Cells is a power of two.
  static RaceShadow at(uint64_t Address, uint32_t Cells) {
    return {Address | __builtin_ctz(Cells)};
  }
  uint64_t address() const { return Bits & -Alignment; }
  /// In each plane.
  uint32_t cells() const { return 1U << Bits % Alignment; }

  /// 0 if there is none.
  uint64_t Bits;
};

/// Where the dynamic shared memory that the program asked for ends. Any beyond
/// that is race shadow.
struct SharedSplit {
  uint32_t ProgramsBytes;
  /// Part of the cells' keys. Shared memory is never cleared, and may hold the
  /// cells of another context, whose launches had the same numbers.
  uint32_t Salt;
};
static_assert(sizeof(SharedSplit) == 8);

/// What the lanes of a warp wait for, if they did not come to it together.
struct WarpWaits {
  Cell Lanes[32];
  /// A bit for each lane.
  uint32_t Waiting;
};
static_assert(sizeof(WarpWaits) == 528);

/// To judge and count a race takes ten times as long as to check an access. So
/// a pair of sites is muted once it has raced this often.
constexpr uint64_t MostCountedRaces = 1 << 20;

struct CheckerState {
  /// A graph's kernels keep their grid ids, so Begin tells their runs apart.
  /// The host writes `n << 32` before the n-th launch of a graph, and adds 1
  /// after each round of a while node. A change in either half alone gives new
  /// keys to race cells, barrier meetings and hand-offs. End is unused.
  Bounds Replays;
  /// Each thread reads these once, as it starts. So the host frees a shadow
  /// only after it has replaced it here, and waited for running kernels.
  RaceShadow OfGlobal, OfShared;
  uint32_t ReportsSameValues;
  /// Set by the host: a kernel with no race checks may pass a flag on from one
  /// thread of a checked kernel to another.
  uint32_t MayHaveRelays;
  /// Conflicts that a hand-off may have ordered, though none is known to.
  uint64_t Excused;
  /// By the hash of a kernel's name: a launch had accesses of global memory
  /// that were not proven safe.
  uint8_t NeededShadow[1 << 12];
  /// By their hashes. See MostCountedRaces.
  uint64_t MutedRaces[1 << 10];
  /// For each block, a barrier that one of its threads has come to.
  Cell Meetings[1 << 14];
  WarpWaits Waits[1 << 10];
  HandoffTables Handoffs;
  HopperTables Hopper;
};
static_assert(sizeof(CheckerState) == 11923712);

} // namespace cudasan::abi

#endif
