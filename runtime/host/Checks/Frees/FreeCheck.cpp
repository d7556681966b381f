// Judges the program's frees, and ends the lives of allocations.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "FreeCheck.h"

#include "host/Core/Diagnosis.h"

namespace cudasan {

void FreeCheck::report(const CallSite &Site, uint64_t Address,
                       const Allocation *Near) {
  const HostCall *Call = Process.Calls.capture(Site);
  const ErrorKind Kind = Near && Near->FreedBy && Near->Begin == Address
                             ? ErrorKind::DoubleFree
                             : ErrorKind::InvalidFree;
  Process.Output.reportOnce({Kind, Call, nullptr, nullptr}, [&] {
    return diagnoseCall(Kind, *Call, Address, Near);
  });
}

const Allocation *FreeCheck::judge(const CallSite &Site, uint64_t Address,
                                   FreeFamily Family, FreeOutcome &Outcome) {
  Outcome = FreeOutcome::Forward;
  Process.forgetIfReplaced(Address);
  const Allocation *A = Process.Objects.lookup(Address).Allocated;
  if (A && !A->isLive()) {
    report(Site, Address, A);
    Outcome = FreeOutcome::Refused;
  }
  // CUDA itself refuses the wrong address and the wrong function.
  if (!A || !A->isLive() || A->Begin != Address ||
      (A->Kind == MemoryKind::Pinned) != (Family == FreeFamily::Host))
    return nullptr;
  if (A->From != Source::Adopted)
    return A->isProgramsToFree() ? A : nullptr;
  leaveToCuda(*A, Process.Calls.capture(Site));
  return nullptr;
}

void FreeCheck::leaveToCuda(const Allocation &A, const HostCall *Free) {
  Process.Freed.remember(A);
  Process.Objects.change(A, State::Gone, Free);
  Process.Objects.flush();
}

void FreeCheck::rejected(const CallSite &Site, uint64_t Address) {
  const Allocation *Near = Process.Objects.lookup(Address).Allocated;
  if (!Near)
    Near = Process.Freed.rememberedAt(Address);
  // A library may try a free and handle the error, as it does with its own
  // blocks after a reset.
  if (Site.isProgramsOwn() || (Near && !Near->IsOfLibrary))
    report(Site, Address, Near);
}

std::vector<std::shared_ptr<Device>>
FreeCheck::usersOf(const Allocation &A) const {
  std::vector<std::shared_ptr<Device>> Users;
  for (const auto &[Id, C] : Process.Contexts)
    if (Id == A.Owner || A.Kind != MemoryKind::Device || HasPeers)
      Users.push_back(C.Gpu);
  return Users;
}

bool FreeCheck::canFreeInOrder(const Allocation &A, const StreamRef *Stream) {
  if (Process.Contexts.at(A.Owner).Gpu->isAlive() &&
      A.Kind == MemoryKind::Device && (!Stream || Stream->In.Id == A.Owner) &&
      (A.Life || Process.Objects.giveCell(A)))
    return true;
  Process.Objects.forget(A);
  return false;
}

void FreeCheck::freeInOrder(const Allocation &A, const HostCall *Free,
                            const StreamRef *Stream, bool MayHold,
                            FreeOutcome &Outcome) {
  const bool Keeps =
      Process.Freed.hasRoomInStream(A) && MayHold && A.From != Source::Graph;
  Process.Objects.change(A, State::FreedInStream, Free);
  // Memory that we do not keep may next be that of code which we cannot see.
  const abi::Bounds Ending =
      Keeps || A.Life->HasGraph ? ShadowTable::entryFor(A) : abi::Bounds{};
  Process.Work.add(
      [Gpu = Process.Contexts.at(A.Owner).Gpu, Cell = A.cell(), Ending,
       Handle = Stream ? Stream->Handle : nullptr] {
        std::shared_ptr<Marker> Reached =
            Gpu->writeInOrder(Handle, Cell, Ending) ? Gpu->mark(Handle)
                                                    : nullptr;
        if (!Handle)
          Gpu->awaitOwnStream();
        return Reached;
      },
      [this, Keeps, &Outcome, Block = A.share(),
       In = Stream ? Stream->Queue : nullptr](std::shared_ptr<Marker> Reached) {
        if (Block->Now != State::FreedInStream)
          return;
        // The program's own call will fail likewise.
        if (!Reached)
          return Process.Objects.change(*Block, State::Live);
        Block->Life->Freed = std::move(Reached);
        if (!Block->Life->HasGraph)
          Process.Freed.holdInStream(*Block, In.get(), Keeps);
        if (Keeps)
          Outcome = FreeOutcome::Done;
      });
}

} // namespace cudasan
