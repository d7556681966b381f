// Remembers unwritten bits in shared and local memory, and across calls.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_VALUES_NOTES_H
#define CUDASAN_RUNTIME_DEVICE_VALUES_NOTES_H

// A result that is computed from an unwritten value has any bits, so no test of
// a load can find it. A block that stores one gets a generation. From its next
// barrier on, each of its threads then interprets every stretch, and so keeps
// the notes of that generation up to date.

#include "Tokens.h"

namespace cudasan::device {

/// Blocks that share a stamp slow each other down, and no more.
inline uint32_t blockStamp() {
  return (__nvvm_read_ptx_sreg_ctaid_x() +
          __nvvm_read_ptx_sreg_ctaid_y() * 0x9E37U +
          __nvvm_read_ptx_sreg_ctaid_z() * 0x3D15U +
          static_cast<uint32_t>(gridId()) * 0x2545F491U) |
         1U << 31;
}

class Notes {
public:
  /// Stands for the address of an argument or a result.
  static uint64_t addressOfMessage(uint32_t Key) { return 1ULL << 62 | Key; }

  /// Whether the kernel's threads have to ask the runtime about their blocks.
  static Global<uint8_t> &flagOf(uint32_t Kernel) {
    return entryFor(globalPointer<abi::ValueState>(__cudasan_context.ValueFlags)
                        ->MayHaveNotes,
                    Kernel);
  }

  static uint64_t keyOf(uint64_t Address, uint32_t Generation) {
    // Each thread has the same local addresses.
    const uint64_t Owner =
        Address >> 62 || spaceOf(Address) == abi::Space::Local
            ? threadNumber() + 1
            : 0;
    const uint64_t Block = mix(mix(0, gridId()), blockNumber());
    const uint64_t Key = mix(Block + (Owner << 32 | Generation), Address);
    return Key ^ Key >> 32;
  }

  explicit Notes(uint32_t Kernel)
      : Kernel(Kernel), Generation(generationIn(current(entry()))) {}

  bool exist() const { return Generation; }

  Notes beforeStart() const {
    Notes Hints = *this;
    Hints.Generation = 0;
    return Hints;
  }

  void start() {
    if (Generation)
      return;
    *static_cast<Global<volatile uint8_t> *>(&flagOf(Kernel)) = abi::HasNotes;
    const uint32_t New = add(valueState()->Generations, 1) | 1U << 31;
#pragma nounroll
    for (uint64_t Old = current(entry()); !(Generation = generationIn(Old));) {
      const uint64_t Own = uint64_t{blockStamp()} << 32 | New;
      if (__atomic_compare_exchange_n(&entry(), &Old, Own, false,
                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        Old = Own;
    }
  }

  void forget() {
    if (Generation)
      exchange(entry(), 0);
    Generation = 0;
  }

  /// The token of the byte at \p Address, over its unwritten bits, if it still
  /// holds \p Value. Without a generation, a note may be stale, and only hints
  /// at where Poison came from.
  uint32_t read(uint64_t Address, uint8_t Value) const {
    const uint64_t Key = __cudasan_key_of_note(Address, Generation);
    const uint64_t Note = current(entryFor(valueState()->Notes, Key));
    return Note >> 32 == tagOf(Key, Value) ? Note : 0;
  }

  void write(uint64_t Address, uint8_t Value, uint32_t Token,
             uint8_t Bits) const {
    const uint64_t Key = __cudasan_key_of_note(Address, Generation);
    auto &Note = entryFor(valueState()->Notes, Key);
    if (Bits || current(Note) >> 40 == Key >> 40)
      *static_cast<Global<volatile uint64_t> *>(&Note) =
          Bits ? tagOf(Key, Value) << 32 | (Token & ~SpareByte) | Bits : 0;
  }

private:
  static Global<uint64_t> &entry() {
    return entryFor(valueState()->Blocks, blockStamp());
  }
  static uint32_t generationIn(uint64_t Entry) {
    return Entry >> 32 == blockStamp() ? Entry : 0;
  }
  static uint64_t tagOf(uint64_t Key, uint8_t Value) {
    return Key >> 40 << 8 | Value;
  }

  uint32_t Kernel, Generation;
};

} // namespace cudasan::device

#endif
