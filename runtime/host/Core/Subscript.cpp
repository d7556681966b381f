// Says what is wrong with a subscript, as Fortran compilers do.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Subscript.h"

#include "cudasan/ABI/Core.h"
#include "cudasan/ABI/Fortran.h"
#include "cudasan/view.h"

#include <fmt/format.h>

namespace cudasan {

static_assert(detail::NamedOnDevice == abi::NameOnDevice);

std::string describeView(uint64_t Name, const std::string &NameOnDevice) {
  const std::string Text = Name && !(Name & abi::NameOnDevice)
                               ? reinterpret_cast<const char *>(Name)
                               : NameOnDevice;
  return Text.empty() ? "an array" : "'" + Text + "'";
}

std::string describeSubscript(const std::string &Array, unsigned Subscript,
                              int64_t Value, int64_t Lower, int64_t Upper) {
  return fmt::format(
      "subscript {} of {} is {}, outside {}:{}", Subscript, Array, Value, Lower,
      Upper == abi::fortran::NoUpperBound ? "*" : std::to_string(Upper));
}

} // namespace cudasan
