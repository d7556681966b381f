// Answers the program's questions as if the runtime were not there.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LockedSession.h"

namespace cudasan {

/// Whoever asks may be about to take all that is free, or to check that a free
/// gave memory back.
Status LockedSession::queryMemory(size_t *Free, RealCall Real) {
  uint64_t ToCome = 0, Reclaimable = 0;
  {
    const Locked Held(*this);
    const Context *In = contextOf();
    if (In)
      ToCome =
          In->Budget.unspent() + (ChecksRaces ? In->Checkers.bytesToCome() : 0);
    // A release waits for kernels, and one of those may be waiting for the
    // caller. An allocation that we see can have the memory when it needs it.
    if (In && Process.SeesWholeProcess && Process.Streams.mayBeWorking()) {
      Process.Freed.releaseOrdered();
      Reclaimable = Process.Freed.deviceBytes(In->Id);
    } else {
      Process.Freed.releaseAll();
    }
    if (In && Process.SeesWholeProcess)
      Reclaimable += In->Checkers.grownBytes();
  }
  const Status Result = Real();
  if (Result == Success && Free)
    *Free = std::max(*Free + Reclaimable, ToCome) - ToCome;
  return Result;
}

Status LockedSession::queryPool(const void *Pool, PoolQuery What,
                                uint64_t *Bytes, RealCall Real) {
  {
    const Locked Held(*this);
    Process.Freed.releaseOrdered();
  }
  const Status Result = Real();
  const Locked Held(*this);
  if (Result != Success || What == PoolQuery::Other)
    return Result;
  if (What == PoolQuery::Limit)
    HasLimitedPool = true;
  else if (What == PoolQuery::PeakReset)
    Allocations.poolPeakReset(Pool);
  else if (What == PoolQuery::Destroy)
    Allocations.poolDestroyed(Pool);
  else
    *Bytes =
        Allocations.poolUseAsAsked(Pool, *Bytes, What == PoolQuery::PeakUsed);
  return Success;
}

uint64_t LockedSession::sizeAsAsked(ByteRange Padded) {
  const Locked Held(*this);
  const uint64_t OfNode = Graphs.sizeAsAsked(Padded.Begin, Padded.Size);
  return OfNode != Padded.Size
             ? OfNode
             : Allocations.sizeAsAsked(Padded.Begin, Padded.Size);
}

std::shared_ptr<DeviceLimits> LockedSession::currentLimits() {
  const Locked Held(*this);
  const Context *In = contextOf();
  return In ? In->Limits : nullptr;
}

size_t LockedSession::limitAsSet(DeviceLimit Which, size_t Actual) {
  const std::shared_ptr<DeviceLimits> Limits = currentLimits();
  return Limits ? Limits->asProgramSetIt(Which, Actual) : Actual;
}

void LockedSession::limitWasSet(DeviceLimit Which) {
  if (const std::shared_ptr<DeviceLimits> Limits = currentLimits())
    Limits->wasSet(Which);
}

} // namespace cudasan
