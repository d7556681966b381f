// Decides which launches are told the bounds of their arguments.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Runtime.h"

namespace cudasan {

void Runtime::markAsBiased(const std::vector<uint64_t> &Starts) {
  for (auto &[Id, C] : Contexts)
    C.markAsBiased(Starts);
}

/// None where the bounds could change before the kernel runs, with nobody but
/// the device to notice.
std::optional<GivenBounds> Runtime::boundsOf(uint64_t Pointer,
                                             const StreamRef &Stream,
                                             const std::vector<Use> &Uses) {
  if (!Pointer)
    return GivenBounds{0, {0, 0}, true};
  if (Pointer < abi::NullLimit || Pointer >> 48 ||
      Carved.meets(Pointer, Pointer + 1))
    return std::nullopt;

  const AllocationTable &Table = Memory.allocations();
  const Allocation *A = Table.containing(Pointer);
  // Bounds that are not final only say where all is well, so those of any live
  // object are safe to give. A pointer that lies in no object has most likely
  // been biased down from the next one.
  if (!A || (Pointer > A->end() && !A->FreedBy && !Options.StrictOrigins))
    A = Table.after(Pointer);
  if (!Table.containing(Pointer) && (!A || A->FreedBy || A->Cell))
    return GivenBounds{Pointer, {0, 0}, false};
  if (!A || A->FreedBy || Carved.meets(A->Begin, A->end()) ||
      (A->Cell && !Queues.Checker.willJudge(*A, Stream, Uses)))
    return std::nullopt;
  const bool IsItsOwn = Options.StrictOrigins || !Biases.mayBeBiased(Pointer);
  return GivenBounds{
      Pointer,
      {static_cast<int64_t>(A->Begin), static_cast<int64_t>(A->end())},
      Pointer == A->Begin && A->IsPadded && IsItsOwn,
      Pointer - A->Begin < A->Size && A->isProgramsToFree() && IsItsOwn};
}

std::optional<BoundedLaunch> Runtime::bound(const CheckedKernel &Kernel,
                                            const LaunchRequest &Launch,
                                            const LaunchRecord &Record,
                                            Context &In,
                                            const std::vector<Use> &Uses) {
  if (Kernel.Entries.empty() || !Launch.Arguments || !Options.HostBounds)
    return std::nullopt;
  std::vector<GivenBounds> Given;
  Given.reserve(Kernel.Entries.front().RootCount);
  for (const abi::RootPlace &Root : Kernel.Entries.front().Roots) {
    const std::optional<GivenBounds> Found =
        boundsOf(pointerAt(Root, Launch.Arguments),
                 Streams::refer(In, *Launch.Stream), Uses);
    if (!Found)
      return std::nullopt;
    Given.push_back(*Found);
  }
  const uint64_t Key = uint64_t{Record.KernelHash} << 32 | Record.ArgumentHash;
  for (const BoundedEntry &Entry : Kernel.Entries)
    if (auto Prepared = Entry.prepare(Launch.Arguments, Key, Given);
        Prepared && Entry.Function &&
        In.Gpu->copyAttributes(Kernel.Function, Entry.Function))
      return Prepared;
  return std::nullopt;
}

} // namespace cudasan
