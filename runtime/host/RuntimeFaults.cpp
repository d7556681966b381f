// The runtime's reports of what kernels have done wrong.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Runtime.h"

#include "Faults/DiagnoseFault.h"
#include "report/Names.h"

#include <fmt/format.h>
#include <utility>

namespace cudasan {

void Runtime::warnOfRaceShadow(const Context &In, const std::string &Kernel,
                               const CheckedKernel &Info,
                               void *const *Arguments) {
  if (!In.Checkers.isComplete() && !std::exchange(HasWarnedOfShadow, true))
    Output.warn(fmt::format("device {} has no room for the race shadow, so "
                            "races and barriers there go unchecked",
                            In.Gpu->ordinal()));
  const uint64_t Covered = In.Checkers.coveredBytes();
  if (!Covered || !(Info.Flags & abi::KernelInfo::ChecksGlobalRaces) ||
      Uncovered.count(Kernel))
    return;
  std::set<const Allocation *> Given;
  uint64_t Bytes = 0;
  for (const uint64_t Pointer : pointersAmong(Info, Arguments))
    if (const Allocation *A = Memory.allocations().containing(Pointer);
        A && Given.insert(A).second)
      Bytes += A->Size;
  if (Bytes > Covered && Uncovered.insert(Kernel).second)
    Output.warn(fmt::format(
        "{} is given {} KiB, but the race shadow covers {}, so races in global "
        "memory between accesses far apart in time may be missed; raise "
        "race_shadow_mb",
        FunctionName(demangle(Kernel)).bare(), Bytes >> 10, Covered >> 10));
}

void Runtime::reportFaults(Moment When) {
  if (IsForkedChild)
    return;
  for (auto &Entry : Contexts) {
    Context &C = Entry.second;
    auto Diagnose = [&](const abi::FaultRecord &Fault, uint64_t Count) {
      Report R = diagnoseFault(Fault, C.Gpu->ordinal(), Memory.allocations(),
                               C.Launches);
      if (!R.WentOn)
        explainFault(Fault, R);
      R.Count = Count;
      return R;
    };
    for (const auto &[Fault, Count] : C.Faults.takeRecovered(When))
      Output.report(Diagnose(*Fault, Count));
    if (const abi::FaultRecord *Fault = C.Faults.takeFatal()) {
      Report R = Diagnose(*Fault, 0);
      R.Ended = Report::Ending::Kernel;
      Output.report(R);
    }
    if (When != Moment::Ending)
      continue;

    const FaultChannel::Totals Last = C.Faults.takeTotals();
    for (const auto &[Fault, Count] : Last.Again)
      Output.reportTotal(Diagnose(*Fault, Count));
    if (Last.Unrecorded)
      Output.reportLost(fmt::format(
          "only the first {} sites are reported; others failed {} times",
          abi::MostRecoveredSites, Last.Unrecorded));
  }
}

} // namespace cudasan
