// The roundings that device code cannot do inline.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/ABI/CPURounding.h"

#include <cmath>
#include <cstring>
#include <emmintrin.h>

namespace cudasan::cpu {

/// The compiler does not know that arithmetic depends on the mode. Volatile
/// inputs and a volatile result keep it between the two changes.
template <typename Function>
static double inMode(Rounding Mode, Function Compute) {
  unsigned Saved = _MM_GET_ROUNDING_MODE();
  _MM_SET_ROUNDING_MODE(Mode == Rounding::TowardZero ? _MM_ROUND_TOWARD_ZERO
                        : Mode == Rounding::Down     ? _MM_ROUND_DOWN
                        : Mode == Rounding::Up       ? _MM_ROUND_UP
                                                     : _MM_ROUND_NEAREST);
  volatile double Result = Compute();
  _MM_SET_ROUNDING_MODE(Saved);
  return Result;
}

double __cudasan_cpu_rounded_mul(volatile double A, double B, Rounding Mode) {
  return inMode(Mode, [&] { return A * B; });
}

double __cudasan_cpu_rounded_div(volatile double A, double B, Rounding Mode) {
  return inMode(Mode, [&] { return A / B; });
}

double __cudasan_cpu_rounded_fma(volatile double A, double B, double C,
                                 Rounding Mode) {
  return inMode(Mode, [&] { return std::fma(A, B, C); });
}

double __cudasan_cpu_rounded_sqrt(volatile double A, Rounding Mode) {
  return inMode(Mode,
                [&] { return _mm_cvtsd_f64(_mm_sqrt_pd(_mm_set1_pd(A))); });
}

/// Unoptimised code calls this merely to pass a __bf16 on, and libgcc has it
/// only from release 13. The result is in the low half of the register.
extern "C" [[gnu::weak]] float __truncsfbf2(float Number) {
  uint32_t Bits;
  std::memcpy(&Bits, &Number, sizeof Bits);
  constexpr uint32_t Quiet = 1 << 22;
  Bits =
      (std::isnan(Number) ? Bits | Quiet : Bits + 0x7fff + (Bits >> 16 & 1)) >>
      16;
  std::memcpy(&Number, &Bits, sizeof Bits);
  return Number;
}

} // namespace cudasan::cpu
