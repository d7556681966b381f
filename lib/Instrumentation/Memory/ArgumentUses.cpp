// Tells the host which pointer arguments a kernel uses, and under what guards.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Analysis/Guards.h"
#include "Analysis/PointerBase.h"
#include "Instrumentation/Core/KernelInfo.h"
#include "Instrumentation/Core/Marker.h"
#include "Instrumentation/Core/ScratchCopy.h"
#include "Instrumentation/Core/SourceFrames.h"
#include "Stages.h"

using namespace llvm;

namespace cudasan {
namespace {

std::string describeUse(KernelArgument Pointer, const Guard &Steps,
                        const SourceFrame &Where) {
  const auto Length = [](const auto &List) -> uint32_t { return List.size(); };
  return bytesOf(abi::UseHeader{Pointer.first, Pointer.second, Length(Steps),
                                Where.Line, Where.Column, Where.InLibrary,
                                Length(Where.Function), Length(Where.File),
                                Length(Where.Directory)}) +
         bytesOfEach(Steps) + Where.Function + Where.File + Where.Directory;
}

/// Whether one more guard for a pointer is worth the host's time.
bool addsTo(ArrayRef<Guard> Earlier, const Guard &New) {
  constexpr size_t MostGuards = 4;
  return (Earlier.size() < MostGuards || New.empty()) &&
         none_of(Earlier, [&](const Guard &Old) {
           return Old.empty() || bytesOfEach(Old) == bytesOfEach(New);
         });
}

} // namespace

void recordArgumentUses(Function &Kernel, FunctionAnalysisManager &Analyses,
                        ModuleState &State) {
  SmallVector<Instruction *> Accesses;
  SmallVector<KernelArgument> Pointers;
  for (const Marker M : Marker::allIn(Kernel))
    if (const auto Pointer = M.isBound() || !M.constantSize().value_or(0)
                                 ? std::nullopt
                                 : kernelArgumentBehind(M.pointer())) {
      Accesses.push_back(&M.call());
      Pointers.push_back(*Pointer);
    }
  if (Accesses.empty())
    return;

  // Unoptimised code keeps its indices in memory.
  std::optional<ScratchCopy> Simplified;
  if (Kernel.hasOptNone())
    Simplified.emplace(Kernel, Analyses, Accesses,
                       [](Function &) { return false; });
  Guards Finder(Simplified ? Simplified->function() : Kernel);
  DenseMap<KernelArgument, SmallVector<Guard, 0>> Recorded;
  for (const auto [Access, Pointer] : zip_equal(Accesses, Pointers)) {
    Instruction *At = Simplified ? Simplified->copyOf(*Access) : Access;
    const auto Steps = At ? Finder.of(*At->getParent()) : std::nullopt;
    if (!Steps || !addsTo(Recorded[Pointer], *Steps))
      continue;
    Recorded[Pointer].push_back(*Steps);
    State.Descriptions[Kernel.getName()].Uses.push_back(
        describeUse(Pointer, *Steps, ownFrameOf(*Access, State)));
  }
}

} // namespace cudasan
