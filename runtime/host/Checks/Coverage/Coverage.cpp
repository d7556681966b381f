// Tells the user of whatever has gone unchecked.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Coverage.h"

#include "report/Names.h"
#include "report/Text.h"

#include <fmt/format.h>

namespace cudasan {

void Coverage::filtersLinked(const abi::FilterRecord *Begin,
                             const abi::FilterRecord *End) {
  for (const abi::FilterRecord *Record = Begin; Record != End; ++Record)
    Filters[Record->Flag] |= Record->Matched != 0;
}

void Coverage::warnOfUnmatchedFilters() {
  for (auto &[Flag, Settled] : Filters)
    if (!std::exchange(Settled, true))
      Process.Output.warn(Flag + " matches no kernel of this program");
}

void Coverage::count(Kernel &K) {
  if (std::exchange(K.HasRun, true))
    return;
  warnOfUnmatchedFilters();
  HasRunChecked |= K.Checks || (HasGfortranKernels &&
                                K.Name->find("$_omp_fn$") != std::string::npos);
  if (!FirstUnchecked && !K.Checks)
    FirstUnchecked = K.Name;
  if (Process.Options.PrintStats || launcher())
    Process.Stats.Kernels[*K.Name] = K.Checks;
  if (K.Unlifted)
    countUnchecked(*K.Name, *K.Unlifted);
}

void Coverage::countUnchecked(const std::string &Name, const Answer &Why) {
  Process.Stats.Unlifted.try_emplace(Name, Why);
}

void Coverage::warnOfUnlifted() {
  const Statistics &Stats = Process.Stats;
  std::vector<std::string> Counts;
  size_t Total = 0;
  for (const auto &[Verdict, Words] :
       {std::pair(Answer::NoPTX, "had no PTX"),
        {Answer::Refused, "could not be given checks"}})
    if (const size_t Count =
            std::count_if(Stats.Unlifted.begin(), Stats.Unlifted.end(),
                          [Is = Verdict](const auto &Each) {
                            return Each.second.Is == Is;
                          })) {
      Counts.push_back(fmt::format("{} {}", Count, Words));
      Total += Count;
    }
  if (Total)
    Process.Output.warn(
        fmt::format("{} of {} kernels ran unchecked: {}; print_stats=1 names "
                    "them, and says what would help",
                    Total, Stats.Kernels.size(), fmt::join(Counts, ", ")));
}

void Coverage::prepareTables(Context &In) {
  if (!In.prepareCheckers())
    Process.Output.warnOnce(
        "race shadow",
        fmt::format("device {} has no room for the race shadow, so "
                    "races and barriers there go unchecked",
                    In.Gpu->ordinal()));
  if (In.Shadow.hasLackedRoom() && In.isComplete())
    Process.Output.warnOnce(
        "bounds tables",
        fmt::format("device {} has no room for more bounds tables, so some "
                    "allocations are checked only where a kernel's argument "
                    "points to them; raise memory_budget_mb if there is memory "
                    "to spare",
                    In.Gpu->ordinal()));
}

void Coverage::coverForRaces(Context &In, const Kernel &K,
                             const std::vector<uint64_t> &Pointers) {
  if (!(K.Checks->Flags & abi::KernelInfo::ChecksGlobalRaces))
    return;
  // The kernel may find any allocation through a pointer in memory. Only a
  // shadow that can be given back to all of the process's allocations may grow.
  if (Process.SeesWholeProcess)
    In.Checkers.cover(Process.Objects.allocations().totalBytes(),
                      In.TotalMemory);
  const uint64_t Covered = In.Checkers.coveredBytes();
  // The pointers are in order, so those into one allocation are neighbours.
  const Allocation *Last = nullptr;
  uint64_t Bytes = 0;
  for (const uint64_t Pointer : Pointers)
    if (const Allocation *A = Process.Objects.lookup(Pointer).Allocated;
        A && std::exchange(Last, A) != A)
      Bytes += A->Size;
  if (!Covered || Bytes <= Covered)
    return;
  if (Uncovered &Worst = UncoveredKernels[*K.Name]; Bytes > Worst.GivenBytes)
    Worst = {K.NameHash, Bytes, Covered, Worst.NeededShadow};
}

void Coverage::readNeededShadow(const Context &In) {
  const uint64_t Address = In.Checkers.neededShadowFlags();
  if (!Address || UncoveredKernels.empty())
    return;
  Process.Work.add(
      [Address, Gpu = In.Gpu] {
        std::vector<uint8_t> Flags(sizeof abi::CheckerState::NeededShadow);
        if (Gpu->hasFailed() || !Gpu->read(Flags.data(), Address, Flags.size()))
          Flags.assign(Flags.size(), true);
        return Flags;
      },
      [this](const std::vector<uint8_t> &Flags) {
        for (auto &[Name, Each] : UncoveredKernels)
          Each.NeededShadow |= Flags[Each.NameHash % Flags.size()];
      });
}

void Coverage::warnOfUncovered() {
  const std::pair<const std::string, Uncovered> *Worst = nullptr;
  size_t Kernels = 0;
  for (const auto &Each : UncoveredKernels) {
    if (!Each.second.NeededShadow)
      continue;
    ++Kernels;
    if (!Worst || Each.second.GivenBytes > Worst->second.GivenBytes)
      Worst = &Each;
  }
  if (Worst)
    Process.Output.warn(fmt::format(
        "races in global memory between accesses far apart in time may have "
        "been missed in {}: {} was given {} KiB, but the race shadow covered "
        "{}; raise race_shadow_mb if there is memory to spare",
        counted(Kernels, "kernel"), FunctionName(demangle(Worst->first)).bare(),
        Worst->second.GivenBytes >> 10, Worst->second.CoveredBytes >> 10));
}

void Coverage::readCounters(const Context &In) {
  auto Read = [&](uint64_t Address, std::map<uint64_t, uint64_t> &ByContext) {
    if (Address && Process.Options.PrintStats)
      Process.Work.add(
          [Address, Gpu = In.Gpu] {
            uint64_t Count = 0;
            return Gpu->read(&Count, Address, sizeof Count)
                       ? std::optional(Count)
                       : std::nullopt;
          },
          [&ByContext, Id = In.Id](std::optional<uint64_t> Count) {
            if (Count)
              ByContext[Id] = *Count;
          });
  };
  Read(In.unknownCounter(), Process.Stats.UnknownChecks);
  Read(In.Checkers.excusedCounter(), Process.Stats.ExcusedConflicts);
  readNeededShadow(In);
  if (const uint64_t State = In.Values.address())
    Process.Work.add(
        [State, Gpu = In.Gpu] {
          uint32_t Flag = 0;
          return !Gpu->hasFailed() &&
                 Gpu->read(&Flag, State + offsetof(abi::ValueState, HasGivenUp),
                           sizeof Flag) &&
                 Flag;
        },
        [this](bool HasGivenUp) {
          if (HasGivenUp)
            Process.Output.warnOnce(
                "real poison",
                fmt::format("the program's data may have bytes of the word "
                            "{:#x}, which cuda-init fills new memory with, so "
                            "uses of unwritten memory may have been missed",
                            abi::Poison));
        });
}

void Coverage::finish() {
  warnOfUnmatchedFilters();
  warnOfUnlifted();
  warnOfUncovered();
  if (FirstUnchecked && !HasRunChecked && !launcher())
    Process.Output.warn(fmt::format(
        "kernels ran, but none was checked: {} and any others were {}",
        FunctionName(demangle(*FirstUnchecked)).bare(),
        Filters.empty() ? "compiled by NVIDIA's nvcc or without the sanitizer"
                        : "left out by the kernel filters, or compiled without "
                          "the sanitizer"));
}

} // namespace cudasan
