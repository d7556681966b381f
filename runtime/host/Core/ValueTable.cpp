// The device memory with which one context's kernels follow unwritten values.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ValueTable.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace cudasan {

using abi::ValueState;

uint64_t ValueTable::prepare() {
  if (State || HasLackedRoom)
    return State;
  State = Gpu->allocate(sizeof(ValueState));
  HasLackedRoom = !State;
  if (State)
    Gpu->fill(State, sizeof(ValueState), 0);
  return State;
}

bool ValueTable::raise(size_t Offset) {
  constexpr uint32_t Yes = 1;
  const uint64_t Bit = uint64_t{1} << Offset / sizeof Yes;
  if (!State || std::exchange(Raised, Raised | Bit) & Bit)
    return false;
  Gpu->write(State + Offset, &Yes, sizeof Yes);
  return true;
}

void ValueTable::markReal(uint64_t Address, uint32_t Bytes) {
  constexpr uint8_t Mark = 0xFF;
  for (uint64_t Byte = 0; State && Byte < abi::WordSize; ++Byte)
    if (Bytes >> Byte & 1)
      Gpu->write(State + offsetof(ValueState, Real) +
                     (Address + Byte) % ValueState::RealBytes,
                 &Mark, sizeof Mark);
}

void ValueTable::setPart(uint64_t Address, abi::PartialWord New) {
  const size_t Index =
      abi::PartialWord::hashOf(Address) % ValueState::HostParts;
  if (New.Unwritten)
    Parts[Index] = {Address, New};
  else
    Parts.erase(Index);
  const uint32_t Hidden =
      std::count_if(Parts.begin(), Parts.end(), [](const auto &Each) {
        return Each.second.second.isHidden();
      });
  Gpu->write(State + offsetof(ValueState, Parts) + Index * sizeof New, &New,
             sizeof New);
  Gpu->write(State + offsetof(ValueState, HiddenByHost), &Hidden,
             sizeof Hidden);
}

void ValueTable::addPart(uint64_t Address, uint32_t Value, uint32_t Bytes) {
  if (State)
    setPart(Address, {Value, Bytes, 0, abi::PartialWord::checkOf(Address)});
}

void ValueTable::dropParts(uint64_t Begin, uint64_t End) {
  std::vector<uint64_t> Met;
  for (const auto &[Index, Part] : Parts)
    if (Begin < Part.first + abi::WordSize && Part.first < End)
      Met.push_back(Part.first);
  for (const uint64_t Address : Met)
    setPart(Address, {});
}

} // namespace cudasan
