// What the wrappers of the CUDA API tell the runtime.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_EVENTS_H
#define CUDASAN_RUNTIME_HOST_EVENTS_H

#include "AllocationTable.h"
#include "Core/BoundedEntries.h"
#include "HostCall.h"
#include "cudasan/ABI/Core.h"

namespace cudasan {

class Graphs;
class Pools;
class RangeChecker;
class Streams;
struct Report;

enum class FreeFamily : uint8_t { Device, Host };

enum class FreeOutcome : uint8_t {
  Done,    ///< The runtime has taken the memory.
  Refused, ///< It has reported the call.
  Forward, ///< CUDA has to do it.
};

/// What a kernel's handle ends with.
enum class HandleScope : uint8_t { Context, Module };

struct LaunchRequest {
  const void *Stub;
  abi::Dim3 Grid, Block;
  void *const *Arguments;
  /// None for a node of a graph.
  std::optional<void *> Stream;
};

/// A copy or a set that CUDA has accepted.
struct Transfer {
  const char *Api;
  void *ReturnAddress;
  /// Never null: the default streams go by their names.
  void *Stream;
  /// The first bytes, or 0 for a side that has no address.
  uint64_t To, From;
  bool IsSynchronous;
};

/// A block of the CPU device that can never go on.
struct StuckBlock {
  struct Wait {
    abi::Dim3 Thread;
    /// "barrier 0, which needs the whole block".
    std::string For;
    HostCall Where;
    bool AtBlockBarrier;
  };
  const char *Kernel;
  abi::Dim3 Index, Size, GridSize;
  /// One for each thread that has not exited.
  std::vector<Wait> Waits;
};

/// Finds a stub's function in the current context, creating that if need be.
using FunctionFinder = void *(*)(const void *Stub);

/// Every executable and library that was linked with the sanitizer has a copy
/// of this code. The calls are virtual so that only the first copy runs.
class Events {
public:
  virtual void filtersLinked(const abi::FilterRecord *Begin,
                             const abi::FilterRecord *End) = 0;
  /// The executable and all that it needs are loaded.
  virtual void programStarted() = 0;
  /// Some kernels look for abi::Poison.
  virtual void poisonRequested() = 0;

  virtual Pools &pools() = 0;
  virtual RangeChecker &ranges() = 0;
  virtual Streams &streams() = 0;
  virtual Graphs &graphs() = 0;

  virtual void kernelRegistered(void *Module, const void *Stub,
                                const char *Name) = 0;
  virtual void moduleUnregistered(void *Module) = 0;

  /// \p Size does not count the padding.
  virtual void allocated(const HostCall &Call, uint64_t Begin, uint64_t Size,
                         MemoryKind Kind) = 0;
  virtual void allocatedWithoutPadding(const HostCall &Call, uint64_t Begin,
                                       uint64_t Size, MemoryKind Kind) = 0;
  virtual void allocatedInOrder(const HostCall &Call, uint64_t Begin,
                                uint64_t Size, bool IsPadded, void *Stream) = 0;
  /// The memory at \p Address has been registered or imported.
  virtual void attached(const HostCall &Call, uint64_t Address,
                        Source From) = 0;
  virtual void detached(const HostCall &Call, uint64_t Address) = 0;
  virtual FreeOutcome freeing(const HostCall &Call, uint64_t Address,
                              FreeFamily Family) = 0;
  virtual FreeOutcome freeingInOrder(const HostCall &Call, uint64_t Address,
                                     void *Stream) = 0;
  /// CUDA rejected a free that was forwarded.
  virtual void freeRejected(const HostCall &Call, uint64_t Address) = 0;
  /// The runtime gives back all freed memory, which waits for kernels. Given
  /// a \p Stream, it waits for none, and gives back only what streams freed.
  virtual void memoryRanShort(std::optional<void *> Stream) = 0;
  /// It gives back what it can without waiting for a stream to reach a free.
  virtual void memoryQueried() = 0;
  virtual void peerAccessEnabled() = 0;
  /// See abi::SteppedBackName. It takes no lock.
  virtual void pointerSteppedBack(uint64_t Address) = 0;

  /// Returns a faster way to make the same launch, if there is one.
  virtual std::optional<BoundedLaunch> launching(const HostCall &Call,
                                                 const LaunchRequest &Launch,
                                                 FunctionFinder Find) = 0;
  /// The program has made CUDA load a kernel, perhaps so that a later launch
  /// need not wait for running ones.
  virtual void kernelLoaded(const void *Stub, FunctionFinder Find) = 0;
  /// The program took a handle, to launch the kernel by other means.
  virtual void kernelExposed(const void *Stub, const void *Handle,
                             HandleScope Scope, FunctionFinder Find) = 0;
  virtual void launchingGraph(const HostCall &Call, const void *Executable,
                              void *Stream) = 0;
  /// The program has made a conditional node's handle.
  virtual void graphsMayLoop() = 0;
  virtual void transferred(const Transfer &Done) = 0;
  /// Counts launches, for launchesCompleted().
  virtual uint64_t latestLaunch() = 0;
  virtual void launchesCompleted(uint64_t Latest,
                                 std::optional<void *> Stream) = 0;
  virtual void eventCompleted(const void *Event) = 0;

  /// A kernel may have faulted. Any report is out when this returns.
  virtual void errorSeen() = 0;
  virtual void blockStuck(const StuckBlock &Block) = 0;
  /// Ends the process, which has asked the CPU device for \p Feature.
  [[noreturn]] virtual void unsupported(const HostCall &Where,
                                        const std::string &Feature) = 0;
  /// Reports \p R, an error of host code at \p Where, and ends the process.
  [[noreturn]] virtual void hostErred(const HostCall &Where, Report R) = 0;
  virtual void resetting(int Ordinal) = 0;
  virtual void wasReset(const HostCall &Call) = 0;
  /// For an exit that runs no handlers. Returns the status to end with.
  virtual int exitingAbruptly(int Status) = 0;

protected:
  ~Events() = default;
};

/// The process's runtime.
Events &events();

} // namespace cudasan

#endif
