// Reads the fields that device code takes from its site table.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_FAULTS_FAULTTEXT_H
#define CUDASAN_RUNTIME_HOST_FAULTS_FAULTTEXT_H

#include "cudasan/ABI/Checkers.h"
#include "report/Report.h"

#include <string_view>

namespace cudasan {

/// See abi::Field.
struct FaultText {
  std::string Access, Argument, Space, Object, Name;
  unsigned Subscript = 0, Alignment = 0, Size = 0;
  std::optional<abi::Finding> Finding;
  /// Of a finding's second site.
  Stack Other;
  std::string OtherObject;
  Stack Where;
  std::optional<Report::Call> Allocated, Freed;

  static FaultText of(const abi::FaultRecord &Fault);
};

/// An access that a kernel makes through a pointer among its arguments, under
/// no condition but comparisons of indices and sizes.
struct ArgumentUse {
  unsigned Argument, Offset; ///< Of the pointer's bytes.
  Frame Where;
};

std::vector<ArgumentUse> readUses(std::string_view Fields);

} // namespace cudasan

#endif
