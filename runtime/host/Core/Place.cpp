// The object that a report sets a bad address against.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Place.h"

#include "host/Support/Symbolizer.h"

namespace cudasan {
namespace {

std::optional<Report::Call> described(const HostCall *Call) {
  if (!Call)
    return std::nullopt;
  return Report::Call{Call->Api, symbolize(*Call)};
}

} // namespace

void Place::describe(uint64_t Address, Report &R) const {
  R.Near = {Description, End - Begin, static_cast<int64_t>(Address - Begin),
            R.Near ? R.Near->Argument : ""};
  R.Allocated = described(AllocatedBy);
  R.Freed = described(FreedBy);
  if (!Note.empty())
    R.Notes.push_back({Note});
}

} // namespace cudasan
