// Says what is wrong with a subscript, as Fortran compilers do.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_SUBSCRIPT_H
#define CUDASAN_RUNTIME_HOST_CORE_SUBSCRIPT_H

#include <cstdint>
#include <string>

namespace cudasan {

/// \p Name is the address of a view's name, or 0. Where only the device can
/// read it, \p NameOnDevice serves.
std::string describeView(uint64_t Name, const std::string &NameOnDevice = "");

/// \p Subscript counts from 1, and \p Upper is included.
std::string describeSubscript(const std::string &Array, unsigned Subscript,
                              int64_t Value, int64_t Lower, int64_t Upper);

} // namespace cudasan

#endif
