// What the Python hooks call, to tell of frameworks' blocks and to ask about
// reports.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// tools/python/cudasan_hooks/runtime.py declares the same functions.

#include "host/Session/Session.h"

#include <functional>

using namespace cudasan;

namespace {

/// Up to its pool, c10::CachingDeviceAllocator::TraceEntry. torch_allocator.py
/// compares this with the installed headers.
struct TraceEntry {
  enum Action : int {
    Alloc,
    FreeRequested,
    FreeCompleted,
    SegmentAlloc,
    SegmentFree,
    SegmentMap
  };
  Action What;
  int8_t Device;
  uint64_t Address;
  void *Context[2];
  void *Stream;
  /// For a block, what was asked for, and not rounded up.
  uint64_t Size;
  uint64_t Pool[2];
};

void allocated(const CallSite &Site, const char *Noun, ByteRange Bytes,
               void *Stream) {
  if (Bytes.Size)
    session().blockAllocated(Site, Noun, Bytes, Stream);
}

void released(const CallSite &Site, ByteRange Bytes) {
  if (Bytes.Size)
    session().poolChanged(Site, {PoolEvent::MarkedDead, Bytes});
}

[[gnu::noinline]] void follow(const TraceEntry &Event) {
  // A graph's own pool. Its blocks are used by each replay, and PyTorch reads a
  // replay's results, long after the allocator has called them free.
  if (Event.Pool[0] || Event.Pool[1])
    return;
  const CallSite Site = {"PyTorch", __builtin_return_address(0)};
  const ByteRange Bytes = {Event.Address, Event.Size};
  if (Event.What == TraceEntry::Alloc)
    allocated(Site, "tensor", Bytes, Event.Stream);
  else if (Event.What == TraceEntry::FreeRequested ||
           Event.What == TraceEntry::SegmentAlloc ||
           Event.What == TraceEntry::SegmentMap)
    released(Site, Bytes);
}

} // namespace

#pragma GCC visibility push(default)
extern "C" {
// NOLINTBEGIN(readability-identifier-naming)

/// \p Attach is the allocator's attachAllocatorTraceTracker.
void cudasan_follow_pytorch(
    void (*Attach)(void *, std::function<void(const TraceEntry &)>),
    void *Allocator) {
  Attach(Allocator, follow);
}

void cudasan_array_allocated(uint64_t Address, uint64_t Size, void *Stream) {
  allocated({"CuPy", __builtin_return_address(0)}, "array", {Address, Size},
            Stream);
}

void cudasan_array_released(uint64_t Address, uint64_t Size) {
  released({"CuPy", __builtin_return_address(0)}, {Address, Size});
}

/// Waits for the kernels, and returns how many reports the process has made.
unsigned cudasan_count_reports() {
  Session *Started = startedSession();
  return Started ? Started->countReports() : 0;
}

// NOLINTEND(readability-identifier-naming)
} // extern "C"
#pragma GCC visibility pop
