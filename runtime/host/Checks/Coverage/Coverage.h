// Tells the user of whatever has gone unchecked.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_COVERAGE_COVERAGE_H
#define CUDASAN_RUNTIME_HOST_CHECKS_COVERAGE_COVERAGE_H

#include "host/Core/ProcessState.h"

namespace cudasan {

class Coverage {
public:
  explicit Coverage(ProcessState &Process) : Process(Process) {}

  void filtersLinked(const abi::FilterRecord *Begin,
                     const abi::FilterRecord *End);
  void warnOfUnmatchedFilters();

  /// \p K is about to run, or may be launched by a call that we do not see.
  void count(Kernel &K);
  /// Those test their own subscripts, of which the optimiser may leave no
  /// trace.
  void expectGfortranKernels() { HasGfortranKernels = true; }
  /// Under `cudasan run`: the kernel has run as it was built.
  void countUnchecked(const std::string &Name, const Answer &Why);
  /// Makes the tables that the context's checkers need, or warns of their lack.
  void prepareTables(Context &In);
  /// Grows the race shadow for a launch, and notes what it still cannot cover.
  void coverForRaces(Context &In, const Kernel &K,
                     const std::vector<uint64_t> &Pointers);
  /// Reads what is told at exit, while the device still has it.
  void readCounters(const Context &In);
  void finish();

private:
  void warnOfUnlifted();
  void readNeededShadow(const Context &In);
  void warnOfUncovered();

  ProcessState &Process;
  /// Whether each filter has matched, or has had its warning.
  std::map<std::string, bool> Filters;
  /// The first kernel that ran without checks, and whether any ran with them.
  const std::string *FirstUnchecked = nullptr;
  bool HasRunChecked = false, HasGfortranKernels = false;

  struct Uncovered {
    uint32_t NameHash = 0;
    uint64_t GivenBytes = 0, CoveredBytes = 0;
    /// False while proofs of ownership may have made the shadow needless.
    bool NeededShadow = false;
  };
  /// The worst launch of each kernel that was given more than the shadow
  /// covers.
  std::map<std::string, Uncovered> UncoveredKernels;
};

} // namespace cudasan

#endif
