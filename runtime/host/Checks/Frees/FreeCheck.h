// Judges the program's frees, and ends the lives of allocations.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_FREES_FREECHECK_H
#define CUDASAN_RUNTIME_HOST_CHECKS_FREES_FREECHECK_H

#include "host/Core/ProcessState.h"

namespace cudasan {

enum class FreeFamily : uint8_t { Device, Host };

enum class FreeOutcome : uint8_t {
  Done,    ///< The runtime has taken the memory.
  Refused, ///< It has reported the call.
  Forward, ///< CUDA has to do it.
};

class FreeCheck {
public:
  explicit FreeCheck(ProcessState &Process) : Process(Process) {}

  /// Returns the live allocation that the runtime is to end. If there is none,
  /// \p Outcome is final.
  const Allocation *judge(const CallSite &Site, uint64_t Address,
                          FreeFamily Family, FreeOutcome &Outcome);
  /// Only remembers \p A, whose free is to be forwarded.
  void leaveToCuda(const Allocation &A, const HostCall *Free);
  /// CUDA rejected a free that was forwarded.
  void rejected(const CallSite &Site, uint64_t Address);

  /// The devices whose kernels a cudaFree of \p A waits for.
  std::vector<std::shared_ptr<Device>> usersOf(const Allocation &A) const;
  /// Kernels of any device may now be using any device's memory.
  void peersEnabled() { HasPeers = true; }

  /// Whether \p A has a cell, or could be given one, for \p Stream to write.
  /// If not, it is forgotten.
  bool canFreeInOrder(const Allocation &A, const StreamRef *Stream);
  /// Ends the life of \p A in \p Stream, or at once if that is null. \p Outcome
  /// is set once the work has run.
  void freeInOrder(const Allocation &A, const HostCall *Free,
                   const StreamRef *Stream, bool MayHold, FreeOutcome &Outcome);

private:
  void report(const CallSite &Site, uint64_t Address, const Allocation *Near);

  ProcessState &Process;
  bool HasPeers = false;
};

} // namespace cudasan

#endif
