// Renders a report for people.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Report.h"

#include "Fold.h"
#include "Text.h"

#include <filesystem>
#include <fmt/format.h>
#include <fstream>
#include <utility>

namespace cudasan {
namespace {

std::string triple(abi::Dim3 D) {
  return fmt::format("({},{},{})", D.X, D.Y, D.Z);
}

std::string foldedRun(std::string_view Verb, const ShownFrame &Run) {
  return fmt::format("{}{}{} ({})\n", FoldIndent, Verb, Run.Function,
                     counted(Run.Folded, FoldNoun));
}

std::string stack(const Stack &Frames) {
  std::string Text, Called;
  size_t Number = 0;
  for (const ShownFrame &F : foldStack(Frames))
    if (!F.Folded)
      Text += fmt::format("    #{} {} {}\n{}", Number++, F.Function,
                          location(F), std::exchange(Called, ""));
    else if (Number)
      Text += foldedRun(FoldThrough, F);
    else
      Called = foldedRun(FoldCalled, F);
  return Text;
}

std::string sourceLine(const Frame &F) {
  // A longer one is a generator's, and would bury the report.
  constexpr size_t LongestLine = 500;
  std::ifstream File(std::filesystem::path(F.Directory) / F.File);
  std::string Line;
  for (unsigned I = 0; I < F.Line; ++I)
    if (!std::getline(File, Line))
      return "";
  Line.erase(Line.find_last_not_of(" \t\r") + 1);
  if (Line.empty() || Line.size() > LongestLine || F.Column > Line.size())
    return "";

  std::string Text = fmt::format("{:7} | {}\n", F.Line, Line);
  if (!F.Column)
    return Text;
  // Tabs stay tabs, and a UTF-8 character takes one column.
  Text += "        | ";
  for (const char C : Line.substr(0, F.Column - 1))
    if ((C & 0xC0) != 0x80)
      Text += C == '\t' ? '\t' : ' ';
  return Text + "^\n";
}

std::string waiters(const Report::Waiters &W) {
  return W.Count == 1 ? fmt::format("thread {} waits at {}",
                                    triple(W.FirstThread), W.For)
                      : fmt::format("{} threads from thread {} wait at {}",
                                    W.Count, triple(W.FirstThread), W.For);
}

std::string thread(const Report::Access &A) {
  return fmt::format("  by thread {} of block {}, device {}\n",
                     triple(A.Thread), triple(A.Block), A.Device);
}

/// `scale<float>`, from `void scale<float>(float*)`.
std::string nameAsLaunched(std::string Kernel) {
  int Depth = 0;
  size_t End = Kernel.size();
  while (End && (Depth += (Kernel[End - 1] == ')') - (Kernel[End - 1] == '(')))
    --End;
  if (End && End < Kernel.size())
    Kernel.erase(End - 1);
  return Kernel.rfind("void ", 0) == 0 ? Kernel.substr(5) : Kernel;
}

std::string launch(const Report &R, const Report::Launch &L) {
  return fmt::format("kernel {}<<<{}, {}>>>",
                     foldName(nameAsLaunched(R.Kernel)), triple(L.Grid),
                     triple(L.Block));
}

std::string headline(const Report &R) {
  if (R.Kind == ErrorKind::ApiError)
    return R.Launches.empty() ? R.Problem + "\n"
                              : fmt::format("{}\n  for {}\n", R.Problem,
                                            launch(R, R.Launches.front()));
  if (!R.Waiting.empty())
    return fmt::format("can never complete in block {}\n  {}\n",
                       triple(R.Waiting[0].Block), waiters(R.Waiting[0]));
  if (!R.Problem.empty())
    return R.Problem + "\n" + (R.BadAccess ? thread(*R.BadAccess) : "");
  if (const auto &A = R.BadAccess; A && A->Operation.empty())
    return fmt::format("of {:#x} by {}\n{}", R.Address.value_or(0), R.Api,
                       thread(*A));
  if (const auto &A = R.BadAccess; A && !R.Api.empty())
    return fmt::format("{} of size {} in {} memory\n  by {}\n", A->Operation,
                       A->Size, A->Space, R.Api);
  if (const auto &A = R.BadAccess)
    return fmt::format("{} of size {} in {} memory\n{}", A->Operation, A->Size,
                       A->Space, thread(*A));
  if (R.Leak)
    return fmt::format("of {} in {} by {}\n", counted(R.Leak->Bytes, "byte"),
                       counted(R.Leak->Allocations, "allocation"), R.Api);
  return fmt::format("of {:#x} by {}\n", R.Address.value_or(0), R.Api);
}

std::string relation(const Report &R, const Report::Object &Near) {
  const auto Offset = static_cast<uint64_t>(Near.Offset);
  std::string Text =
      R.Address ? fmt::format("{:#x}", *R.Address) : "the access";
  if (Near.Offset < 0)
    Text += fmt::format(" is {} bytes before", -Offset);
  else if (Offset >= Near.Size)
    Text += fmt::format(" is {} bytes after", Offset - Near.Size);
  else
    Text += fmt::format(" is {} bytes inside", Offset);
  Text += fmt::format(" the {}-byte {}", Near.Size, Near.Description);
  if (!Near.Argument.empty())
    Text += fmt::format(" that argument '{}' points into", Near.Argument);

  const auto Element = static_cast<int64_t>(
      R.BadAccess && R.Api.empty() ? R.BadAccess->Size : 0);
  if (Element > 0 && Near.Size % Element == 0 && Near.Offset % Element == 0)
    Text += fmt::format(" (element {} of {})", Near.Offset / Element,
                        Near.Size / Element);
  return Text + "\n";
}

std::string wildAddress(uint64_t Address) {
  if (Address < abi::NullLimit)
    return fmt::format("{0:#x} is {0} bytes after a null pointer\n", Address);
  if (-Address < abi::NullLimit)
    return fmt::format("{:#x} is {} bytes before a null pointer\n", Address,
                       -Address);
  return fmt::format("{:#x} is not in memory that the device can reach: it may "
                     "be the host's, or long freed\n",
                     Address);
}

std::string object(const Report &R) {
  if (R.Near)
    return relation(R, *R.Near);
  if (!R.Address || !R.Notes.empty())
    return "";
  return R.Kind == ErrorKind::WildPointer
             ? wildAddress(*R.Address)
             : fmt::format("{:#x} is not the start of a live allocation\n",
                           *R.Address);
}

std::string repeats(const Report &R) {
  if (R.Kind == ErrorKind::ApiError)
    return R.Count > 1
               ? fmt::format("this launch has failed {} times\n", R.Count)
               : "";
  if (!R.Count)
    return "";
  return fmt::format("this site has failed {}; the kernel went on{}\n",
                     counted(R.Count, "time"), R.WentOn ? "" : " without it");
}

std::string launches(const Report &R) {
  // A failed launch is the error itself: its shape and stack come first.
  if (R.Kind == ErrorKind::ApiError)
    return "";
  std::string Text;
  for (const Report::Launch &L : R.Launches)
    Text += Text.empty()
                ? launch(R, L) + " launched at:\n" + stack(L.Frames)
                : "or, by an earlier launch that looks the same, at:\n" +
                      stack(L.Frames);
  return Text;
}

} // namespace

const char *nameOf(ErrorKind Kind) {
  constexpr const char *Names[] = {
#define CUDASAN_KIND(Enumerator, Name, Meaning) Name,
#include "Kinds.inc"
#undef CUDASAN_KIND
  };
  return Names[static_cast<size_t>(Kind)];
}

Bug bugOf(const Report &R) {
  Bug B = {nameOf(R.Kind), {R.Where}, R.Kernel};
  for (size_t I = 1; I < R.Waiting.size(); ++I)
    B.Sites.push_back(R.Waiting[I].Frames);
  if (R.Other)
    B.Sites.push_back(R.Other->Frames);
  return B;
}

std::string renderText(const Report &R, const std::string &Prefix) {
  const Frame Culprit = culprit(R.Where);
  std::string Text =
      fmt::format("{}ERROR: CudaSanitizer: {} {}{}{}{}", Prefix, nameOf(R.Kind),
                  headline(R), stack(R.Where), sourceLine(Culprit), object(R));
  for (size_t I = 1; I < R.Waiting.size(); ++I)
    Text += fmt::format("while {}:\n{}", waiters(R.Waiting[I]),
                        stack(R.Waiting[I].Frames));
  if (R.Other)
    Text +=
        fmt::format("while {}:\n{}{}", R.Other->Text, stack(R.Other->Frames),
                    sourceLine(culprit(R.Other->Frames)));
  for (const Report::Note &N : R.Notes)
    Text += fmt::format("{}{}\n{}", N.Text, N.Frames.empty() ? "" : ":",
                        stack(N.Frames));
  Text += repeats(R);
  if (R.Freed)
    Text += fmt::format("freed by {} at:\n{}", R.Freed->Api,
                        stack(R.Freed->Frames));
  if (R.Allocated)
    Text += fmt::format("allocated by {} at:\n{}", R.Allocated->Api,
                        stack(R.Allocated->Frames));
  Text += launches(R);
  for (const std::string &Line : R.Closing)
    Text += Line + "\n";
  return Text +
         fmt::format("SUMMARY: CudaSanitizer: {} {} in {}\n", nameOf(R.Kind),
                     location(Culprit),
                     foldName(R.Kernel.empty() ? Culprit.Function : R.Kernel));
}

std::string renderTotal(const Report &R) {
  return fmt::format("CudaSanitizer: the {} at {} happened {} in all\n",
                     nameOf(R.Kind), location(culprit(R.Where)),
                     counted(R.Count, "time"));
}

std::string renderRefusal(const std::string &Feature, const Stack &Where) {
  return fmt::format(
      "FATAL: CudaSanitizer: the CPU device does not support {}\n{}{}Build "
      "without -fsanitize-cuda-device=cpu, and run on a GPU.\n",
      Feature, stack(Where), sourceLine(culprit(Where)));
}

} // namespace cudasan
