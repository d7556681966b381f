// Tells the host which bytes of global memory a kernel's threads access.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// From a footprint and a launch's arguments, the host finds races with other
// streams and with its own code. The kernel does nothing for that. A footprint
// ends a kernel's description (see Kernel.h), and holds, in order:
//
//   FootprintHeader
//   its GuardSteps, which the records below refer to by number
//   for each loop:    the step that tells whether a thread makes an iteration
//   for each root:    the step that gives its address
//   for each access:  AccessRecord
//   for each string:  its length, and its bytes
//
// The numbers of steps, and the lengths, have 16 bits. A root is a pointer
// among the arguments, or a variable.

#ifndef CUDASAN_ABI_FOOTPRINT_H
#define CUDASAN_ABI_FOOTPRINT_H

#include "cudasan/ABI/Kernel.h"

namespace cudasan::abi {

/// A kernel's further roots and accesses are left out.
constexpr size_t MostFootprintRoots = 64, MostFootprintAccesses = 256;

struct FootprintHeader {
  uint16_t StepCount, LoopCount, RootCount, AccessCount, StringCount;
  /// The first strings are the symbols of the variables.
  uint16_t VariableCount;
};
static_assert(sizeof(FootprintHeader) == 12);

enum class AccessRole : uint8_t {
  Read,
  /// A read of an object that the kernel also updates atomically, as in
  /// `if (x < *best) atomicMin(best, x)`. It does not race with atomics.
  Peek,
  Atomic,
  Write,
};

struct AccessRecord {
  enum : uint8_t {
    /// A thread for which the guard holds does make the access. Without this,
    /// the guard only tells which threads may.
    IsSure = 1,
    /// It stores the bytes of Stored.
    StoresConstant = 2,
    /// It may come after a `griddepcontrol.wait`.
    MayFollowWait = 4,
    /// It may come after a `griddepcontrol.launch_dependents`.
    MayFollowTrigger = 8,
    InLibrary = 16,
    /// It is only described for the first iteration of some loop.
    IsPartial = 32,
    /// For the record without roots: some store is at a fixed offset from a
    /// loaded pointer, as `*job->done = 1` is.
    MayStoreFlag = 64,
  };

  /// A bit for each root that the address may be derived from. One record may
  /// have none: it stands for all accesses through pointers that are loaded.
  uint64_t Roots;
  uint64_t Stored;
  uint32_t Line, Column;
  /// Steps. The address is GuardOp::Unknown for `bins[data[i]]`.
  uint16_t Guard, Address, Size;
  /// Strings. See Field for their meaning.
  uint16_t Function, File, Directory;
  AccessRole Role;
  uint8_t Flags;
  uint16_t Unused;
};
static_assert(sizeof(AccessRecord) == 40);

} // namespace cudasan::abi

#endif
