// Makes NVRTC and nvJitLink keep the PTX in the cubins that they make.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// With -lineinfo, ptxas puts the text in a debug section. The cubin then serves
// wherever it is stored and loaded, and reports get source lines.

#include "host/Intercept/DriverWrappers.h"
#include "host/Support/Launcher.h"
#include "host/Support/LoadedModules.h"
#include "host/Support/ProcessWide.h"
#include "report/Text.h"

#include <algorithm>
#include <atomic>
#include <dlfcn.h>
#include <utility>

using namespace cudasan;

namespace {

/// nvrtcCompileProgram and nvJitLinkCreate both have this form.
using Compile = int (*)(void *Handle, unsigned Count,
                        const char *const *Options);

int withLineInfo(void *Caller, Compile Real, void *Handle, unsigned Count,
                 const char *const *Options) {
  constexpr int InternalError = 6;
  if (!Real)
    return InternalError;
  // The kernels that cuDNN and its like compile are left unchecked.
  if (!launcher() || isInNvidiaLibrary(Caller) || static_cast<int>(Count) < 0 ||
      (Count && !Options))
    return Real(Handle, Count, Options);
  std::vector<const char *> All(Options, Options + Count);
  // Full debug information has the text too, and warns of the other option.
  if (std::none_of(All.begin(), All.end(), [](std::string_view Option) {
        return Option == "-G" || Option == "-g" || Option == "--device-debug";
      }))
    All.push_back("-lineinfo");
  return Real(Handle, All.size(), All.data());
}

Compile findIn(const std::string &Path, const char *Name) {
  void *Library = dlopen(Path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  void *Found = Library ? libcDlsym()(Library, Name) : nullptr;
  if (Library)
    dlclose(Library);
  dlerror();
  return isInCopyOfRuntime(Found) ? nullptr : reinterpret_cast<Compile>(Found);
}

/// RTLD_NEXT would miss a library that a Python extension has brought along. So
/// ask the caller's own dependencies, and then any that is loaded.
Compile findReal(const char *Name, void *Caller) {
  std::vector<std::string> Paths;
  if (const auto In = moduleAt(reinterpret_cast<uintptr_t>(Caller)))
    Paths.push_back(In->Path);
  forEachModule([&](const dl_phdr_info &Each) {
    if (std::string_view(Each.dlpi_name).find("/libnv") !=
        std::string_view::npos)
      Paths.emplace_back(Each.dlpi_name);
    return false;
  });
  for (const std::string &Path : Paths)
    if (const Compile Found = findIn(Path, Name))
      return Found;
  return nullptr;
}

/// A process may have several versions of these libraries, so each function
/// that dlsym finds gets a wrapper of its own.
template <size_t Index> struct LookedUp {
  static inline std::atomic<Compile> Real = nullptr;
  static int enter(void *Handle, unsigned Count, const char *const *Options) {
    return withLineInfo(__builtin_return_address(0), Real, Handle, Count,
                        Options);
  }
  static Compile claim(Compile Function) {
    Compile Earlier = nullptr;
    return Real.compare_exchange_strong(Earlier, Function) ||
                   Earlier == Function
               ? enter
               : nullptr;
  }
};

template <size_t... Indices>
Compile wrap(Compile Function, std::index_sequence<Indices...>) {
  for (Compile (*Claim)(Compile) : {LookedUp<Indices>::claim...})
    if (const Compile Wrapper = Claim(Function))
      return Wrapper;
  return Function;
}

void *lookUpCompiler(void *Library, const char *Name) {
  void *Found = libcDlsym()(Library, Name);
  return Found && !isInCopyOfRuntime(Found)
             ? reinterpret_cast<void *>(wrap(reinterpret_cast<Compile>(Found),
                                             std::make_index_sequence<16>()))
             : Found;
}

} // namespace

SymbolLookup cudasan::lookUpForCompiler(const char *Name) {
  const std::string_view Whole = Name;
  return Whole == "nvrtcCompileProgram" || Whole == "nvJitLinkCreate" ||
                 startsWith(Whole, "__nvJitLinkCreate_")
             ? lookUpCompiler
             : nullptr;
}

#define CUDASAN_COMPILER(Name)                                                 \
  extern "C" [[gnu::visibility("default")]] int Name(                          \
      void *Handle, unsigned Count, const char *const *Options) {              \
    void *Caller = __builtin_return_address(0);                                \
    return withLineInfo(Caller, findReal(#Name, Caller), Handle, Count,        \
                        Options);                                              \
  }
// nvJitLink.h calls the function of its own release.
#define CUDASAN_LINKERS(Major)                                                 \
  CUDASAN_COMPILER(__nvJitLinkCreate_##Major##_0)                              \
  CUDASAN_COMPILER(__nvJitLinkCreate_##Major##_1)                              \
  CUDASAN_COMPILER(__nvJitLinkCreate_##Major##_2)                              \
  CUDASAN_COMPILER(__nvJitLinkCreate_##Major##_3)                              \
  CUDASAN_COMPILER(__nvJitLinkCreate_##Major##_4)                              \
  CUDASAN_COMPILER(__nvJitLinkCreate_##Major##_5)                              \
  CUDASAN_COMPILER(__nvJitLinkCreate_##Major##_6)                              \
  CUDASAN_COMPILER(__nvJitLinkCreate_##Major##_7)                              \
  CUDASAN_COMPILER(__nvJitLinkCreate_##Major##_8)                              \
  CUDASAN_COMPILER(__nvJitLinkCreate_##Major##_9)

CUDASAN_COMPILER(nvrtcCompileProgram)
CUDASAN_COMPILER(nvJitLinkCreate)
CUDASAN_LINKERS(12)
CUDASAN_LINKERS(13)
