// The runtime's reports of what kernels have done wrong.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Runtime.h"

#include "Faults/DiagnoseFault.h"

#include <fmt/format.h>

namespace cudasan {

void Runtime::reportFaults(Moment When) {
  if (IsForkedChild)
    return;
  for (auto &Entry : Contexts) {
    Context &C = Entry.second;
    auto Diagnose = [&](const abi::FaultRecord &Fault, uint64_t Count) {
      Report R = diagnoseFault(Fault, C.Gpu->ordinal(), Memory.allocations(),
                               C.Launches);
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
