// Which process of a parallel job this is.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_REPORT_ORIGIN_H
#define CUDASAN_RUNTIME_REPORT_ORIGIN_H

#include <optional>
#include <string>

namespace cudasan {

struct Origin {
  std::string Host;
  /// None outside a launcher such as mpirun.
  std::optional<unsigned> Rank;

  /// From the environment, so that it needs neither MPI_Init nor any one MPI.
  static Origin ofThisProcess();

  /// "rank 2 on host node17", or nothing without a rank.
  std::string describe() const;
};

} // namespace cudasan

#endif
