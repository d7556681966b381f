// Makes a report fit a number of bytes.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Shorten.h"

#include <algorithm>

namespace cudasan {
namespace {

std::vector<Stack *> stacksOf(Report &R) {
  std::vector<Stack *> Stacks = {&R.Where};
  auto AddEach = [&](auto &Holders) {
    for (auto &Holder : Holders)
      Stacks.push_back(&Holder.Frames);
  };
  AddEach(R.Waiting);
  AddEach(R.Notes);
  if (R.Other)
    Stacks.push_back(&R.Other->Frames);
  AddEach(R.Launches);
  for (std::optional<Report::Call> *Call : {&R.Freed, &R.Allocated})
    if (*Call)
      Stacks.push_back(&(*Call)->Frames);
  return Stacks;
}

/// Keeps \p Depth frames from the user's innermost outwards.
void dropOuterFrames(Stack &Frames, size_t Depth) {
  const auto Own = std::find_if(Frames.begin(), Frames.end(),
                                [](const Frame &F) { return !F.InLibrary; });
  if (static_cast<size_t>(Frames.end() - Own) > Depth)
    Frames.resize(Own - Frames.begin() + Depth);
}

} // namespace

std::string
renderWithin(size_t Limit, Report R,
             const std::function<std::string(const Report &)> &Render) {
  std::string Text = Render(R);
  if (Text.size() <= Limit)
    return Text;

  R.Notes.push_back({"shortened so that ranks cannot interleave; log_path and "
                     "json_path keep whole reports"});
  const std::vector<Stack *> Stacks = stacksOf(R);
  for (size_t Depth = 32; Depth && Text.size() > Limit; Depth /= 2) {
    for (Stack *Frames : Stacks)
      dropOuterFrames(*Frames, Depth);
    Text = Render(R);
  }
  return Text;
}

} // namespace cudasan
