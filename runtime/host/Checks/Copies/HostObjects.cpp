// Asks AddressSanitizer, in a program that has it, about the host's objects.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "HostObjects.h"

#include <algorithm>

#pragma GCC visibility push(default)
extern "C" {
__attribute__((weak)) uint64_t __asan_region_is_poisoned(uint64_t Begin,
                                                         size_t Size);
__attribute__((weak)) const char *
__asan_locate_address(uint64_t Address, char *Name, size_t NameSize,
                      uint64_t *Begin, size_t *Size);
}
#pragma GCC visibility pop

namespace cudasan {

bool knowsHostObjects() {
  return __asan_region_is_poisoned && __asan_locate_address;
}

std::optional<Place> offendedHostObject(const Span &S) {
  const uint64_t Row = std::min(S.RowSize, S.end() - S.Begin);
  if (!__asan_region_is_poisoned(S.Begin, Row) &&
      !__asan_region_is_poisoned(S.end() - Row, Row))
    return std::nullopt;

  char Name[128] = "";
  uint64_t Begin = 0;
  size_t Size = 0;
  const std::string Kind =
      __asan_locate_address(S.Begin, Name, sizeof Name, &Begin, &Size);
  if (!Size)
    return std::nullopt;
  Place P = {Begin, Begin + Size,
             Kind == "heap" ? "heap block" : Kind + " variable '" + Name + "'"};
  P.Space = "host";
  P.IsOffLimits = Begin <= S.Begin && S.end() <= P.End;
  if (P.IsOffLimits)
    P.Note = "AddressSanitizer has it as freed, out of scope or poisoned";
  return P;
}

} // namespace cudasan
