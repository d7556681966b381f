// Notices when a kernel without race checks may run beside one that has them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Relays.h"

#include "host/Support/UncheckedLibraries.h"

namespace cudasan {

void Relays::launching(Context &In, const Kernel &K, const Stream &Queue) {
  PerContext &Known = Contexts[In.Id];
  if (Known.HasTold)
    return;
  if (Process.Streams.isIdle())
    for (Places *Each : {&Known.Checked, &Known.Unchecked})
      *Each = {nullptr, /*Several=*/false, Each->Anywhere};
  Places &Own = Known.of(K);
  Own.Several |= Own.Only && Own.Only != &Queue;
  Own.Only = &Queue;
  tellIfBeside(In, Known);
}

void Relays::mayRun(Context &In, const Kernel &K) {
  PerContext &Known = Contexts[In.Id];
  Known.of(K).Anywhere = true;
  tellIfBeside(In, Known);
}

void Relays::tellIfBeside(Context &In, PerContext &Known) {
  const Places &Checked = Known.Checked;
  Places &Unchecked = Known.Unchecked;
  if (Known.HasTold || !Checked.any())
    return;
  Unchecked.Anywhere |= !Process.SeesWholeProcess && hasUncheckedCudaLibrary();
  const bool TakeTurns = Checked.Only == Unchecked.Only && !Checked.Several &&
                         !Unchecked.Several && !Checked.Anywhere &&
                         !Unchecked.Anywhere;
  if (!Unchecked.any() || TakeTurns)
    return;
  Known.HasTold = true;
  In.Checkers.expectRelays(Process.Work);
}

} // namespace cudasan
