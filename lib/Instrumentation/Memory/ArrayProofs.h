// Leaves to the host what a kernel's arguments decide about its arrays.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_ARRAYPROOFS_H
#define CUDASAN_INSTRUMENTATION_MEMORY_ARRAYPROOFS_H

#include "Instrumentation/Core/Marker.h"
#include "Instrumentation/Core/ModuleState.h"

namespace cudasan {

class BoundedEntry;

/// In a Fortran kernel, `a(i, j)` lies in its allocation if both subscripts are
/// valid and the whole of `a` lies there. The latter depends only on the
/// arguments, as does the alignment of a stride. So this erases such checks
/// from a Whole entry, which it gives a guard for the host to evaluate. A
/// launch that fails the guard gets the Interior entry, which has all its
/// checks.
void proveArrays(BoundedEntry &Entry, const ModuleState &State);

/// Whether proveArrays applies to \p Entry.
bool hasArrayProofs(const BoundedEntry &Entry);

/// How far from the limits of an `int` a bound is, if it is known to fit one.
constexpr int64_t NarrowMargin = 1 << 16;

/// Whether the guard ensures that a subscript's bounds and extent fit an `int`.
bool hasNarrowBounds(Marker Subscript);

} // namespace cudasan

#endif
