// Decides what becomes of reports and other messages.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_SUPPORT_REPORTER_H
#define CUDASAN_RUNTIME_HOST_SUPPORT_REPORTER_H

#include "FunctionRef.h"
#include "Options.h"
#include "report/Log.h"
#include "report/Records.h"

#include <atomic>
#include <map>
#include <set>

namespace cudasan {

class Reporter {
public:
  explicit Reporter(const RuntimeOptions &Options) : Options(Options) {}

  /// Reads the suppressions and opens the JSON log. Returns what is wrong, if
  /// anything.
  std::optional<std::string> start();
  /// Tells how the suppressions were used, if the options ask for that.
  void finish() const;

  void report(const Report &R);
  /// What tells errors apart before their stacks are symbolised: interned calls
  /// and the like.
  using Identity =
      std::tuple<ErrorKind, const void *, const void *, const void *>;
  /// Unless an error with this identity, or of this kind with the same source
  /// lines, has been reported. So a loop of bad calls stays quick.
  void reportOnce(const Identity &Same, FunctionRef<Report()> Diagnose);
  /// Unless there has been a report of the same \p Mistake.
  void reportOnce(const std::string &Mistake, const Report &R);
  /// For a site that has failed again since its report.
  void reportTotal(const Report &R) const;
  /// Warns of errors that can get no report, and so no suppression either.
  void reportLost(const std::string &Message);
  void refuse(const std::string &Feature, const Stack &Where) const;
  void warn(const std::string &Message) const;
  /// Unless there has been a warning about \p Subject.
  void warnOnce(const std::string &Subject, const std::string &Message);
  /// Prints \p Text after the process's prefix.
  void print(const std::string &Text) const;

  bool hasReported() const { return Reported; }
  unsigned countOfReports() const { return Reported; }
  /// Whether an error has stopped a kernel, even a suppressed one.
  bool hasStoppedKernel() const { return StoppedKernel; }
  /// A child does not answer for its parent's errors.
  void startAfresh();

private:
  void suppress(const Report &R, const std::vector<const Suppression *> &By);
  std::string render(const Report &R) const;
  std::string painted(const std::string &Text) const;

  const RuntimeOptions &Options;
  const Origin Process = Origin::ofThisProcess();
  const Log TextLog{Options.LogPath, Process};
  const Log JsonLog{Options.JsonPath, Process};
  const Records Lines{Process};
  Suppressions Known;
  std::map<const Suppression *, uint64_t> Matches;
  std::set<Identity> Identities;
  /// The sites of reports, and the subjects of warnings.
  std::set<std::string> Said;
  std::atomic<unsigned> Reported = 0;
  std::atomic<bool> StoppedKernel = false;
};

} // namespace cudasan

#endif
