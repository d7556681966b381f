// Device maths agrees with the host's: libdevice within a tolerance, and the
// intrinsics, half and bfloat16 exactly.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t

#include "Inputs/Forms.h"

#include <cfloat>
#include <cmath>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

constexpr int Points = 64;

template <class T, class F> __global__ void tabulate(T *Values, F Function) {
  Values[threadIdx.x] = Function(Values[threadIdx.x]);
}

template <class T, class F, class G>
void expectNear(F Function, G Reference, double Last, double Tolerance,
                int Line) {
  T Inputs[Points];
  for (int Index = 0; Index < Points; ++Index)
    Inputs[Index] = T(Last * (Index + .5) / Points);
  T *Values = upload(Inputs, Points);
  tabulate<<<1, Points>>>(Values, Function);
  for (int Index = 0; Index < Points; ++Index) {
    long double Wanted = Reference(double(Inputs[Index]));
    expect(fabsl(double(result(Values + Index)) - Wanted) <=
               Tolerance * fmaxl(fabsl(Wanted), 1),
           "within the tolerance", __FILE__, Line);
  }
  EXPECT_OK(cudaFree(Values));
}

/// Compares two expressions in X, at points from 0 to \p Last.
#define NEAR(T, Device, Host, Last, Tolerance)                                 \
  expectNear<T>([] __device__(T X) { return Device; },                         \
                [](long double X) { return Host; }, Last, Tolerance, __LINE__)

static void libdevice() {
  NEAR(float, expf(X), expl(X), 80, 4 * FLT_EPSILON);
  NEAR(float, logf(X), logl(X), 1e6, 4 * FLT_EPSILON);
  NEAR(float, sinf(X), sinl(X), 1e9, 4 * FLT_EPSILON);
  NEAR(float, powf(X, 2.5f), powl(X, 2.5), 100, 8 * FLT_EPSILON);
  NEAR(float, tanhf(X), tanhl(X), 4, 4 * FLT_EPSILON);
  NEAR(float, roundf(X), roundl(X), Points, 0);
  NEAR(float, __cosf(X), cosl(X), 3, 1e-5);
  NEAR(double, exp(-X), expl(-X), 5, 4 * DBL_EPSILON);
  NEAR(double, log(X), logl(X), 1e6, 4 * DBL_EPSILON);
  NEAR(double, cos(X), cosl(X), 1e18, 4 * DBL_EPSILON);
  NEAR(double, acos(X), acosl(X), 1, 4 * DBL_EPSILON);
  NEAR(double, rsqrt(X), 1 / sqrtl(X), 2, 4 * DBL_EPSILON);
  NEAR(double, erf(X), erfl(X), 3, 4 * DBL_EPSILON);
  NEAR(__half, hexp(X), expl(X), 8, 0x1p-9);
  NEAR(__half, hsin(X), sinl(X), 8, 0x1p-9);
  NEAR(__nv_bfloat16, hlog(X), logl(X), 100, 0x1p-6);
}

__global__ void intrinsics() {
  SAME(0x3fffffff, __mulhi(hidden(INT32_MAX), INT32_MAX));
  SAME(~1ULL, __umul64hi(hidden(~0ULL), ~0ULL));
  SAME(0x11552266, __byte_perm(hidden(0x44332211), 0x88776655, 0x0415));
  SAME(12, __sad(hidden(-3), 7, 2));
  SAME(0x7f7f0280, __vaddss4(hidden(0x7f700180), 0x01700180));
  SAME(0x2, __funnelshift_l(hidden(1U << 31), 0, 2));
  SAME(0x1.fffffep-1f, __fadd_rd(hidden(1.f), -FLT_MIN));
  SAME(0x1.5555555555556p-2, __ddiv_ru(hidden(1.), 3));
  SAME(16777218.f, __int2float_ru(hidden(16777217)));
  SAME(-3, __float2int_rd(hidden(-2.5f)));
  SAME(1.f, __saturatef(hidden(7.f)));
  SAME(0x3ff80000, __double2hiint(hidden(1.5)));
}

template <class T, class Pair> __global__ void narrow() {
  const T Three = hidden(T(3.f)), Half = hidden(T(.5f));
  SAME(3.5f, float(Three + Half));
  SAME(6.f, float(Three / Half));
  SAME(-1.5f, float(-Three * Half));
  SAME(true, Half < Three);
  SAME(3, int(Three));
  SAME(3.f, float(__hmax(Three, T(NAN))));
  const Pair Sum = Pair(Three, Half) * Pair(Half, Half) + Pair(Three, Three);
  SAME(4.5f, float(Sum.x));
  SAME(3.25f, float(Sum.y));
  SAME(false, __hbgt2(Sum, Pair(T(4.f), T(4.f))));

  __shared__ T Total[2];
  Total[1] = Three;
  atomicAdd(&Total[1], Half);
  SAME(3.5f, float(Total[1]));
}

__global__ void narrowRounding() {
  SAME(0x3c01, __float2half_ru(hidden(1.0001f)));
  SAME(0x7bff, __float2half_rz(hidden(1e9f)));
  SAME(0x0001, __float2half(hidden(0x1p-24f)));
  SAME(0x3c01, __double2half(hidden(1 + 0x1p-11 + 0x1p-40)));
  SAME(0xbf81, __float2bfloat16_rd(hidden(-1.0001f)));
  SAME(0x3f81, __double2bfloat16(hidden(1 + 0x1p-8 + 0x1p-40)));
  SAME(0x4381, __int2bfloat16_ru(hidden(257)));
  // The compiler's own types take another way.
  SAME(0x3c01, _Float16(hidden(1 + 0x1p-11 + 0x1p-40)));
  SAME(0x4040, hidden(__bf16(1.5f)) * hidden(__bf16(2.f)));
}

int main() {
  libdevice();
  return checkAnswers({intrinsics, narrow<__half, __half2>,
                       narrow<__nv_bfloat16, __nv_bfloat162>, narrowRounding});
}
