// Describes a group of checks to the device runtime: see ABI/Groups.h.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_GROUPRECORD_H
#define CUDASAN_INSTRUMENTATION_MEMORY_GROUPRECORD_H

#include "CheckGroup.h"
#include "Instrumentation/Core/ModuleState.h"

namespace cudasan {

/// What the groups of one function share.
struct FunctionChecks {
  /// Null unless the function is one.
  BoundedEntry *Entry;
  Trace Path;
  llvm::Value *Variables;
};

struct GroupRecord {
  /// The word of the module's table at which the group's header is.
  uint32_t Group;
  /// What the kernel has to store for the runtime. Each is an integer.
  llvm::SmallVector<llvm::Value *> Stored;
};

/// Also notes in \p State that the members' accesses are checked. \p Builder is
/// where the values are stored.
GroupRecord recordGroup(llvm::IRBuilderBase &Builder, const CheckGroup &Group,
                        const FunctionChecks &Shared, ModuleState &State);

} // namespace cudasan

#endif
