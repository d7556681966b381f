// One intercepted call, as its handler sees it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_INTERCEPT_CALL_H
#define CUDASAN_RUNTIME_HOST_INTERCEPT_CALL_H

#include "host/Session/Session.h"

namespace cudasan {

/// A pointer or a CUdeviceptr. With it, one handler serves both APIs.
using Word = uint64_t;

inline Word wordOf(const void *Pointer) {
  return reinterpret_cast<Word>(Pointer);
}

/// What differs between CUDA's runtime API and its driver API.
struct ApiTraits {
  /// Returns the thread's last error.
  Status (*Begin)();
  /// Leaves the last error as the program's call alone would have. \p HasFailed
  /// tells whether any of the real calls that were made for it has.
  void (*End)(Status Before, bool HasFailed, Status Result);
  /// Gives the thread the context that its call would.
  void (*BindContext)();
  /// See FunctionFinder.
  Status (*FindFunction)(const void *Kernel, void *&Function);
  const char *(*NameOf)(Status Error);
};

class Call : public CallSite {
public:
  Call(CallSite Site, const ApiTraits &Of, void *Real, RealCall AsMade,
       void *DefaultStream, bool IsNested)
      : CallSite(Site), Of(Of), IsNested(IsNested), Real(Real), AsMade(AsMade),
        DefaultStream(DefaultStream) {}

  /// Passes the call on as it was made.
  Status operator()() const { return track(AsMade()); }
  /// Passes it on with other arguments, which must have the parameters' types.
  template <class... Parameters> Status with(Parameters... Given) const {
    return track(reinterpret_cast<Status (*)(Parameters...)>(Real)(Given...));
  }
  /// Passes it on, and calls \p Announce if it succeeds.
  template <class Action> Status then(Action Announce) const {
    const Status Result = (*this)();
    if (Result == Success)
      Announce();
    return Result;
  }

  /// The stream that \p Given means here, which is never null. The thread has a
  /// context afterwards.
  void *stream(void *Given) const {
    Of.BindContext();
    return Given ? Given : DefaultStream;
  }
  auto finder() const {
    return [this](const void *Kernel, void *&Function) {
      return track(Of.FindFunction(Kernel, Function));
    };
  }
  bool hasFailed() const { return HasFailed; }

  const ApiTraits &Of;
  /// cudart makes it for a call that is being handled already.
  const bool IsNested;

private:
  Status track(Status Result) const {
    HasFailed |= Result != Success;
    return Result;
  }

  void *const Real;
  const RealCall AsMade;
  void *const DefaultStream;
  mutable bool HasFailed = false;
};

} // namespace cudasan

#endif
