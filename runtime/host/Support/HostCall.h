// A CUDA call of the program with its stack, kept small until it is reported.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_SUPPORT_HOSTCALL_H
#define CUDASAN_RUNTIME_HOST_SUPPORT_HOSTCALL_H

#include "PythonStack.h"
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace cudasan {

/// A call that is under way on this thread. Its stack has not been taken yet,
/// since most calls never need one.
struct CallSite {
  std::string_view Api;
  void *ReturnAddress;
  /// It comes from code that was not linked with the sanitizer, such as cuBLAS.
  bool IsOfLibrary = false;
  /// Under `cudasan run`, all such code but NVIDIA's counts as the program's.
  bool IsOfLaunchedProgram = false;

  bool isProgramsOwn() const { return !IsOfLibrary || IsOfLaunchedProgram; }
};

struct HostCall {
  std::string Api;
  std::vector<uintptr_t> ReturnAddresses;
  /// The innermost, where Python code has led to the call.
  const PythonFrame *Python = nullptr;

  /// The current stack, from the frame that makes the call outwards.
  static HostCall capture(const CallSite &Site);

  bool operator<(const HostCall &Other) const {
    return std::tie(ReturnAddresses, Api, Python) <
           std::tie(Other.ReturnAddresses, Other.Api, Other.Python);
  }
};

/// Holds each distinct call once, for the life of the process.
class CallDepot {
public:
  const HostCall *intern(HostCall Call) {
    return &*Calls.insert(std::move(Call)).first;
  }
  /// HostCall::capture, with a cache: unwinding takes longer than a launch.
  const HostCall *capture(const CallSite &Site);

private:
  struct CachedStack {
    const HostCall *Call;
    /// Where on the thread's stack each of the call's return addresses lies.
    std::vector<const uintptr_t *> Places;

    /// Whether the frames from the one with that index outwards are still
    /// there.
    bool isCurrent(size_t From = 0) const;
  };

  const HostCall *captureNative(const CallSite &Site);

  std::set<HostCall> Calls;
  PythonStacks Python;
  std::map<std::pair<const HostCall *, const PythonFrame *>, const HostCall *>
      WithPython;
  /// By the address of captureNative()'s frame, and the call's return address.
  std::multimap<std::pair<const void *, void *>, CachedStack> Cache;
  /// The latest stack that was unwound to its end. The next is likely to have
  /// the same outer frames, which then need no unwinding.
  CachedStack Latest = {};
};

} // namespace cudasan

#endif
