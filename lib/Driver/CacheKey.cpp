// Makes the output of -E say all that decides the object, for ccache.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CacheKey.h"

#include "clang/Options/Options.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MD5.h"

using namespace llvm;
using namespace clang::options;

namespace cudasan {
namespace {

bool isAnyOf(const opt::Arg &A, ArrayRef<ID> Options) {
  return any_of(Options, [&](ID Id) { return A.getOption().matches(Id); });
}

/// Their effect shows in the preprocessed text, or ccache leaves them out on
/// purpose, so that two checkouts can share objects.
bool isLeftOutOfKey(const opt::Arg &A) {
  return isAnyOf(A, {OPT_INPUT, OPT_I, OPT_isystem, OPT_include, OPT_D, OPT_U,
                     OPT_fdebug_prefix_map_EQ, OPT_ffile_prefix_map_EQ,
                     OPT_fcolor_diagnostics, OPT_fdiagnostics_color_EQ});
}

} // namespace

Expected<Words> withCacheKey(Words ForClang, ClangRunner RunClang,
                             const Installation &Self, vfs::FileSystem &Files) {
  if (!is_contained(ForClang, Self.cacheKeyHeader()))
    return ForClang;
  const CommandLine Command(ForClang);
  const opt::ArgList &Args = Command.args();
  // Standard input can be read only once, and ccache never uses it.
  if (!Args.hasArg(OPT_E) || Args.hasArg(OPT_M, OPT_MM) ||
      is_contained(Args.getAllArgValues(OPT_INPUT), "-"))
    return ForClang;

  MD5 Hash;
  const auto Add = [&](StringRef Text) {
    Hash.update(utostr(Text.size()) + ":");
    Hash.update(Text);
  };
  Words DeviceSide;
  for (const opt::Arg *A : Args) {
    if (isAnyOf(*A, {OPT_o, OPT_M_Group}))
      continue;
    append_range(DeviceSide, Command.spelling(*A));
    if (!isLeftOutOfKey(*A))
      for_each(Command.spelling(*A), Add);
  }
  for (StringRef Option : Args.getAllArgValues(OPT_Xclang))
    if (Option.consume_front("-fdepfile-entry="))
      if (const auto IgnoreList = Files.getBufferForFile(Option))
        Add((*IgnoreList)->getBuffer());
  Add(Self.ObjectVersion);
  // ccache notices a new driver in this way, but not a new plugin.
  if (const auto Plugin = Files.status(Self.plugin())) {
    Add(utostr(Plugin->getSize()));
    Add(itostr(sys::toTimeT(Plugin->getLastModificationTime())));
  }

  DeviceSide.emplace_back("--offload-device-only");
  Expected<std::string> DeviceText = RunClang(DeviceSide);
  if (!DeviceText)
    return DeviceText.takeError();
  Add(*DeviceText);
  ForClang.push_back(
      ("-D__CUDASAN_CACHE_KEY__=\"cudasan-key-" + Hash.final().digest() + "\"")
          .str());
  return ForClang;
}

} // namespace cudasan
