// What the runtime needs from whatever runs the kernels.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_DEVICE_DEVICE_H
#define CUDASAN_RUNTIME_HOST_DEVICE_DEVICE_H

#include "GraphShape.h"
#include "host/Support/Instrumenter.h"

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

namespace cudasan {

/// A cudaError_t or a CUresult. The two APIs give their errors the same
/// numbers.
using Status = int;
constexpr Status Success = 0, InvalidValue = 1, OutOfMemory = 2, NotReady = 600;

/// The values of cudaStreamLegacy and cudaStreamPerThread. Below the wrappers,
/// the program's stream 0 always goes by one of these.
inline void *legacyStream() { return reinterpret_cast<void *>(1); }
inline void *perThreadStream() { return reinterpret_cast<void *>(2); }
inline bool isDefaultStream(void *Handle) {
  return Handle == legacyStream() || Handle == perThreadStream();
}

enum class MemoryKind : uint8_t { Device, Managed, Pinned };

enum class DeviceLimit : uint8_t { Stack, Heap };

/// Never used twice in a process.
using ContextId = uint64_t;

/// What the driver takes for one piece of memory.
struct DriverRange {
  uint64_t Begin, Size;
  MemoryKind Kind;
  /// Whether it is one allocation of cudaMalloc's or cudaMallocManaged's kind,
  /// and not the runtime's own. Any other may be part of a larger object, or
  /// may change while kernels are queued.
  bool IsWholeObject;
  /// See Device::allocationId.
  uint64_t Id = 0;
  /// The pool of stream-ordered memory, or null.
  const void *Pool = nullptr;
};

struct ByteRange {
  uint64_t Begin, Size;
};

struct LoadedFunction {
  void *Function, *Module;
  /// Empty with a driver from before CUDA 12.3.
  std::string Name;
};

/// The most that a launch of one kernel may ask for.
struct LaunchLimits {
  abi::Dim3 Grid, Block;
  /// In a block: for any kernel, and with this one's registers and bounds.
  unsigned DeviceThreads, KernelThreads, Registers;
  /// Dynamic shared memory: as the kernel is set up, and if it opted in.
  unsigned SharedBytes, OptInSharedBytes;
  /// The blocks that fit on the device at once, as a cooperative launch needs.
  uint64_t ResidentBlocks;
  unsigned StaticSharedBytes = 0;
};

/// What a graph's kernel node is to launch instead.
struct NodeKernel {
  void *Node, *Function;
  /// Null to keep the node's own arguments and dynamic shared memory.
  void **Arguments = nullptr;
  size_t SharedBytes = 0;
};

/// A point in a stream.
class Marker {
public:
  virtual ~Marker() = default;

  virtual bool hasPassed() = 0;
  /// Blocking.
  virtual void await() = 0;
  /// Makes what \p Stream is given from now on wait for it. Blocking.
  virtual void holdBack(void *Stream) = 0;
};

/// One context. No call touches the program's last error or, but for
/// waitAsFreeDoes, its stream captures. An address of 0 means failure.
class Device {
public:
  virtual ~Device() = default;

  // These never wait for a stream, and are called under the session's lock.

  virtual int ordinal() const = 0;
  /// False once the context has been reset or destroyed.
  virtual bool isAlive() const = 0;
  virtual uint64_t totalMemory() = 0;

  virtual uint64_t allocate(size_t Size) = 0;
  /// Differs for each allocation that an address ever lies in. It is 0 where
  /// kernels could not use the address, and answers after a fault too.
  virtual uint64_t allocationId(uint64_t Address) = 0;
  virtual std::optional<DriverRange> identify(uint64_t Address) = 0;
  virtual bool readsPageableMemory() = 0;
  bool isOutOfReach(uint64_t Address) {
    return !allocationId(Address) && !readsPageableMemory();
  }
  /// Keeps a range that has no memory from being handed out.
  virtual bool reserve(uint64_t Address, size_t Size) = 0;
  virtual void unreserve(uint64_t Address, size_t Size) = 0;
  /// Returns the device's address for the memory.
  virtual uint64_t mapHostMemory(void *Memory, size_t Size) = 0;

  /// Only notes the write. finishWrites() makes all that were noted, in order.
  virtual void write(uint64_t To, const void *From, size_t Size) = 0;
  /// The same for \p Size bytes, a multiple of 4, that all hold \p Word.
  virtual void fill(uint64_t To, size_t Size, uint32_t Word) = 0;
  virtual bool hasUnfinishedWrites() const = 0;

  /// Whether the stream takes turns with the legacy one.
  virtual bool isBlocking(void *Stream) = 0;
  /// The graph that the stream's work is being captured into, or null. An
  /// invalidated capture has no graph, and gives some other non-null value.
  virtual const void *capturedGraph(void *Stream) = 0;

  /// Each parameter's place in a packed buffer. None before CUDA 12.4.
  virtual std::vector<ByteRange> parameters(void *Function) = 0;
  /// Gives the kernel \p To what the program has set for \p Function. If it
  /// \p OptsIn, it may have as much shared memory as the device allows.
  virtual bool copyAttributes(void *Function, void *To,
                              bool OptsIn = false) = 0;
  virtual LaunchLimits launchLimits(void *Function,
                                    const KernelLaunch &Launch) = 0;

  /// Whether a kernel's access to memory that is not mapped ended the context.
  virtual bool hasFaulted() = 0;
  /// Whether any error has ended it, so that all further work fails.
  virtual bool hasFailed() = 0;

  // The rest are blocking: they may wait for kernels, or for room in a stream,
  // and are never called under the lock. See DeviceWork.

  virtual void finishWrites() = 0;
  virtual bool read(void *To, uint64_t From, size_t Size) = 0;
  virtual void release(uint64_t Address, MemoryKind Kind) = 0;

  // These queue work in one of the program's streams or, given null, in the
  // runtime's own. They fail where the program's own call would.
  virtual bool writeInOrder(void *Stream, uint64_t To, abi::Bounds Value) = 0;
  virtual void fillInOrder(void *Stream, uint64_t To, size_t Size,
                           uint32_t Word) = 0;
  virtual void releaseInOrder(void *Stream, uint64_t Address) = 0;
  virtual std::shared_ptr<Marker> mark(void *Stream) = 0;
  virtual void awaitOwnStream() = 0;

  /// Waits for what freeing memory would wait for, and fails where it would.
  virtual bool waitAsFreeDoes() = 0;
  /// Each such wait has to free something, and may take one of these blocks of
  /// device memory. Any that the previous call left are released now.
  virtual void releaseWithWaits(std::vector<uint64_t> Blocks) = 0;
  virtual void synchronize() = 0;

  /// \p Handle is a CUfunction, or a CUkernel, which this loads.
  virtual std::optional<LoadedFunction> loadFunction(void *Handle) = 0;
  virtual KernelBuild buildOf(void *Function) = 0;
  /// Returns null, and the compiler's first complaint, if the driver refuses.
  virtual void *loadModule(const std::string &Code, std::string &Complaint) = 0;
  virtual void unloadModule(void *Module) = 0;
  /// Returns a handle that the launch functions take, or null.
  virtual void *loadKernel(void *Module, const std::string &Name) = 0;
  virtual std::optional<ByteRange> findVariable(void *Module,
                                                const std::string &Name) = 0;
  /// Whether CUDA_MODULE_LOADING has turned lazy loading off.
  virtual bool loadsEagerly() = 0;
  virtual size_t limit(DeviceLimit Which) = 0;
  virtual void setLimit(DeviceLimit Which, size_t Bytes) = 0;

  // A kernel of the runtime's own, which adds 1 to the 64 bits at Counter.
  virtual void countInOrder(void *Stream, uint64_t Counter) = 0;
  /// Adds it after all of the graph's nodes. Returns the new node, or null.
  virtual void *countAtEndOf(void *Graph, uint64_t Counter) = 0;
  /// Has each of the graph's allocation nodes followed by a set to \p Word,
  /// ahead of all that depends on it. CUDA lets no node leave such a graph, so
  /// they stay.
  virtual void fillAllocationsOf(void *Graph, uint32_t Word) = 0;
  virtual void removeNode(void *Node) = 0;
  /// These two give a kernel node another function with the same parameters.
  virtual bool setKernelOfNode(void *Node, void *Function) = 0;
  virtual bool updateNode(void *Executable, void *Node, void *Function,
                          const KernelLaunch &Launch) = 0;

  /// Makes an executable graph like \p Executable, which was made from \p
  /// Graph, but with \p Changes. Returns null if any step fails.
  virtual void *instantiateCopy(void *Graph, void *Executable,
                                const std::vector<NodeKernel> &Changes) = 0;
  virtual bool launchGraph(void *Copy, void *Stream) = 0;
  virtual void destroyGraph(void *Copy) = 0;
};

/// A green context shares its memory and modules with its primary context, so
/// the runtime takes the two for one. Only their default streams differ.
struct StreamOwner {
  ContextId Context;
  /// The green context of a default stream, or else the same.
  ContextId Scope;
};

class Platform {
public:
  virtual ~Platform() = default;

  /// Does whatever the other calls would need the dynamic loader for.
  virtual void load() = 0;
  /// For a default stream, the calling thread's context if it has a live one.
  virtual std::optional<StreamOwner> ownerOf(void *Stream) = 0;
  virtual std::unique_ptr<Device> openOwnerOf(void *Stream) = 0;
  /// The arguments in the result are the graph's own.
  virtual GraphShape describe(void *Graph) = 0;
  /// The calling thread allocates or frees memory in the order of \p Stream.
  virtual void memoryOrderedIn(void *Stream) = 0;
};

std::unique_ptr<Platform> createDriverPlatform();

} // namespace cudasan

#endif
