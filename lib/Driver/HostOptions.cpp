// Options that were written for the host's compiler.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "HostOptions.h"

#include "clang/Options/Options.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace clang::options;

namespace cudasan::nvcc {
namespace {

/// Other options must reach both sides, or the two could disagree on types.
bool wouldChangeKernels(const opt::Option &Option) {
  const ID OnlyForHost[] = {
      // Floating point.
      OPT_Ofast, OPT_ffast_math, OPT_fno_fast_math,
      OPT_funsafe_math_optimizations, OPT_fno_unsafe_math_optimizations,
      OPT_ffinite_math_only, OPT_fno_honor_nans, OPT_fno_honor_infinities,
      OPT_fassociative_math, OPT_freciprocal_math, OPT_fno_signed_zeros,
      OPT_fapprox_func, OPT_frounding_math, OPT_ftrapping_math, OPT_fmath_errno,
      OPT_ffp_contract, OPT_ffp_model_EQ, OPT_ffp_exception_behavior_EQ,
      OPT_ffp_eval_method_EQ, OPT_fdenormal_fp_math_EQ, OPT_fcx_limited_range,
      OPT_fcx_fortran_rules, OPT_fcomplex_arithmetic_EQ,
      // What the optimiser may assume and do.
      OPT_m_Group, OPT_fstrict_aliasing, OPT_fstrict_enums, OPT_ftrapv,
      OPT_fwrapv, OPT_fno_strict_overflow, OPT_fno_inline,
      OPT_fno_inline_functions, OPT_fno_unroll_loops,
      // Added code.
      OPT_fcf_protection_EQ, OPT_finstrument_functions, OPT_coverage,
      OPT_fprofile_arcs, OPT_ftest_coverage, OPT_fprofile_generate,
      OPT_fprofile_generate_EQ, OPT_ftrivial_auto_var_init,
      OPT_fzero_call_used_regs_EQ, OPT_fpatchable_function_entry_EQ};
  return !Option.hasFlag(NoXarchOption) &&
         any_of(OnlyForHost, [&](ID Id) { return Option.matches(Id); });
}

} // namespace

bool isUnknownToClang(const opt::Arg &A) {
  return (A.getOption().matches(OPT_UNKNOWN) ||
          A.getOption().hasFlag(Unsupported)) &&
         !A.getSpelling().contains("sanitize-cuda-");
}

Expected<Words> translateHostOptions(Words Options, Words &Warnings) {
  const CommandLine Command(std::move(Options));
  if (!Command.unfinishedOption().empty())
    return createStringError("argument to '" +
                             Command.unfinishedOption().front() +
                             "' is missing after -Xcompiler");
  Words Args;
  for (const opt::Arg *A : Command.args()) {
    const ArrayRef<std::string> Spelling = Command.spelling(*A);
    const StringRef First = Spelling.front();
    // That the code is free of GCC's warnings says nothing of Clang's.
    if (First.starts_with("-Werror") || First == "-pedantic-errors")
      continue;
    if (isUnknownToClang(*A)) {
      Warnings.push_back("ignoring the host compiler's option '" + First.str() +
                         "', which Clang does not know");
      continue;
    }
    if (Spelling.size() == 1 && wouldChangeKernels(A->getOption()))
      Args.emplace_back("-Xarch_host");
    append_range(Args, Spelling);
  }
  return Args;
}

} // namespace cudasan::nvcc
