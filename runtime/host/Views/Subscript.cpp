// Says what is wrong with a subscript, as Fortran compilers do.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Subscript.h"

#include <fmt/format.h>

namespace cudasan {

std::string describeSubscript(const std::string &Name, int Subscript,
                              int64_t Value, int64_t Lower, int64_t Upper) {
  return fmt::format("subscript {} of {} is {}, outside {}:{}", Subscript,
                     Name.empty() ? "an array" : "'" + Name + "'", Value, Lower,
                     Upper);
}

} // namespace cudasan
