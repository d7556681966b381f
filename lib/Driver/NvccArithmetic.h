// The floating-point arithmetic that a command for nvcc asks of kernels.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_NVCCARITHMETIC_H
#define CUDASAN_DRIVER_NVCCARITHMETIC_H

#include "NvccOptions.h"

namespace cudasan::nvcc {

/// The options with which Clang chooses the instructions that nvcc would under
/// --use_fast_math, --ftz, --prec-div, --prec-sqrt and --fmad.
Words arithmeticArgs(llvm::ArrayRef<Argument> Command);

} // namespace cudasan::nvcc

#endif
