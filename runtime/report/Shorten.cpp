// Makes a report fit a number of bytes.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Shorten.h"

#include "Names.h"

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

void shortenName(std::string &Name) {
  constexpr size_t Readable = 60, Longest = 200;
  if (Name.size() > Readable)
    Name = FunctionName(Name).bare().substr(0, Longest) + "(...)";
}

void dropLibraryFrames(Stack &Frames) {
  auto InLibrary = [](const Frame &F) { return F.InLibrary; };
  if (!std::all_of(Frames.begin(), Frames.end(), InLibrary))
    Frames.erase(std::remove_if(Frames.begin(), Frames.end(), InLibrary),
                 Frames.end());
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
  shortenName(R.Kernel);
  for (Stack *Frames : Stacks)
    for (Frame &F : *Frames)
      shortenName(F.Function);
  Text = Render(R);

  for (size_t Depth = 32; Depth && Text.size() > Limit; Depth /= 2) {
    for (Stack *Frames : Stacks) {
      dropLibraryFrames(*Frames);
      Frames->resize(std::min(Frames->size(), Depth));
    }
    Text = Render(R);
  }
  return Text;
}

} // namespace cudasan
