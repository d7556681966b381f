// Turns what the device recorded into a report.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DiagnoseFault.h"

#include "DiagnoseFinding.h"
#include "DiagnoseGfortran.h"
#include "FaultText.h"
#include "host/Core/Diagnosis.h"
#include "host/Core/Subscript.h"
#include "report/Names.h"

#include <algorithm>
#include <fmt/format.h>

namespace cudasan {
namespace {

const char *nameOf(abi::Space Memory) {
  if (Memory == abi::Space::Shared)
    return "shared";
  return Memory == abi::Space::Local ? "local" : "global";
}

class FaultDiagnosis {
public:
  FaultDiagnosis(const abi::FaultRecord &Fault,
                 const AllocationTable &Allocations)
      : Fault(Fault), Allocations(Allocations), Text(FaultText::of(Fault)),
        Begin(std::min(Fault.Object.Begin, Fault.Object.End)),
        End(std::max(Fault.Object.Begin, Fault.Object.End)),
        IsDead(Fault.Object.End < Fault.Object.Begin) {}

  Report run(int Device, const std::string &Kernel) {
    R.BadAccess = {Text.Access,
                   Text.Space.empty() ? nameOf(Fault.Memory) : Text.Space,
                   Text.Size ? Text.Size : Fault.Size,
                   Fault.Thread,
                   Fault.Block,
                   Device};
    R.Where = Text.Where;
    R.Allocated = Text.Allocated;
    if (IsDead)
      R.Freed = Text.Freed;

    if (Text.Finding)
      diagnoseFinding(*Text.Finding, Fault, Text, Allocations, R);
    else if (!Text.GfortranMessage.empty())
      diagnoseGfortran(Fault, Text, Kernel, R);
    else if (Text.Access.empty())
      ofFree();
    else if (Text.Subscript)
      ofSubscript();
    else if (Text.Alignment)
      ofAlignment();
    else if (abi::isStaticRoot(Fault.Root))
      ofVariable();
    else if (abi::isHeapRoot(Fault.Root))
      ofHeapBlock();
    else
      ofAllocation();
    return std::move(R);
  }

private:
  void placeIn(const std::string &Description,
               const std::string &Argument = "") {
    R.Near = {
        Description, static_cast<uint64_t>(End - Begin),
        static_cast<int64_t>(static_cast<uint64_t>(Fault.Position) - Begin),
        Argument};
  }

  void ofFree() {
    R.Api = "free";
    R.Address = Fault.Position;
    if (abi::isHeapRoot(Fault.Root))
      ofHeapBlock();
    R.Kind = IsDead && Fault.Position == Begin ? ErrorKind::DoubleFree
                                               : ErrorKind::InvalidFree;
  }

  void ofSubscript() {
    std::string Array = Text.Object;
    if (Array.empty())
      Array = describeView(Fault.Name, Text.Name);
    R.Notes.push_back(
        {describeSubscript(Array, Text.Subscript, Fault.Position,
                           Fault.Object.Begin, Fault.Object.End - 1)});
    if (const Allocation *A = Allocations.containing(Fault.Subject))
      addHistory(*A, R);
  }

  void ofAlignment() {
    R.Kind = ErrorKind::Misaligned;
    if (!Text.Object.empty())
      return R.Notes.push_back({fmt::format(
          "the access is at offset {} of {}, and has to be aligned to {} bytes",
          Fault.Subject, Text.Object, Text.Alignment)});
    R.Address = Fault.Subject;
    R.Notes.push_back({fmt::format("{:#x} has to be aligned to {} bytes",
                                   *R.Address, Text.Alignment)});
    if (const Allocation *A = Allocations.containing(Fault.Subject)) {
      R.Near = {"allocation", A->Size,
                static_cast<int64_t>(*R.Address - A->Begin), ""};
      addHistory(*A, R);
    }
  }

  void ofVariable() {
    if (!Text.Object.empty())
      placeIn(Text.Object);
    if (!IsDead)
      return;
    R.Kind =
        Text.Allocated ? ErrorKind::UseAfterFree : ErrorKind::UseAfterScope;
    if (Text.Allocated)
      R.Notes.push_back({"cudasan::mark_dead has ended its life"});
    else
      R.Notes.push_back({R.Near ? "its scope has ended"
                                : "the access is to a variable of a function "
                                  "that has returned"});
  }

  void ofHeapBlock() {
    R.Kind = IsDead ? ErrorKind::UseAfterFree : ErrorKind::OutOfBounds;
    R.Address = Fault.Position;
    placeIn("block of the device heap");
  }

  void ofAllocation() {
    R.Address = Fault.Position;
    if (Begin == 0) {
      R.Kind = ErrorKind::WildPointer;
      return;
    }
    R.Kind = IsDead ? ErrorKind::UseAfterFree : ErrorKind::OutOfBounds;
    placeIn("allocation",
            Fault.Root < Begin || Fault.Root > End ? "" : Text.Argument);
    // Another allocation may have taken the addresses since.
    if (const Allocation *A = Allocations.containing(Begin);
        A && A->Begin == static_cast<uint64_t>(Begin) &&
        A->end() == static_cast<uint64_t>(End)) {
      addHistory(*A, R);
      // It may have been freed since, by a program that ignored the error.
      if (!IsDead)
        R.Freed.reset();
    }
  }

  const abi::FaultRecord &Fault;
  const AllocationTable &Allocations;
  const FaultText Text;
  const int64_t Begin, End;
  const bool IsDead;
  Report R;
};

} // namespace

Report diagnoseFault(const abi::FaultRecord &Fault, int Device,
                     const AllocationTable &Allocations,
                     const std::vector<LaunchRecord> &Suspects) {
  Report R =
      FaultDiagnosis(Fault, Allocations)
          .run(Device, Suspects.empty() ? "??" : *Suspects.front().Kernel);
  addLaunches(Fault, Suspects, R);
  return R;
}

void addLaunches(const abi::FaultRecord &Fault,
                 const std::vector<LaunchRecord> &Suspects, Report &R) {
  constexpr size_t MostShown = 4;
  if (Suspects.empty()) {
    R.Kernel = R.Where.empty() ? "" : R.Where.back().Function;
    return;
  }
  R.Kernel = demangle(*Suspects.front().Kernel);
  for (const LaunchRecord &Launch : Suspects)
    if (R.Launches.size() < MostShown)
      R.Launches.push_back({Fault.GridSize, Fault.BlockSize,
                            launchStack(*Launch.Kernel, *Launch.LaunchedBy)});
}

} // namespace cudasan
