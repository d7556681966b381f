// The GPU architectures that a command for nvcc names.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_NVCCARCHITECTURES_H
#define CUDASAN_DRIVER_NVCCARCHITECTURES_H

#include "NvccOptions.h"
#include "Toolkit.h"

#include <map>

namespace cudasan::nvcc {

/// nvcc compiles the source for a virtual architecture, which sets
/// __CUDA_ARCH__, and assembles the PTX for a real one. This maps each real
/// architecture to its virtual one, both without their prefix: for
/// `-arch=compute_75 -code=sm_90`, "90" to "75".
using Architectures = std::map<std::string, std::string>;

struct ArchitectureContext {
  const Toolkit &Cuda;
  /// Whether the command makes objects that hold relocatable device code.
  bool IsRelocatable;
  DeviceKind Device;
};

/// Never empty: a command that names none gets the toolkit's oldest.
llvm::Expected<Architectures> architectures(llvm::ArrayRef<Argument> Command,
                                            const ArchitectureContext &Context,
                                            Words &Warnings);

/// The options with which Clang compiles for \p Chosen, and defines the macros
/// that nvcc would for each.
Words architectureArgs(const Architectures &Chosen);

} // namespace cudasan::nvcc

#endif
