// Options that were written for the host's compiler.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Driver/HostOptions.h"

#include "clang/Options/Options.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace clang::options;

namespace cudasan::nvcc {
namespace {

/// Other options must reach both sides, or the two could disagree on types.
bool wouldChangeKernels(const opt::Option &Option) {
  const ID OnlyForHost[] = {
      OPT_m_Group,           OPT_Ofast,
      OPT_ffast_math,        OPT_funsafe_math_optimizations,
      OPT_ffinite_math_only, OPT_fassociative_math,
      OPT_freciprocal_math,  OPT_fno_signed_zeros,
      OPT_frounding_math,    OPT_ffp_contract,
      OPT_ffp_model_EQ,      OPT_fcx_limited_range,
      OPT_fno_inline,        OPT_fno_inline_functions,
      OPT_fcf_protection_EQ, OPT_finstrument_functions};
  return !Option.hasFlag(NoXarchOption) &&
         any_of(OnlyForHost, [&](ID Id) { return Option.matches(Id); });
}

} // namespace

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
    if (A->getOption().matches(OPT_UNKNOWN) &&
        !First.contains("sanitize-cuda-")) {
      Warnings.push_back("ignoring '-Xcompiler " + First.str() +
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
