// Learns from the driver of memory that unchecked code has allocated.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Adoption.h"

namespace cudasan {

const Allocation *Adoption::adoptedAt(uint64_t Begin) {
  const Allocation *A = State.Memory.startingAt(Begin);
  return A && A->From == Source::Adopted ? A : nullptr;
}

void Adoption::verify() {
  Adopted.remove_if([&](uint64_t Begin) {
    if (adoptedAt(Begin))
      State.Memory.forgetIfReplaced(Begin);
    return !adoptedAt(Begin);
  });
}

void Adoption::consider(uint64_t Pointer, Context &In, const HostCall &Launch) {
  const Allocation *A = State.Memory.allocations().containing(Pointer);
  if (!A) {
    const std::optional<DriverRange> Range = In.Gpu->identify(Pointer);
    if (!Range || !Range->IsWholeObject ||
        State.Memory.allocations().overlapping(Range->Begin,
                                               Range->Begin + Range->Size))
      return;
    Allocation New = {Range->Begin, Range->Size, Range->Kind, In.Id};
    New.AllocatedBy = State.Calls.intern(
        {"unchecked code, and first seen", Launch.ReturnAddresses});
    New.DriverId = In.Gpu->allocationId(New.Begin);
    New.IsPadded = false;
    New.From = Source::Adopted;
    State.Memory.add(New);
    A = State.Memory.startingAt(New.Begin);
  }
  if (A->From != Source::Adopted)
    return;

  Adopted.remove(A->Begin);
  Adopted.push_front(A->Begin);
  if (Adopted.size() > MostAdopted) {
    if (adoptedAt(Adopted.back()))
      State.Memory.forgetEach({Adopted.back()});
    Adopted.pop_back();
  }
}

} // namespace cudasan
