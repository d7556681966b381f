// A CUDA call of the program with its stack, kept small until it is reported.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "HostCall.h"

#include <unwind.h>

namespace cudasan {
namespace {

struct Unwound {
  uintptr_t First;
  std::vector<uintptr_t> ReturnAddresses = {};
  /// Where each lies. A signal's frame has none.
  std::vector<const uintptr_t *> Places = {};
};

[[gnu::no_sanitize_address]] _Unwind_Reason_Code
addFrame(_Unwind_Context *Frame, void *Data) {
  // A library's own frames may lie between the driver and the user's code.
  constexpr size_t MostFrames = 48;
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
  return Stack.ReturnAddresses.size() < MostFrames ? _URC_NO_REASON
                                                   : _URC_END_OF_STACK;
}

Unwound unwind(const CallSite &Site) {
  Unwound Stack = {reinterpret_cast<uintptr_t>(Site.ReturnAddress)};
  _Unwind_Backtrace(addFrame, &Stack);
  return Stack;
}

} // namespace

HostCall HostCall::capture(const CallSite &Site) {
  return {std::string(Site.Api), unwind(Site).ReturnAddresses};
}

/// A return address tells the size of its frame, so a stack that has the same
/// ones in the same places is the same stack.
[[gnu::no_sanitize_address]] bool CallDepot::CachedStack::isCurrent() const {
  for (size_t I = 0; I < Places.size(); ++I)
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

  Unwound Stack = unwind(Site);
  const HostCall *Call =
      intern({std::string(Site.Api), std::move(Stack.ReturnAddresses)});
  if (Cache.size() == MostStacks)
    Cache.clear();
  if (Cache.count(Key) == MostAlike)
    Cache.erase(Cache.lower_bound(Key));
  if (Stack.Places.size() == Call->ReturnAddresses.size())
    Cache.emplace(Key, CachedStack{Call, std::move(Stack.Places)});
  return Call;
}

} // namespace cudasan
