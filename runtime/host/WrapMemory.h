// What the wrappers that allocate and free share, in both of CUDA's APIs.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_WRAPMEMORY_H
#define CUDASAN_RUNTIME_HOST_WRAPMEMORY_H

#include "Wrap.h"

#include <functional>

namespace cudasan {

/// Makes the real call, for so many bytes or rows. Returns the address too.
using Allocator = std::function<std::pair<cudaError_t, uint64_t>(size_t)>;
using Deallocator = std::function<cudaError_t(uint64_t)>;

/// For a call that leaves the address in \p Out.
template <class Pointer, class Call>
Allocator allocatorOf(Pointer *Out, Call Allocate) {
  return [=](size_t Size) {
    const auto Result = static_cast<cudaError_t>(Allocate(Size));
    return std::pair(Result, Result == cudaSuccess && Out ? wordOf(*Out) : 0);
  };
}

/// No device has this much, and padding more could overflow.
inline bool canBePadded(size_t Size) { return Size && Size < size_t{1} << 48; }

cudaError_t allocateBytes(const HostCall &Call, size_t Size, MemoryKind Kind,
                          const Allocator &Allocate);
/// \p Allocate sets \p Pitch.
cudaError_t allocateRows(const HostCall &Call, size_t Width, size_t Rows,
                         const size_t *Pitch, const Allocator &Allocate);
cudaError_t allocateInOrder(const HostCall &Call, size_t Size, void *Stream,
                            const Allocator &Allocate);
/// For memory that is not tracked, which must not fail for the quarantine's
/// sake either.
cudaError_t givingWay(const std::function<cudaError_t()> &Allocate);

cudaError_t freeNow(const HostCall &Call, uint64_t Address, FreeFamily Family,
                    const Deallocator &Free);
cudaError_t freeInOrder(const HostCall &Call, uint64_t Address, void *Stream,
                        const Deallocator &Free);

inline cudaError_t detaching(const HostCall &Call, const void *Pointer,
                             cudaError_t Result) {
  return ifDone(Result, [&] { events().detached(Call, wordOf(Pointer)); });
}

} // namespace cudasan

#define CUDASAN_WRAP_DETACH(Name)                                              \
  CUDASAN_WRAP_ANY(Name, detaching(CUDASAN_CALL(#Name), A, Real()))

#endif
