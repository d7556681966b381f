// The runtime's reports of what kernels have done wrong.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Runtime.h"

#include "Diagnosis.h"

namespace cudasan {

void Runtime::reportFaults(Moment) {
  if (IsForkedChild)
    return;
  for (auto &[Id, C] : Contexts)
    if (const abi::FaultRecord *Fault = C.takeFault()) {
      Report R = diagnoseFault(*Fault, C.Gpu->ordinal(), Memory.allocations(),
                               C.Launches);
      explainFault(*Fault, R);
      Output.report(R);
    }
}

} // namespace cudasan
