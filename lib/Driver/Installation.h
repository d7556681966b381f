// Where the driver's own files are, and where it looks for others.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_INSTALLATION_H
#define CUDASAN_DRIVER_INSTALLATION_H

#include "CommandLine.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/VirtualFileSystem.h"

#include <string>
#include <vector>

namespace cudasan {

struct Installation {
  /// The parent of the directory that holds the driver.
  std::string Prefix;
  /// Where to look for a toolkit when the command names none, best first.
  std::vector<std::string> ToolkitRoots;
  /// The major version of CUDA whose API the CPU device has.
  unsigned CpuDeviceCudaVersion;
  /// The version of the objects that the plugin makes and the runtime serves.
  std::string ObjectVersion;
  /// Whether a link goes ahead though NVIDIA's nvcc built all its kernels.
  bool AllowsUncheckedLinks = false;

  std::string includeDir() const { return Prefix + "/include"; }
  std::string plugin() const {
    return Prefix + "/lib/cudasan/CudaSanitizer.so";
  }
  std::string mixedCommandHeader() const {
    return Prefix + "/lib/cudasan/mixed-command.h";
  }
  std::string compatibilityHeader() const {
    return Prefix + "/lib/cudasan/nvcc-compatibility.h";
  }
  std::string nvccPreludeHeader() const {
    return Prefix + "/lib/cudasan/nvcc-prelude.h";
  }
  std::string cacheKeyHeader() const {
    return Prefix + "/lib/cudasan/cache-key.h";
  }
  std::string runtime(DeviceKind Device) const {
    return Prefix + "/lib/cudasan/runtime" + suffix(Device) + ".o";
  }
  std::string wrapList(DeviceKind Device) const {
    return Prefix + "/lib/cudasan/wrap" + suffix(Device) + ".rsp";
  }
  /// Defines dlsym and the driver API's functions, through which the runtime
  /// sees the CUDA calls of a whole process.
  std::string interposer() const { return Prefix + "/lib/cudasan/interpose.o"; }
  /// The linker's options that export those.
  std::string interposerOptions() const {
    return Prefix + "/lib/cudasan/interpose.rsp";
  }
  /// These three are for `cudasan run`.
  std::string preloadedLibrary(DeviceKind Device) const {
    return Prefix + "/lib/cudasan/libcudasan-preload" + suffix(Device) + ".so";
  }
  std::string instrumenter() const {
    return Prefix + "/lib/cudasan/cudasan-instrument";
  }
  std::string pythonDir() const { return Prefix + "/lib/cudasan/python"; }
  /// Holds the parts of CUDA Fortran, if it was built.
  std::string fortranDir() const { return Prefix + "/lib/cudasan/fortran"; }
  std::string gfortranDir() const { return Prefix + "/lib/cudasan/gfortran"; }
  /// Runs ptxas for Clang: see ABI/Assembler.h.
  std::string assembler() const {
    return Prefix + "/lib/cudasan/cudasan-ptxas";
  }
  /// Holds the CPU device's stand-ins for ptxas and fatbinary.
  std::string standInDir() const { return Prefix + "/lib/cudasan/cpu/"; }
  /// Looks like a CUDA toolkit, but its nvcc and ld are this driver.
  std::string standInToolkit(DeviceKind Device) const {
    return Prefix + "/lib/cudasan/for-" +
           (Device == DeviceKind::CPU ? "cpu" : "gpu");
  }

private:
  static const char *suffix(DeviceKind Device) {
    return Device == DeviceKind::CPU ? "-cpu" : "";
  }
};

/// The one that CUDASAN_CLANG names. Or else \p Configured, and any on PATH.
Words clangCandidates(llvm::StringRef Configured);

/// The first of \p Candidates that is a Clang into which the plugin can load.
llvm::Expected<std::string> findClang(llvm::ArrayRef<std::string> Candidates,
                                      llvm::vfs::FileSystem &Files);

} // namespace cudasan

#endif
