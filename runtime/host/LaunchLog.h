// The launches that may still be running, to find the one that faulted.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_LAUNCHLOG_H
#define CUDASAN_RUNTIME_HOST_LAUNCHLOG_H

#include "HostCall.h"
#include "cudasan/ABI/Core.h"

#include <deque>
#include <optional>
#include <unordered_map>

namespace cudasan {

struct LaunchRecord {
  /// Mangled, and never freed.
  const std::string *Kernel;
  uint32_t KernelHash;
  uint32_t ArgumentHash;
  abi::Dim3 Grid, Block;
  const HostCall *LaunchedBy;
  uint64_t Sequence = 0;
};

class LaunchLog {
public:
  /// Far more than CUDA queues before a launch blocks.
  static constexpr size_t MostPerStream = 4096, MostStreams = 1024;
  static constexpr size_t MostInGraphs = 65536;

  void add(void *Stream, LaunchRecord Launch);
  /// Such a launch may run again at any time.
  void addToGraph(LaunchRecord Launch);

  /// Retires the launches up to \p Sequence, of one stream or of all.
  void completed(uint64_t Sequence, std::optional<void *> Stream);

  /// The launches that fit the fault best, the latest first, one for each
  /// stack.
  std::vector<LaunchRecord> suspects(const abi::FaultRecord &Fault) const;

private:
  std::unordered_map<void *, std::deque<LaunchRecord>> Streams;
  std::deque<LaunchRecord> InGraphs;
};

/// The aligned 8-byte words of the hashed arguments, pointers among them.
std::vector<uint64_t> argumentWords(const abi::KernelInfo &Kernel,
                                    void *const *Arguments);

/// What emitLaunchKey computes on the device.
uint32_t hashArguments(const abi::KernelInfo &Kernel, void *const *Arguments);

} // namespace cudasan

#endif
