// Decides which launches are told the bounds of their arguments.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_LAUNCHES_LAUNCHBOUNDS_H
#define CUDASAN_RUNTIME_HOST_CHECKS_LAUNCHES_LAUNCHBOUNDS_H

#include "BiasedPointers.h"
#include "host/Core/ProcessState.h"
#include "host/Core/Uses.h"

namespace cudasan {

class LaunchBounds {
public:
  LaunchBounds(ProcessState &Process, BiasedPointers &Biases)
      : Process(Process), Biases(Biases) {}

  /// Tells the devices of the starts that biased pointers have landed on.
  void markAnnounced();
  void markAmong(Kernel &K, const LaunchArguments &Arguments);

  /// The program has set an attribute of some kernel, such as its limit of
  /// shared memory. Each entry gets its kernel's again before its next launch.
  void attributeWasSet() { ++AttributesSet; }

  /// Whether the launch is sure to find a stream-ordered allocation live.
  using LifeTest = FunctionRef<bool(const Allocation &)>;
  /// Returns a faster way to make the same launch, if there is one. If the
  /// best entry has not been loaded, it is marked as wanted.
  std::optional<BoundedLaunch> choose(Kernel &K, const KernelLaunch &Launch,
                                      const LaunchArguments &Arguments,
                                      const LaunchRecord &Record, Context &In,
                                      LifeTest FindsLive) const;
  /// None where the bounds could change before the kernel runs. It must then
  /// look them up in the shadow. See abi::EntryHeader::TakesArrays for \p
  /// IsOfArray.
  std::optional<GivenBounds> boundsOf(uint64_t Pointer, bool IsOfArray,
                                      LifeTest FindsLive) const;

private:
  std::optional<GivenBounds> boundsIn(const Part &Block, uint64_t Pointer,
                                      bool IsOfArray) const;
  bool matchAttributes(const Kernel &K, BoundedEntry &Entry, Device &Gpu) const;
  void mark(const std::vector<uint64_t> &Starts);

  ProcessState &Process;
  BiasedPointers &Biases;
  uint64_t AttributesSet = 0;
};

} // namespace cudasan

#endif
