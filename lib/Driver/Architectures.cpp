// Chooses the GPU architectures that a command compiles for.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Architectures.h"

#include "clang/Basic/OffloadArch.h"
#include "clang/Options/Options.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DynamicLibrary.h"

#include <map>

using namespace llvm;
using namespace clang::options;
using clang::OffloadArch;

namespace cudasan {
namespace {

/// Clang's own default, sm_52, is one that CUDA 13 rejects.
StringRef oldestArchitecture(const Toolkit &Cuda) {
  return Cuda.Version.getMajor() < 13 ? "sm_70" : "sm_75";
}

/// A name that is no NVIDIA GPU's comes last, so that Clang gets to reject it.
OffloadArch rank(StringRef Name) {
  const OffloadArch Arch = clang::StringToOffloadArch(Name);
  return clang::IsNVIDIAOffloadArch(Arch) ? Arch : OffloadArch::LAST;
}

} // namespace

Words oneOfEachGeneration(const Toolkit &Cuda) {
  Words Names = {oldestArchitecture(Cuda).str(), "sm_80", "sm_90"};
  if (Cuda.Version >= VersionTuple(12, 8))
    append_values(Names, "sm_100", "sm_120");
  return Names;
}

std::string defaultArchitectures(const CommandLine &Command,
                                 const Toolkit &Cuda) {
  // Clang drops the PTX of relocatable code, so each generation needs its own.
  if (Command.usesRelocatableDeviceCode() && Command.makesObjects())
    return join(oneOfEachGeneration(Cuda), ",");
  // Newer GPUs run the PTX that is embedded beside the machine code.
  return oldestArchitecture(Cuda).str();
}

Words nativeArchitectures() {
  // From cuda.h, where every handle here is an int and success is 0.
  constexpr int MajorVersion = 75, MinorVersion = 76;
  auto Driver = sys::DynamicLibrary::getPermanentLibrary("libcuda.so.1");
  const auto Call = [&](const char *Name, auto... Arguments) {
    void *Function = Driver.getAddressOfSymbol(Name);
    return Function && !reinterpret_cast<int (*)(decltype(Arguments)...)>(
                           Function)(Arguments...);
  };
  Words Names;
  int Device = 0, Major = 0, Minor = 0;
  if (Call("cuInit", 0U))
    for (int Index = 0;
         Call("cuDeviceGet", &Device, Index) &&
         Call("cuDeviceGetAttribute", &Major, MajorVersion, Device) &&
         Call("cuDeviceGetAttribute", &Minor, MinorVersion, Device);
         ++Index)
      Names.push_back("sm_" + itostr(Major) + itostr(Minor));
  return Names;
}

std::string allArchitectures() {
  SmallVector<StringRef> Names;
  for (const OffloadArch Arch : enum_seq(OffloadArch::SM_50, OffloadArch::LAST,
                                         force_iteration_on_noniterable_enum))
    if (clang::IsNVIDIAOffloadArch(Arch))
      Names.push_back(clang::OffloadArchToString(Arch));
  return join(Names, ",");
}

Words withOneArchitecture(const CommandLine &Command, const Toolkit &Cuda) {
  Words Args;
  std::map<OffloadArch, StringRef> Named;
  for (const opt::Arg *A : Command.args()) {
    const bool Adds = A->getOption().matches(OPT_offload_arch_EQ);
    if (!Adds && !A->getOption().matches(OPT_no_offload_arch_EQ)) {
      append_range(Args, Command.spelling(*A));
      continue;
    }
    for (const StringRef List : A->getValues())
      for (const StringRef Name : split(List, ',')) {
        if (Adds && Name != "native")
          Named[rank(Name)] = Name;
        else if (Name == "all")
          Named.clear();
        else if (!Adds)
          Named.erase(rank(Name));
      }
  }
  const StringRef Highest =
      Named.empty() ? oldestArchitecture(Cuda) : Named.rbegin()->second;
  Args.push_back("--offload-arch=" + Highest.str());
  return Args;
}

} // namespace cudasan
