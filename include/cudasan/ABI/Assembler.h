// What the pass and the driver tell cudasan-ptxas, which runs ptxas for Clang.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ABI_ASSEMBLER_H
#define CUDASAN_ABI_ASSEMBLER_H

namespace cudasan::abi {

/// A comment in the PTX, by which the pass asks that each function be compiled
/// once, and not once for each kernel.
constexpr char OneCopyRequest[] = "// cudasan: assemble with --cloning=no";

/// Followed by the path of the real ptxas.
constexpr char RealAssemblerOption[] = "--cudasan-ptxas=";

} // namespace cudasan::abi

#endif
