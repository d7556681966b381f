// Finds a CUDA toolkit and tells where its parts are.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_TOOLKIT_H
#define CUDASAN_DRIVER_TOOLKIT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/VersionTuple.h"
#include "llvm/Support/VirtualFileSystem.h"

#include <string>

namespace cudasan {

struct Toolkit {
  /// Takes the first of \p Roots that holds a supported toolkit. The error
  /// says what is wrong with each, and what to install.
  static llvm::Expected<Toolkit> find(llvm::ArrayRef<std::string> Roots,
                                      llvm::vfs::FileSystem &Files);

  /// For kernels that launch kernels.
  std::string deviceRuntime() const { return LibraryDir + "/libcudadevrt.a"; }

  std::string Root;
  std::string LibraryDir;
  llvm::VersionTuple Version;
};

} // namespace cudasan

#endif
