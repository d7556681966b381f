// The attributes by which the lifter marks variables and kernels.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_PTX_ATTRIBUTES_H
#define CUDASAN_PTX_ATTRIBUTES_H

#include "llvm/ADT/StringRef.h"

namespace cudasan::ptx {

/// A lifted kernel runs beside its original module, and uses that module's
/// variables. This attribute marks each variable that only stands for one of
/// those, and gives its name.
constexpr llvm::StringLiteral ImportAttribute = "cudasan-import";
/// With this one too, the lifted variable is a word that is to hold a copy of
/// the one at this offset: the address of a function in the original module.
constexpr llvm::StringLiteral ImportedWordAttribute = "cudasan-imported-word";
/// Marks a `__constant__` variable. It is read as global memory, since no other
/// module's constant bank can be reached.
constexpr llvm::StringLiteral ConstantAttribute = "cudasan-constant";
/// Marks a kernel whose pointers are declared `.ptr .global`, which no compiler
/// of CUDA C++ does, or one from Fortran: see abi::EntryHeader::TakesArrays.
constexpr llvm::StringLiteral ArraysAttribute = "cudasan-takes-arrays";

} // namespace cudasan::ptx

#endif
