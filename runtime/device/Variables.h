// Finds the variable behind a pointer that came without its bounds.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_VARIABLES_H
#define CUDASAN_RUNTIME_DEVICE_VARIABLES_H

#include "Hardware.h"

namespace cudasan::device {

inline uint64_t sizeOf(const abi::Variable &V) {
  return V.SizeAndFlags &
         ~(abi::OutOfScopeFlag | abi::BiasedFlag | abi::HostOnlyFlag);
}

/// The bounds of the variable that \p Address lies in. They are empty if it has
/// died or is not in \p Lists, which leaves the access to a VariableSearch.
inline abi::Bounds liveVariableAt(int64_t Address, uint64_t Lists) {
#pragma nounroll
  while (Lists > abi::NoMoreLists) {
    const auto *List =
        localPointer(*reinterpret_cast<const abi::VariableList *>(Lists));
    const auto *Next = reinterpret_cast<Local<const abi::Variable> *>(List + 1);
#pragma nounroll
    for (uint32_t Left = List->Count; Left; --Left, ++Next) {
      const abi::Variable V = {Next->Begin, Next->SizeAndFlags, 0};
      if (Address - V.Begin < sizeOf(V) &&
          !(V.SizeAndFlags & abi::OutOfScopeFlag))
        return {static_cast<int64_t>(V.Begin),
                static_cast<int64_t>(V.Begin + sizeOf(V))};
    }
    Lists = List->Outer;
  }
  return {};
}

/// The variables that an access and its root lie in.
class VariableSearch {
public:
  VariableSearch(int64_t Address, int64_t Root)
      : Address(Address), Root(Root) {}

  /// Returns how the lists end.
  uint64_t walk(uint64_t Lists) {
#pragma nounroll
    while (Lists > abi::NoMoreLists) {
      const auto *List = reinterpret_cast<const abi::VariableList *>(Lists);
      const auto *Next = reinterpret_cast<const abi::Variable *>(List + 1);
#pragma nounroll
      for (uint32_t Left = List->Count; Left; --Left, ++Next) {
        if (Address - Next->Begin < sizeOf(*Next))
          Target = Next;
        // After any other kind of variable may come one that is not listed.
        if (Root - Next->Begin <
            sizeOf(*Next) + (!Holder && spaceOf(Root) == abi::Space::Local))
          Holder = Next;
      }
      if (Holder && Holder == Target)
        break;
      Lists = List->Outer;
    }
    return Lists;
  }

  bool hasFound() const { return Holder || Target; }

  /// As with allocations, a root convicts an access to another live variable
  /// only if it is a variable's start, and nothing else is likely.
  Origin verdict(bool IsStrict) const {
    const bool IsTargetMeant =
        !Holder || (Target && !(Target->SizeAndFlags & abi::OutOfScopeFlag) &&
                    !IsStrict && mayBeOfTarget());
    const abi::Variable &Judge = IsTargetMeant ? *Target : *Holder;
    const auto Begin = static_cast<int64_t>(Judge.Begin);
    const auto End = static_cast<int64_t>(Begin + sizeOf(Judge));
    return Judge.SizeAndFlags & abi::OutOfScopeFlag
               ? Origin{End, Begin, Judge.Root}
               : Origin{Begin, End, Judge.Root};
  }

private:
  /// Only locals have padding, so one variable's start may be another's end.
  bool mayBeOfTarget() const {
    return Root != static_cast<int64_t>(Holder->Begin) ||
           Root - Target->Begin == sizeOf(*Target) ||
           Target->SizeAndFlags & abi::BiasedFlag ||
           Holder->SizeAndFlags & abi::HostOnlyFlag;
  }

  int64_t Address, Root;
  const abi::Variable *Holder = nullptr, *Target = nullptr;
};

} // namespace cudasan::device

#endif
