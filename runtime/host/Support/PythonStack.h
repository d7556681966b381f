// Reads the calling thread's Python frames, in a process that has CPython.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_SUPPORT_PYTHONSTACK_H
#define CUDASAN_RUNTIME_HOST_SUPPORT_PYTHONSTACK_H

#include "report/Bug.h"

#include <map>
#include <tuple>

namespace cudasan {

/// Lasts as long as its PythonStacks.
struct PythonFrame {
  Frame Source;
  const PythonFrame *Caller;
};

/// PyTorch calls CUDA without the GIL, and under locks that rule out taking it.
/// But a thread's own frames stand still while it is in a call, so they are
/// read directly, by the layouts of CPython 3.10 to 3.14.
class PythonStacks {
public:
  /// Looks for the interpreter, and so must not run under the session's lock.
  PythonStacks();

  /// The innermost frame. Null if there is none, or the interpreter is another.
  const PythonFrame *capture();

  /// An address in the interpreter's own code, or null.
  static const void *interpreter();

private:
  struct Api;
  const Api *const Python;
  /// By the caller, the code object, its file and name, and the instruction.
  /// The two names tell a code object from an earlier one at the same address.
  std::map<std::tuple<const PythonFrame *, const void *, const void *,
                      const void *, int>,
           PythonFrame>
      Known;
};

} // namespace cudasan

#endif
