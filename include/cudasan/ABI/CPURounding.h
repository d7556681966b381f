// Arithmetic on doubles in a stated rounding mode, for device code to call.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ABI_CPUROUNDING_H
#define CUDASAN_ABI_CPUROUNDING_H

#include <cstdint>

namespace cudasan::cpu {

enum class Rounding : uint32_t { Nearest, TowardZero, Down, Up };

extern "C" {
double __cudasan_cpu_rounded_mul(double A, double B, Rounding Mode);
double __cudasan_cpu_rounded_div(double A, double B, Rounding Mode);
double __cudasan_cpu_rounded_fma(double A, double B, double C, Rounding Mode);
double __cudasan_cpu_rounded_sqrt(double A, Rounding Mode);
}

} // namespace cudasan::cpu

#endif
