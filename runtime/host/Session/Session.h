// What the wrappers of CUDA's two APIs ask of the runtime.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_SESSION_SESSION_H
#define CUDASAN_RUNTIME_HOST_SESSION_SESSION_H

#include "cudasan/ABI/HostWatch.h"
#include "host/Checks/Faults/DiagnoseStuckBlock.h"
#include "host/Checks/Frees/FreeCheck.h"
#include "host/Checks/Pools/PoolCheck.h"
#include "host/Checks/TensorMaps/TensorMapCheck.h"

namespace cudasan {

/// Passes the program's call on to CUDA, as it was made.
using RealCall = FunctionRef<Status()>;

/// What one executable or library that has a copy of the runtime says of
/// itself.
struct LinkedCode {
  const abi::FilterRecord *FiltersBegin = nullptr, *FiltersEnd = nullptr;
  bool Poisons = false, ChecksRaces = false, DescribesPools = false;
  /// It is the executable, and so all that it needs has been loaded.
  bool IsExecutable = false;
  /// See ProcessState::SeesWholeProcess.
  bool SeesWholeProcess = false;
  /// cudasan-gfortran has linked it.
  bool IsOfGfortran = false;
  /// Its abi::WatchTableName, if it has watched host code.
  const void **WatchTable = nullptr;
  /// See abi::AllIsWatchedName.
  bool IsAllWatched = false;
};

struct AllocationRequest {
  /// In bytes, or in rows if there is a pitch.
  size_t Size;
  MemoryKind Kind = MemoryKind::Device;
  /// Null unless it is stream-ordered.
  void *Stream = nullptr;
  /// Where the real call leaves the pitch, and the width that was asked for.
  const size_t *Pitch = nullptr;
  size_t Width = 0;
};
/// Makes the real call for another size, and gives the address.
using Allocator = FunctionRef<Status(size_t Size, uint64_t &Address)>;

/// Turns a host stub into a CUfunction, and leaves other handles as they are.
using FunctionFinder = FunctionRef<Status(const void *Kernel, void *&Function)>;

struct LaunchCalls {
  RealCall AsAsked;
  /// Makes the same launch with another kernel, arguments and size of dynamic
  /// shared memory.
  FunctionRef<Status(void *Function, void **Arguments, size_t SharedBytes)>
      Instead;
  FunctionFinder Find;
  const char *(*NameOf)(Status);
};

enum class OrderEvent : uint8_t {
  EventRecorded,
  EventAwaited,
  EventShared,
  EventDestroyed,
  /// Work that accesses nothing, but takes its turn in a stream.
  Queued,
  /// See StreamTable::gate.
  Gate,
  StreamDestroyed,
  /// A call that may have waited, or may have ordered any streams.
  MayHaveWaited,
  /// From here on, the program can do so by calls that we do not see.
  Hidden,
};

enum class GraphEvent : uint8_t {
  /// The node has room for the padding, which the size does not count.
  AllocationAdded,
  FreeAdded,
  Destroyed,
  // These are of an executable graph.
  NodeChanged,
  NodeSwitched,
  ExecutableDestroyed,
};

enum class PoolQuery : uint8_t {
  Used,
  PeakUsed,
  PeakReset,
  Limit,
  Destroy,
  Other
};

/// Every executable and library that was linked with the sanitizer has a copy
/// of the runtime. The calls are virtual so that only the first copy runs, and
/// the others can be unloaded. A stream is never null unless that is said.
class Session {
public:
  virtual void codeLinked(const LinkedCode &Code) = 0;
  /// Where the calling thread keeps the intercepted call that it is in, whose
  /// own calls must be passed on untouched. Null if nothing is to be checked.
  virtual const CallSite **callUnderWay() = 0;
  /// That call has returned.
  virtual void callEnded() = 0;

  // Memory.

  virtual Status allocate(const CallSite &Site, const AllocationRequest &Asked,
                          Allocator Allocate) = 0;
  /// For a call that takes memory which is not tracked. It must not fail for
  /// the sake of what the runtime holds.
  virtual Status makingRoom(RealCall Real) = 0;
  /// \p Stream is null unless the free is stream-ordered.
  virtual Status free(const CallSite &Site, uint64_t Address, FreeFamily Family,
                      void *Stream, RealCall Real) = 0;
  /// The memory at \p Address has been registered or imported.
  virtual void attached(const CallSite &Site, uint64_t Address,
                        Source From) = 0;
  virtual void detached(const CallSite &Site, uint64_t Address) = 0;
  virtual void peerAccessEnabled() = 0;
  virtual uint64_t poolChanged(const CallSite &Site,
                               const PoolEvent &Event) = 0;
  /// An allocator has handed out \p Bytes, for use in \p Stream. See
  /// Part::Noun.
  virtual void blockAllocated(const CallSite &Site, const char *Noun,
                              ByteRange Bytes, void *Stream) = 0;
  virtual void tensorMapEncoded(const CallSite &Site, const TensorMap &Map,
                                const TensorLayout &Layout) = 0;
  virtual void tensorMapMoved(const CallSite &Site, const TensorMap &Old,
                              const TensorMap &New, uint64_t Address) = 0;
  /// See abi::HostReadName.
  virtual void poisonRead(const CallSite &Site, uint64_t Address) = 0;
  /// See abi::HostWriteName.
  virtual void poisonWritten(ByteRange Bytes) = 0;
  /// See abi::HostAccessName.
  virtual void hostAccessed(void *ReturnAddress, ByteRange Bytes,
                            abi::HostAccess Kind) = 0;
  /// See abi::HostRangeIsFreeName.
  virtual bool isFreeForHost(ByteRange Bytes, abi::HostAccess Kind) = 0;
  /// See abi::SteppedBackName. It takes no lock.
  virtual void pointerSteppedBack(uint64_t Address) = 0;
  /// See BiasedPointers::suspectAll.
  virtual void anyPointerMayBeBiased() = 0;

  // What the program is told, so that it does not notice the runtime.

  /// \p Real leaves the free memory in \p Free.
  virtual Status queryMemory(size_t *Free, RealCall Real) = 0;
  /// \p Real measures, limits, trims or destroys the pool, and may fill in \p
  /// Bytes.
  virtual Status queryPool(const void *Pool, PoolQuery What, uint64_t *Bytes,
                           RealCall Real) = 0;
  /// Of the allocation, or the graph's node, that has these bytes.
  virtual uint64_t sizeAsAsked(ByteRange Padded) = 0;
  virtual size_t limitAsSet(DeviceLimit Which, size_t Actual) = 0;
  virtual void limitWasSet(DeviceLimit Which) = 0;

  // Copies and streams.

  virtual void variableRegistered(const void *Symbol, const char *Name,
                                  bool IsConstant) = 0;
  /// \p Stream is null for a node of a graph.
  virtual Status copy(const CallSite &Site, const Copies &Asked, void *Stream,
                      bool IsAsync, RealCall Real) = 0;
  /// \p Real succeeding proves that the earlier work of \p Stream or, given
  /// null, of the current context has ended well.
  virtual Status wait(void *Stream, RealCall Real) = 0;
  /// The same for the work before the latest record of \p Event.
  virtual Status waitForEvent(const void *Event, RealCall Real) = 0;
  virtual void ordered(OrderEvent What, void *Stream = nullptr,
                       const void *Event = nullptr) = 0;

  // Kernels.

  virtual void stubRegistered(const void *Stub, const char *Name) = 0;
  /// \p Handle is the module or library that the driver has made of \p Image.
  virtual void imageLoaded(const CallSite &Site, const void *Handle,
                           const void *Image) = 0;
  /// \p New is a kernel, a function or a module, with the same image as \p
  /// From.
  virtual void handleDerived(const void *New, const void *From) = 0;
  /// CUDA may give the handles of that code to other kernels.
  virtual void codeUnloaded(const void *Handle) = 0;
  /// The program has made CUDA load a kernel, perhaps so that its launch need
  /// not wait for running ones. \p IsExposed: it has taken a handle to it.
  virtual void kernelLoaded(const void *Kernel, FunctionFinder Find,
                            bool IsExposed) = 0;
  /// The program has set an attribute of some kernel.
  virtual void attributeWasSet() = 0;
  virtual Status launch(const CallSite &Site, const KernelLaunch &Launch,
                        void *Stream, const LaunchCalls &Calls) = 0;
  /// See FailedLaunches.
  virtual void launchResultDropped() = 0;
  virtual void lastErrorRead() = 0;

  // Graphs.

  virtual void kernelInGraph(const CallSite &Site, const KernelLaunch &Launch,
                             FunctionFinder Find) = 0;
  /// An executable graph's kernel node has been given \p Launch.
  virtual void nodeUpdated(void *Executable, void *Node,
                           const KernelLaunch &Launch) = 0;
  virtual void conditionalAdded(const void *Node, std::vector<void *> Bodies,
                                bool IsLoop) = 0;
  virtual void graphChanged(const CallSite &Site, GraphEvent What,
                            const void *Graph, ByteRange Block = {}) = 0;
  /// \p Real makes \p *Executable from \p Graph, or updates it if
  /// \p IsLaunchedOnDevice is not given.
  virtual Status instantiate(void *const *Executable, void *Graph,
                             std::optional<bool> IsLaunchedOnDevice,
                             RealCall Real) = 0;
  virtual Status launchGraph(const CallSite &Site, const void *Executable,
                             void *Stream, RealCall Real) = 0;

  // Errors and endings.

  /// A kernel may have faulted. Any report is out when this returns.
  virtual void errorSeen() = 0;
  /// Waits for the kernels first.
  virtual unsigned countReports() = 0;
  /// CUDA has found no GPU.
  virtual void gpuIsMissing() = 0;
  virtual void blockStuck(const StuckBlock &Block) = 0;
  /// \p Real resets or destroys the context \p Which.
  virtual Status reset(const CallSite &Site, ContextId Which,
                       RealCall Real) = 0;
  /// Ends the process, which has asked the CPU device for \p Feature.
  [[noreturn]] virtual void unsupported(const HostCall &Where,
                                        const std::string &Feature) = 0;
  /// Reports \p R, an error of host code at \p Where, and ends the process.
  [[noreturn]] virtual void hostErred(const HostCall &Where, Report R) = 0;
  /// For an exit that runs no handlers. Returns the status to end with.
  virtual int exitingAbruptly(int Status) = 0;

protected:
  ~Session() = default;
};

/// The process's session, which the first call starts.
Session &session();
/// Null if this copy of the runtime has had no such call.
Session *startedSession();

/// No device has this much, and padding more could overflow.
inline bool canBePadded(size_t Size) { return Size && Size < size_t{1} << 48; }

} // namespace cudasan

#endif
