// A CUDA call of the program with its stack, kept small until it is reported.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "HostCall.h"

#include "FunctionRef.h"

#include <algorithm>
#include <unwind.h>

namespace cudasan {
namespace {

// A library's own frames may lie between the driver and the user's code.
constexpr size_t MostFrames = 48;

struct Unwound {
  uintptr_t First;
  /// It is called after each frame, and returns true if it has added the rest.
  FunctionRef<bool(Unwound &)> Complete;
  std::vector<uintptr_t> ReturnAddresses = {};
  /// Where each lies. A signal's frame has none.
  std::vector<const uintptr_t *> Places = {};
};

[[gnu::no_sanitize_address]] _Unwind_Reason_Code
addFrame(_Unwind_Context *Frame, void *Data) {
  Unwound &Stack = *static_cast<Unwound *>(Data);
  int IsInterrupted = 0;
  const uintptr_t Address = _Unwind_GetIPInfo(Frame, &IsInterrupted);
  if (!Address || (Stack.ReturnAddresses.empty() && Address != Stack.First))
    return _URC_NO_REASON;
  Stack.ReturnAddresses.push_back(Address);
  const auto *Place =
      reinterpret_cast<const uintptr_t *>(_Unwind_GetCFA(Frame)) - 1;
  if (!IsInterrupted && *Place == Address)
    Stack.Places.push_back(Place);
  return Stack.ReturnAddresses.size() == MostFrames || Stack.Complete(Stack)
             ? _URC_END_OF_STACK
             : _URC_NO_REASON;
}

Unwound unwind(const CallSite &Site, FunctionRef<bool(Unwound &)> Complete) {
  Unwound Stack = {reinterpret_cast<uintptr_t>(Site.ReturnAddress), Complete};
  _Unwind_Backtrace(addFrame, &Stack);
  return Stack;
}

} // namespace

HostCall HostCall::capture(const CallSite &Site) {
  return {std::string(Site.Api),
          unwind(Site, [](Unwound &) { return false; }).ReturnAddresses};
}

/// A return address tells the size of its frame, so a stack that has the same
/// ones in the same places is the same stack.
[[gnu::no_sanitize_address]] bool
CallDepot::CachedStack::isCurrent(size_t From) const {
  for (size_t I = From; I < Places.size(); ++I)
    if (*Places[I] != Call->ReturnAddresses[I])
      return false;
  return true;
}

const HostCall *CallDepot::capture(const CallSite &Site) {
  const HostCall *Native = captureNative(Site);
  const PythonFrame *Innermost = Python.capture();
  if (!Innermost)
    return Native;
  const HostCall *&Both = WithPython[{Native, Innermost}];
  if (!Both)
    Both = intern({Native->Api, Native->ReturnAddresses, Innermost});
  return Both;
}

[[gnu::noinline]] const HostCall *
CallDepot::captureNative(const CallSite &Site) {
  constexpr size_t MostStacks = 4096, MostAlike = 64;
  const std::pair<const void *, void *> Key = {__builtin_frame_address(0),
                                               Site.ReturnAddress};
  for (auto [Next, End] = Cache.equal_range(Key); Next != End; ++Next)
    if (Next->second.isCurrent() && Next->second.Call->Api == Site.Api)
      return Next->second.Call;

  const auto TakeOuterFrames = [&](Unwound &Inner) {
    if (Inner.Places.size() != Inner.ReturnAddresses.size())
      return false;
    const auto &Places = Latest.Places;
    size_t I = std::find(Places.begin(), Places.end(), Inner.Places.back()) -
               Places.begin();
    if (I == Places.size() || !Latest.isCurrent(I))
      return false;
    while (++I < Places.size() && Inner.Places.size() < MostFrames) {
      Inner.ReturnAddresses.push_back(Latest.Call->ReturnAddresses[I]);
      Inner.Places.push_back(Places[I]);
    }
    return true;
  };
  Unwound Stack = unwind(Site, TakeOuterFrames);
  const HostCall *Call =
      intern({std::string(Site.Api), std::move(Stack.ReturnAddresses)});
  if (Cache.size() == MostStacks)
    Cache.clear();
  if (Cache.count(Key) == MostAlike)
    Cache.erase(Cache.lower_bound(Key));
  if (Stack.Places.size() != Call->ReturnAddresses.size())
    return Call;
  CachedStack New = {Call, std::move(Stack.Places)};
  if (New.Places.size() < MostFrames)
    Latest = New;
  Cache.emplace(Key, std::move(New));
  return Call;
}

} // namespace cudasan
