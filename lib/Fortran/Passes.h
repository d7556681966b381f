// The steps that flang 22 lacks for CUDA Fortran.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_FORTRAN_PASSES_H
#define CUDASAN_FORTRAN_PASSES_H

#include "mlir/IR/BuiltinOps.h"

namespace cudasan::fortran {

// On the front end's HLFIR, before host and device code part.

/// Makes a kernel and its launch of each `!$cuf kernel do`.
mlir::LogicalResult outlineKernelLoops(mlir::ModuleOp Module);

// On the host's copy, as HLFIR.

/// Mends the places where the front end treats device data as the host's.
mlir::LogicalResult mendHostAccesses(mlir::ModuleOp Module);
/// Turns allocations, transfers and launches into calls of runtime/fortran, and
/// empties the device's procedures.
mlir::LogicalResult lowerHostOperations(mlir::ModuleOp Module);

// On the device's copy.

/// As HLFIR: drops the host's code, and defines `threadIdx` and its like.
mlir::LogicalResult prepareDeviceCode(mlir::ModuleOp Module);
/// As HLFIR: makes a variable in shared memory of each `shared` declaration.
mlir::LogicalResult placeSharedData(mlir::ModuleOp Module);
/// As FIR: computes the subscript `i + 1` in 64 bits. LLVM would merge it with
/// the sum that defines `i`, which may overflow, and then no longer know that
/// `a(i)` and `a(i + 1)` are neighbours, which can share their checks.
mlir::LogicalResult widenSubscripts(mlir::ModuleOp Module);
/// As FIR: announces each subscript to the sanitizer, as cudasan::view does.
mlir::LogicalResult markSubscripts(mlir::ModuleOp Module);
/// As FIR: replaces what would need the host's libraries, or the heap.
mlir::LogicalResult avoidLibraryCalls(mlir::ModuleOp Module);

} // namespace cudasan::fortran

#endif
