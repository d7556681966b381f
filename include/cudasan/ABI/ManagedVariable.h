// What the pass and the host runtime share for __managed__ variables.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ABI_MANAGEDVARIABLE_H
#define CUDASAN_ABI_MANAGEDVARIABLE_H

namespace cudasan::abi {

/// The driver's definition of __managed__ puts a variable in this section.
/// Unlike an annotation, that marks declarations too.
constexpr char ManagedSection[] = "cudasan_managed";

/// Takes the variable's place in the section on the host, and starts as zeros.
struct ManagedVariable {
  void *Address;
  void **Module;
};
static_assert(sizeof(ManagedVariable) == 16);

/// void *(ManagedVariable *), which host code calls for each use.
constexpr char ManagedAddressName[] = "__cudasan_managed_address";

} // namespace cudasan::abi

#endif
