// A callback that is only used during the call that it is given to.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_SUPPORT_FUNCTIONREF_H
#define CUDASAN_RUNTIME_HOST_SUPPORT_FUNCTIONREF_H

#include <type_traits>
#include <utility>

namespace cudasan {

/// Unlike std::function, it never allocates, which a launch has no time for.
template <class Signature> class FunctionRef;

template <class Result, class... Parameters>
class FunctionRef<Result(Parameters...)> {
public:
  template <class Callable>
  FunctionRef(const Callable &Target)
      : Target(&Target), Invoke([](const void *Erased, Parameters... Given) {
          return static_cast<Result>((*static_cast<const Callable *>(Erased))(
              std::forward<Parameters>(Given)...));
        }) {}

  Result operator()(Parameters... Given) const {
    return Invoke(Target, std::forward<Parameters>(Given)...);
  }

private:
  const void *Target;
  Result (*Invoke)(const void *, Parameters...);
};

} // namespace cudasan

#endif
