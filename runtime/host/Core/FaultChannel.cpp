// The records through which one context's kernels tell of their faults.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "FaultChannel.h"

#include <utility>

namespace cudasan {
namespace {

bool isComplete(const abi::FaultRecord &Fault) {
  return __atomic_load_n(&Fault.Complete, __ATOMIC_ACQUIRE) != 0;
}

uint64_t countOf(const abi::FaultRecord &Fault,
                 const abi::RecoveryState &State) {
  return State.Counts[(Fault.Complete - 1) % abi::MostRecoveredSites];
}

} // namespace

FaultChannel::FaultChannel(Device &Gpu)
    : Gpu(Gpu), Records(std::make_unique<Mapped<abi::FaultRecords>>()),
      Address(Gpu.mapHostMemory(Records.get(), sizeof *Records)) {}

void FaultChannel::enableRecovery(uint64_t State) {
  if (Recoveries)
    return;
  Recoveries = std::make_unique<Mapped<RecoveryRecords>>();
  RecoveryAddress = State;
  // If it is 0, kernels stop at their first fault.
  const uint64_t OnDevice =
      Gpu.mapHostMemory(Recoveries.get(), sizeof *Recoveries);
  Gpu.write(State + offsetof(abi::RecoveryState, Records), &OnDevice,
            sizeof OnDevice);
}

const abi::FaultRecord *FaultChannel::findFatal() const {
  if (isComplete(Records->Fatal))
    return &Records->Fatal;
  // Something else may have stopped the kernel while it probed a good address.
  for (const abi::FaultRecord &Note : Records->Notes)
    if (isComplete(Note) && Gpu.isAlive() && Gpu.hasFaulted() &&
        isComplete(Note) && !Gpu.allocationId(Note.Position))
      return &Note;
  return nullptr;
}

const abi::FaultRecord *FaultChannel::takeFatal() {
  const abi::FaultRecord *Fault = IsFatalTaken ? nullptr : findFatal();
  IsFatalTaken |= Fault != nullptr;
  return Fault;
}

size_t FaultChannel::completeSites() const {
  size_t Count = Taken.size();
  while (Recoveries && Count < Recoveries->size() &&
         isComplete((*Recoveries)[Count]))
    ++Count;
  return Count;
}

bool FaultChannel::hasDueSites(Moment When) {
  if (completeSites() == Taken.size())
    return false;
  const auto Now = std::chrono::steady_clock::now();
  PendingSince = PendingSince.value_or(Now);
  return When != Moment::Running || Now - *PendingSince >= CountingTime ||
         !Gpu.isAlive() || findFatal();
}

std::function<FaultChannel::Counts()>
FaultChannel::countReader(std::shared_ptr<Device> Shared) const {
  return [Shared = std::move(Shared), From = RecoveryAddress,
          None = withoutCounts()] {
    Counts Read = None;
    return Shared->read(&Read.State, From, sizeof Read.State) ? Read : None;
  };
}

std::vector<FaultChannel::Recovered>
FaultChannel::takeRecovered(const Counts &Read) {
  PendingSince.reset();
  const size_t Known = Taken.size();
  while (Taken.size() < Read.Sites) {
    const abi::FaultRecord &Fault = (*Recoveries)[Taken.size()];
    Taken.push_back({&Fault, countOf(Fault, Read.State)});
  }
  return {Taken.begin() + Known, Taken.end()};
}

FaultChannel::Totals FaultChannel::takeTotals(const Counts &Read) {
  const abi::RecoveryState &State = Read.State;
  Totals Result;
  for (Recovered &Site : Taken)
    if (const uint64_t Count = countOf(*Site.Fault, State);
        Count > Site.Count) {
      Site.Count = Count;
      Result.Again.push_back(Site);
    }
  if (State.Unrecorded > Unrecorded)
    Result.Unrecorded = Unrecorded = State.Unrecorded;
  return Result;
}

} // namespace cudasan
