// The records through which one context's kernels tell of their faults.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_FAULTCHANNEL_H
#define CUDASAN_RUNTIME_HOST_CORE_FAULTCHANNEL_H

#include "host/Device/Device.h"

#include <array>
#include <chrono>
#include <functional>
#include <vector>

namespace cudasan {

/// When the runtime looks for what kernels have recorded.
enum class Moment : uint8_t {
  Running,   ///< Kernels may be running.
  AfterWait, ///< The program has just waited for some.
  Ending,    ///< The context is about to end.
};

class FaultChannel {
public:
  /// How long a running kernel's faults are left to add up.
  static constexpr std::chrono::seconds CountingTime{2};

  explicit FaultChannel(Device &Gpu);

  /// Of the abi::FaultRecords, for the device; 0 if it had no room.
  uint64_t address() const { return Address; }
  /// \p State is the device address of the abi::RecoveryState.
  void enableRecovery(uint64_t State);

  /// The fault that stopped the context, the first time that there is one.
  const abi::FaultRecord *takeFatal();

  struct Recovered {
    const abi::FaultRecord *Fault;
    uint64_t Count; ///< 0 if the device no longer answers.
  };
  /// Whether sites have failed for the first time, and should be reported now.
  bool hasDueSites(Moment When);
  bool hasTakenSites() const { return !Taken.empty(); }

  /// What the device has counted for the first Sites sites.
  struct Counts {
    size_t Sites;
    abi::RecoveryState State;
  };
  /// Returns a blocking function that reads them.
  std::function<Counts()> countReader(std::shared_ptr<Device> Shared) const;
  /// The sites that have not been taken yet, in order.
  std::vector<Recovered> takeRecovered(const Counts &Read);

  struct Totals {
    /// The sites that have failed again since they were taken.
    std::vector<Recovered> Again;
    /// Faults at sites for which there was no record left.
    uint64_t Unrecorded = 0;
  };
  Totals takeTotals(const Counts &Read);

  /// Those that a dead context leaves.
  Counts withoutCounts() const { return {completeSites(), {}}; }

private:
  /// Whole pages of our own, which stay readable whatever the driver does.
  template <class T> struct alignas(4096) Mapped : T {};
  using RecoveryRecords = std::array<abi::FaultRecord, abi::MostRecoveredSites>;

  const abi::FaultRecord *findFatal() const;
  size_t completeSites() const;

  Device &Gpu;
  std::unique_ptr<Mapped<abi::FaultRecords>> Records;
  uint64_t Address;
  bool IsFatalTaken = false;

  std::unique_ptr<Mapped<RecoveryRecords>> Recoveries;
  uint64_t RecoveryAddress = 0;
  std::vector<Recovered> Taken;
  uint64_t Unrecorded = 0;
  std::optional<std::chrono::steady_clock::time_point> PendingSince;
};

} // namespace cudasan

#endif
