// Shows pools to one context's kernels, each as of its own launch.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_POOLSHADOW_H
#define CUDASAN_RUNTIME_HOST_CORE_POOLSHADOW_H

#include "Cells.h"
#include "ShadowTable.h"
#include "StreamTable.h"
#include "host/Support/IntervalMap.h"

namespace cudasan {

/// An allocator may release a block, and hand its bytes out again, while
/// kernels that use it are still queued. So a change that forbids anything goes
/// through a cell, which allows both the old and the new until those kernels
/// have ended, or a write in their stream has followed them.
class PoolShadow {
public:
  using Writes = std::vector<std::pair<uint64_t, abi::Bounds>>;

  PoolShadow(Device &Gpu, ShadowTable &Shadow,
             std::shared_ptr<SpareCells> Cells)
      : Gpu(Gpu), Shadow(Shadow), Cells(std::move(Cells)) {}

  /// Holds later launches to \p Entry on these bytes.
  void show(uint64_t Begin, uint64_t End, abi::Bounds Entry, Progress Now);
  /// The caller gives the shadow something else for these bytes.
  void drop(uint64_t Begin, uint64_t End) { Bytes.assign(Begin, End, {}); }

  /// A graph may run the kernel at any time, whatever becomes of its blocks.
  void launchCaptured() { ++Captures; }
  /// Finishes the changes whose kernels have ended.
  void settle(Progress Now);
  /// What a stream has to write before its launch \p Number, if that follows
  /// all launches before \p FirstUnordered.
  Writes takeWrites(uint64_t FirstUnordered, uint64_t Number);
  /// Flushes the shadow, and takes note of which kernels saw the old one.
  void flush(Progress Now);

  bool hasChangesUnderWay() const {
    return !Unwritten.empty() || !Written.empty() || !Retired.empty();
  }

  /// What has changed since it was shown.
  IntervalMap<bool> Stale;

  /// Beyond this many, retired cells are reused although kernels may run.
  static constexpr size_t MostRetired = 1 << 16;

private:
  /// The smallest range that holds some live bounds.
  struct Hull {
    int64_t Begin = INT64_MAX, End = 0;

    static Hull of(abi::Bounds Entry);
    Hull with(Hull Other) const {
      return {std::min(Begin, Other.Begin), std::max(End, Other.End)};
    }
    bool isEmpty() const { return Begin >= End; }
    abi::Bounds entry() const { return {Begin, End | abi::UnpaddedFlag}; }
    bool operator==(Hull Other) const {
      return Begin == Other.Begin && End == Other.End;
    }
  };
  struct Change {
    uint64_t Begin, End;
    std::shared_ptr<Cell> Slot;
    /// What the cell held at first.
    Hull Allowed;
    unsigned StepsLeft = 0;
  };
  struct Shown {
    abi::Bounds Entry = {};
    /// What captured kernels may use.
    Hull Kept = {};
    uint64_t Captures = 0;
    std::shared_ptr<Change> Through = nullptr;

    bool operator==(const Shown &Other) const;
  };
  /// Falls due once the launch After, and all before it, have ended.
  struct Step {
    uint64_t After;
    std::shared_ptr<Change> Of;
    abi::Bounds Entry;
  };
  /// Kernels up to After may have cached links to these.
  struct Unlinked {
    uint64_t After, TableMark;
    std::shared_ptr<Cell> Slot;
  };

  void replace(uint64_t Begin, uint64_t End, const Shown &Old,
               abi::Bounds Entry, Progress Now);
  std::shared_ptr<Change> startChange(uint64_t Begin, uint64_t End,
                                      Hull Allowed);
  void store(uint64_t Begin, uint64_t End, const Shown &New);
  void finish(const Step &Done);
  void dropSuperseded();

  Device &Gpu;
  ShadowTable &Shadow;
  const std::shared_ptr<SpareCells> Cells;
  IntervalMap<Shown> Bytes;
  uint64_t Captures = 0;
  std::deque<Step> Unwritten, Written;
  size_t UnwrittenAtLastSweep = 0;
  std::vector<std::shared_ptr<Cell>> Unflushed;
  std::deque<Unlinked> Retired;
  uint64_t LastTableMark = 0;
};

} // namespace cudasan

#endif
