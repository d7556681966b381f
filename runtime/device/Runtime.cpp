// The functions that checks are built from, which the pass links in.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Calls.h"

// Files that are linked on the device would share any other function, and each
// has its own tables.
#pragma clang attribute push(__attribute__((always_inline)),                   \
                             apply_to = function)
#include "Barriers.h"
#include "Groups.h"
#include "Handoffs/Steps.h"
#include "Hopper/Copies.h"
#include "Hopper/Ordinary.h"
#include "Hopper/Products.h"
#include "LaneWaits.h"
#include "Poison.h"
#include "Races.h"
#include "TensorMaps.h"
#include "Values/Interpreter.h"
#include "Values/Screening.h"
#pragma clang attribute pop

namespace cudasan::device {
extern "C" {

// Those of Calls.h.

void __cudasan_report_in_memory(Local<Fault> *Bad) { stop(atLocal(Bad)); }
bool __cudasan_recover_in_memory(Local<Fault> *Bad) {
  return goOn(atLocal(Bad));
}
void __cudasan_resolve_encounter(Local<Encounter> *Found) {
  atLocal(Found).resolve();
}
void __cudasan_judge_in_memory(Local<Conflict> *Found) {
  atLocal(Found).judge();
}
void __cudasan_take_handoff_step(Local<Knowledge> *Own) {
  HandoffStep(atLocal(Own)).run();
}
void __cudasan_check_line(Local<LineCheck> *Asked) { atLocal(Asked).run(); }
void __cudasan_touch_global(uint64_t Self, int64_t Address, uint32_t Size,
                            uint32_t Site, uint32_t Kind, uint32_t Value) {
  Thread::at(Self, [&](Thread &Own) {
    touchGlobal(Own, Address, Size, Site, static_cast<abi::Touch>(Kind), Value);
  });
}

void __cudasan_write_record(Record *To, Local<Fault> *Bad) {
  writeRecord(To, atLocal(Bad));
}
void __cudasan_write_chain(Record *To, uint64_t Node) { writeChain(To, Node); }

void __cudasan_read_member(Local<GroupFrame> *Frame) {
  readMember(atLocal(Frame));
}
void __cudasan_report_use(uint32_t Token, uint32_t Site,
                          Local<abi::ValueFrame> *Frame) {
  reportUse(Token, Site, atLocal(Frame));
}
uint32_t __cudasan_interpret_stretch(Local<abi::ValueFrame> *Frame,
                                     uint32_t Program, uint32_t Mode) {
  return Interpreter(Stretch(Frame, Program)).run(Mode);
}
uint32_t __cudasan_doubts_of_poison(uint64_t Address) {
  return doubtsOfPoison(Address);
}
uint32_t __cudasan_moved_real_bytes(uint64_t Address) {
  return movedRealBytes(Address);
}
void __cudasan_mark_store(uint64_t Address, uint32_t Salt, uint32_t Bytes,
                          uint32_t MayComplete) {
  markStore(Address, Salt, Bytes, MayComplete);
}
uint64_t __cudasan_key_of_note(uint64_t Address, uint32_t Generation) {
  return Notes::keyOf(Address, Generation);
}

abi::Bounds __cudasan_read_entry(int64_t Address) {
  return entryAt<ShadowMemory>(__cudasan_context, Address);
}

// Memory.

/// The pass inlines these two.
abi::Bounds __cudasan_look_up(int64_t Root) {
  return lookUp<ShadowMemory>(__cudasan_context, Root);
}
abi::Bounds __cudasan_find_bounds(int64_t Root, uint64_t Lists,
                                  uint32_t FindsLocals) {
  const abi::Space Space = spaceOf(Root);
  if (Space == abi::Space::Global)
    return lookUp<ShadowMemory>(__cudasan_context, Root);
  return liveVariableAt(Root, Space == abi::Space::Shared || FindsLocals
                                  ? Lists
                                  : abi::NoMoreLists);
}

/// These two read \p Map only if \p IsUsed, and otherwise return zeros. The
/// pass inlines the first.
TensorSummary __cudasan_summarize_tensor(const void *Map, uint32_t IsUsed) {
  return IsUsed ? summarizeTensor(Map) : TensorSummary{};
}
TensorExtent __cudasan_measure_tensor_copy(const void *Map, uint32_t IsUsed,
                                           int32_t X, int32_t Y, int32_t Z,
                                           int32_t V, int32_t W) {
  return IsUsed ? measureTensorCopy(Map, {X, Y, Z, V, W}) : TensorExtent{};
}

void __cudasan_report_group(Local<GroupFrame> *Frame, uint32_t Group) {
  reportGroup(atLocal(Frame), Group);
}
void __cudasan_judge_group(Local<GroupFrame> *Frame, uint32_t Group) {
  judgeGroup(atLocal(Frame), Group);
}
uint32_t __cudasan_recover_group(Local<GroupFrame> *Frame, uint32_t Group) {
  return recoverGroup(atLocal(Frame), Group);
}

void *__cudasan_allocate(uint32_t Site, uint64_t Size) {
  return Heap(deviceState()).allocate(Size, nodeOf(Site));
}

void __cudasan_free(uint32_t Site, uint64_t CallPath, uint64_t Launch,
                    void *Pointer, uint32_t Recovers) {
  const auto Address = reinterpret_cast<int64_t>(Pointer);
  Heap Blocks(deviceState());
  Heap::Block *Found = Blocks.find(Address);
  // Any other address may be a block that is not tracked.
  const bool IsOtherMemory =
      spaceOf(Address) != abi::Space::Global ||
      boundsAt<ShadowMemory>(__cudasan_context, Address).End != Unbounded.End;
  if (!Found && (!Address || !IsOtherMemory)) {
    free(Pointer);
  } else if (Found && Address == current(Found->Begin) &&
             !claim(Found->FreedAt, nodeOf(Site))) {
    Blocks.quarantine(Found);
  } else {
    Fault Bad = {Site,    CallPath, Launch,
                 Address, 0,        Found ? Heap::originOf(Found) : Origin{},
                 0,       0};
    if (Recovers)
      __cudasan_recover_in_memory(localPointer(Bad));
    else
      __cudasan_report_in_memory(localPointer(Bad));
  }
}

// Races and barriers. Each takes the address of its Thread.

void __cudasan_start_thread(uint64_t Self, uint64_t Launch, uint32_t IsNeeded) {
  auto &New = *reinterpret_cast<Thread *>(Self);
  New.State = New.OfGlobal.Bits = New.OfShared.Bits = 0;
  if (IsNeeded)
    New.start(Launch);
}

void __cudasan_start_races(uint64_t Self, uint32_t GlobalShift,
                           uint32_t SharedShift, uint32_t FollowsCopies) {
  auto &New = *reinterpret_cast<Thread *>(Self);
  New.GlobalShift = GlobalShift;
  New.SharedShift = SharedShift;
  New.RoomForCopies = FollowsCopies ? Thread::MostCopies : 0;
}

void __cudasan_find_shadow_in_block(uint64_t Self, uint64_t Dynamic,
                                    uint64_t Split) {
  reinterpret_cast<Thread *>(Self)->findShadowInBlock(
      Dynamic, __builtin_bit_cast(abi::SharedSplit, Split));
}

void __cudasan_need_shadow(uint64_t Self, uint32_t IsNeeded) {
  Thread::at(Self, [&](Thread &Own) {
    if (IsNeeded && !Own.Index && !Own.Block)
      entryOf(Own.tables()->NeededShadow, Own.LaunchKey >> 32) = 1;
  });
}

/// Keeps a proof of ownership alive through the optimiser. No call remains.
void __cudasan_hold_proof(uint32_t, uint32_t, uint32_t) { asm volatile(""); }

void __cudasan_check_race(uint64_t Self, uint32_t IsChecked, int64_t Address,
                          uint64_t Size, uint32_t Alignment, int64_t Base,
                          uint32_t Site, uint64_t CallPath, uint32_t Kind,
                          uint32_t Value, uint32_t MeetsSharers,
                          uint32_t InGlobal, uint32_t InShared,
                          uint32_t Marks) {
  // A thread that has not started has no shadow, and the check tests that.
  if (IsChecked && Self)
    checkRace(Thread::located(Self),
              {Address, Size, Alignment, Base, Site, CallPath,
               MeetsSharers != 0, InGlobal != 0, InShared != 0, Marks},
              static_cast<abi::Touch>(Kind), Value);
}

void __cudasan_check_barrier(uint64_t Self, uint32_t Site, uint64_t CallPath) {
  Thread::at(Self, [&](Thread &Own) { comeToBarrier(Own, Site, CallPath); });
}

void __cudasan_pass_barrier(uint64_t Self) { Thread::at(Self, leaveBarrier); }

void __cudasan_pass_warp_barrier(uint64_t Self, uint32_t Mask) {
  passWarpBarrier(Self, Mask);
}

void __cudasan_exchange(uint64_t Self) {
  Thread::at(Self, [&](Thread &Own) {
    Own.HasExchanged = true;
    if (Own.hasKnowledge())
      Own.knowledge().HasHeardWarp = true;
  });
}

void __cudasan_commit_copies(uint64_t Self) {
  Thread::at(Self, [&](Thread &Own) { ++Own.CommittedGroups; });
}

void __cudasan_await_copies(uint64_t Self, int32_t Groups) {
  Thread::at(Self, [&](Thread &Own) {
    awaitCopies(Own, Groups, blockBitsInShared(Own));
  });
}

void __cudasan_report_mask(uint32_t Site, uint64_t CallPath, uint64_t Launch,
                           uint32_t Mask) {
  reportFinding(Site, CallPath, Launch, 0, 0, Mask, 0, 0);
}

void __cudasan_begin_wait(uint32_t Site, uint64_t CallPath, uint64_t Launch,
                          uint32_t Kind, uint32_t Mask, uint32_t Absent) {
  uint32_t OtherLane = 0;
  const uint64_t Other = LaneWait(Absent).begin(Site, Kind, Mask, OtherLane);
  // To go on would be to hang, with the report unread.
  if (Other)
    reportFinding<__cudasan_report_in_memory>(Site, CallPath, Launch, 0, 0,
                                              Mask, OtherLane, Other);
}

void __cudasan_end_wait(uint32_t Absent) { LaneWait(Absent).end(); }

// Hand-offs. \p Through is an abi::Channel, and \p Reach an abi::Scope.

void __cudasan_start_handoffs(uint64_t Self, uint64_t Known,
                              uint32_t MixedBarriers, uint32_t Exchanges,
                              uint32_t MaySkipArrivals) {
  auto &New = *reinterpret_cast<Thread *>(Self);
  New.Known = Known;
  startKnowledge(New, MixedBarriers, Exchanges, MaySkipArrivals);
}

void __cudasan_summarize(uint64_t Self, uint32_t Kinds) {
  Thread::at(Self, [&](Thread &Own) { summarize(Own, Kinds); });
}

void __cudasan_fence(uint64_t Self, uint32_t Reach) {
  Thread::at(Self, [&](Thread &Own) {
    if (Own.hasKnowledge())
      takeStep(Own, {0, Request::Fence, static_cast<abi::Scope>(Reach), 0});
  });
}

/// The thread's later accesses are not part of the release.
void __cudasan_pass_release(uint64_t Self) {
  Thread::at(Self,
             [](Thread &Own) { Own.Now.Clock = Thread::after(Own.Now.Clock); });
}

void __cudasan_signal(uint64_t Self, uint32_t Arrives, uint32_t Reach,
                      uint32_t Through, int64_t Place, uint64_t Size) {
  Thread::at(Self, [&](Thread &Own) {
    signal(Own, Arrives, static_cast<abi::Scope>(Reach),
           static_cast<abi::Channel>(Through), Place, Size);
  });
}

void __cudasan_acquire(uint64_t Self, uint32_t Wakes, uint32_t Through,
                       int64_t Place, uint64_t Size) {
  Thread::at(Self, [&](Thread &Own) {
    acquire(Own, Wakes, static_cast<abi::Channel>(Through), Place, Size);
  });
}

/// A cluster's barrier counts a thread that exits as arrived. Another file may
/// have that barrier, but hardly in a launch without clusters.
void __cudasan_arrive_at_exit(uint64_t Self, uint32_t HasBarrier) {
  if (HasBarrier || blocksInCluster() > 1)
    Thread::at(Self, [](Thread &Own) {
      summarize(Own, 1U << abi::ReleasesToBlock | 1U << abi::ReleasesToDevice);
      signal(Own, /*Arrives=*/true, abi::Scope::Cluster,
             abi::Channel::ClusterBarrier, 0, 0);
    });
}

void __cudasan_share_with_block(uint64_t Self, uint32_t Barrier) {
  Thread::at(Self, [&](Thread &Own) { shareWithBlock(Own, Barrier); });
}

void __cudasan_collect_from_block(uint64_t Self, uint32_t Barrier) {
  Thread::at(Self, [&](Thread &Own) { collectFromBlock(Own, Barrier); });
}

// Races with Hopper's asynchronous operations, and in clusters. Where there is
// a \p Runs, it is the instruction's predicate.

void __cudasan_start_hopper(uint64_t Self, uint32_t Traits) {
  Thread::at(Self, [&](Thread &Own) { HopperThread::start(Own, Traits); });
}

/// Takes the place of __cudasan_check_race for shared memory.
void __cudasan_check_shared_race(uint64_t Self, uint32_t IsChecked,
                                 int64_t Address, uint64_t Size,
                                 uint32_t Alignment, int64_t Base,
                                 uint32_t Site, uint64_t CallPath,
                                 uint32_t Kind, uint32_t Value,
                                 uint32_t Marks) {
  if (IsChecked && Size)
    Thread::at(Self, [&](Thread &Own) {
      checkOrdinaryAccess(Own,
                          {Address, Size, Alignment, Base, Site, CallPath,
                           /*MeetsSharers=*/true, /*InGlobal=*/false,
                           /*InShared=*/true, Marks},
                          static_cast<abi::Touch>(Kind), Value);
    });
}

/// For an access that is not checked for races, but may be in another block.
void __cudasan_visit_block(uint64_t Self, int64_t Address, uint64_t Size,
                           uint32_t Site) {
  if (Size)
    HopperThread::at(Self, [&](Thread &Own) {
      if (const SharedPlace Where = SharedPlace::at(Own, Address))
        visit(Own, Where, Size, Site, abi::Touch::Write, /*MayBeFlag=*/true);
    });
}

/// At an arrival at the cluster's barrier, and at a wait for it.
void __cudasan_meet_cluster(uint64_t Self) {
  HopperThread::at(Self, [](Thread &Own) {
    HopperThread::of(Own).MayKnowClusterRuns = true;
  });
}

void __cudasan_leave_block(uint64_t Self) {
  HopperThread::at(Self, leaveBlock);
}

/// One side of a copy. \p Map is null but for a tensor's tile, \p Barrier is 0
/// if the copy is in a group, and \p Blocks is 0 but for a multicast.
void __cudasan_start_copy(uint64_t Self, uint32_t Runs, uint32_t Side,
                          int64_t Address, uint32_t Size, const void *Map,
                          int64_t Barrier, uint32_t Blocks, int64_t Base,
                          uint32_t Site, uint64_t CallPath) {
  if (Runs)
    HopperThread::at(Self, [&](Thread &Own) {
      startCopy(Own, {static_cast<abi::CopySide>(Side), Address,
                      Map ? denseBytesOf(Map) : Size, Barrier, Blocks, Base,
                      Site, CallPath});
    });
}

/// The global side of a bulk copy. \p From is the source of a store, or else 0.
void __cudasan_start_global_copy(uint64_t Self, int64_t Address, uint32_t Size,
                                 int64_t From, uint32_t Site) {
  if (Size)
    HopperThread::at(Self, [&](Thread &Own) {
      From ? startGlobalStore(Own, Address, Size, From, Site)
           : startGlobalLoad(Own, Address, Size, Site);
    });
}

/// After a wait on an mbarrier. \p Parity may be abi::EitherPhase.
void __cudasan_await_phase(uint64_t Self, uint32_t Runs, int64_t Barrier,
                           uint32_t Parity) {
  if (Runs)
    HopperThread::at(Self,
                     [&](Thread &Own) { awaitPhase(Own, Barrier, Parity); });
}

void __cudasan_start_product(uint64_t Self, uint32_t Runs, uint64_t Descriptor,
                             uint32_t IsLeft, uint32_t Rows,
                             uint32_t IsTransposed, uint32_t Site,
                             uint64_t CallPath) {
  if (Runs)
    HopperThread::at(Self, [&](Thread &Own) {
      readOperand(Own, Operand(Own, Descriptor, IsLeft, Rows, IsTransposed),
                  Site, CallPath);
    });
}

void __cudasan_commit_group(uint64_t Self, uint32_t Runs, uint32_t Queue) {
  if (Runs)
    HopperThread::at(
        Self, [&](Thread &Own) { ++HopperThread::of(Own).Committed[Queue]; });
}

/// All but the latest \p Left groups are complete.
void __cudasan_await_products(uint64_t Self, uint32_t Runs, uint32_t Left) {
  if (Runs)
    HopperThread::at(Self, [&](Thread &Own) {
      awaitGroups(Own, abi::Queue::Products, Left);
    });
}

void __cudasan_await_bulk_groups(uint64_t Self, uint32_t Runs, uint32_t Left,
                                 uint32_t OnlyReads) {
  if (Runs)
    HopperThread::at(
        Self, [&](Thread &Own) { awaitBulkGroups(Own, Left, OnlyReads); });
}

/// \p MayFollowSync tells that its statement does more than fence.
void __cudasan_fence_proxies(uint64_t Self, uint32_t Runs,
                             uint32_t MayFollowSync) {
  if (Runs)
    HopperThread::at(Self,
                     [&](Thread &Own) { fenceProxies(Own, MayFollowSync); });
}

// Uninitialised values.

void __cudasan_poison(uint64_t Begin, uint64_t Size, uint32_t Index,
                      uint32_t Count) {
  fillWithPoison(Begin, Size, Index, Count);
}

void __cudasan_distrust_poison() { distrustPoison(); }

uint32_t __cudasan_follow_values(Local<abi::ValueFrame> *Frame,
                                 uint32_t Program, uint32_t Mode) {
  return followValues(Frame, Program, Mode);
}

/// The pass inlines the rest.
uint32_t __cudasan_mode_for_loads() { return modeForLoads(); }
uint32_t __cudasan_mode_for_stores() { return modeForStores(); }
uint32_t __cudasan_mode_for_notes(uint32_t Kernel) {
  return Notes::flagOf(Kernel);
}

uint64_t __cudasan_parts_in_line(uint64_t Address) {
  return partsInLine(Address);
}
uint64_t __cudasan_stored_byte_matters(uint64_t Address) {
  return storedByteMatters(Address);
}

/// Where a narrow store to \p Address looks for Poison beforehand.
uint64_t __cudasan_address_to_peek(uint64_t Address) {
  const uint64_t Other = __cudasan_context.Shadow;
  const bool IsAtEdge = isAtEdgeOfGrid();
  return Address && IsAtEdge ? Address : Other;
}

uint32_t __cudasan_has_real_parts(uint32_t Kernel) {
  return peekAtState<uint8_t>(offsetof(abi::ValueState, HasRealParts) +
                              Kernel % sizeof abi::ValueState::HasRealParts);
}

/// 0 once the variable that is declared at \p Site has been reported.
uint32_t __cudasan_unless_muted(uint32_t Site) {
  constexpr size_t Entries = sizeof abi::ValueState::Muted / sizeof(uint64_t);
  const uint64_t Key = keyOnPath(nodeOf(Site), 0);
  return peekAtState<uint64_t>(offsetof(abi::ValueState, Muted) +
                               (Key >> 48) % Entries * sizeof(uint64_t)) == Key
             ? 0
             : Site;
}

} // extern "C"
} // namespace cudasan::device
