// Takes a file's HLFIR to LLVM IR for the host and for the device.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_FORTRAN_PIPELINES_H
#define CUDASAN_FORTRAN_PIPELINES_H

#include "llvm/IR/Module.h"

namespace cudasan::fortran {

struct Settings {
  std::string HlfirFile, SourceFile;
  /// The bitcode of runtime/fortran/Device.cpp.
  std::string DeviceLibrary;
  unsigned OptimizationLevel = 0;
  bool HasFullDebugInfo = false;
  bool RunsOnCpu = false;
  bool ChecksSubscripts = false;
  bool AddsUnderscores = true;
  bool UsesOpenMP = false;
};

struct BothSides {
  std::unique_ptr<llvm::Module> Host, Device;
};

/// Prints its errors, each with the source line.
std::optional<BothSides> lower(const Settings &With,
                               llvm::LLVMContext &Context);

} // namespace cudasan::fortran

#endif
