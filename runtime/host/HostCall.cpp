// A CUDA call of the program with its stack, kept small until it is reported.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "HostCall.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <unwind.h>

namespace cudasan {
namespace {

struct Unwound {
  /// A return address tells the size of its frame, so a stack that has the same
  /// ones in the same places is the same stack.
  bool isCurrent() const {
    return std::equal(Places.begin(), Places.end(), ReturnAddresses.begin(),
                      [](const uintptr_t *Place, uintptr_t Address) {
                        return *Place == Address;
                      });
  }

  std::vector<uintptr_t> ReturnAddresses;
  /// Where each lies. A signal's frame has none.
  std::vector<const uintptr_t *> Places;
};

/// From the frame above \p Below outwards.
Unwound unwind(const void *Below) {
  constexpr size_t MostFrames = 32;
  struct Walk {
    const void *Below;
    Unwound Stack;
  } Own = {Below, {}};
  _Unwind_Backtrace(
      [](_Unwind_Context *Frame, void *Data) {
        auto &[Below, Stack] = *static_cast<Walk *>(Data);
        const uintptr_t Address = _Unwind_GetIP(Frame);
        const auto *Place =
            reinterpret_cast<const uintptr_t *>(_Unwind_GetCFA(Frame)) - 1;
        if (!Address || (Stack.ReturnAddresses.empty() && Place < Below))
          return _URC_NO_REASON;
        int IsInterrupted = 0;
        _Unwind_GetIPInfo(Frame, &IsInterrupted);
        Stack.ReturnAddresses.push_back(Address);
        if (!IsInterrupted && *Place == Address)
          Stack.Places.push_back(Place);
        return Stack.ReturnAddresses.size() < MostFrames ? _URC_NO_REASON
                                                         : _URC_END_OF_STACK;
      },
      &Own);
  return std::move(Own.Stack);
}

/// Unwinding takes longer than a launch.
class StackCache {
public:
  /// A frame's address, and one of the return addresses above it.
  using Key = std::pair<const void *, void *>;

  const Unwound *find(Key Near) const {
    for (auto [Next, End] = Stacks.equal_range(Near); Next != End; ++Next)
      if (Next->second.isCurrent())
        return &Next->second;
    return nullptr;
  }

  void add(Key Near, Unwound Stack) {
    constexpr size_t MostStacks = 4096, MostAlike = 64;
    if (Stacks.size() == MostStacks)
      Stacks.clear();
    if (Stacks.count(Near) == MostAlike)
      Stacks.erase(Stacks.lower_bound(Near));
    if (Stack.Places.size() == Stack.ReturnAddresses.size())
      Stacks.emplace(Near, std::move(Stack));
  }

  /// Never waited for: its holder may be a thread that a fork has left behind.
  std::mutex Mutex;

private:
  std::multimap<Key, Unwound> Stacks;
};

} // namespace

[[gnu::noinline]] HostCall HostCall::capture(const char *Api,
                                             void *ReturnAddress) {
  auto CallWith = [&](const Unwound &Stack) {
    const std::vector<uintptr_t> &All = Stack.ReturnAddresses;
    return HostCall{Api,
                    {std::find(All.begin(), All.end(),
                               reinterpret_cast<uintptr_t>(ReturnAddress)),
                     All.end()}};
  };
  // Destructors call CUDA too.
  static StackCache &Cache = *new StackCache;
  const StackCache::Key Near = {__builtin_frame_address(0), ReturnAddress};
  if (const std::unique_lock Held(Cache.Mutex, std::try_to_lock); Held)
    if (const Unwound *Known = Cache.find(Near))
      return CallWith(*Known);

  Unwound Stack = unwind(Near.first);
  HostCall Call = CallWith(Stack);
  if (const std::unique_lock Held(Cache.Mutex, std::try_to_lock); Held)
    Cache.add(Near, std::move(Stack));
  return Call;
}

} // namespace cudasan
