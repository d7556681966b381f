// Keeps track of the blocks of the device heap.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_HEAP_H
#define CUDASAN_RUNTIME_DEVICE_HEAP_H

#include "Hardware.h"

extern "C" {
void *malloc(size_t Size);

void free(void *Pointer);
}

namespace cudasan::device {

/// Blocks are tracked and quarantined only within the room that the host has
/// added to the heap, so that every allocation that fitted before still does.
class Heap {
public:
  using Block = Global<abi::HeapBlock>;

  explicit Heap(Global<abi::DeviceState> *Device)
      : State(Device && Device->Heap.Cells ? &Device->Heap : nullptr) {}

  void *allocate(uint64_t Size, uint64_t Site) {
    if (!State || !Size || Size >> 48)
      return malloc(Size);
    const uint64_t Rounded = (Size + 15) & ~uint64_t{15};
    void *Pointer = add(State->RoomForBlocks, -overhead(Size)) >= overhead(Size)
                        ? malloc(Rounded + sizeof(abi::HeapBlock))
                        : nullptr;
    if (!Pointer) {
      add(State->RoomForBlocks, overhead(Size));
      return malloc(Size);
    }
    const auto Begin = reinterpret_cast<int64_t>(Pointer);
    Block *New = globalPointer<abi::HeapBlock>(Begin + Rounded);
    New->Begin = Begin;
    New->End = Begin + static_cast<int64_t>(Size);
    New->AllocatedAt = Site;
    New->FreedAt = 0;
    setCells(New, reinterpret_cast<uint64_t>(New));
    return Pointer;
  }

  /// The block, live or in quarantine, that holds \p Address or ends there.
  Block *find(int64_t Address) const {
    const uint64_t Entry = State ? current(cell(Address)) : 0;
    Block *Found = globalPointer<abi::HeapBlock>(Entry);
    return Entry && Address >= current(Found->Begin) &&
                   static_cast<uint64_t>(Address) <
                       Entry + sizeof(abi::HeapBlock)
               ? Found
               : nullptr;
  }

  static Origin originOf(Block *B) {
    const int64_t Begin = current(B->Begin), End = current(B->End);
    const auto Root =
        static_cast<int64_t>(abi::HeapRootTag | reinterpret_cast<uint64_t>(B));
    return current(B->FreedAt) ? Origin{End, Begin, Root}
                               : Origin{Begin, End, Root};
  }

  /// Holds \p Freed back, in place of the oldest blocks.
  void quarantine(Block *Freed) {
    constexpr uint32_t Places = sizeof State->Quarantine / sizeof(uint64_t);
    add(State->RoomForQuarantine, -footprint(Freed));
    const uint32_t Place = add(State->Frees, 1);
    release(exchange(State->Quarantine[Place % Places],
                     reinterpret_cast<uint64_t>(Freed)));
#pragma nounroll
    for (uint32_t Age = 1;
         Age <= Places && current(State->RoomForQuarantine) < 0; ++Age)
      release(exchange(State->Quarantine[(Place + Age) % Places], 0));
  }

private:
  // The driver's size classes may double a small block.
  static int64_t overhead(uint64_t Size) {
    return static_cast<int64_t>(Size < 4096 ? Size : 4096) + 128;
  }
  static int64_t footprint(Block *B) {
    return 2 * (current(B->End) - current(B->Begin));
  }

  Global<uint64_t> &cell(uint64_t Address) const {
    return globalPointer<uint64_t>(
        State->Cells)[static_cast<uint32_t>(Address >> abi::HeapCellShift) %
                      State->CellCount];
  }

  void setCells(Block *B, uint64_t Entry) {
    constexpr uint64_t CellSize = 1U << abi::HeapCellShift;
#pragma nounroll
    for (uint64_t At = current(B->Begin) & -CellSize;
         At <= reinterpret_cast<uint64_t>(B); At += CellSize)
      cell(At) = Entry;
    __nvvm_membar_gl();
  }

  void release(uint64_t Entry) {
    if (!Entry)
      return;
    Block *Old = globalPointer<abi::HeapBlock>(Entry);
    const int64_t Begin = current(Old->Begin), Bytes = footprint(Old),
                  Added = overhead(current(Old->End) - Begin);
    setCells(Old, 0);
    free(reinterpret_cast<void *>(Begin));
    add(State->RoomForQuarantine, Bytes);
    add(State->RoomForBlocks, Added);
  }

  Global<abi::HeapState> *State;
};

} // namespace cudasan::device

#endif
