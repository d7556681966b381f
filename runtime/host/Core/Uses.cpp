// The pointers that a launch is given.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Uses.h"

#include <algorithm>

namespace cudasan {

/// Code that indexes from a lower bound passes pointers that lie before their
/// objects, and so perhaps in others. One that is not at the start of \p Holder
/// is taken for such if it could be all that the launch has of a close
/// neighbour.
static bool mayBeBiased(uint64_t Pointer, const Allocation &Holder,
                        const std::vector<uint64_t> &Pointers,
                        const AllocationTable &Allocations) {
  constexpr uint64_t LargestBias = 1 << 20;
  if (Pointer == Holder.Begin)
    return false;
  for (const Allocation *Next = &Holder;
       (Next = Allocations.after(Next->Begin)) &&
       Next->Begin - Pointer <= LargestBias;)
    if (Next->isLive() &&
        std::none_of(Pointers.begin(), Pointers.end(), [&](uint64_t Other) {
          return Other - Next->Begin < Next->Size;
        }))
      return true;
  return Pointer >= Holder.end();
}

LaunchArguments::LaunchArguments(Kernel &Launched, const KernelLaunch &Launch,
                                 Device &Gpu)
    : Launched(Launched), Launch(Launch), Gpu(Gpu), Each(Launch.Arguments) {
  if (Each || !Launch.PackedArguments)
    return;
  for (const ByteRange Parameter : parameters())
    Unpacked.push_back(const_cast<char *>(Launch.PackedArguments) +
                       Parameter.Begin);
  Each = Unpacked.empty() ? nullptr : Unpacked.data();
}

const std::vector<ByteRange> &LaunchArguments::parameters() const {
  if (!Launched.Parameters)
    Launched.Parameters = Gpu.parameters(Launched.Function);
  return *Launched.Parameters;
}

const std::vector<uint64_t> &LaunchArguments::words() const {
  if (Words)
    return *Words;
  std::vector<uint64_t> &All = Words.emplace();
  auto Add = [&](size_t Argument, size_t Bytes) {
    for (size_t End = sizeof(uint64_t); End <= Bytes; End += sizeof(uint64_t))
      All.push_back(wordAt(Argument, End - sizeof(uint64_t)));
  };
  if (Each && Launched.Checks)
    for (size_t I = 0; I < sizeof Launched.Checks->HashedBytes; ++I)
      Add(I, Launched.Checks->HashedBytes[I]);
  else if (Each)
    for (size_t I = 0; I < parameters().size(); ++I)
      Add(I, parameters()[I].Size);
  return All;
}

const std::vector<uint64_t> &LaunchArguments::pointers() const {
  if (Pointers)
    return *Pointers;
  std::vector<uint64_t> &All = Pointers.emplace(words());
  if (const auto &Checks = Launched.Checks) {
    for (const ArgumentUse &Access : Checks->Uses)
      All.push_back(pointerAt(Access));
    if (!Checks->Entries.empty())
      for (const abi::RootPlace &Root : Checks->Entries.front().Roots)
        All.push_back(pointerAt(Root));
  }
  All.erase(std::remove_if(All.begin(), All.end(), std::not_fn(mayBeAddress)),
            All.end());
  std::sort(All.begin(), All.end());
  All.erase(std::unique(All.begin(), All.end()), All.end());
  return All;
}

LaunchRecord LaunchArguments::record(const HostCall *By) const {
  // What emitLaunchKey computes on the device.
  const auto &HashedBytes = Launched.Checks->HashedBytes;
  uint32_t Hash = 0;
  for (size_t I = 0; Each && I < sizeof HashedBytes; ++I)
    for (size_t Offset = 0; Offset < HashedBytes[I]; Offset += sizeof Hash) {
      uint32_t Word = 0;
      std::memcpy(&Word, static_cast<const char *>(Each[I]) + Offset,
                  std::min(sizeof Word, HashedBytes[I] - Offset));
      Hash = abi::hashStep(Hash, Word);
    }
  return {Launched.Name, Launched.NameHash, Hash,
          Launch.Grid,   Launch.Block,      By};
}

std::vector<Use>
LaunchArguments::uses(const LaunchRecord &By,
                      const AllocationTable &Allocations) const {
  std::vector<Use> Uses;
  if (!Launch.Grid.volume() || !Launch.Block.volume())
    return Uses;
  const std::vector<ArgumentUse> &Accesses = Launched.Checks->Uses;
  for (const uint64_t Pointer : pointers()) {
    Use &New = Uses.emplace_back(Use{Pointer, By});
    const auto Access =
        std::find_if(Accesses.begin(), Accesses.end(), [&](const auto &One) {
          return pointerAt(One) == Pointer &&
                 One.isReached(Launch.Grid, Launch.Block, Each);
        });
    const Allocation *Holder = Allocations.containing(Pointer);
    New.IsCertain =
        Access != Accesses.end() &&
        !(Holder && mayBeBiased(Pointer, *Holder, pointers(), Allocations));
    if (New.IsCertain)
      New.Where = Access->Where;
  }
  return Uses;
}

} // namespace cudasan
