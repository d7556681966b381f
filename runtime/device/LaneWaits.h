// Finds lanes of one warp that wait for each other at different operations.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_LANEWAITS_H
#define CUDASAN_RUNTIME_DEVICE_LANEWAITS_H

#include "Thread.h"

namespace cudasan::device {

/// A lane that has to wait for others says so in its warp's table, and the last
/// to come finds the deadlock. Warps that share a table can only hide one.
class LaneWait {
public:
  /// \p Absent are the lanes that it needs, and that did not come with it.
  explicit LaneWait(uint32_t Absent) {
    const uint32_t Threads = __nvvm_read_ptx_sreg_ntid_x() *
                             __nvvm_read_ptx_sreg_ntid_y() *
                             __nvvm_read_ptx_sreg_ntid_z(),
                   Warp = threadNumber() / WarpSize,
                   Lanes = Threads - Warp * WarpSize;
    Awaited = Lanes < WarpSize ? Absent % (1U << Lanes) : Absent;
    if (!Awaited || !deviceState() || !deviceState()->Checkers)
      return;
    auto &Tables =
        globalPointer<abi::CheckerState>(deviceState()->Checkers)->Waits;
    const uint64_t Hash = mix(mix(mix(0, gridId()), blockNumber()), Warp);
    Table = &Tables[Hash % (sizeof Tables / sizeof Tables[0])];
    // Launches of one graph share their grid id. The multiprocessor tells them
    // apart, but must not choose the table: it may change during a wait.
    Identity = mix(Hash, __nvvm_read_ptx_sreg_smid());
  }

  /// Operations complete each other if \p Kind and \p Mask are the same.
  /// Returns the site of another at which a lane waits for this one, or 0.
  uint64_t begin(uint32_t Site, uint32_t Kind, uint32_t Mask,
                 uint32_t &OtherLane) const {
    if (!Table)
      return 0;
    const uint64_t Key = Identity >> OperationBits << OperationBits |
                         uint64_t{Kind} << 32 | Mask;
    storeCell(&Table->Lanes[Lane], {Key, nodeOf(Site)});
    __nvvm_membar_cta();
    uint32_t Waiting =
        __atomic_fetch_or(&Table->Waiting, 1U << Lane, __ATOMIC_RELAXED);
    __nvvm_membar_cta();
#pragma nounroll
    for (Waiting &= Awaited; Waiting; Waiting &= Waiting - 1) {
      OtherLane = __builtin_ctz(Waiting);
      const abi::Cell Other = loadCell(&Table->Lanes[OtherLane]);
      if (!((Other.Key ^ Key) >> OperationBits) && Other.Key != Key &&
          Other.Key >> Lane & 1 && persists(OtherLane, Other))
        return Other.Contents;
    }
    return 0;
  }

  void end() const {
    if (!Table)
      return;
    storeCell(&Table->Lanes[Lane], {});
    __atomic_fetch_and(&Table->Waiting, ~(1U << Lane), __ATOMIC_RELAXED);
  }

private:
  static constexpr unsigned OperationBits = 35;

  /// The other lane may be done, and not have had its turn to say so. Turns are
  /// counted, since a clock would go on while the whole warp is set aside.
  bool persists(uint32_t OtherLane, abi::Cell Wait) const {
#pragma nounroll
    for (uint32_t Turns = 0; Turns < 1U << 15; ++Turns) {
      asm volatile("nanosleep.u32 %0;" ::"r"(Turns < 64 ? 32 : 8000));
      if (!(loadCell(&Table->Lanes[OtherLane]) == Wait))
        return false;
    }
    return true;
  }

  const uint32_t Lane = __nvvm_read_ptx_sreg_laneid();
  uint32_t Awaited;
  uint64_t Identity = 0;
  Global<abi::WarpWaits> *Table = nullptr;
};

} // namespace cudasan::device

#endif
