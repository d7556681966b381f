// Learns from the driver of memory whose allocation we did not see.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Adoption.h"

namespace cudasan {

const Allocation *Adoption::adoptedAt(uint64_t Begin) const {
  const Allocation *A = Process.Objects.lookup(Begin).Allocated;
  return A && A->Begin == Begin && A->From == Source::Adopted ? A : nullptr;
}

void Adoption::verify() {
  Adopted.remove_if([&](uint64_t Begin) {
    if (adoptedAt(Begin))
      Process.forgetIfReplaced(Begin);
    return !adoptedAt(Begin);
  });
}

void Adoption::consider(uint64_t Pointer, Context &In, const HostCall &Launch) {
  Process.forgetIfReplaced(Pointer);
  auto [Block, Mapping, A] = Process.Objects.lookup(Pointer);
  if (!A && !Mapping) {
    const std::optional<DriverRange> Range = In.Gpu->identify(Pointer);
    if (!Range || !Range->IsWholeObject ||
        Process.Objects.allocations().overlapping(Range->Begin,
                                                  Range->Begin + Range->Size))
      return;
    Allocation New = {Range->Begin, Range->Size, Range->Kind, In.Id};
    New.AllocatedBy = Process.Calls.intern(
        {"unchecked code, and first seen", Launch.ReturnAddresses});
    New.DriverId = Range->Id;
    New.IsPadded = false;
    New.From = Source::Adopted;
    A = Process.Objects.add(New).get();
  }
  if (!A || A->From != Source::Adopted)
    return;

  Adopted.remove(A->Begin);
  Adopted.push_front(A->Begin);
  if (Adopted.size() > MostAdopted) {
    if (const Allocation *Oldest = adoptedAt(Adopted.back()))
      Process.Objects.forget(*Oldest);
    Adopted.pop_back();
  }
}

} // namespace cudasan
