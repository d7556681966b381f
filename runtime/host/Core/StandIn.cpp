// Loads the checked copy of a kernel that was built without the sanitizer.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "StandIn.h"

#include "report/Names.h"

#include <set>

namespace cudasan {

/// Returns what went wrong, if anything.
static std::optional<std::string>
giveAddresses(Device &Gpu, void *Original, void *Copy,
              const std::vector<Answer::Import> &Imports) {
  std::set<uint64_t> Functions;
  for (const Answer::Import &Each : Imports) {
    const std::optional<ByteRange> Holder = Gpu.findVariable(Copy, Each.Holder);
    const std::optional<ByteRange> Variable =
        Gpu.findVariable(Original, Each.Name);
    if (!Holder || !Variable)
      return "the driver does not know its variable " + demangle(Each.Name);
    uint64_t Value = Variable->Begin;
    // If two functions had one address, a call might go to the wrong one.
    if (Each.IsWord &&
        (!Gpu.read(&Value, Variable->Begin + Each.Offset, sizeof Value) ||
         !Value || !Functions.insert(Value).second))
      return "the program has changed the pointer to a function in " +
             demangle(Each.Name);
    Gpu.write(Holder->Begin + (Each.IsWord ? 0 : Each.Offset), &Value,
              sizeof Value);
  }
  Gpu.finishWrites();
  return std::nullopt;
}

void *loadStandIn(Device &Gpu, void *Original, Answer &Given) {
  std::string Complaint;
  void *Copy = Gpu.loadModule(Given.Code, Complaint);
  const std::optional<std::string> Why =
      Copy ? giveAddresses(Gpu, Original, Copy, Given.Imports)
           : "the driver refuses its checked copy: " + Complaint;
  if (!Why)
    return Copy;
  if (Copy)
    Gpu.unloadModule(Copy);
  Given = {Answer::Refused, *Why};
  return nullptr;
}

} // namespace cudasan
