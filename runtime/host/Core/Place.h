// The object that a report sets a bad address against.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_PLACE_H
#define CUDASAN_RUNTIME_HOST_CORE_PLACE_H

#include "host/Support/HostCall.h"
#include "report/Report.h"

namespace cudasan {

struct Place {
  uint64_t Begin, End;
  std::string Description;
  const HostCall *AllocatedBy = nullptr;
  /// Only where the error is a use after free.
  const HostCall *FreedBy = nullptr;
  /// The address is in the object, but may not be used: in a pool's gap, say.
  bool IsOffLimits = false;
  std::string Note = {};
  const char *Space = "global";

  /// Replaces what \p R says of an object. It keeps the argument's name.
  void describe(uint64_t Address, Report &R) const;
};

} // namespace cudasan

#endif
