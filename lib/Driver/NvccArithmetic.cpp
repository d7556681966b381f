// The floating-point arithmetic that a command for nvcc asks of kernels.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "NvccArithmetic.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace cudasan::nvcc {

Words arithmeticArgs(ArrayRef<Argument> Command) {
  // --use_fast_math only changes the others' defaults, wherever it stands.
  const auto IsOn = [&](StringRef Name, bool ByDefault) {
    for (const Argument &A : reverse(Command))
      if (A.Known && A.Known->Long == Name)
        return A.Value != "false";
    return ByDefault;
  };
  const bool IsFast = IsOn("use_fast_math", false);

  Words Args;
  const auto AddForBackend = [&](const char *Option) {
    append_values(Args, "-Xclang", "-mllvm", "-Xclang", Option);
  };
  // nvcc-prelude.h has the functions that Clang's option leaves out.
  if (IsFast)
    append_values(Args, "-fgpu-approx-transcendentals",
                  "-D__CUDASAN_FAST_MATH__");
  if (IsOn("ftz", IsFast))
    Args.emplace_back("-fgpu-flush-denormals-to-zero");
  // 0 is div.approx, and 1 is div.full.
  if (!IsOn("prec-div", !IsFast))
    AddForBackend(IsFast ? "-nvptx-prec-divf32=0" : "-nvptx-prec-divf32=1");
  // Clang's default is precise for its builtin, but not for libdevice's sqrtf.
  AddForBackend(IsOn("prec-sqrt", !IsFast)
                    ? "-nvvm-reflect-add=__CUDA_PREC_SQRT=1"
                    : "-nvptx-prec-sqrtf32=0");
  if (!IsOn("fmad", true))
    append_values(Args, "-Xarch_device", "-ffp-contract=off", "-Xcuda-ptxas",
                  "--fmad=false");
  return Args;
}

} // namespace cudasan::nvcc
