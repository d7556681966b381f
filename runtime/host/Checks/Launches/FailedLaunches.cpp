// Finds launches that failed without the program's learning of it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "FailedLaunches.h"

#include "host/Core/Diagnosis.h"
#include "report/Names.h"

#include <fmt/format.h>

namespace cudasan {

static std::string brokenDimension(const char *Shape, const char *Members,
                                   abi::Dim3 Size, abi::Dim3 Most) {
  for (const auto &[Axis, Value, Limit] : {std::tuple('x', Size.X, Most.X),
                                           {'y', Size.Y, Most.Y},
                                           {'z', Size.Z, Most.Z}})
    if (!Value || Value > Limit)
      return fmt::format(
          "the {} has {} {} in {}, and the device allows 1 to {}", Shape, Value,
          Members, Axis, Limit);
  return "";
}

std::string brokenLimit(const KernelLaunch &Launch,
                        const LaunchLimits &Limits) {
  const uint64_t Threads = Launch.Block.volume();
  if (Threads > Limits.DeviceThreads)
    return fmt::format("a block has {} threads, and the device allows {}",
                       Threads, Limits.DeviceThreads);
  for (const std::string &Broken :
       {brokenDimension("block", "threads", Launch.Block, Limits.Block),
        brokenDimension("grid", "blocks", Launch.Grid, Limits.Grid)})
    if (!Broken.empty())
      return Broken;
  if (Threads > Limits.KernelThreads)
    return fmt::format(
        "a block has {} threads, and this kernel's launch bounds or "
        "its {} registers allow {}",
        Threads, Limits.Registers, Limits.KernelThreads);
  if (Launch.SharedBytes > Limits.SharedBytes)
    return fmt::format(
        "a block has {} bytes of dynamic shared memory, and this kernel allows "
        "{}; "
        "cudaFuncAttributeMaxDynamicSharedMemorySize can raise that to {}",
        Launch.SharedBytes, Limits.SharedBytes, Limits.OptInSharedBytes);
  if (Launch.IsCooperative && Launch.Grid.volume() > Limits.ResidentBlocks)
    return fmt::format(
        "a cooperative grid has {} blocks, and the device holds {} "
        "at once",
        Launch.Grid.volume(), Limits.ResidentBlocks);
  return "";
}

void FailedLaunches::failed(std::optional<Failure> New) {
  Returned.erase(threadNumber());
  if (New)
    Returned.emplace(threadNumber(), std::move(*New));
}

void FailedLaunches::resultDropped() {
  if (const auto Entry = Returned.extract(threadNumber()))
    ++Unread.try_emplace({Entry.key(), Entry.mapped().Call}, Entry.mapped())
          .first->second.Count;
}

/// CUDA keeps only a thread's last error, so reading it excuses all of that
/// thread's failed launches. Those of the driver API stay unread, since they
/// never set the last error.
void FailedLaunches::errorRead() {
  for (auto Next = Unread.lower_bound({threadNumber(), nullptr});
       Next != Unread.end() && Next->first.first == threadNumber();)
    Next = Next->second.Call->Api.find("cuda") != std::string::npos
               ? Unread.erase(Next)
               : std::next(Next);
}

void FailedLaunches::report() {
  std::map<const HostCall *, uint64_t> Counts;
  for (const auto &[Key, F] : Unread)
    Counts[F.Call] += F.Count;
  for (const auto &Entry : std::exchange(Unread, {})) {
    const Failure &F = Entry.second;
    Process.Output.reportOnce(
        {ErrorKind::ApiError, F.Call, nullptr, nullptr}, [&] {
          Report R;
          R.Kind = ErrorKind::ApiError;
          R.Kernel = demangle(*F.Kernel);
          R.Problem = "launch failed with " + F.ErrorName +
                      ", and the program never read the error";
          R.Where = launchStack(*F.Kernel, *F.Call);
          R.Launches = {{F.Launch.Grid, F.Launch.Block, {}}};
          R.Count = Counts[F.Call];
          if (const std::string Why = F.Limits
                                          ? brokenLimit(F.Launch, *F.Limits)
                                          : "the kernel could not be loaded";
              !Why.empty())
            R.Notes.push_back({Why});
          return R;
        });
  }
}

} // namespace cudasan
