// Decides what becomes of reports and other messages.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Reporter.h"

#include "report/Color.h"
#include "report/Shorten.h"
#include "report/Text.h"

#include <csignal>
#include <fmt/format.h>
#include <unistd.h>

namespace cudasan {
namespace {

std::string prefix() { return fmt::format("=={}==", getpid()); }

std::string asWarning(const std::string &Message) {
  return "WARNING: CudaSanitizer: " + Message + "\n";
}

} // namespace

std::optional<std::string> Reporter::start() {
  if (!Options.SuppressionsPath.empty())
    if (auto Error = Known.load(Options.SuppressionsPath))
      return Error;
  if (JsonLog.isOn())
    JsonLog.write(Lines.start(Known));
  return std::nullopt;
}

void Reporter::finish() const {
  if (!Options.PrintSuppressions || Known.entries().empty())
    return;
  std::string Text = "CudaSanitizer suppressions:\n";
  for (const Suppression &S : Known.entries())
    Text += fmt::format("  {} matched {}\n", S.describe(),
                        Matches.count(&S) ? counted(Matches.at(&S), "report")
                                          : "nothing");
  print(Text);
}

void Reporter::startAfresh() {
  Reported = 0;
  StoppedKernel = false;
  Matches.clear();
}

void Reporter::report(const Report &R) {
  if (R.Ended == Report::Ending::Kernel)
    StoppedKernel = true;
  const Bug B = bugOf(R);
  if (const auto By = Known.matching(B); !By.empty())
    return suppress(R, By);

  Report Shown = R;
  if (Options.GenSuppressions)
    Shown.Closing.push_back("suppress with " + suppressionFor(B));
  if (Process.Rank)
    Shown.Closing.push_back("reported by " + Process.describe());
  // The saved record comes first, since a launcher's pipe may keep us waiting.
  if (JsonLog.isOn())
    JsonLog.write(Lines.error(R, renderText(Shown, prefix())));
  TextLog.write(render(Shown));
  ++Reported;
  if (Options.AbortOnError) {
    // Our own handler would wait for the lock that the caller holds.
    signal(SIGABRT, SIG_DFL);
    abort();
  }
}

void Reporter::reportOnce(const Identity &Same,
                          FunctionRef<Report()> Diagnose) {
  if (!Identities.insert(Same).second)
    return;
  const Report R = Diagnose();
  // Unrolling and inlining give one line of source several addresses.
  std::string Site = nameOf(R.Kind) + R.Api;
  for (const Frame &F : R.Where)
    Site += "\n" + F.File + ":" + std::to_string(F.Line);
  if (Said.insert(Site).second)
    report(R);
}

void Reporter::reportOnce(const std::string &Mistake, const Report &R) {
  // One that is suppressed must not stand for the others.
  if (!Known.matching(bugOf(R)).empty() || Said.insert(Mistake).second)
    report(R);
}

void Reporter::warnOnce(const std::string &Subject,
                        const std::string &Message) {
  if (Said.insert(Subject).second)
    warn(Message);
}

void Reporter::suppress(const Report &R,
                        const std::vector<const Suppression *> &By) {
  for (const Suppression *S : By)
    ++Matches[S];
  if (JsonLog.isOn())
    JsonLog.write(Lines.suppressed(R, By));
  // The program cannot go on as if nothing had happened, and nor can checks.
  if (R.Ended == Report::Ending::Kernel)
    warn(describeSuppressedStop(bugOf(R), /*OnlyOfKernel=*/true));
  else if (R.Ended == Report::Ending::Process)
    reportLost(describeSuppressedStop(bugOf(R), /*OnlyOfKernel=*/false));
}

void Reporter::reportTotal(const Report &R) const {
  if (!Known.matching(bugOf(R)).empty())
    return;
  if (JsonLog.isOn())
    JsonLog.write(Lines.total(R));
  print(renderTotal(R));
}

void Reporter::reportLost(const std::string &Message) {
  if (JsonLog.isOn())
    JsonLog.write(Lines.failure(Message));
  print(asWarning(Message));
  ++Reported;
}

void Reporter::refuse(const std::string &Feature, const Stack &Where) const {
  if (JsonLog.isOn())
    JsonLog.write(Lines.failure("the CPU device does not support " + Feature));
  print(renderRefusal(Feature, Where));
}

void Reporter::warn(const std::string &Message) const {
  if (JsonLog.isOn())
    JsonLog.write(Lines.warning(Message));
  print(asWarning(Message));
}

void Reporter::print(const std::string &Text) const {
  std::string Whole = prefix() + Text;
  if (Process.Rank)
    Whole.insert(std::min(Whole.find('\n'), Whole.size()),
                 " (" + Process.describe() + ")");
  TextLog.write(painted(Whole));
}

std::string Reporter::render(const Report &R) const {
  return renderWithin(
      TextLog.isForwarded() ? Log::ForwardedPiece : std::string::npos, R,
      [&](const Report &Part) { return painted(renderText(Part, prefix())); });
}

std::string Reporter::painted(const std::string &Text) const {
  return wantsColor(Options.Color, TextLog.stream()) ? colored(Text) : Text;
}

} // namespace cudasan
