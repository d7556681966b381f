// Makes the entry points of a table's rows from their handlers.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_INTERCEPT_ENTRY_H
#define CUDASAN_RUNTIME_HOST_INTERCEPT_ENTRY_H

#include "Call.h"
#include "Jump.h"

namespace cudasan {

/// One of CUDA's exported functions.
struct Symbol {
  enum Form : uint8_t {
    Plain,
    /// A _ptds or _ptsz form, whose stream 0 is the calling thread's.
    PerThread,
    /// It finds functions or loads code, and is handled within other calls too.
    Lookup,
  };

  const char *Name;
  Form Kind;
  const ApiTraits &Of;
  /// Returns CUDA's own function, or null.
  void *(*FindReal)(Symbol &);
  std::atomic<void *> Real = nullptr;
};

/// Calls \p Handle, unless the call is CUDA's own, made on behalf of one that
/// is being handled already.
Status dispatch(Symbol &S, void *ReturnAddress, bool IsOfLibrary,
                FunctionRef<Status(void *Real)> Forward,
                FunctionRef<Status(const Call &)> Handle);

template <class... Parameters>
Status dispatchWith(Symbol &S, void *ReturnAddress, bool IsOfLibrary,
                    Status (*Handler)(const Call &, Parameters...),
                    Parameters... Given) {
  return dispatch(
      S, ReturnAddress, IsOfLibrary,
      [&](void *Real) {
        return reinterpret_cast<Status (*)(Parameters...)>(Real)(Given...);
      },
      [&](const Call &C) { return Handler(C, Given...); });
}

/// A handler takes the Call and then the function's own parameters, so its type
/// gives the entry point's.
template <Symbol &S, auto Handler> struct Entry;
template <Symbol &S, class... Parameters,
          Status (*Handler)(const Call &, Parameters...)>
struct Entry<S, Handler> {
  template <bool IsOfLibrary> static Status enter(Parameters... Given) {
    return dispatchWith(S, __builtin_return_address(0), IsOfLibrary, Handler,
                        Given...);
  }
};

} // namespace cudasan

/// Defines the function that the linker's --wrap puts in place of \p Name,
/// which is a string. Symbol_##Id is its Symbol. It cannot be hidden: GNU ld
/// also renames the references of a library that was linked with -lcuda, and
/// refuses to resolve those to a hidden symbol.
#define CUDASAN_WRAP(Id, Name, ...)                                            \
  extern "C" __attribute__((used)) const auto __cudasan_wrapper_##Id =         \
      &Entry<Symbol_##Id, __VA_ARGS__>::enter<false>;                          \
  CUDASAN_JUMP(".protected __wrap_" Name "\n.globl", "__wrap_" Name,           \
               "__cudasan_wrapper_" #Id)

#endif
