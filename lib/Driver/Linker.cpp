// The command of the stand-in for ld, by which any compiler can link.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Linker.h"

#include "Architectures.h"
#include "LinkArgs.h"
#include "LinkSurvey.h"
#include "Rewrite.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Config/llvm-config.h"

using namespace llvm;

namespace cudasan {
namespace {

constexpr char NoChecks[] = "--no-sanitize";

bool makesProgram(const Words &Args) {
  return (is_contained(Args, "-o") || is_contained(Args, "-lc")) &&
         none_of(Args, [](StringRef Word) {
           return is_contained({"-r", "--relocatable", "--version"}, Word);
         });
}

/// Whether the wrapper is the caller, and has added the device code's object.
bool hasLinkedDeviceCode(const Words &Args) {
  return any_of(Args,
                [](StringRef Word) { return Word.contains(".image.wrapper"); });
}

Words prepend(const std::string &Program, Words Args) {
  Args.insert(Args.begin(), Program);
  return Args;
}

} // namespace

Expected<Words> rewriteLink(const Words &Arguments, DeviceKind Device,
                            const LinkTools &Tools, const Installation &Self,
                            vfs::FileSystem &Files) {
  Expected<Words> Expanded = expandResponseFiles(Arguments, Files);
  if (!Expanded)
    return Expanded.takeError();
  Words Args, ToolkitOptions;
  for (const std::string &Word : *Expanded)
    (StringRef(Word).starts_with("--cuda-path=") ? ToolkitOptions : Args)
        .push_back(Word);
  const bool HasChecks = !is_contained(Args, NoChecks);
  erase(Args, NoChecks);
  if (!makesProgram(Args) ||
      is_contained(Args, Self.runtime(DeviceKind::GPU)) ||
      is_contained(Args, Self.runtime(DeviceKind::CPU)))
    return prepend(Tools.Linker, Args);

  Expected<Toolkit> Cuda = toolkitFor(CommandLine(ToolkitOptions), Self, Files);
  if (!Cuda)
    return Cuda.takeError();
  if (HasChecks || Device == DeviceKind::CPU) {
    const LinkSurvey Inputs(Args, *Cuda, Self, Files);
    if (Error E = Inputs.refuseOtherBuilds())
      return E;
    if (HasChecks)
      if (Error E = Inputs.refuseUnchecked(Device))
        return E;
    const Words Runtime = runtimeLinkArgs(Args, Device, Self);
    Args.insert(Args.begin(), Runtime.begin(), Runtime.end());
  }
  Words Libraries = toolkitSearchPath(*Cuda);
  if (Device == DeviceKind::CPU)
    erase_if(Args,
             [](StringRef Word) { return isGPULibrary(libraryOf(Word)); });
  else if (none_of(Args,
                   [](StringRef Word) { return isCudart(libraryOf(Word)); }))
    Libraries.emplace_back("-lcudart_static");
  append_values(Libraries, "-lstdc++", "-lm", "-ldl", "-lrt", "-lpthread");
  // They need the C library, and the files that end a link must stay last.
  const auto LastLibc = find(reverse(Args), "-lc");
  Args.insert(LastLibc == Args.rend() ? Args.end() : LastLibc.base() - 1,
              Libraries.begin(), Libraries.end());

  if (hasLinkedDeviceCode(Args))
    return prepend(Tools.Linker, Args);
  Args.insert(Args.begin(),
              {"--host-triple=" LLVM_HOST_TRIPLE, "--cuda-path=" + Cuda->Root,
               "--should-extract=" + allArchitectures(),
               "--device-linker=" + Cuda->deviceRuntime(),
               "--linker-path=" + Tools.Linker});
  return prepend(Tools.Wrapper, Args);
}

} // namespace cudasan
