// The pointers that a launch, a copy or a set is given.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_USES_H
#define CUDASAN_RUNTIME_HOST_USES_H

#include "AllocationTable.h"
#include "Context.h"

#include <cstring>

namespace cudasan {

struct Use {
  uint64_t Address;
  /// Its Kernel is null for a copy or a set.
  LaunchRecord By;
  /// Whether the memory at the address is all but sure to be touched.
  bool IsCertain = false;
  /// The kernel's access, if the use is certain.
  Frame Where = {};
};

/// The pointer at an Argument and Offset; 0 if the arguments are not known.
template <class Place>
uint64_t pointerAt(const Place &At, void *const *Arguments) {
  uint64_t Pointer = 0;
  if (Arguments)
    std::memcpy(&Pointer,
                static_cast<const char *>(Arguments[At.Argument]) + At.Offset,
                sizeof Pointer);
  return Pointer;
}

/// The words of a launch's arguments that could be addresses.
std::vector<uint64_t> pointersAmong(const CheckedKernel &Kernel,
                                    void *const *Arguments);

/// One use for each of those, unless the launch has no threads.
std::vector<Use> usesOf(const CheckedKernel &Kernel, void *const *Arguments,
                        const LaunchRecord &Launch,
                        const AllocationTable &Allocations);

inline Use transferAt(uint64_t Address, const HostCall *Call) {
  return {Address, {nullptr, 0, 0, {}, {}, Call}, true};
}

} // namespace cudasan

#endif
