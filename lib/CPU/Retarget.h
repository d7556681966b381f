// Makes a finished NVPTX module fit to be compiled as part of the host's.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_CPU_RETARGET_H
#define CUDASAN_CPU_RETARGET_H

#include "cudasan/ABI/CPU.h"
#include "llvm/ADT/StringRef.h"

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace cudasan::cpu {

/// The abi::cpu::Module that retarget() adds.
constexpr llvm::StringLiteral DescriptorName = abi::cpu::DescriptorName;

/// Gives line tables the full names of functions, before inlining loses them.
void nameSubprograms(llvm::Module &M);

/// In the device's compile. \p Gpu is what the module was built for.
void retarget(llvm::Module &M, llvm::TargetMachine &Gpu, bool Relocatable);

/// In the host's compile: links in the module that Clang has embedded as the
/// GPU's binary, and registers it in that one's place.
void linkDeviceCode(llvm::Module &Host);

} // namespace cudasan::cpu

#endif
