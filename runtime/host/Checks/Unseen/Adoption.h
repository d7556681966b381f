// Learns from the driver of memory whose allocation we did not see.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_UNSEEN_ADOPTION_H
#define CUDASAN_RUNTIME_HOST_CHECKS_UNSEEN_ADOPTION_H

#include "host/Core/ProcessState.h"

#include <list>

namespace cudasan {

/// This serves a sanitized library in a plain process, which is handed the
/// process's memory, and a library that was loaded with RTLD_DEEPBIND, which
/// bypasses our dlsym. Such memory may be freed unseen too, so each launch asks
/// the driver again about all that has been adopted, of which there is
/// therefore little.
class Adoption {
public:
  static constexpr size_t MostAdopted = 32;

  explicit Adoption(ProcessState &Process) : Process(Process) {}

  /// Before a launch: drops what has been freed.
  void verify();
  /// Brings what is known of the memory at \p Pointer, an argument of
  /// \p Launch, up to date.
  void consider(uint64_t Pointer, Context &In, const HostCall &Launch);

private:
  const Allocation *adoptedAt(uint64_t Begin) const;

  ProcessState &Process;
  /// The most recently used first.
  std::list<uint64_t> Adopted;
};

} // namespace cudasan

#endif
