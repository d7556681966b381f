// Raises the stack limit for checked recursions, whose frames are larger.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "StackLimit.h"

#include "report/Text.h"

#include <algorithm>
#include <map>
#include <utility>

namespace cudasan {

void StackLimit::grow(unsigned Growth) {
  // The frames that do not recur have grown too, by several KiB at -O0, and the
  // limit has to cover those as well. The odd size keeps the result apart from
  // any round limit that the program may set later, which would go unnoticed.
  constexpr size_t ForOtherFrames = 8240, LeastAdded = 512;
  if (!Growth)
    return;
  const size_t Now = Gpu.limit(DeviceLimit::Stack);
  if (Now == Raised && Growth <= MostGrowth)
    return;
  if (Now != Raised)
    Programs = Now;
  MostGrowth = std::max(MostGrowth, Growth);
  for (size_t Added = Programs * (MostGrowth - 1) + ForOtherFrames;
       Added >= LeastAdded && Programs + Added > Now; Added -= Added / 4) {
    Gpu.setLimit(DeviceLimit::Stack, Programs + Added);
    if (Gpu.limit(DeviceLimit::Stack) != Now)
      break;
  }
  Raised = Gpu.limit(DeviceLimit::Stack);
}

void StackLimit::giveMemoryBack() {
  if (Raised && Gpu.limit(DeviceLimit::Stack) == std::exchange(Raised, 0))
    Gpu.setLimit(DeviceLimit::Stack, Programs);
}

bool recursesAcrossFiles(
    const std::string &Kernel,
    const std::function<std::string(const std::string &)> &CalleesOf) {
  std::map<std::string, bool> IsOnPath;
  const auto FindsCycle = [&](auto &Self, const std::string &Symbol) -> bool {
    const auto [Entry, IsNew] = IsOnPath.try_emplace(Symbol, true);
    if (!IsNew)
      return Entry->second;
    const std::string Callees = CalleesOf(Symbol);
    for (std::string_view Rest = Callees; !Rest.empty();)
      if (Self(Self, std::string(takeUntil(Rest, '\n'))))
        return true;
    Entry->second = false;
    return false;
  };
  return FindsCycle(FindsCycle, Kernel);
}

} // namespace cudasan
