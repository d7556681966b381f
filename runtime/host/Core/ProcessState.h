// All that the checks know of the process.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_PROCESSSTATE_H
#define CUDASAN_RUNTIME_HOST_CORE_PROCESSSTATE_H

#include "Quarantine.h"
#include "Statistics.h"
#include "host/Support/Reporter.h"

namespace cudasan {

/// A stream that a call of the program names.
struct StreamRef {
  Context &In;
  /// Null while its work is being captured.
  std::shared_ptr<Stream> Queue;
  /// Never null: stream 0 goes by its name.
  void *Handle;
  /// See Device::capturedGraph.
  const void *Capture;
};

/// The session's lock guards it. Checks are handed it with the lock held, and
/// ask for whatever may block through Work.
struct ProcessState {
  explicit ProcessState(const RuntimeOptions &Options) : Options(Options) {}

  const RuntimeOptions &Options;
  Reporter Output{Options};
  CallDepot Calls;
  DeviceWork Work;
  Statistics Stats;

  ContextMap Contexts;
  StreamTable Streams;
  ObjectMap Objects{Contexts, Streams, Work};
  Quarantine Freed{Objects, Contexts, Work, Options};

  /// Whether every call of the driver API comes through us. If not, only those
  /// of the code that was linked with the sanitizer do.
  bool SeesWholeProcess = false;
  /// The program may order its streams by calls that we miss.
  bool IsOrderHidden = false;

  /// Whether a library is loaded whose calls of CUDA do not come through us.
  bool mayMissCalls() const;
  /// Whether we see every call that could order streams, and so may report two
  /// operations that none has ordered.
  bool seesAllOrder();
  /// The same, for two that look unordered. If they may not be reported, they
  /// are counted for print_stats.
  bool mayAccuseOfDisorder();
  /// After a kernel's fault, the program's waits fail, and so do our questions
  /// about captures. Correct code would then look unordered.
  bool hasFailedContext() const;

  /// Drops the allocation at \p Address if the driver no longer has it: a call
  /// that we did not see may have freed it, and got the address again for
  /// another. \p Free is the call to blame, if that is known.
  void forgetIfReplaced(uint64_t Address, const HostCall *Free = nullptr);
};

} // namespace cudasan

#endif
