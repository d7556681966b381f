// The accesses of global memory that a kernel makes, as the pass describes
// them. SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_FOOTPRINT_H
#define CUDASAN_RUNTIME_HOST_CORE_FOOTPRINT_H

#include "Guard.h"
#include "cudasan/ABI/Footprint.h"
#include "host/Device/Device.h"
#include "report/Bug.h"

namespace cudasan {

/// See cudasan/ABI/Footprint.h.
struct Footprint {
  struct Access : abi::AccessRecord {
    Frame Where;
  };
  struct Variable {
    std::string Symbol;
    /// Empty until the module is loaded, and if the driver does not know it.
    ByteRange Bytes = {};
    MemoryKind Kind = MemoryKind::Device;
  };

  Guard Steps;
  /// Numbers of steps.
  std::vector<uint16_t> Loops, Roots;
  std::vector<Access> Accesses;
  /// One of the accesses through pointers that the kernel loads, if it has any.
  std::optional<Frame> Unrooted;
  /// See abi::AccessRecord::MayStoreFlag.
  bool MayStoreUnrootedFlag = false;
  std::vector<Variable> Variables;
  /// A bit for each root through which the kernel may write.
  uint64_t WrittenRoots = 0;
  /// The steps that read an argument, in order.
  std::vector<uint16_t> ArgumentSteps;
};

} // namespace cudasan

#endif
