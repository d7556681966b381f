// Raises a context's stack and heap limits by what the checks add.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DeviceLimits.h"

#include <algorithm>
#include <utility>

namespace cudasan {

void DeviceLimits::meet(Needs More) {
  const std::lock_guard Held(Mutex);
  if (const unsigned Growth = std::max(Met.StackGrowth, More.StackGrowth))
    growStack(Growth);
  Met.TracksHeap |= More.TracksHeap;
  if (Met.TracksHeap && HeapState)
    trackHeap();
}

void DeviceLimits::growStack(unsigned Growth) {
  // The frames that do not recur have grown too, by several KiB at -O0, and the
  // limit has to cover those as well. The odd size keeps the result apart from
  // any round limit that unchecked code may set, which would go unnoticed.
  constexpr size_t ForOtherFrames = 8240, LeastAdded = 512;
  const size_t Now = Gpu->limit(DeviceLimit::Stack);
  if (std::exchange(Met.StackGrowth, Growth) == Growth && Now == Stack.Raised)
    return;
  if (Now != Stack.Raised)
    Stack.Programs = Now;
  for (size_t Added = Stack.Programs * (Growth - 1) + ForOtherFrames;
       Added >= LeastAdded && Stack.Programs + Added > Now;
       Added -= Added / 4) {
    Gpu->setLimit(DeviceLimit::Stack, Stack.Programs + Added);
    if (Gpu->limit(DeviceLimit::Stack) != Now)
      break;
  }
  Stack.Raised = Gpu->limit(DeviceLimit::Stack);
}

/// Enlarges the heap by what the blocks' records and their quarantine may take.
/// CUDA fixes the limit at the first launch that uses the heap, so while it can
/// change, there is no block to lose track of.
void DeviceLimits::trackHeap() {
  constexpr size_t Growth = 3, MostAdded = 64 << 20, MostCells = 4 << 20;
  const size_t Now = Gpu->limit(DeviceLimit::Heap);
  if (Now == Heap.Raised)
    return;
  Gpu->setLimit(DeviceLimit::Heap, Now + std::min(Growth * Now, MostAdded));
  Heap = {Now, Gpu->limit(DeviceLimit::Heap)};

  abi::HeapState State = {};
  State.CellCount = std::min(Heap.Raised >> abi::HeapCellShift, MostCells);
  const size_t Bytes = State.CellCount * sizeof(uint64_t);
  const auto Added = static_cast<int64_t>(Heap.Raised - Now);
  State.Cells = Added > 0 ? Gpu->allocate(Bytes) : 0;
  State.RoomForQuarantine = Added / 4;
  State.RoomForBlocks = Added - State.RoomForQuarantine;
  if (State.Cells)
    Gpu->fill(State.Cells, Bytes, 0);
  Gpu->write(HeapState, &State, sizeof State);
  Gpu->finishWrites();
  if (const uint64_t Old = std::exchange(HeapCells, State.Cells))
    Gpu->release(Old, MemoryKind::Device);
}

void DeviceLimits::stopTrackingHeap() {
  const std::lock_guard Held(Mutex);
  if (const uint64_t State = std::exchange(HeapState, 0))
    Gpu->fill(State + offsetof(abi::HeapState, Cells), sizeof(uint64_t), 0);
  Gpu->finishWrites();
}

void DeviceLimits::wasSet(DeviceLimit Which) {
  {
    const std::lock_guard Held(Mutex);
    (Which == DeviceLimit::Stack ? Stack : Heap) = {};
  }
  meet({});
}

size_t DeviceLimits::asProgramSetIt(DeviceLimit Which, size_t Actual) {
  const std::lock_guard Held(Mutex);
  const Limit &Asked = Which == DeviceLimit::Stack ? Stack : Heap;
  return Actual == Asked.Raised ? Asked.Programs : Actual;
}

void DeviceLimits::giveMemoryBack() {
  const std::lock_guard Held(Mutex);
  if (Stack.Raised &&
      Gpu->limit(DeviceLimit::Stack) == std::exchange(Stack.Raised, 0))
    Gpu->setLimit(DeviceLimit::Stack, Stack.Programs);
}

} // namespace cudasan
