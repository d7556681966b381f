// Decides which launches are told the bounds of their arguments.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LaunchBounds.h"

#include "SharedShadow.h"

namespace cudasan {

void LaunchBounds::mark(const std::vector<uint64_t> &Starts) {
  for (const uint64_t Start : Starts)
    for (auto &[Id, C] : Process.Contexts)
      C.markAsBiased(Start);
  if (!Starts.empty())
    Process.Objects.flush();
}

void LaunchBounds::markAnnounced() {
  if (Biases.suspectsAll())
    for (auto &[Id, C] : Process.Contexts)
      if (C.markAllAsBiased())
        Process.Objects.flush();
  mark(Biases.markAnnounced(Process.Objects.allocations()));
}

void LaunchBounds::markAmong(Kernel &K, const LaunchArguments &Arguments) {
  mark(Biases.markAmong(
      Arguments.words(), K.StrayWords, Process.Objects.allocations(),
      [&](uint64_t Word) { return Process.Objects.lookup(Word).Mapping; }));
}

/// A launch is held to a pool's blocks as they are when it is made, however
/// soon they are released: see PoolShadow.
std::optional<GivenBounds> LaunchBounds::boundsIn(const Part &Block,
                                                  uint64_t Pointer,
                                                  bool IsOfArray) const {
  if (!Block.isLive())
    return std::nullopt;
  // Tensors have no padding, so the start of one may be the end of another.
  auto MayBeEnd = [&] {
    const PartRef Before = Process.Objects.lookup(Pointer - 1).Block;
    return !IsOfArray && Before && Before->isLive();
  };
  const bool IsItsOwn = Block.Noun && !Biases.mayBeBiased(Pointer) &&
                        (Pointer != Block.Begin || !MayBeEnd());
  return GivenBounds{
      Pointer,
      {static_cast<int64_t>(Block.Begin), static_cast<int64_t>(Block.End)},
      IsItsOwn && Pointer == Block.Begin,
      IsItsOwn,
      IsOfArray};
}

std::optional<GivenBounds> LaunchBounds::boundsOf(uint64_t Pointer,
                                                  bool IsOfArray,
                                                  LifeTest FindsLive) const {
  if (!Pointer)
    return GivenBounds{0, {0, 0}, true};
  const auto [Block, Mapping, Holder] = Process.Objects.lookup(Pointer);
  if (!mayBeAddress(Pointer) || (Mapping && !Block))
    return std::nullopt;
  if (Block)
    return boundsIn(*Block, Pointer, IsOfArray);

  // Unless the bounds are whole, a thread that fails them goes on to ask the
  // shadow. So those of any live object are safe to give. A pointer that lies
  // in no object has most likely been biased down from the next one.
  const bool IsStrict = Process.Options.StrictOrigins;
  const Allocation *A = Holder;
  if (!A || (Pointer > A->end() && A->isLive() && !IsStrict))
    A = Process.Objects.allocations().after(Pointer);
  if (!Holder && (!A || !A->isLive() || A->Life))
    return GivenBounds{Pointer, {0, 0}, false};
  if (!A || !A->isLive() || Process.Objects.pools().meets(A->Begin, A->end()) ||
      (A->Life && !FindsLive(*A)))
    return std::nullopt;
  const bool IsItsOwn = IsStrict || !Biases.mayBeBiased(Pointer);
  return GivenBounds{
      Pointer,
      {static_cast<int64_t>(A->Begin), static_cast<int64_t>(A->end())},
      Pointer == A->Begin && A->IsPadded && IsItsOwn,
      Pointer - A->Begin < A->Size && A->isProgramsToFree() && IsItsOwn};
}

/// Comparing the attributes takes seven calls of the driver, so it is left out
/// where we would have seen any change.
bool LaunchBounds::matchAttributes(const Kernel &K, BoundedEntry &Entry,
                                   Device &Gpu) const {
  const bool TakesShadow = Entry.BytesPerCell;
  const bool AreAsCompiled = !AttributesSet && !K.StandIn && !TakesShadow;
  if (Process.SeesWholeProcess &&
      (AreAsCompiled || Entry.CopiedAttributesAt == AttributesSet))
    return true;
  if (!Gpu.copyAttributes(K.Function, Entry.Function, TakesShadow))
    return false;
  Entry.CopiedAttributesAt = AttributesSet;
  return true;
}

std::optional<BoundedLaunch> LaunchBounds::choose(
    Kernel &K, const KernelLaunch &Launch, const LaunchArguments &Arguments,
    const LaunchRecord &Record, Context &In, LifeTest FindsLive) const {
  std::vector<BoundedEntry> &Entries = K.Checks->Entries;
  if (Entries.empty() || !Arguments.data() || !Process.Options.HostBounds)
    return std::nullopt;
  std::vector<GivenBounds> Given;
  Given.reserve(Entries.front().RootCount);
  for (const abi::RootPlace &Root : Entries.front().Roots) {
    const std::optional<GivenBounds> Found = boundsOf(
        Arguments.pointerAt(Root),
        Entries.front().Flags & abi::EntryHeader::TakesArrays, FindsLive);
    if (!Found)
      return std::nullopt;
    Given.push_back(*Found);
  }
  const uint64_t Key = uint64_t{Record.KernelHash} << 32 | Record.ArgumentHash;
  bool IsBest = true;
  for (BoundedEntry &Entry : Entries) {
    auto Prepared = Entry.prepare(Arguments.data(), Key, Given);
    if (!Prepared || Entry.Load == BoundedEntry::Failed)
      continue;
    const bool TakesShadow = Entry.BytesPerCell,
               IsProven =
                   admitsFirstThread(Entry.Proof, Launch.Grid, Launch.Block,
                                     Prepared->Arguments.data());
    if (Entry.Kind != abi::EntryKind::Apart && !IsProven)
      continue;
    if (std::exchange(IsBest, false))
      Entry.want();
    Prepared->SharedBytes = Launch.SharedBytes;
    if (!Entry.Function || !matchAttributes(K, Entry, *In.Gpu) ||
        (TakesShadow && !splitSharedMemory(*Prepared, Entry, K.Function, Launch,
                                           *In.Gpu, In.Id, !IsProven)))
      continue;
    Prepared->Given = std::move(Given);
    return Prepared;
  }
  return std::nullopt;
}

} // namespace cudasan
