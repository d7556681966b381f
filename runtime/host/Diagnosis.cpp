// Turns a bad free, a leak or a stuck block into a report.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Diagnosis.h"

#include "Symbolizer.h"

#include <algorithm>

#include <cstring>

namespace cudasan {
namespace {

constexpr size_t MostLaunchesShown = 4, MostWaitsShown = 4;

Report::Call describe(const HostCall &Call) {
  return {Call.Api, symbolize(Call)};
}

} // namespace

void addHistory(const Allocation &A, Report &R) {
  R.Allocated = describe(*A.AllocatedBy);
  if (A.FreedBy)
    R.Freed = describe(*A.FreedBy);
}

void addLaunches(const abi::FaultRecord &Fault, const LaunchLog &Launches,
                 Report &R) {
  const std::vector<LaunchRecord> Suspects = Launches.suspects(Fault);
  if (Suspects.empty()) {
    R.Kernel = R.Where.empty() ? "" : R.Where.back().Function;
    return;
  }
  R.Kernel = demangle(*Suspects.front().Kernel);
  for (const LaunchRecord &Launch : Suspects)
    if (R.Launches.size() < MostLaunchesShown)
      R.Launches.push_back(
          {Fault.GridSize, Fault.BlockSize, launchStack(Launch)});
}

/// Line tables give an inlined stub the bare name of its kernel.
Stack launchStack(const LaunchRecord &Launch) {
  Stack Frames = symbolize(*Launch.LaunchedBy);
  if (Frames.size() < 2 || Frames[0].Function.back() == ')')
    return Frames;
  const std::string Bare =
      Frames[0].Function.substr(0, Frames[0].Function.find('<'));
  if (*Launch.Kernel == Bare ||
      Launch.Kernel->find(std::to_string(Bare.size()) + Bare) !=
          std::string::npos)
    Frames.erase(Frames.begin());
  return Frames;
}

Report diagnoseBadFree(const HostCall &Free, uint64_t Address,
                       const Allocation *Near) {
  Report R;
  R.Kind = Near && Near->FreedBy && Near->Begin == Address
               ? ErrorKind::DoubleFree
               : ErrorKind::InvalidFree;
  R.Api = Free.Api;
  R.Where = symbolize(Free);
  R.Address = Address;
  if (Near) {
    R.Near = {"allocation", Near->Size,
              static_cast<int64_t>(Address - Near->Begin), ""};
    addHistory(*Near, R);
  }
  return R;
}

Report diagnoseStuckBlock(const StuckBlock &Block, const LaunchLog &Launches) {
  // Threads at a block barrier are more often the victims than the cause.
  std::vector<StuckBlock::Wait> Waits;
  for (const bool AtBlockBarrier : {false, true})
    std::copy_if(
        Block.Waits.begin(), Block.Waits.end(), std::back_inserter(Waits),
        [&](const auto &W) { return W.AtBlockBarrier == AtBlockBarrier; });
  Report R;
  R.Kind = ErrorKind::Barrier;
  R.Ended = Report::Ending::Kernel;
  std::map<std::pair<std::string, HostCall>, size_t> Groups;
  for (const StuckBlock::Wait &W : Waits) {
    const auto [Group, IsNew] =
        Groups.try_emplace({W.For, W.Where}, Groups.size());
    if (IsNew && Group->second < MostWaitsShown)
      R.Waiting.push_back(
          {Block.Index, W.Thread, 0, W.For, symbolize(W.Where)});
    if (Group->second < MostWaitsShown)
      ++R.Waiting[Group->second].Count;
  }
  R.Where = R.Waiting.at(0).Frames;

  const auto Launch = std::make_unique<abi::FaultRecord>();
  const std::string_view Kernel = abi::withoutEntrySuffix(Block.Kernel);
  Launch->KernelHash = abi::hashName(Kernel.data(), Kernel.size());
  Launch->BlockSize = Block.Size;
  Launch->GridSize = Block.GridSize;
  addLaunches(*Launch, Launches, R);
  return R;
}

std::vector<Report> diagnoseLeaks(const AllocationTable &Allocations) {
  std::map<const HostCall *, Report::Leaked> ByCall;
  for (const auto &[Begin, A] : Allocations)
    if (!A.FreedBy) {
      ByCall[A.AllocatedBy].Bytes += A.Size;
      ++ByCall[A.AllocatedBy].Allocations;
    }

  // Unrolling and inlining give one line of source several addresses.
  std::map<std::string, Report> BySource;
  for (const auto &[Call, Total] : ByCall) {
    const Stack Frames = symbolize(*Call);
    std::string Source = Call->Api;
    for (const Frame &F : Frames)
      Source += "\n" + F.File + ":" + std::to_string(F.Line);
    Report &R = BySource[Source];
    R.Kind = ErrorKind::Leak;
    R.Api = Call->Api;
    R.Where = Frames;
    const Report::Leaked Before = R.Leak.value_or(Report::Leaked{0, 0});
    R.Leak = {Before.Bytes + Total.Bytes,
              Before.Allocations + Total.Allocations};
  }

  std::vector<Report> Reports;
  Reports.reserve(BySource.size());
  for (auto &[Source, R] : BySource)
    Reports.push_back(std::move(R));
  std::sort(Reports.begin(), Reports.end(),
            [](const Report &A, const Report &B) {
              return A.Leak->Bytes > B.Leak->Bytes;
            });
  return Reports;
}

} // namespace cudasan
