// What Fortran's kernels, their libraries and the host runtime share.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ABI_FORTRAN_H
#define CUDASAN_ABI_FORTRAN_H

#include <cstdint>

namespace cudasan::abi::fortran {

/// Where a variable's data lies. The values are the indices of flang's
/// allocators, which each descriptor records.
enum class Memory : int32_t { Host, Pinned, Device, Managed };

/// The sizes between a launch's chevrons.
struct LaunchShape {
  /// For a size that is written `*`, in `!$cuf kernel do`.
  static constexpr int32_t Any = 0;

  int32_t Grid[3], Block[3];
};

/// A module that gfortran has built defines this variable if its kernels can
/// fail a subscript's test. The host stores the address of a FaultRecord there.
constexpr char GfortranFaultsName[] = "__cudasan_gfortran_faults";

/// The upper bound of an assumed size, as in `a(*)`.
constexpr int64_t NoUpperBound = INT64_MAX - 1;

} // namespace cudasan::abi::fortran

#endif
