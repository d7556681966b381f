// Holds copies and sets to the objects that they start in.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_COPIES_COPYCHECK_H
#define CUDASAN_RUNTIME_HOST_CHECKS_COPIES_COPYCHECK_H

#include "host/Core/ProcessState.h"

namespace cudasan {

class CopyCheck {
public:
  explicit CopyCheck(ProcessState &Process) : Process(Process) {}

  void variableRegistered(const void *Symbol, const char *Name,
                          bool IsConstant) {
    Variables[Symbol] = {Name, IsConstant};
  }

  struct Circumstances {
    /// Null if the thread has no context.
    Device *Gpu;
    /// The copy is a node of a graph, or is being captured.
    bool IsForGraph;
    /// CUDA has refused the call that was permitted. It knows more objects.
    bool WasRejected;
  };
  /// Reports a bad call, which must then not be carried out.
  bool permits(const CallSite &Site, const Copies &Asked, Circumstances When);

private:
  struct Variable {
    std::string Name;
    bool IsConstant;
  };

  /// The object that \p S offends against, if any.
  std::optional<Place> judge(const Span &S, Circumstances When);
  std::optional<Place> judgeSymbol(const Span &S) const;
  std::optional<Place> judgeByDriver(const Span &S, Circumstances When) const;
  const Allocation *offendedAllocation(const Span &S) const;

  ProcessState &Process;
  std::unordered_map<const void *, Variable> Variables;
};

} // namespace cudasan

#endif
