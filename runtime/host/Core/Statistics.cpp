// The counts behind print_stats=1.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Statistics.h"

#include "report/Names.h"

#include <fmt/format.h>

namespace cudasan {
namespace {

std::string describe(const abi::KernelInfo &Kernel) {
  uint64_t Unchecked = 0;
  std::vector<std::string> Reasons;
  for (size_t I = 0; I < abi::UncheckedReasons; ++I)
    if (Kernel.Unchecked[I]) {
      Unchecked += Kernel.Unchecked[I];
      Reasons.push_back(
          fmt::format("{} {}", Kernel.Unchecked[I], abi::UncheckedNames[I]));
    }
  return fmt::format("{} checked, {} proven safe, {} unchecked{}",
                     Kernel.Checked, Kernel.ProvenSafe, Unchecked,
                     Unchecked ? fmt::format(" ({})", fmt::join(Reasons, ", "))
                               : "");
}

std::string describe(const Answer &Given) {
  if (Given.Is == Answer::Excluded)
    return "left out by the kernel filters";
  return (Given.Is == Answer::NoPTX ? "no PTX: " : "not checked: ") + Given.Why;
}

uint64_t total(const std::map<uint64_t, uint64_t> &ByContext) {
  uint64_t Sum = 0;
  for (const auto &[Context, Count] : ByContext)
    Sum += Count;
  return Sum;
}

} // namespace

std::string Statistics::render() const {
  std::string Text = "CudaSanitizer statistics:\n";
  for (const auto &[Name, Info] : Kernels) {
    const auto Why = Unlifted.find(Name);
    Text += fmt::format("  {}: {}\n", demangle(Name),
                        Why != Unlifted.end() ? describe(Why->second)
                        : Info                ? describe(*Info)
                                              : "not instrumented");
  }
  Text += fmt::format("  {} checks met memory of unknown bounds\n",
                      total(UnknownChecks));
  if (!ExcusedConflicts.empty())
    Text += fmt::format("  {} possible races went unchecked, since a hand-off "
                        "may have ordered them\n",
                        total(ExcusedConflicts));
  if (UnpaddedAllocations)
    Text += fmt::format(
        "  {} allocations went without padding, for want of memory\n",
        UnpaddedAllocations);
  if (UnjudgedOrders)
    Text += fmt::format("  {} uses looked unordered, but unchecked code may "
                        "have ordered them\n",
                        UnjudgedOrders);
  return Text;
}

} // namespace cudasan
