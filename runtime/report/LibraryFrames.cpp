// Tells which frames of a host stack are a library's, and which are cudart's.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LibraryFrames.h"

#include "Names.h"
#include "Text.h"
#include "cudasan/ABI/Libraries.h"

#include <fnmatch.h>

namespace cudasan {
namespace {

bool matchesAnyOf(const std::string &Text,
                  std::initializer_list<const char *> Globs) {
  return std::any_of(Globs.begin(), Globs.end(), [&](const char *Glob) {
    return fnmatch(Glob, Text.c_str(), 0) == 0;
  });
}

std::string fileNameOf(const Frame &F) {
  return std::filesystem::path(pathOf(F)).filename();
}

/// A toolkit can be anywhere, but its `include` has cuda_runtime.h.
bool isInToolkit(const std::string &File) {
  const size_t Include = File.rfind("/include/");
  std::error_code Ignored;
  return Include != std::string::npos &&
         std::filesystem::exists(
             File.substr(0, Include) + "/include/cuda_runtime.h", Ignored);
}

bool isInNvidiaLibrary(const Frame &F) {
  return matchesAnyOf(fileNameOf(F), {"libcuda.so*", "libcudart.so*"}) ||
         isClosedLibrary(pathOf(F));
}

bool isInPython(const Frame &F) {
  return matchesAnyOf(fileNameOf(F), {"python", "python[0-9]*", "libpython*"});
}

/// For libraries that are linked statically, and were built with no line table.
bool isInLibraryNamespace(const Frame &F) {
  const FunctionName Name(F.Function);
  return Name.BareScopes.size() > 1 &&
         matchesAnyOf(Name.BareScopes.front(),
                      {"std", "__gnu_cxx", "thrust", "cub", "cutlass", "Kokkos",
                       "RAJA", "umpire", "at", "c10", "torch"});
}

bool isInternalToCudart(const Frame &F) {
  return !F.Line &&
         (matchesAnyOf(F.Function, {"libcudart_static_*", "__cudart[0-9]*"}) ||
          startsWith(fileNameOf(F), "libcudart.so"));
}

/// Such as cudaMalloc. These are C functions, so the name has no parameters.
bool isEntryToCudart(const Frame &F) {
  return !F.Line && F.Function.find('(') == std::string::npos &&
         matchesAnyOf(F.Function, {"cuda[A-Z]*", "__cuda[A-Z]*"});
}

/// The number of cudart's frames that start \p Frames.
size_t countCudartFrames(const Stack &Frames) {
  size_t Count = 0;
  for (size_t I = 0; I < Frames.size(); ++I) {
    const Frame &F = Frames[I];
    if (isEntryToCudart(F))
      return I + 1;
    // Nameless frames, and the C library's (pthread_once), are cudart's only if
    // a sure one follows. In a stripped program, every frame is nameless.
    if (isInternalToCudart(F))
      Count = I + 1;
    else if (F.Function != "??" && !startsWith(fileNameOf(F), "libc.so") &&
             F.Function.find("pthread_once") == std::string::npos)
      break;
  }
  return Count;
}

bool isWrapperOrStub(const Frame &F) {
  return matchesAnyOf(F.Function,
                      {"cudaError cuda[A-Z]*<*", "*__device_stub__*",
                       "*__wrap_cuda*", "*__wrap___cuda*",
                       "__cudaLaunchKernel_helper*"}) ||
         fileNameOf(F) == "cuda_runtime.h";
}

/// nvcc gives the host a function of the kernel's own name, which only calls
/// the stub. The stub's name holds the kernel's mangled one.
bool isKernelOfStub(const Frame &F, const Frame &Stub) {
  const std::string Name = FunctionName(F.Function).BareScopes.back();
  return startsWith(Stub.Function, "__device_stub__Z")
             ? Stub.Function.find(std::to_string(Name.size()) + Name) !=
                   std::string::npos
             : Stub.Function.find("__wrapper__device_stub_" + Name) !=
                   std::string::npos;
}

} // namespace

bool isLibraryFrame(const Frame &F, const std::string &Here) {
  // Cython's lines are those of the C that it wrote.
  if (startsWith(F.Function, "__pyx_"))
    return true;
  const std::string Path = pathOf(F);
  if (!startsWith(F.File, "("))
    return abi::isLibrarySource(Path, Here) || isInToolkit(Path);
  const bool IsSharedLibrary = matchesAnyOf(Path, {"*.so", "*.so.*"});
  return (IsSharedLibrary && abi::isInstalled(Path, Here)) ||
         isInNvidiaLibrary(F) || isInPython(F) || isInLibraryNamespace(F);
}

bool isClosedLibrary(const std::string &Module) {
  return matchesAnyOf(
      std::filesystem::path(Module).filename(),
      {"libcublas*", "libcudnn*", "libcudss*", "libcufft*", "libcufile*",
       "libcurand*", "libcusolver*", "libcusparse*", "libcutensor*", "libnccl*",
       "libnpp*", "libnvidia-*", "libnvinfer*", "libnvjpeg*", "libnvshmem*"});
}

bool isSystemLibrary(const std::string &Module) {
  return matchesAnyOf(Module,
                      {"/lib/*", "/lib64/*", "/usr/lib/*", "/usr/lib64/*"});
}

void dropCudaFrames(Stack &Frames) {
  // CUDA Fortran's statements reach CUDA through runtime/fortran.
  const auto Statement =
      std::find_if(Frames.rbegin(), Frames.rend(), [](const Frame &F) {
        return startsWith(F.Function, "__cudasan_cuf_");
      });
  Frames.erase(Frames.begin(), Statement.base());
  const auto Outside =
      Frames.begin() + static_cast<ptrdiff_t>(countCudartFrames(Frames));
  auto Own = std::find_if_not(Outside, Frames.end(), isWrapperOrStub);
  if (Own != Outside && Own != Frames.end() &&
      isKernelOfStub(*Own, *std::prev(Own)))
    ++Own;
  Frames.erase(Frames.begin(), Own);
}

} // namespace cudasan
