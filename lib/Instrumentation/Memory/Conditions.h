// The checks of subscripts and alignment.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_CONDITIONS_H
#define CUDASAN_INSTRUMENTATION_MEMORY_CONDITIONS_H

#include "Analysis/StaticObject.h"
#include "Analysis/Subscripts.h"
#include "Instrumentation/Core/Marker.h"

namespace llvm {
class ScalarEvolution;
} // namespace llvm

namespace cudasan {

class SiteTable;

/// \p Array is a pointer to the array's object, which tells its memory.
Marker::Condition conditionOn(llvm::IRBuilderBase &Builder, const Subscript &S,
                              llvm::Value *Array, SiteTable &Sites);

/// The pointer that a subscript's marker still holds, or null.
llvm::Value *unplacedArrayOf(Marker M);

/// Replaces that pointer, which would keep a local out of registers, with what
/// the report needs of it.
void placeArray(Marker &M, SiteTable &Sites);

/// Whether \p Pointer is a constant, aligned offset into an aligned \p Object.
bool isEvidentlyAligned(const StaticObject &Object, llvm::Value *Pointer,
                        llvm::Align Needed);

/// Drops the terms that unrolling has shown not to matter to an alignment, so
/// that more accesses ask the same.
void simplifyAlignments(llvm::Function &F, llvm::ScalarEvolution &Evolution);

/// Gives the alignment that \p M asks for a condition of its own, unless it is
/// certain. That involves only the terms of the address that are not multiples
/// of the alignment, so most accesses through one pointer share it.
void splitOffAlignment(Marker M, llvm::ScalarEvolution &Evolution,
                       SiteTable &Sites);

} // namespace cudasan

#endif
