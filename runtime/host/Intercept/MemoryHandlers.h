// Handlers of the calls that allocate, free and measure, in both APIs.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_INTERCEPT_MEMORYHANDLERS_H
#define CUDASAN_RUNTIME_HOST_INTERCEPT_MEMORYHANDLERS_H

#include "Call.h"

namespace cudasan::handlers {

/// For a call that is intercepted only so that dispatch() sees its errors.
template <class... Parameters> Status observe(const Call &C, Parameters...) {
  return C();
}

/// It takes memory that is not tracked, such as an array's.
template <class... Parameters> Status takeRoom(const Call &C, Parameters...) {
  return session().makingRoom(C);
}

template <class RealCall>
Status allocateBy(const Call &C, const Word *Out,
                  const AllocationRequest &Asked, RealCall Real) {
  if (!Out)
    return C();
  return session().allocate(C, Asked, [&](size_t Size, uint64_t &Address) {
    const Status Result = Real(Size);
    Address = Result == Success ? *Out : 0;
    return Result;
  });
}

template <MemoryKind Kind, class... Flags>
Status allocate(const Call &C, Word *Out, size_t Size, Flags... Rest) {
  return allocateBy(C, Out, {Size, Kind},
                    [&](size_t Bytes) { return C.with(Out, Bytes, Rest...); });
}

/// The object is all rows at their pitch.
template <class... ElementSize>
Status allocateRows(const Call &C, Word *Out, size_t *Pitch, size_t Width,
                    size_t Height, ElementSize... Rest) {
  if (!Pitch)
    return C();
  return allocateBy(
      C, Out, {Height, MemoryKind::Device, nullptr, Pitch, Width},
      [&](size_t Rows) { return C.with(Out, Pitch, Width, Rows, Rest...); });
}

inline Status allocateInOrder(const Call &C, Word *Out, size_t Size,
                              void *Stream) {
  return allocateBy(C, Out, {Size, MemoryKind::Device, C.stream(Stream)},
                    [&](size_t Bytes) { return C.with(Out, Bytes, Stream); });
}

inline Status allocateFromPool(const Call &C, Word *Out, size_t Size,
                               void *Pool, void *Stream) {
  return allocateBy(
      C, Out, {Size, MemoryKind::Device, C.stream(Stream)},
      [&](size_t Bytes) { return C.with(Out, Bytes, Pool, Stream); });
}

template <FreeFamily Family> Status free(const Call &C, Word Address) {
  return session().free(C, Address, Family, nullptr, C);
}

inline Status freeInOrder(const Call &C, Word Address, void *Stream) {
  return session().free(C, Address, FreeFamily::Device, C.stream(Stream), C);
}

inline Status registerHost(const Call &C, Word Address, size_t, unsigned) {
  return C.then([&] { session().attached(C, Address, Source::Registered); });
}

struct IpcHandle {
  char Bytes[64];
};

inline Status importMemory(const Call &C, Word *Out, IpcHandle, unsigned) {
  return C.then([&] { session().attached(C, *Out, Source::Imported); });
}

inline Status detach(const Call &C, Word Address) {
  return C.then([&] { session().detached(C, Address); });
}

template <class Peer> Status enablePeer(const Call &C, Peer, unsigned) {
  session().peerAccessEnabled();
  return C();
}

inline Status queryMemory(const Call &C, size_t *Free, size_t *) {
  C.Of.BindContext();
  return session().queryMemory(Free, C);
}

/// A size other than 0 has to be that of the whole managed allocation.
inline Status attachToStream(const Call &C, void *Stream, Word Address,
                             size_t Size, unsigned Flags) {
  const bool IsWhole =
      Size == session().sizeAsAsked({Address, SIZE_MAX}) && Size != SIZE_MAX;
  const Status Result = C.with(Stream, Address, IsWhole ? 0 : Size, Flags);
  session().ordered(OrderEvent::MayHaveWaited);
  return Result;
}

// The two APIs number a pool's attributes, and the limits, alike.
enum PoolAttribute : uint8_t { ReservedNow = 5, UsedNow = 7, UsedAtPeak = 8 };

inline Status getPoolAttribute(const Call &C, void *Pool, int Which,
                               uint64_t *Value) {
  if (Which < ReservedNow || Which > UsedAtPeak)
    return C();
  return session().queryPool(Pool,
                             Which == UsedNow      ? PoolQuery::Used
                             : Which == UsedAtPeak ? PoolQuery::PeakUsed
                                                   : PoolQuery::Other,
                             Value, C);
}

inline Status setPoolAttribute(const Call &C, void *Pool, int Which, void *) {
  return Which == UsedAtPeak
             ? session().queryPool(Pool, PoolQuery::PeakReset, nullptr, C)
             : C();
}

/// The start of cudaMemPoolProps. Before CUDA 12.2, the size was reserved and
/// 0.
struct PoolProperties {
  char Kinds[24];
  size_t MaxSize;
};

inline Status createPool(const Call &C, void **, const PoolProperties *Asked) {
  return Asked && Asked->MaxSize
             ? session().queryPool(nullptr, PoolQuery::Limit, nullptr, C)
             : C();
}

template <PoolQuery What, class... Rest>
Status shrinkPool(const Call &C, void *Pool, Rest...) {
  return session().queryPool(Pool, What, nullptr, C);
}

inline std::optional<DeviceLimit> limitNamed(int Which) {
  constexpr int StackSize = 0, HeapSize = 2;
  if (Which != StackSize && Which != HeapSize)
    return std::nullopt;
  return Which == StackSize ? DeviceLimit::Stack : DeviceLimit::Heap;
}

inline Status getLimit(const Call &C, size_t *Value, int Which) {
  return C.then([&] {
    if (const std::optional<DeviceLimit> Raised = limitNamed(Which))
      *Value = session().limitAsSet(*Raised, *Value);
  });
}

inline Status setLimit(const Call &C, int Which, size_t) {
  const Status Result = session().makingRoom(C);
  if (const auto Raised = limitNamed(Which); Raised && Result == Success)
    session().limitWasSet(*Raised);
  return Result;
}

} // namespace cudasan::handlers

#endif
