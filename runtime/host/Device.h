// What the runtime needs from whatever runs the kernels.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_DEVICE_H
#define CUDASAN_RUNTIME_HOST_DEVICE_H

#include "cudasan/ABI/Core.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

namespace cudasan {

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
};

/// A point in a stream.
class Marker {
public:
  virtual ~Marker() = default;

  virtual bool hasPassed() = 0;
  virtual void await() = 0;
  /// Makes what \p Stream is given from now on wait for it.
  virtual void holdBack(void *Stream) = 0;
};

/// One context. No call touches the program's last error or, but for
/// waitAsFreeDoes, its stream captures. An address of 0 means failure.
class Device {
public:
  virtual ~Device() = default;

  virtual int ordinal() const = 0;
  /// False once the context has been reset or destroyed.
  virtual bool isAlive() const = 0;

  virtual uint64_t allocate(size_t Size) = 0;
  virtual void release(uint64_t Address, MemoryKind Kind) = 0;
  /// Differs for each allocation that an address ever lies in.
  virtual uint64_t allocationId(uint64_t Address) = 0;
  virtual std::optional<DriverRange> identify(uint64_t Address) = 0;
  virtual bool readsPageableMemory() = 0;
  /// Keeps a range that has no memory from being handed out.
  virtual bool reserve(uint64_t Address, size_t Size) = 0;
  virtual void unreserve(uint64_t Address, size_t Size) = 0;
  /// Returns the device's address for the memory.
  virtual uint64_t mapHostMemory(void *Memory, size_t Size) = 0;

  /// Writes happen in order, and do not wait for kernels.
  virtual void write(uint64_t To, const void *From, size_t Size) = 0;
  virtual void finishWrites() = 0;
  virtual bool read(void *To, uint64_t From, size_t Size) = 0;

  virtual bool owns(void *Stream) = 0;
  /// Whether the stream takes turns with the legacy one.
  virtual bool isBlocking(void *Stream) = 0;
  /// The graph that the stream's work goes into, or null. A capture that has
  /// been invalidated has a stand-in.
  virtual const void *capturedGraph(void *Stream) = 0;
  bool isCapturing(void *Stream) { return capturedGraph(Stream); }

  // These queue work in one of the program's streams or, given null, with the
  // writes above. They fail where the program's own call would.
  virtual bool writeInOrder(void *Stream, uint64_t To, abi::Bounds Value) = 0;
  /// \p Size is a multiple of the word's.
  virtual void fill(void *Stream, uint64_t To, size_t Size, uint32_t Word) = 0;
  virtual void releaseInOrder(void *Stream, uint64_t Address) = 0;
  virtual std::shared_ptr<Marker> mark(void *Stream) = 0;

  /// Waits for what freeing memory would wait for, and fails where it would.
  virtual bool waitAsFreeDoes() = 0;
  virtual void synchronize() = 0;

  /// A variable of the module that holds \p Function.
  virtual uint64_t findVariable(void *Function, const char *Name,
                                size_t *Size = nullptr) = 0;
  /// Loads another kernel of that module, which may wait for those that are
  /// running. Returns a handle that the launch functions take, or null.
  virtual void *loadKernel(void *Function, const char *Name) = 0;
  /// Gives such a kernel what the program has set for \p Function, if it can.
  virtual bool copyAttributes(void *Function, void *To) = 0;
  virtual size_t limit(DeviceLimit Which) = 0;
  virtual void setLimit(DeviceLimit Which, size_t Bytes) = 0;

  /// Whether a kernel's access to memory that is not mapped ended the context.
  virtual bool hasFaulted() = 0;
  /// Whether any error has ended it, so that all further work fails.
  virtual bool hasFailed() = 0;
  /// Whether kernels could use \p Address. It answers after a fault too.
  virtual bool isMapped(uint64_t Address) = 0;
  bool isOutOfReach(uint64_t Address) {
    return !isMapped(Address) && !readsPageableMemory();
  }
};

class Platform {
public:
  virtual ~Platform() = default;

  /// Does whatever the other calls would need the dynamic loader for.
  virtual void load() = 0;
  /// The calling thread's context, if it has a live one.
  virtual std::optional<ContextId> currentContext() = 0;
  virtual std::unique_ptr<Device> openCurrentContext() = 0;
};

/// That of the device which this copy of the runtime was linked for.
std::unique_ptr<Platform> createPlatform();

} // namespace cudasan

#endif
