// What the LLVM IR of both sides has to know of a file's symbols.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_FORTRAN_SYMBOLS_H
#define CUDASAN_FORTRAN_SYMBOLS_H

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

#include <map>
#include <string>
#include <vector>

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace cudasan::fortran {

/// The attribute of a `fir.global` in shared memory.
constexpr char SharedMark[] = "cudasan.shared";
/// The one that stands for the bytes which a launch gives.
constexpr char DynamicSharedName[] = "shared";

struct DeviceProcedure {
  bool IsKernel = false;
  /// From `launch_bounds`, or 0.
  int64_t MostThreads = 0;
  std::vector<std::string> Arguments;
  /// The modules' allocatables whose descriptors a kernel takes after those.
  std::vector<std::string> AddedArguments;
  std::string DeviceName;
};

enum class Storage : uint8_t {
  Device,
  Constant,
  Managed,
  Shared,
  /// Of an allocatable or a pointer. The host's descriptor is the true one.
  Allocatable,
  Pointer,
};

/// By flang's names, which the host keeps.
struct DeviceSymbols {
  /// Adds what \p Module has, while that is still HLFIR.
  void collect(mlir::ModuleOp Module);

  std::map<std::string, DeviceProcedure> Procedures;
  std::map<std::string, Storage> Variables;
};

/// On the device, symbols are mangled as C++'s, so that reports, filters and
/// NVIDIA's tools read `_QMsolverPstep` as `solver::step()`.
std::string deviceName(llvm::StringRef Symbol);

} // namespace cudasan::fortran

#endif
