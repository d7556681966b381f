// The device memory with which one context's kernels follow unwritten values.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_VALUETABLE_H
#define CUDASAN_RUNTIME_HOST_CORE_VALUETABLE_H

#include "cudasan/ABI/Values.h"
#include "host/Device/Device.h"

#include <map>
#include <vector>

namespace cudasan {

/// The host's side of abi::ValueState. It only notes its writes: see
/// Device::finishWrites.
class ValueTable {
public:
  explicit ValueTable(std::shared_ptr<Device> Gpu) : Gpu(std::move(Gpu)) {}

  /// Makes the state if it is missing. Returns its address, or 0 if the device
  /// has no room.
  uint64_t prepare();
  uint64_t address() const { return State; }

  /// Sets the flag at \p Offset of the state. Returns whether it was clear.
  bool raise(size_t Offset);
  /// \p Bytes, a bit for each of the word at \p Address, are not unwritten even
  /// if the word equals abi::Poison.
  void markReal(uint64_t Address, uint32_t Bytes);
  /// While the word at \p Address holds \p Value, its \p Bytes are unwritten.
  void addPart(uint64_t Address, uint32_t Value, uint32_t Bytes);
  /// Takes that back for each word that the range meets.
  void dropParts(uint64_t Begin, uint64_t End);

  /// These two return whether the state has changed.
  bool addMove(abi::Move New) {
    return addTo(Moves, offsetof(abi::ValueState, Moves), New);
  }
  bool addOverwrite(uint64_t Begin, uint64_t End) {
    return addTo(Overwrites, offsetof(abi::ValueState, Overwrites),
                 {Begin, End, 0});
  }
  const std::vector<abi::Move> &moves() const { return Moves; }

private:
  void setPart(uint64_t Address, abi::PartialWord New);
  /// Writes the counts of parts that the word at \p Address belongs to.
  void countParts(uint64_t Address);
  /// \p Log mirrors the abi::MoveLog at \p Offset of the state.
  bool addTo(std::vector<abi::Move> &Log, size_t Offset, abi::Move New);

  const std::shared_ptr<Device> Gpu;
  uint64_t State = 0;
  bool HasLackedRoom = false;
  /// A bit for each word of the state that has been raised.
  uint64_t Raised = 0;
  /// By the index of their entries, with their addresses.
  std::map<size_t, std::pair<uint64_t, abi::PartialWord>> Parts;
  std::vector<abi::Move> Moves, Overwrites;
};

} // namespace cudasan

#endif
