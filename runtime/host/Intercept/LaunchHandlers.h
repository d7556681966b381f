// Handlers of the calls that load and launch kernels and graphs, in both APIs.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_INTERCEPT_LAUNCHHANDLERS_H
#define CUDASAN_RUNTIME_HOST_INTERCEPT_LAUNCHHANDLERS_H

#include "CopyHandlers.h"

#include <cstring>
#include <cuda.h>

namespace cudasan::handlers {

/// \p Instead makes the same call with another kernel, arguments and size of
/// dynamic shared memory.
template <class RealCall>
Status launch(const Call &C, const KernelLaunch &Launch, void *Stream,
              RealCall Instead) {
  return session().launch(C, Launch, C.stream(Stream),
                          {C, Instead, C.finder(), C.Of.NameOf});
}

/// Whether an attribute's value, which is an int, is not 0. The two APIs name
/// the value differently, but both put it after 8 bytes.
template <class Attribute> bool isSet(const Attribute &Given) {
  int Value = 0;
  std::memcpy(&Value, reinterpret_cast<const char *>(&Given) + 8, sizeof Value);
  return Value;
}

/// The two APIs number a launch's attributes alike.
template <class Configuration, class RealCall>
Status launchWithAttributes(const Call &C, const Configuration &Config,
                            KernelLaunch Launch, void *Stream,
                            RealCall Instead) {
  constexpr int Cooperative = 2, ProgrammaticSerialization = 6,
                ProgrammaticEvent = 7, LaunchCompletionEvent = 12;
  bool RecordsEvent = false;
  for (unsigned I = 0; Config.attrs && I < Config.numAttrs; ++I) {
    const int Id = Config.attrs[I].id;
    RecordsEvent |= Id == ProgrammaticEvent || Id == LaunchCompletionEvent;
    Launch.IsCooperative |= Id == Cooperative;
    Launch.MayOverlap |=
        Id == ProgrammaticSerialization && isSet(Config.attrs[I]);
  }
  const Status Result = launch(C, Launch, Stream, Instead);
  if (RecordsEvent)
    session().ordered(OrderEvent::MayHaveWaited);
  return Result;
}

/// For a call that makes CUDA load \p Kernel.
inline Status load(const Call &C, const void *Kernel) {
  return C.then([&] { session().kernelLoaded(Kernel, C.finder(), false); });
}
template <class... Rest>
Status loadFirst(const Call &C, const void *Kernel, Rest...) {
  return load(C, Kernel);
}
template <class... Rest>
Status loadSecond(const Call &C, void *, const void *Kernel, Rest...) {
  return load(C, Kernel);
}

template <class... Parameters>
Status setAttribute(const Call &C, Parameters...) {
  return C.then([] { session().attributeWasSet(); });
}
inline Status loadAndSetAttribute(const Call &C, const void *Kernel, int, int) {
  const Status Result = load(C, Kernel);
  if (Result == Success)
    session().attributeWasSet();
  return Result;
}

inline Status unload(const Call &C, void *Handle) {
  session().codeUnloaded(Handle);
  return C();
}

inline Status launchGraph(const Call &C, void *Executable, void *Stream) {
  return session().launchGraph(C, Executable, C.stream(Stream), C);
}

template <class... Rest>
Status instantiate(const Call &C, void **Executable, void *Graph, Rest...) {
  C.Of.BindContext();
  return session().instantiate(Executable, Graph, false, C);
}

inline Status instantiateWithFlags(const Call &C, void **Executable,
                                   void *Graph, uint64_t Flags) {
  constexpr uint64_t DeviceLaunch = 4;
  C.Of.BindContext();
  return session().instantiate(Executable, Graph, (Flags & DeviceLaunch) != 0,
                               C);
}

/// The parameters start with the flags.
inline Status instantiateWithParameters(const Call &C, void **Executable,
                                        void *Graph, const uint64_t *Flags) {
  return Flags ? instantiateWithFlags(C, Executable, Graph, *Flags) : C();
}

template <class... Rest>
Status updateGraph(const Call &C, void *Executable, void *Graph, Rest...) {
  return session().instantiate(&Executable, Graph, std::nullopt, C);
}

template <GraphEvent What, class... Rest>
Status changeGraph(const Call &C, void *Graph, Rest...) {
  session().graphChanged(C, What, Graph);
  return C();
}

/// The calls that give nodes their parameters. \p Nodes has one API's types and
/// says what they mean: see RuntimeNodes.
template <class Nodes> struct Building {
  using KernelNode = typename Nodes::Kernel;

  template <class Parameters>
  static Status setKernel(const Call &C, void *, const Parameters *P) {
    if (P)
      session().kernelInGraph(C, Nodes::launchOf(*P), C.finder());
    return C();
  }
  static Status addKernel(const Call &C, void *, void *, void *, size_t,
                          const KernelNode *P) {
    return setKernel(C, nullptr, P);
  }
  static Status updateKernel(const Call &C, void *Executable, void *Node,
                             const KernelNode *P) {
    session().graphChanged(C, GraphEvent::NodeChanged, Executable);
    const Status Result = setKernel(C, Node, P);
    if (Result == Success)
      session().nodeUpdated(Executable, Node, Nodes::launchOf(*P));
    return Result;
  }

  template <class Parameters>
  static Status addAllocation(const Call &C, void *, void *Graph, void *,
                              size_t, Parameters *P) {
    if (!P || !canBePadded(P->bytesize))
      return C();
    const size_t Size = std::exchange(P->bytesize, abi::paddedEnd(P->bytesize));
    const Status Result = C();
    P->bytesize = Size;
    if (Result == Success)
      session().graphChanged(C, GraphEvent::AllocationAdded, Graph,
                             {(Word)P->dptr, Size});
    return Result;
  }
  static Status getAllocation(const Call &C, void *,
                              typename Nodes::Allocation *P) {
    return C.then([&] {
      P->bytesize = session().sizeAsAsked({(Word)P->dptr, P->bytesize});
    });
  }
  static Status addFree(const Call &C, void *, void *Graph, void *, size_t,
                        Word Address) {
    session().graphChanged(C, GraphEvent::FreeAdded, Graph, {Address, 0});
    return C();
  }

  // From CUDA 12.2, one struct describes a node of any type. The two APIs
  // number the types alike.
  enum Type : uint8_t {
    Kernel,
    Copy,
    Set,
    Allocate = 10,
    Free,
    Conditional = 13
  };

  template <class Any> static Status setAny(const Call &C, void *Node, Any *P) {
    const int Is = P ? P->type : -1;
    if (Is == Kernel)
      return setKernel(C, Node, &P->kernel);
    if (Is != Copy && Is != Set)
      return C();
    return session().copy(C,
                          Is == Copy ? Nodes::copyOf(&P->memcpy.copyParams)
                                     : setOfNode(&P->memset),
                          nullptr, true, C);
  }
  template <class Any>
  static Status updateAny(const Call &C, void *Executable, void *Node, Any *P) {
    session().graphChanged(C, GraphEvent::NodeChanged, Executable);
    const Status Result = setAny(C, Node, P);
    if (Result == Success && static_cast<int>(P->type) == Kernel)
      session().nodeUpdated(Executable, Node, Nodes::launchOf(P->kernel));
    return Result;
  }
  template <class Any>
  static Status addAny(const Call &C, void **Node, void *Graph, void *, size_t,
                       Any *P) {
    const int Is = P ? P->type : -1;
    if (Is == Allocate)
      return addAllocation(C, Node, Graph, nullptr, 0, &P->alloc);
    if (Is == Free)
      return addFree(C, Node, Graph, nullptr, 0, (Word)P->free.dptr);
#if CUDA_VERSION >= 12030
    constexpr int While = 1;
    if (Is == Conditional)
      return C.then([&, &Made = P->conditional] {
        session().conditionalAdded(
            *Node,
            std::vector<void *>(Made.phGraph_out, Made.phGraph_out + Made.size),
            static_cast<int>(Made.type) == While);
      });
#endif
    return setAny(C, nullptr, P);
  }
  template <class Any>
  static Status addAnyWithEdges(const Call &C, void **Node, void *Graph,
                                void *After, void *, size_t Count, Any *P) {
    return addAny(C, Node, Graph, After, Count, P);
  }
};

} // namespace cudasan::handlers

#endif
