// What the wrappers of launches share, in both of CUDA's APIs.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_WRAPLAUNCH_H
#define CUDASAN_RUNTIME_HOST_WRAPLAUNCH_H

#include "Pools/PoolLaunch.h"
#include "Streams/Graphs.h"
#include "WrapMemory.h"

namespace cudasan {

/// \p Kernel is a host stub, or a handle that the program got for one.
std::optional<BoundedLaunch> announceLaunch(const HostCall &Call,
                                            const void *Kernel, dim3 Grid,
                                            dim3 Block, void **Arguments,
                                            std::optional<void *> Stream);

/// \p Launch makes the real call, for a kernel and its arguments.
template <class Call>
cudaError_t launchKernel(const HostCall &By, const void *Kernel, dim3 Grid,
                         dim3 Block, void **Arguments, void *Stream,
                         Call Launch) {
  std::optional<BoundedLaunch> Faster =
      announceLaunch(By, Kernel, Grid, Block, Arguments, Stream);
  const PoolLaunch Scope(Stream);
  if (const LastError Before; Faster) {
    if (!Launch(Faster->Function, Faster->Arguments.data()))
      return cudaSuccess;
    // The kernel itself may do better, and its error is the one to return.
    Before.restore();
  }
  // A launch may have to load its kernel, and to enlarge the threads' stacks.
  return givingWay(
      [&] { return static_cast<cudaError_t>(Launch(Kernel, Arguments)); });
}

/// A launch's attributes can make it record an event.
template <class Configuration>
void announceEvents(const Configuration &Config) {
  constexpr int ProgrammaticEvent = cudaLaunchAttributeProgrammaticEvent,
                LaunchCompletionEvent = 12;
  for (unsigned I = 0; Config.attrs && I < Config.numAttrs; ++I)
    if (const int Id = Config.attrs[I].id;
        Id == ProgrammaticEvent || Id == LaunchCompletionEvent)
      events().streams().mayHaveWaited();
}

template <class Call>
cudaError_t launchGraph(const HostCall &By, const void *Executable,
                        void *Stream, Call Launch) {
  events().launchingGraph(By, Executable, Stream);
  const PoolLaunch Scope(Stream);
  return ifDone(givingWay(Launch),
                [&] { events().graphs().launched(Executable, Stream); });
}

} // namespace cudasan

/// For a function with the parameters of cudaLaunchKernel.
#define CUDASAN_WRAP_LAUNCH(Name, Default)                                     \
  CUDASAN_WRAP(cudaError_t, Name, const void *Stub, dim3 Grid, dim3 Block,     \
               void **Arguments, size_t SharedBytes, cudaStream_t Stream) {    \
    return launchKernel(                                                       \
        CUDASAN_CALL(#Name), Stub, Grid, Block, Arguments,                     \
        orDefault(Stream, Default), [&](const void *Kernel, void **Given) {    \
          return CUDASAN_REAL(Name)(Kernel, Grid, Block, Given, SharedBytes,   \
                                    Stream);                                   \
        });                                                                    \
  }

#endif
