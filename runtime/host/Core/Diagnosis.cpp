// The parts of reports that several checks fill in alike.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Diagnosis.h"

#include "host/Support/Symbolizer.h"

namespace cudasan {

void addHistory(const Allocation &A, Report &R) {
  R.Allocated = {A.AllocatedBy->Api, symbolize(*A.AllocatedBy)};
  if (A.FreedBy)
    R.Freed = {A.FreedBy->Api, symbolize(*A.FreedBy)};
}

Report diagnoseCall(ErrorKind Kind, const HostCall &Call, uint64_t Address,
                    const Allocation *Near) {
  Report R;
  R.Kind = Kind;
  R.Api = Call.Api;
  R.Where = symbolize(Call);
  R.Address = Address;
  if (Near) {
    R.Near = {"allocation", Near->Size,
              static_cast<int64_t>(Address - Near->Begin), ""};
    addHistory(*Near, R);
  }
  return R;
}

/// Line tables give an inlined stub the bare name of its kernel.
Stack launchStack(const std::string &Kernel, const HostCall &Launch) {
  Stack Frames = symbolize(Launch);
  if (Frames.size() < 2 || Frames[0].Function.back() == ')')
    return Frames;
  const std::string Bare =
      Frames[0].Function.substr(0, Frames[0].Function.find('<'));
  if (Kernel == Bare ||
      Kernel.find(std::to_string(Bare.size()) + Bare) != std::string::npos)
    Frames.erase(Frames.begin());
  return Frames;
}

} // namespace cudasan
