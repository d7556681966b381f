// Reports unwritten device memory that the host computes with.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_VALUES_DOWNLOADS_H
#define CUDASAN_RUNTIME_HOST_CHECKS_VALUES_DOWNLOADS_H

#include "host/Core/ProcessState.h"
#include "host/Support/IntervalMap.h"

namespace cudasan {

/// The first word from \p Begin on that equals abi::Poison, or else \p End.
/// Both are addresses of the host's.
uint64_t findPoison(uint64_t Begin, uint64_t End);

/// Copying unwritten memory to the host is no error: it may be a struct's
/// padding, or spare capacity. So this only remembers the copies, until checked
/// host code computes with Poison.
class Downloads {
public:
  explicit Downloads(ProcessState &Process) : Process(Process) {}

  void add(const CallSite &Site, const Copy &Made, const Context &In,
           bool HasArrived);
  /// 0 unless the host's \p Address is known to have come from the device.
  uint64_t endOfCopyAt(uint64_t Address) const;

  /// See abi::HostReadName.
  void poisonRead(const CallSite &Site, uint64_t Address);
  /// Code that has no checks may have read it, and failed for that reason.
  void explainFailure();

private:
  struct Download {
    const HostCall *By;
    /// The first byte on each side.
    uint64_t To, From;
    /// Of the allocation or the framework's block that it was in.
    uint64_t Begin, Size;
    const char *Noun;
    const HostCall *AllocatedBy;
    ContextId Owner;
  };
  using DownloadRef = std::shared_ptr<const Download>;

  std::optional<Download> describe(uint64_t From, const Context &In) const;
  void report(const HostCall &Reader, const Download &Of, uint64_t Address);

  ProcessState &Process;
  IntervalMap<DownloadRef> ByDestination;
  /// The last that is known to have brought any Poison, with its first word's
  /// address on the device. And the same for more than padding could explain.
  std::pair<DownloadRef, uint64_t> WithPoison, WithRun;
  /// Host code whose reads need no further look.
  std::set<const void *> Settled;
};

} // namespace cudasan

#endif
