// What a sanitized command needs for linking a program.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Driver/LinkArgs.h"

#include "cudasan/Driver/Architectures.h"

#include "clang/Options/Options.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace clang::options;

namespace cudasan {
namespace {

/// Unlike -Wl, this form keeps commas; unlike -Xlinker, it keeps Clang from
/// expanding an @file; unlike a plain input, it ignores a preceding -x.
std::string forLinker(const std::string &Word) {
  return "--for-linker=" + Word;
}

/// "cudart" for -lcudart, -l:libcudart.so and /lib/libcudart.so.13 alike.
StringRef libraryName(const opt::Arg &A, StringRef Value) {
  const opt::Option Option = A.getOption();
  if (!is_contained({OPT_l, OPT_INPUT, OPT_Wl_COMMA, OPT_Xlinker},
                    Option.getID()))
    return "";
  const bool Searched = Option.matches(OPT_l) || Value.consume_front("-l") ||
                        Value.consume_front("--library=");
  if (Searched && !Value.consume_front(":"))
    return Value;
  auto [Name, Extension] = sys::path::filename(Value).split('.');
  const bool IsLibrary = !Value.starts_with("-") && Name.consume_front("lib") &&
                         (Extension == "a" || Extension.starts_with("so"));
  return IsLibrary ? Name : "";
}

bool isCudart(StringRef Library) {
  return Library == "cudart" || Library == "cudart_static";
}

bool namesCudart(const opt::ArgList &Args) {
  for (const opt::Arg *A : Args)
    for (const StringRef Value : A->getValues())
      if (isCudart(libraryName(*A, Value)))
        return true;
  return false;
}

/// Without these, -fgpu-rdc objects link with no error and no device code.
void addDeviceLink(const CommandLine &Command, Words &Args) {
  Args.emplace_back("--offload-link");
  // The linker wrapper takes device code from an archive only for the
  // architectures that it has been told of or has seen in a loose object.
  // Clang passes on --offload-arch only when it also compiles CUDA.
  if (!Command.compilesCuda() || !Command.args().hasArg(OPT_offload_arch_EQ))
    Args.push_back(forLinker("--should-extract=" + allArchitectures()));
}

} // namespace

Words withoutGPULibraries(const CommandLine &Command) {
  Words Args;
  for (const opt::Arg *A : Command.args()) {
    auto Kept = to_vector_of<StringRef>(A->getValues());
    erase_if(Kept, [&](StringRef Value) {
      const StringRef Library = libraryName(*A, Value);
      return isCudart(Library) || Library == "cudadevrt" || Library == "cuda";
    });
    if (Kept.size() == A->getNumValues())
      append_range(Args, Command.spelling(*A));
    else if (!Kept.empty())
      Args.push_back("-Wl," + join(Kept, ","));
  }
  return Args;
}

Words leadingLinkArgs(DeviceKind Device, const Installation &Self) {
  return {forLinker(Self.runtime(Device)),
          forLinker("@" + Self.wrapList(Device))};
}

Words trailingLinkArgs(const CommandLine &Command, DeviceKind Device,
                       const Toolkit &Cuda) {
  const opt::ArgList &Given = Command.args();
  Words Args = {"-L" + Cuda.LibraryDir};
  if (Device == DeviceKind::GPU && !namesCudart(Given))
    Args.emplace_back("-lcudart_static");
  // Clang would turn a plain -lstdc++ into whichever library -stdlib names.
  if (!Given.hasArg(OPT_static_libstdcxx) ||
      Given.getLastArgValue(OPT_stdlib_EQ) == "libc++")
    Args.push_back(forLinker("-lstdc++"));
  append_values(Args, "-lm", "-ldl", "-lrt", "-lpthread");
  // The CPU device's objects hold nothing for it to link. A stray GPU object
  // does, and so gets registered, and is refused by name when it is launched.
  addDeviceLink(Command, Args);
  return Args;
}

} // namespace cudasan
