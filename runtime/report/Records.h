// The lines of a JSON log. See docs/ci.md.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_REPORT_RECORDS_H
#define CUDASAN_RUNTIME_REPORT_RECORDS_H

#include "Origin.h"
#include "Report.h"
#include "Suppressions.h"

namespace cudasan {

/// Adding a field or a type of record keeps the version.
constexpr unsigned LogVersion = 1;

/// Each function returns one line.
struct Records {
  Origin Process;

  std::string start(const Suppressions &Known) const;
  std::string error(const Report &R, const std::string &Text) const;
  std::string suppressed(const Report &R,
                         const std::vector<const Suppression *> &By) const;
  std::string total(const Report &R) const;
  std::string warning(const std::string &Text) const;
  /// Something other than a report that makes the run fail.
  std::string failure(const std::string &Text) const;
};

} // namespace cudasan

#endif
