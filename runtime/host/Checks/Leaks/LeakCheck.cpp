// Finds the allocations that the program never frees.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LeakCheck.h"

#include "host/Support/Symbolizer.h"

namespace cudasan {

void LeakCheck::forgetUnseenFrees() {
  if (!Process.Options.DetectLeaks)
    return;
  const AllocationTable &All = Process.Objects.allocations();
  for (auto Next = All.begin(); Next != All.end();)
    if (const Allocation &A = *(Next++)->second;
        A.isLive() && Process.Contexts.at(A.Owner).Gpu->isAlive())
      Process.forgetIfReplaced(A.Begin);
}

/// Libraries keep memory for good that no call of the program's can free.
void LeakCheck::contextEnded(ContextId Id) {
  if (Process.Options.DetectLeaks)
    for (const auto &[Begin, A] : Process.Objects.allocations())
      if (A->Owner == Id && A->isProgramsToFree() && A->isLive() &&
          !A->IsOfLibrary)
        Leaked[Begin] = {A->Size, A->AllocatedBy};
}

void LeakCheck::report() {
  for (const auto &[Id, C] : Process.Contexts)
    contextEnded(Id);
  std::map<const HostCall *, Report::Leaked> ByCall;
  for (const auto &[Begin, Block] : Leaked) {
    ByCall[Block.second].Bytes += Block.first;
    ++ByCall[Block.second].Allocations;
  }

  // Unrolling and inlining give one line of source several addresses.
  std::map<std::string, Report> BySource;
  for (const auto &[Call, Total] : ByCall) {
    const Stack Frames = symbolize(*Call);
    std::string Source = Call->Api;
    for (const Frame &F : Frames)
      Source += "\n" + F.File + ":" + std::to_string(F.Line);
    Report &R = BySource[Source];
    R.Kind = ErrorKind::Leak;
    R.Api = Call->Api;
    R.Where = Frames;
    const Report::Leaked Before = R.Leak.value_or(Report::Leaked{0, 0});
    R.Leak = {Before.Bytes + Total.Bytes,
              Before.Allocations + Total.Allocations};
  }

  std::multimap<uint64_t, const Report *, std::greater<>> BySize;
  for (const auto &[Source, R] : BySource)
    BySize.emplace(R.Leak->Bytes, &R);
  for (const auto &[Bytes, R] : BySize)
    Process.Output.report(*R);
}

} // namespace cudasan
