// Fills in the bounds that a kernel's bounded entries take.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_BOUNDEDENTRIES_H
#define CUDASAN_RUNTIME_HOST_CORE_BOUNDEDENTRIES_H

#include "Guard.h"

#include <optional>
#include <vector>

namespace cudasan {

/// What a pointer among a launch's arguments is held to.
struct GivenBounds {
  uint64_t Pointer;
  abi::Bounds Object;
  /// See abi::EntryKind::Whole.
  bool IsWhole;
  /// It is known to be in Object, which is an allocation or a tensor.
  bool IsInObject = false;
  /// It is in a pool, and was given to an entry that takes arrays.
  bool IsOfArray = false;

  bool operator==(const GivenBounds &Other) const {
    return Pointer == Other.Pointer && Object.Begin == Other.Object.Begin &&
           Object.End == Other.Object.End && IsWhole == Other.IsWhole &&
           IsInObject == Other.IsInObject;
  }
};

/// What to launch in place of a kernel.
struct BoundedLaunch {
  BoundedLaunch() = default;
  BoundedLaunch(BoundedLaunch &&) = default;
  BoundedLaunch &operator=(BoundedLaunch &&) = default;

  void *Function = nullptr;
  bool ReadsShadow = true;
  /// Dynamic shared memory: the program's, and any race shadow after it.
  size_t SharedBytes = 0;
  /// The last points to the slots.
  std::vector<void *> Arguments;
  std::vector<abi::Slot> Slots;
  /// What the slots were made from.
  std::vector<GivenBounds> Given;
};

struct BoundedEntry : abi::EntryHeader {
  /// Whether it is safe to prepare for a kernel with so many arguments.
  bool isWellFormed(uint32_t KernelArguments) const;

  /// None unless the entry suits \p Given, which has bounds for each root.
  std::optional<BoundedLaunch>
  prepare(void *const *Arguments, uint64_t LaunchKey,
          const std::vector<GivenBounds> &Given) const;

  std::string Name;
  std::vector<abi::RootPlace> Roots;
  std::vector<abi::RangeRequest> Ranges;
  /// See abi::EntryHeader::StepCount.
  Guard Proof;

  /// Asks EntryLoader for it, unless that has been done.
  void want() { Load = std::max(Load, Wanted); }
  enum Stage : uint8_t { Unwanted, Wanted, Begun, Failed } Load = Unwanted;
  /// Null until its load has succeeded.
  void *Function = nullptr;
  /// How many attributes the program had set when it was last given its
  /// kernel's. See LaunchBounds::attributeWasSet.
  std::optional<uint64_t> CopiedAttributesAt;
};

} // namespace cudasan

#endif
