// Checks a graph's pointers at each launch, and begins and ends its memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Graphs.h"

#include <utility>

namespace cudasan {

/// The driver may put off a free of cudaMalloc's memory that was made in a
/// stream.
static bool isUnclaimed(const Allocation &Freed, uint64_t Address,
                        Device &Gpu) {
  return Gpu.isOutOfReach(Address) ||
         (Freed.From == Source::Plain && Freed.DriverId &&
          Gpu.allocationId(Address) == Freed.DriverId);
}

Allocation *Graphs::entryOf(const GraphMemory::Extent &E) {
  Allocation *A = State.Memory.startingAt(E.Block.Begin);
  return A && A->Life && A->Life == E.Block.Life ? A : nullptr;
}

/// Reports the stale ones that the device would miss. Returns the uses whose
/// order is yet to be checked.
std::vector<Use> Graphs::checkReferences(const Executable &E,
                                         const HostCall *Call, Device &Gpu) {
  std::vector<Use> Ordered;
  for (const auto &[By, Block] : E.References) {
    if (Block && !Block->FreedBy && !Block->Life)
      continue;
    Use U = By;
    U.By.LaunchedBy = Call;
    const Allocation *Now = State.Memory.allocations().containing(U.Address);
    const bool IsDead = Now && Now->FreedBy && !Now->IsHandedBack;
    if (IsDead && !U.By.Kernel)
      Queues.Checker.report(Misuse::StaleInGraph, U, *Now);
    else if (IsDead || !Block || !Block->FreedBy)
      Ordered.push_back(std::move(U));
    // A program may have seen that it got the same address again.
    else if (U.IsCertain &&
             (Now && !Now->FreedBy ? Now->Begin != Block->Begin
                                   : isUnclaimed(*Block, U.Address, Gpu)))
      Queues.Checker.report(Misuse::StaleInGraph, U, *Block);
  }
  return Ordered;
}

void Graphs::revive(GraphMemory::Extent &E, const StreamRef &In,
                    CellWrites &Writes) {
  if (!E.IsTracked)
    return State.Memory.forget(E.Block.Begin, E.Block.end());
  Allocation *A = entryOf(E);
  if (!A) {
    E.Block.Owner = In.In;
    A = Queues.Memory.enter(E.Block);
    if (!A)
      return;
    E.Block.Life = A->Life;
  }
  StreamLife &Life = *A->Life;
  // The write that ended its last life may be in another stream.
  if (std::shared_ptr<Marker> Freed = std::exchange(Life.Freed, nullptr);
      Freed && (Writes.After.empty() || Writes.After.back() != Freed))
    Writes.After.push_back(std::move(Freed));
  Life.HasGraph = true;
  Life.Bounds->IsSettled = false;
  Life.Born = Queues.Order.tick(In);
  Life.Uses.clear();
  A->FreedBy = nullptr;
  Writes.Contents.emplace_back(A->Cell, ShadowTable::entryFor(*A));
}

void Graphs::launching(const HostCall *By, const void *Handle, void *Stream,
                       Lock &Held) {
  Context *In = Queues.contextOf(Stream);
  if (!In || In->Gpu->isCapturing(Stream))
    return;
  const StreamRef Ref = Streams::refer(*In, Stream);
  const auto Found = Executables.find(Handle);
  if (Found == Executables.end() || Found->second.HasGate)
    Queues.Order.gate(Ref);
  if (Found == Executables.end())
    return Queues.Memory.collect();

  Executable &E = Found->second;
  for (GraphMemory::Finding &F : std::exchange(E.Findings, {})) {
    F.Bad.By.LaunchedBy = By;
    Queues.Checker.report(F.What, F.Bad, F.Block);
  }
  // Launches of one executable graph follow each other, as if by an event.
  Queues.Order.wait(Ref, Handle);
  CellWrites Writes;
  Queues.Checker.checkUses(Ref, checkReferences(E, By, *In->Gpu), Writes);
  for (GraphMemory::Extent &Extent : E.Extents)
    revive(Extent, Ref, Writes);
  Writes.queue(In->Gpu, Stream, Held);
}

void Graphs::launched(const void *Handle, void *Stream) {
  Lock Held = State.lockWithPlatform();
  const auto Found = Executables.find(Handle);
  if (Found == Executables.end() || !Queues.Order.isInUse())
    return;
  Context *In = Queues.contextOf(Stream);
  if (!In || In->Gpu->isCapturing(Stream))
    return;
  const StreamRef Ref = Streams::refer(*In, Stream);

  CellWrites Writes;
  std::vector<Allocation> Freed;
  auto End = [&](Allocation &A, const HostCall *Free) {
    Queues.Checker.checkFree(A, Free, &Ref);
    A.FreedBy = Free;
    State.Memory.OnGone(A);
    Writes.Contents.emplace_back(A.Cell, ShadowTable::entryFor(A));
    Freed.push_back(A);
  };
  const Executable &E = Found->second;
  for (const auto &[Begin, Free] : E.ForeignFrees)
    if (Allocation *A = State.Memory.startingAt(Begin);
        A && A->From == Source::Graph && !A->FreedBy &&
        std::none_of(E.Extents.begin(), E.Extents.end(), [&](const auto &Own) {
          return Own.Block.Life == A->Life;
        }))
      End(*A, Free);
  for (const GraphMemory::Extent &Extent : E.Extents)
    if (Allocation *A = entryOf(Extent); A && Extent.Block.FreedBy)
      End(*A, Extent.Block.FreedBy);
  if (E.HasGate)
    Queues.Order.gate(Ref);
  Queues.Order.record(Handle, Ref);
  if (Freed.empty())
    return;

  const std::shared_ptr<Device> Gpu = In->Gpu;
  Writes.queue(Gpu, Stream, Held);
  Held.unlock();
  const std::shared_ptr<Marker> Reached = Gpu->mark(Stream);
  Held.lock();
  for (const Allocation &Was : Freed)
    if (Allocation *A = State.Memory.startingAt(Was.Begin);
        A && A->Life == Was.Life && A->FreedBy && Reached) {
      A->Life->Freed = Reached;
      if (!A->Life->HasGraph)
        Queues.Memory.handBack(*A, Stream);
    }
}

} // namespace cudasan
