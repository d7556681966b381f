// Which process of a parallel job this is.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Origin.h"

#include <charconv>
#include <cstdlib>
#include <cstring>
#include <sys/utsname.h>

namespace cudasan {
namespace {

struct RankVariable {
  const char *Name;
  /// Must be set as well, where the name alone proves no launcher.
  const char *Proof = Name;
};

/// A launcher comes before those that may have started it.
constexpr RankVariable RankVariables[] = {
    {"RANK", "TORCHELASTIC_RUN_ID"},
    {"OMPI_COMM_WORLD_RANK"},
    {"MV2_COMM_WORLD_RANK"},
    {"PMI_RANK"},
    {"PMIX_RANK"},
    {"PALS_RANKID"},
    {"FLUX_TASK_RANK"},
    {"RANK", "WORLD_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_ID"},
};

std::optional<unsigned> findRank() {
  for (const RankVariable &Variable : RankVariables) {
    const char *Text = getenv(Variable.Name);
    if (!Text || !getenv(Variable.Proof))
      continue;
    unsigned Rank = 0;
    const auto [End, Error] = std::from_chars(Text, Text + strlen(Text), Rank);
    if (Error == std::errc() && !*End)
      return Rank;
  }
  return std::nullopt;
}

} // namespace

Origin Origin::ofThisProcess() {
  utsname System = {};
  uname(&System);
  return {System.nodename, findRank()};
}

std::string Origin::describe() const {
  return Rank ? "rank " + std::to_string(*Rank) + " on host " + Host : "";
}

} // namespace cudasan
