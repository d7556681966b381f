// Reports what kernels have recorded of their errors.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_FAULTS_FAULTCHECK_H
#define CUDASAN_RUNTIME_HOST_CHECKS_FAULTS_FAULTCHECK_H

#include "DiagnoseStuckBlock.h"
#include "host/Core/ProcessState.h"

namespace cudasan {

class FaultCheck {
public:
  /// \p IsBusy is set while a report is being made.
  FaultCheck(ProcessState &Process, std::atomic<bool> &IsBusy)
      : Process(Process), IsBusy(IsBusy) {}

  /// A dead context's reports are out on return, and the others' once the work
  /// has run.
  void report(Moment When);
  void report(const StuckBlock &Block);

private:
  void report(Context &C, Moment When, const FaultChannel::Counts &Read);
  void reportFatal(Context &C);
  Report diagnose(const Context &C, const abi::FaultRecord &Fault,
                  uint64_t Count);
  using Diagnosed = std::pair<const abi::FaultRecord *, Report>;
  /// Merges the races that linesOfRace takes for one, and adds up their counts.
  std::vector<Diagnosed>
  diagnose(const Context &C, const std::vector<FaultChannel::Recovered> &Sites);

  struct RaceCount {
    uint64_t Total = 0;
    /// By context and record.
    std::map<std::pair<uint64_t, const abi::FaultRecord *>, uint64_t> BySite;
  };

  ProcessState &Process;
  std::atomic<bool> &IsBusy;
  std::map<std::string, RaceCount> Races;
};

} // namespace cudasan

#endif
