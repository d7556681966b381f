// What the wrappers that allocate and free share, in both of CUDA's APIs.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Streams/Streams.h"
#include "WrapMemory.h"

namespace cudasan {
namespace {

/// Makes \p Attempts in turn while memory is short. Those that failed leave no
/// trace in the last error.
template <class... Attempt>
cudaError_t untilItFits(const Attempt &...Attempts) {
  const LastError Before;
  cudaError_t Result = cudaSuccess;
  int Made = 0;
  (void)(((++Made, Result = Attempts()) == cudaErrorMemoryAllocation) && ...);
  if (Made > 1 && Result == cudaSuccess)
    Before.restore();
  return observed(Result);
}

struct Allocated {
  cudaError_t Result = cudaSuccess;
  uint64_t Begin = 0;
  bool IsPadded = false;
};

/// Tries again even if the quarantine was empty: another thread may just have
/// emptied it.
Allocated allocatePadded(size_t Size, size_t PaddedSize,
                         std::optional<void *> Stream,
                         const Allocator &Allocate) {
  Allocated New;
  auto Attempt = [&](size_t Asked) {
    New.IsPadded = Asked != Size;
    std::tie(New.Result, New.Begin) = Allocate(Asked);
    return New.Result;
  };
  auto Padded = [&] { return Attempt(PaddedSize); };
  auto Unpadded = [&] { return Attempt(Size); };
  auto AfterRelease = [&](std::optional<void *> In) {
    return [&, In] {
      events().memoryRanShort(In);
      return Padded();
    };
  };
  // A stream-ordered call waits only as a last resort: its stream may be
  // waiting for the caller.
  if (Stream)
    untilItFits(Padded, AfterRelease(Stream), Unpadded,
                AfterRelease(std::nullopt), Unpadded);
  else
    untilItFits(Padded, AfterRelease(std::nullopt), Unpadded);
  return New;
}

void announce(const HostCall &Call, const Allocated &New, size_t Size,
              MemoryKind Kind) {
  if (New.IsPadded)
    events().allocated(Call, New.Begin, Size, Kind);
  else
    events().allocatedWithoutPadding(Call, New.Begin, Size, Kind);
}

cudaError_t finishFree(FreeOutcome Outcome, const HostCall &Call,
                       uint64_t Address, const Deallocator &Free) {
  if (Outcome == FreeOutcome::Done)
    return cudaSuccess;
  // An address that is never valid sets the last error as this call would have.
  if (Outcome == FreeOutcome::Refused)
    return Free(1);
  const cudaError_t Result = observed(Free(Address));
  if (Result == cudaErrorInvalidValue)
    events().freeRejected(Call, Address);
  return Result;
}

} // namespace

cudaError_t allocateBytes(const HostCall &Call, size_t Size, MemoryKind Kind,
                          const Allocator &Allocate) {
  if (!canBePadded(Size))
    return observed(Allocate(Size).first);
  const Allocated New =
      allocatePadded(Size, abi::paddedEnd(Size), std::nullopt, Allocate);
  if (New.Result == cudaSuccess)
    announce(Call, New, Size, Kind);
  return New.Result;
}

/// The object is all rows at their pitch. A pitch is a whole number of
/// granules, so one more row holds the padding.
cudaError_t allocateRows(const HostCall &Call, size_t Width, size_t Rows,
                         const size_t *Pitch, const Allocator &Allocate) {
  if (!Width || !canBePadded(Rows))
    return observed(Allocate(Rows).first);
  const Allocated New = allocatePadded(Rows, Rows + 1, std::nullopt, Allocate);
  if (New.Result == cudaSuccess)
    announce(Call, New, *Pitch * Rows, MemoryKind::Device);
  return New.Result;
}

cudaError_t allocateInOrder(const HostCall &Call, size_t Size, void *Stream,
                            const Allocator &Allocate) {
  if (!canBePadded(Size))
    return observed(Allocate(Size).first);
  const Allocated New =
      allocatePadded(Size, abi::paddedEnd(Size), Stream, Allocate);
  if (New.Result == cudaSuccess)
    events().allocatedInOrder(Call, New.Begin, Size, New.IsPadded, Stream);
  return New.Result;
}

cudaError_t givingWay(const std::function<cudaError_t()> &Allocate) {
  return untilItFits(Allocate, [&] {
    events().memoryRanShort(std::nullopt);
    return Allocate();
  });
}

cudaError_t freeNow(const HostCall &Call, uint64_t Address, FreeFamily Family,
                    const Deallocator &Free) {
  if (!Address)
    return observed(Free(Address));
  const FreeOutcome Outcome = events().freeing(Call, Address, Family);
  const cudaError_t Result = finishFree(Outcome, Call, Address, Free);
  if (Outcome == FreeOutcome::Forward && Result == cudaSuccess)
    events().streams().mayHaveWaited();
  return Result;
}

cudaError_t freeInOrder(const HostCall &Call, uint64_t Address, void *Stream,
                        const Deallocator &Free) {
  if (!Address)
    return observed(Free(Address));
  return finishFree(events().freeingInOrder(Call, Address, Stream), Call,
                    Address, Free);
}

} // namespace cudasan
