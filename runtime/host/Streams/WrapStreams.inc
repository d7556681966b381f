// Wrappers of stream and event calls, which look alike in both of CUDA's APIs.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#define CUDASAN_WRAP_DEVICE_WAIT(Name)                                         \
  CUDASAN_WRAP_ANY(Name, completing(std::nullopt, Real))
#define CUDASAN_WRAP_STREAM_WAIT(Name, Default)                                \
  CUDASAN_WRAP_ANY(Name, completing(orDefault(A, Default), Real))
#define CUDASAN_WRAP_EVENT_WAIT(Name)                                          \
  CUDASAN_WRAP_AFTER(Name, events().eventCompleted(A))
#define CUDASAN_WRAP_ELAPSED_TIME(Name)                                        \
  CUDASAN_WRAP_AFTER(Name, events().eventCompleted(B),                         \
                     events().eventCompleted(C))

#define CUDASAN_WRAP_RECORD(Name, Default)                                     \
  CUDASAN_WRAP_AFTER(                                                          \
      Name, events().streams().eventRecorded(A, orDefault(B, Default)))
#define CUDASAN_WRAP_EVENT_DEPENDENCY(Name, Default)                           \
  CUDASAN_WRAP_AFTER(                                                          \
      Name, events().streams().eventAwaited(orDefault(A, Default), B))
#define CUDASAN_WRAP_STREAM_END(Name)                                          \
  CUDASAN_WRAP_BEFORE(Name, events().streams().streamDestroyed(A),             \
                      events().pools().streamDestroyed(A))
/// The host may hear from a gate before the call returns. And another thread's
/// wait may begin and end before the gate is in its stream.
#define CUDASAN_WRAP_GATE(Name, Default)                                       \
  CUDASAN_WRAP_ANY(Name, [&] {                                                 \
    auto Announce = [&] {                                                      \
      events().streams().gateQueued(orDefault(A, Default));                    \
    };                                                                         \
    bindContext(orDefault(A, Default));                                        \
    Announce();                                                                \
    return ifDone(Real(), Announce);                                           \
  }())
/// For rare calls, whose streams are not worth finding among their arguments.
#define CUDASAN_WRAP_MAY_WAIT(Name)                                            \
  CUDASAN_WRAP_AFTER(Name, events().streams().mayHaveWaited())
#define CUDASAN_WRAP_HIDDEN_ORDER(Name)                                        \
  CUDASAN_WRAP_AFTER(Name, events().streams().orderIsHidden())
#define CUDASAN_WRAP_CHANGE(Name)                                              \
  CUDASAN_WRAP_AFTER(Name, events().graphs().changed(A))
