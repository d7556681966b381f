// Explains a block of the CPU device that can never go on.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DiagnoseStuckBlock.h"

#include "host/Support/Symbolizer.h"

#include <algorithm>

namespace cudasan {

Report diagnoseStuckBlock(const StuckBlock &Block) {
  constexpr size_t MostWaitsShown = 4;
  // Threads at a block barrier are more often the victims than the cause.
  std::vector<StuckBlock::Wait> Waits;
  for (const bool AtBlockBarrier : {false, true})
    std::copy_if(
        Block.Waits.begin(), Block.Waits.end(), std::back_inserter(Waits),
        [&](const auto &W) { return W.AtBlockBarrier == AtBlockBarrier; });
  Report R;
  R.Kind = ErrorKind::Barrier;
  R.Ended = Report::Ending::Kernel;
  std::map<std::pair<std::string, HostCall>, size_t> Groups;
  for (const StuckBlock::Wait &W : Waits) {
    const auto [Group, IsNew] =
        Groups.try_emplace({W.For, W.Where}, Groups.size());
    if (IsNew && Group->second < MostWaitsShown)
      R.Waiting.push_back(
          {Block.Index, W.Thread, 0, W.For, symbolize(W.Where)});
    if (Group->second < MostWaitsShown)
      ++R.Waiting[Group->second].Count;
  }
  R.Where = R.Waiting.at(0).Frames;
  return R;
}

} // namespace cudasan
