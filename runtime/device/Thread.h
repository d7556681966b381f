// What a thread knows of its launch, and of the barriers that it has passed.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_THREAD_H
#define CUDASAN_RUNTIME_DEVICE_THREAD_H

#include "Cells.h"
#include "Faults.h"
#include "Handoffs/Knowledge.h"

namespace cudasan::device {

constexpr uint32_t WarpSize = 32;

inline uint64_t gridId() {
  uint64_t Id = 0;
  asm("mov.u64 %0, %%gridid;" : "=l"(Id));
  return Id;
}

inline uint64_t blockNumber() {
  return (uint64_t{__nvvm_read_ptx_sreg_ctaid_z() + 0U} *
              __nvvm_read_ptx_sreg_nctaid_y() +
          __nvvm_read_ptx_sreg_ctaid_y()) *
             __nvvm_read_ptx_sreg_nctaid_x() +
         __nvvm_read_ptx_sreg_ctaid_x();
}

inline uint64_t blockCount() {
  return uint64_t{__nvvm_read_ptx_sreg_nctaid_x() + 0U} *
         (__nvvm_read_ptx_sreg_nctaid_y() + 0U) *
         (__nvvm_read_ptx_sreg_nctaid_z() + 0U);
}

inline uint32_t threadNumber() {
  return (__nvvm_read_ptx_sreg_tid_z() * __nvvm_read_ptx_sreg_ntid_y() +
          __nvvm_read_ptx_sreg_tid_y()) *
             __nvvm_read_ptx_sreg_ntid_x() +
         __nvvm_read_ptx_sreg_tid_x();
}

/// \p First and \p Second are the finding's own. \p Report is one of those
/// in Calls.h, and by default lets the thread go on.
template <auto Report = __cudasan_recover_in_memory>
auto reportFinding(uint32_t Site, uint64_t CallPath, uint64_t Launch,
                   int64_t Position, uint64_t Size, int64_t First,
                   int64_t Second, uint64_t OtherSite) {
  Fault Bad = {Site,   CallPath,
               Launch, Position,
               Size,   {First, Second, abi::staticRoot(0)},
               0,      abi::OtherSiteFlag | OtherSite};
  return Report(localPointer(Bad));
}

/// The part of a thread's state by which a conflict is judged.
struct Progress {
  Global<abi::CheckerState> *tables() const {
    return globalPointer<abi::CheckerState>(State);
  }
  uint32_t shortBlock() const {
    return Block % (1U << abi::Accessor::BlockBits);
  }
  bool hasKnowledge() const { return __cudasan_has_handoffs() && Known; }
  Knowledge &knowledge() const {
    return atLocal(localPointer(*reinterpret_cast<Knowledge *>(Known)));
  }

  uint64_t State;
  uint64_t LaunchKey; ///< For reports.
  uint64_t Sites;     ///< The table of the kernel's file.
  uint64_t Grid, Replay, Block;
  /// The address of its Knowledge, or 0 in a kernel that has no hand-offs.
  uint64_t Known;
  Epoch Now;
  /// Epoch::Met as of its latest warp barrier with a full mask. Epoch::Lanes
  /// has only the lanes that it has heard from since.
  uint32_t MetByAll;
  /// Since its last barrier of either kind.
  uint8_t HasExchanged;
  /// A bit for each abi::Handoff that the block's summary already tells of.
  uint8_t Noted;
};

/// What a race check reads of a thread's state.
struct RaceContext : Progress {
  /// For the keys of the race cells of a block's shared memory.
  uint64_t hashOfShared(uint64_t Owner) const { return mix(Launch, ~Owner); }

  uint64_t Launch; ///< A hash of Grid and Replay.
  /// The hashOfShared of its own block.
  uint64_t SharedHash;
  /// Those of abi::CheckerState, as they were when the thread started. They are
  /// 0 wherever State is.
  abi::RaceShadow OfGlobal, OfShared;
  /// The block's own shadow in shared memory, if the launch has room for one.
  struct {
    uint64_t Address;
    uint32_t Cells;
  } InBlock;
  uint32_t Index;

  /// A bit for the number of each race cell that it has written since its last
  /// block barrier, modulo 32.
  uint32_t WrittenCells;

  /// For global memory. See abi::Accessor::BlockAndClock.
  uint8_t BlockBits;
  /// The kernel writes no less than 2^Shift aligned bytes at a time.
  uint8_t GlobalShift, SharedShift;
};

struct Thread : RaceContext {
  static constexpr uint32_t LastClock = INT32_MAX;
  static constexpr uint32_t MostCopies = 12;

  struct Copy {
    static constexpr uint64_t MostBytes = 16;

    uint32_t Offset, Site;
    uint16_t LastByte : 4;
    /// See abi::Accessor::Value.
    uint16_t Value : 12;
    uint16_t Group;
  };

  static uint32_t after(uint32_t Clock) { return Clock + (Clock < LastClock); }

  /// Does nothing in a function that was not told of its thread, or in a module
  /// that the host runtime has not seen. A pointer that might be null would
  /// keep the state out of registers.
  template <class Action> static void at(uint64_t Address, Action Act) {
    if (Address && located(Address).State)
      Act(located(Address));
  }
  /// It may not have started.
  static Thread &located(uint64_t Address) {
    return atLocal(localPointer(*reinterpret_cast<Thread *>(Address)));
  }

  void start(uint64_t Key) {
    // Volatile loads would have every warp queue for one line of the L2 cache.
    State = deviceState() ? deviceState()->Checkers : 0;
    Replay = State ? tables()->Replays.Begin : 0;
    OfGlobal.Bits = State ? tables()->OfGlobal.Bits : 0;
    OfShared.Bits = State ? tables()->OfShared.Bits : 0;
    LaunchKey = Key;
    Sites = reinterpret_cast<uint64_t>(&__cudasan_sites);
    Grid = gridId();
    Launch = launchHash(Replay, Grid);
    Block = blockNumber();
    Index = threadNumber();
    // The bits that the last block's number needs.
    BlockBits = __builtin_elementwise_min(
        63U - __builtin_clzll(2 * blockCount() - 1), abi::Accessor::BlockBits);
    Now = {};
    InBlock = {};
    SharedHash = hashOfShared(Block);
    Known = MetByAll = BarrierSite = WrittenCells = CopyCount =
        CommittedGroups = Noted = HasExchanged = 0;
  }

  /// \p Dynamic is the address of the block's dynamic shared memory.
  void findShadowInBlock(uint64_t Dynamic, abi::SharedSplit Split) {
    uint32_t AllBytes = 0;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(AllBytes));
    InBlock = {
        __builtin_align_up(Dynamic + Split.ProgramsBytes, sizeof(abi::Cell)),
        (AllBytes - Split.ProgramsBytes) / uint32_t{abi::RaceBytesPerIndex}};
    SharedHash = hashOfShared(Block ^ uint64_t{Split.Salt} << 32);
  }

  void passBarrier() {
    Now = {Now.Barriers + 1, 0, 0, 0};
    MetByAll = BarrierSite = WrittenCells = HasExchanged = 0;
    Noted &= 1U << abi::Acquires;
  }

  /// Of the __syncthreads that it waits at, if that is checked.
  uint32_t BarrierSite;
  uint64_t BarrierPath;

  uint16_t CopyCount, CommittedGroups;
  /// 0 where copies may land in a way that is not followed.
  uint16_t RoomForCopies;
  Copy Copies[MostCopies];
};
static_assert(sizeof(Thread) <= abi::ThreadStateSize);

} // namespace cudasan::device

#endif
