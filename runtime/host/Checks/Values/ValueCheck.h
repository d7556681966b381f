// The host's part in finding uses of unwritten memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_VALUES_VALUECHECK_H
#define CUDASAN_RUNTIME_HOST_CHECKS_VALUES_VALUECHECK_H

#include "Downloads.h"

namespace cudasan {

/// Fills new memory with abi::Poison, and tells the kernels where the host's
/// copies and sets have left Poison that is not, or not wholly, unwritten.
class ValueCheck {
public:
  explicit ValueCheck(ProcessState &Process)
      : ToHost(Process), Process(Process) {}

  /// Some kernels look for Poison.
  bool isOn() const { return IsOn; }
  void turnOn() { IsOn = true; }

  void contextOpened(Context &New);
  /// \p Stream is null unless the allocation is ordered in one.
  void allocated(const Allocation &A, Context &Owner, void *Stream);
  /// An allocator has handed out \p Bytes, for use in \p Stream.
  void blockAllocated(ByteRange Bytes, const StreamRef &Stream);
  // CUDA refuses a set node for memory that its graph already frees. So a
  // graph's allocations get their fills as they are captured, or before a free
  // node is added, and any others when the graph is instantiated.
  void allocationCaptured(const Allocation &A, const StreamRef &Stream);
  void fillAllocationsOf(void *Graph, const Context &In);
  void freeing(const Allocation &A);

  void launching(const Kernel &K, Context &In);
  /// Work has been queued that may write any memory.
  void mayBeWritten() {
    Fresh = {};
    HasLaunched = true;
  }
  /// From now on, global memory may be written without our knowledge.
  void unseenWriterAppeared();

  enum class Timing : uint8_t { Done, Queued, InGraph };
  /// CUDA has accepted \p Made.
  void copied(const CallSite &Site, const Copy &Made, Context &In, Timing When);
  /// See abi::HostWriteName.
  void hostWrote(ByteRange Bytes);

  Downloads ToHost;

private:
  void raise(size_t Flag);
  bool isSharedWithHost(uint64_t Address) const;
  /// A copy has filled \p To with device data. See abi::Move.
  void moved(const Span &To, uint64_t Shift, Context &In);
  void realWordAppeared();
  void uploaded(const Copy &Made, Context &In, bool IsFromHost);
  void writtenInPart(uint64_t Word, const Copy &Made, Context &In,
                     bool IsFromHost);
  void lookForPoison(const Copy &Made, Context &In);

  ProcessState &Process;
  bool IsOn = false, HasLaunched = false;
  /// The offsets of those of abi::ValueState that every context is to have set.
  std::set<size_t> Flags;
  /// The words of managed and pinned memory that hostWrote has marked.
  std::set<uint64_t> WrittenByHost;
  /// Device memory that nothing can have written yet.
  IntervalMap<bool> Fresh;
};

} // namespace cudasan

#endif
