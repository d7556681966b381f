// The device memory with which one context's kernels follow unwritten values.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ValueTable.h"

#include <algorithm>
#include <cassert>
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

void ValueTable::countParts(uint64_t Address) {
  auto LineOf = [](uint64_t At) {
    return At / abi::LineSize % ValueState::CountedLines;
  };
  uint32_t Open = 0, Hidden = 0, InLine = 0;
  for (const auto &[Index, Part] : Parts) {
    ++Open;
    Hidden += Part.second.isHidden();
    InLine += LineOf(Part.first) == LineOf(Address);
  }
  auto Write = [&](size_t Offset, uint32_t Count) {
    Gpu->write(State + Offset + offsetof(abi::PartCount, OfHost), &Count,
               sizeof Count);
  };
  Write(offsetof(ValueState, OpenParts), Open);
  Write(offsetof(ValueState, HiddenParts), Hidden);
  Write(offsetof(ValueState, PartsInLine) +
            LineOf(Address) * sizeof(abi::PartCount),
        InLine);
}

void ValueTable::setPart(uint64_t Address, abi::PartialWord New) {
  const size_t Index = abi::PartPlace::forHost(Address).Index;
  const auto Old = Parts.extract(Index);
  if (New.Unwritten)
    Parts[Index] = {Address, New};
  Gpu->write(State + offsetof(ValueState, Parts) + Index * sizeof New, &New,
             sizeof New);
  if (Old && Old.mapped().first != Address)
    countParts(Old.mapped().first);
  countParts(Address);
}

void ValueTable::addPart(uint64_t Address, uint32_t Value, uint32_t Bytes) {
  if (State)
    setPart(Address, {Value, Bytes, 0, abi::PartPlace::forHost(Address).Check});
}

void ValueTable::dropParts(uint64_t Begin, uint64_t End) {
  std::vector<uint64_t> Met;
  for (const auto &[Index, Part] : Parts)
    if (Begin < Part.first + abi::WordSize && Part.first < End)
      Met.push_back(Part.first);
  for (const uint64_t Address : Met)
    setPart(Address, {});
}

bool ValueTable::addTo(std::vector<abi::Move> &Log, size_t Offset,
                       abi::Move New) {
  auto Covers = [&](const abi::Move &Old) {
    return Old.Shift == New.Shift && Old.Begin <= New.Begin &&
           New.End <= Old.End;
  };
  if (!State || Log.size() == abi::MoveLog::Capacity ||
      std::any_of(Log.begin(), Log.end(), Covers))
    return false;
  // As when a buffer is copied in chunks.
  auto Entry = std::find_if(Log.begin(), Log.end(), [&](abi::Move Old) {
    return Old.Shift == New.Shift && Old.Begin <= New.End &&
           New.Begin <= Old.End;
  });
  if (Entry == Log.end()) {
    // The last entry stands for all the copies that find no room.
    if (Log.size() + 1 == abi::MoveLog::Capacity)
      New = {0, UINT64_MAX, abi::Move::UnknownShift};
    Entry = Log.insert(Entry, New);
  }
  assert(Log.size() <= abi::MoveLog::Capacity);
  Entry->Begin = std::min(Entry->Begin, New.Begin);
  Entry->End = std::max(Entry->End, New.End);
  const uint64_t Count = Log.size();
  Gpu->write(State + Offset + offsetof(abi::MoveLog, Entries) +
                 (Entry - Log.begin()) * sizeof New,
             &*Entry, sizeof New);
  Gpu->write(State + Offset + offsetof(abi::MoveLog, Count), &Count,
             sizeof Count);
  return true;
}

} // namespace cudasan
