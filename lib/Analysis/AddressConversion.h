// Recognises the ways in which a pointer becomes an integer address.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ANALYSIS_ADDRESSCONVERSION_H
#define CUDASAN_ANALYSIS_ADDRESSCONVERSION_H

#include <optional>

namespace llvm {
class Value;
} // namespace llvm

namespace cudasan {

struct AddressConversion {
  llvm::Value *Pointer;
  /// The address space within which the integer is Pointer's address.
  unsigned Space;

  /// \p Integer may be a `ptrtoint`, a `cvta` in inline PTX, or a call of a
  /// function that only returns one of these, as `__cvta_generic_to_shared`.
  static std::optional<AddressConversion> of(llvm::Value *Integer);
};

} // namespace cudasan

#endif
