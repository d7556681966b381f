// Notices when work without race checks may pass on a checked kernel's flag.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_LAUNCHES_RELAYS_H
#define CUDASAN_RUNTIME_HOST_CHECKS_LAUNCHES_RELAYS_H

#include "host/Core/ProcessState.h"

namespace cudasan {

/// A relay is an unchecked kernel that waits for the flag that one thread of a
/// checked kernel sets, and sets the flag that another waits for. Race checks
/// would take that for a wait for the wrong flag. So they are told from when
/// the two may run at once, until the host has waited for all work.
class Relays {
public:
  explicit Relays(ProcessState &Process) : Process(Process) {}

  // Call these before the work counts as queued.

  /// \p MayOverlap is that of KernelLaunch.
  void launching(const StreamRef &Stream, const Kernel &K, bool MayOverlap);
  /// A wait for a value relays a flag too, with the work that follows it.
  void gateQueued(const StreamRef &Stream);
  /// A graph counts as holding every kernel that any graph was given.
  void launchingGraph(const Stream &Queue);

  void addedToGraph(Context &In, const Kernel &K);

private:
  /// A signaller is a kernel with race checks that may set a flag.
  enum Role : uint8_t { Signaller, Relay, Roles };
  struct PerContext {
    /// Up to two streams that have had such work since all was last idle.
    std::set<std::shared_ptr<Timeline>> Streams[Roles];
    bool MayRunAtOnce = false;
    bool IsInGraphs[Roles] = {};
  };

  static std::optional<Role> roleOf(const Kernel &K);
  void queue(const StreamRef &Stream, std::optional<Role> Of, bool MayOverlap);
  void forgetIfIdle();
  static void add(PerContext &To, Role Of, const Stream &Queue,
                  bool MayOverlap);
  void tell(Context &In, const PerContext &Pending);

  ProcessState &Process;
  std::map<ContextId, PerContext> Contexts;
};

} // namespace cudasan

#endif
