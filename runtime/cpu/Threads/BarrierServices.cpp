// Barriers of blocks and clusters, and barrier objects in shared memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Block.h"
#include "cudasan/ABI/CPUServices.h"

#include <cstring>

using namespace cudasan::cpu;

namespace {

struct BarrierObject {
  uint64_t Pending : 20;
  uint64_t Expected : 20;
  int64_t Bytes : 23;
  uint64_t Parity : 1;
};
static_assert(sizeof(BarrierObject) == sizeof(uint64_t));

BarrierObject load(const uint64_t *Object) {
  BarrierObject State;
  std::memcpy(&State, Object, sizeof State);
  return State;
}

void store(BarrierObject State, uint64_t *Object) {
  std::memcpy(Object, &State, sizeof State);
}

} // namespace

CUDASAN_CPU_SERVICE(uint64_t, barrier, uint32_t Id, uint32_t Count,
                    uint32_t Predicate) {
  return Block::enteredBy(Running, Thread).waitAtBarrier(Id, Count, Predicate);
}

CUDASAN_CPU_SERVICE(void, barrier_arrive, uint32_t Id, uint32_t Count) {
  Block::enteredBy(Running, Thread).arriveAtBarrier(Id, Count);
}

// In a launch without clusters, ptxas drops the arrival, and makes the wait a
// __syncthreads. It then meets the __syncthreads of other warps.
CUDASAN_CPU_SERVICE(void, cluster_arrive) {
  if (Block &Own = Block::enteredBy(Running, Thread); Own.IsInExplicitCluster)
    Own.arriveAtCluster();
}

CUDASAN_CPU_SERVICE(void, cluster_wait) {
  if (Block &Own = Block::enteredBy(Running, Thread); Own.IsInExplicitCluster)
    Own.waitForCluster();
  else
    Own.waitAtBarrier(0, 0, false);
}

CUDASAN_CPU_SERVICE(void, mbarrier_init, uint64_t *Object, uint32_t Count) {
  Block::enteredBy(Running, Thread).noteProgress();
  store({Count, Count, 0, 0}, Object);
}

CUDASAN_CPU_SERVICE(uint64_t, mbarrier_update, uint64_t *Object, int32_t Bytes,
                    uint32_t Dropped, int32_t Arrivals) {
  Block::enteredBy(Running, Thread).noteProgress();
  const uint64_t Before = *Object;
  BarrierObject State = load(Object);
  State.Bytes += Bytes;
  State.Expected -= Dropped;
  State.Pending -= Arrivals;
  if (!State.Pending && !State.Bytes) {
    State.Parity ^= 1;
    State.Pending = State.Expected;
  }
  store(State, Object);
  return Before;
}

CUDASAN_CPU_SERVICE(uint32_t, mbarrier_test, uint64_t *Object,
                    uint32_t Parity) {
  auto IsOver = [&] { return load(Object).Parity != (Parity & 1); };
  if (!IsOver())
    Block::enteredBy(Running, Thread).yieldAtClosedBarrier();
  return IsOver();
}
