// Makes the API's entry points from functions that take a Call first.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_CPU_API_ENTRY_H
#define CUDASAN_RUNTIME_CPU_API_ENTRY_H

#include "Call.h"

namespace cudasan::cpu {

template <auto Body, const char *Name, Needs What, DefaultStream Default>
struct Entry;

template <class... Arguments, void (*Body)(Call &, Arguments...),
          const char *Name, Needs What, DefaultStream Default>
struct Entry<Body, Name, What, Default> {
  static cudaError_t enter(Arguments... Given) {
    Call Api(Interface::Runtime, Default);
    try {
      Api.begin(What);
      Body(Api, Given...);
      return Api.succeed();
    } catch (const Failure &Why) {
      return Api.failWith(Why, Name, __builtin_return_address(0));
    }
  }
};

} // namespace cudasan::cpu

// An ifunc is the one way to give a template's instance a C name. The compiler
// checks its type against the toolkit's declaration.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CUDASAN_ENTRY(Name, What, Default, Body)                               \
  static constexpr char NameOf##Name[] = #Name;                                \
  using EntryOf##Name =                                                        \
      Entry<Body, NameOf##Name, Needs::What, DefaultStream::Default>;          \
  extern "C" decltype(&EntryOf##Name::enter) resolve##Name() {                 \
    return &EntryOf##Name::enter;                                              \
  }                                                                            \
  extern "C" decltype(EntryOf##Name::enter) Name                               \
      __attribute__((ifunc("resolve" #Name)))
#define CUDASAN_PASTE(Left, Right) Left##Right
#define CUDASAN_EXPANDED_ENTRY(...) CUDASAN_ENTRY(__VA_ARGS__)

/// Makes \p Body the function \p Name, as the toolkit's macros rename it.
#define CUDASAN_EXPORT(Name, Body) CUDASAN_ENTRY(Name, Context, Legacy, Body)
/// Also makes the form whose default stream is the thread's.
#define CUDASAN_EXPORT_BOTH(Name, Suffix, Body)                                \
  CUDASAN_EXPORT(Name, Body);                                                  \
  CUDASAN_EXPANDED_ENTRY(CUDASAN_PASTE(Name, Suffix), Context, PerThread, Body)

// Each of these is followed by the function's body, in which Api is the call.

#define CUDASAN_BODY(Name, ...)                                                \
  static void do##Name([[maybe_unused]] Call &Api, ##__VA_ARGS__)
#define CUDASAN_API(Name, ...)                                                 \
  CUDASAN_BODY(Name, ##__VA_ARGS__);                                           \
  CUDASAN_EXPORT(Name, CUDASAN_BODY_OF(Name));                                 \
  CUDASAN_BODY(Name, ##__VA_ARGS__)
#define CUDASAN_CONTEXTLESS_API(Name, ...)                                     \
  CUDASAN_BODY(Name, ##__VA_ARGS__);                                           \
  CUDASAN_ENTRY(Name, Nothing, Legacy, CUDASAN_BODY_OF(Name));                 \
  CUDASAN_BODY(Name, ##__VA_ARGS__)
#define CUDASAN_STREAM_API(Name, ...)                                          \
  CUDASAN_BODY(Name, __VA_ARGS__);                                             \
  CUDASAN_EXPORT_BOTH(Name, _ptsz, CUDASAN_BODY_OF(Name));                     \
  CUDASAN_BODY(Name, __VA_ARGS__)
#define CUDASAN_BODY_OF(Name)                                                  \
  do                                                                           \
  ##Name
// NOLINTEND(bugprone-macro-parentheses)

/// The name of the form of a call that CUDA 12 has beside an older one.
#if CUDART_VERSION >= 13000
#define CUDASAN_NEWER(Name) Name
#else
#define CUDASAN_NEWER(Name) Name##_v2
#endif

/// Says how an edge of a graph may be relaxed, which the CPU device never does.
struct cudaGraphEdgeData_st;

#endif
