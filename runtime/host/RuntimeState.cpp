// What the parts of the runtime share.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "RuntimeState.h"

namespace cudasan {

void RuntimeState::reportOnce(const Report &R) {
  // Unrolling and inlining give one line of source several addresses.
  std::string Site = std::to_string(static_cast<int>(R.Kind)) + R.Api;
  for (const Frame &F : R.Where)
    Site += "\n" + F.File + ":" + std::to_string(F.Line);
  if (ReportedSites.insert(Site).second)
    Output.report(R);
}

} // namespace cudasan
