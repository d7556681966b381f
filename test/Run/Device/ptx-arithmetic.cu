// Arithmetic in inline PTX gives the results that the instruction set defines.
//
// RUN: %clangxx_sanitized -O1 %s -o %t
// RUN: %run --silent %t

#include "Inputs/Forms.h"

#include <cfloat>
#include <climits>
#include <cmath>

__global__ void integers() {
  GIVES(INT_MAX, "add.sat.s32 d,a,b", INT_MAX - 1, 5);
  GIVES(INT_MIN, "sub.sat.s32 d,a,b", -2, INT_MAX);
  GIVES(0xfffffffe, "mul.hi.u32 d,a,b", -1, -1);
  GIVES(-1, "mul.hi.s32 d,a,b", -1, 7);
  GIVES(-6LL, "mul.wide.s32 D,a,b", -2, 3);
  GIVES(3, "mul.hi.u64 D,A,B", 3ULL << 32, 1ULL << 32);
  GIVES(0xfffe0002, "mad.wide.u16 d,ha,hb,c", 0xffff, 0xffff, 1);
  GIVES(-3, "mul24.lo.s32 d,a,b", 0x55ffffff, 3);
  GIVES(0xfffffe00, "mul24.hi.u32 d,a,b", 0xffffff, 0xffffff);
  GIVES(-2, "div.s32 d,a,b", -7, 3);
  GIVES(-1, "rem.s32 d,a,b", -7, 3);
  GIVES(1, "rem.u64 D,A,B", ~0ULL, 2);
  GIVES(9, "sad.s32 d,a,b,c", -3, 5, 1);
  GIVES(5, "min.u32 d,a,b", -3, 5);
  GIVES(INT_MIN, "abs.s32 d,a", INT_MIN);
  GIVES(4 - 3 + 2 - 1 + 10, "dp4a.s32.u32 d,a,b,c", 0xff01ff01, 0x01020304, 10);
  GIVES(2 * 5 + 1 * 7, "dp2a.hi.u32.u32 d,a,b,c", 0x70005, 0x01020304, 0);
  GIVES(0xff030405, "vadd4.u32.u32.u32.sat d,a,b,c", 0xf0010203, 0x20020202);
  GIVES(0xfffe0002, "vavrg2.s32.s32.s32 d,a,b,c", 0xfffd0003, 0);
  GIVES(11, "vabsdiff2.u32.u32.u32.add d,a,b,c", 0x10009, 0x40002, 1);
  GIVES(0x01000001, "vset4.s32.s32.lt d,a,b,c", 0xff010080, 0);
  GIVES(13, "vshr.u32.u32.u32.clamp.add d,a,b,c", 48, 4, 10);

  GIVES(6, "add.cc.u32 a,a,b; addc.u32 d,c,0", -1, 1, 5);
  GIVES(5, "add.cc.u32 a,a,b; addc.u32 d,c,0", -2, 1, 5);
  GIVES(4, "sub.cc.u64 A,A,B; subc.u64 D,C,0", 0, 1, 5);
  GIVES(5, "sub.cc.u64 A,A,B; subc.u64 D,C,0", 1, 1, 5);
  GIVES(-1, "mad.lo.cc.u32 d,a,b,c; madc.hi.u32 d,a,b,0", -1, -1, -1);
}

__global__ void bits() {
  GIVES(0, "shl.b32 d,a,b", 1, 32);
  GIVES(0, "shr.u64 D,A,b", ~0ULL, 1000);
  GIVES(-1, "shr.s32 d,a,b", INT_MIN, 40);
  GIVES(0xbbbbbbaa, "shf.l.wrap.b32 d,a,b,c", 0xaaaaaaaa, 0xbbbbbbbb, 40);
  GIVES(0xbbbbbbbb, "shf.r.clamp.b32 d,a,b,c", 0xaaaaaaaa, 0xbbbbbbbb, 40);
  GIVES(0xbc, "bfe.u32 d,a,b,c", 0xabcd, 4, 8);
  GIVES(0xffffffbc, "bfe.s32 d,a,b,c", 0xabcd, 4, 8);
  GIVES(0, "bfe.s32 d,a,b,c", -1, 4, 0);
  GIVES(0xfffffff8, "bfe.s32 d,a,b,c", INT_MIN, 28, 16);
  GIVES(0xff12ffff, "bfi.b32 d,a,b,c,8", 0x3412, -1, 16);
  GIVES(4, "bfind.s32 d,a", ~0x10);
  GIVES(27, "bfind.shiftamt.u32 d,a", 0x10);
  GIVES(-1, "bfind.u64 d,A", 0);
  GIVES(64, "clz.b64 d,A", 0);
  GIVES(33, "popc.b64 d,A", 0x1ffffffffULL);
  GIVES(0x48000000, "brev.b32 d,a", 0x12);
  GIVES(0xf0000000, "bmsk.clamp.b32 d,a,b", 28, 40);
  GIVES(-3, "szext.wrap.s32 d,a,b", 0x1d, 36);
  GIVES(3, "fns.b32 d,a,b,c", 0xaaaaaaaa, 3, 1);
  GIVES(1, "fns.b32 d,a,b,c", 0xaaaaaaaa, 2, -1);
  GIVES(9, "fns.b32 d,a,b,c", 0xaaaaaaaa, 2, 4);
  GIVES(-1, "fns.b32 d,a,b,c", 0xaaaaaaaa, 2, 0);
  GIVES(0xff881144, "prmt.b32 d,a,b,c", 0x44332211, 0x88776655, 0xf703);
  GIVES(0x77881122, "prmt.b32.b4e d,a,b,c", 0x44332211, 0x88776655, 1);
  GIVES(0x1a, "lop3.b32 d,a,b,c,0x1a", 0xf0, 0xcc, 0xaa);
  GIVES(0x22221111, "mov.b32 d,{ha,hb}", 0x1111, 0x2222);
  GIVES(0x3333, "mov.b64 {_,_,hd,_},A", 0x4444333322221111);
}

__global__ void comparisons() {
  GIVES(1, "setp.lt.s32 p|q,a,b", -1, 0);
  GIVES(2, "setp.lt.u32 p|q,a,b", -1, 0);
  GIVES(0, "setp.lt.and.s32 p|q,a,b,!r", -1, 0, 1);
  GIVES(0, "setp.ne.f32 p,a,b", NAN, 1.f);
  GIVES(1, "setp.neu.f32 p,a,b", NAN, 1.f);
  GIVES(1, "setp.eq.ftz.f32 p,a,b", FLT_MIN / 2, 0.f);
  GIVES(2, "setp.gt.f16x2 p|q,a,b", 0x3c00bc00, 0);
  GIVES(1.f, "set.ge.f32.s32 d,a,b", 2, 2);
  GIVES(-1, "set.nan.u32.f64 d,A,B", double(NAN), 0.);
  GIVES(0x3c000000, "set.gt.f16x2.f16x2 d,a,b", 0x3c00bc00, 0);
  GIVES(0xffff0000, "set.gt.u32.f16x2 d,a,b", 0x3c00bc00, 0);
  GIVES(7, "slct.u32.f32 d,a,b,c", 7, 8, -0.f);
  GIVES(8, "selp.b32 d,a,b,r", 7, 8, 0);
  GIVES(1, "testp.subnormal.f64 p,A", DBL_MIN / 2);
}

__global__ void floats() {
  constexpr float Tiny = 0x1p-100f, Above = 1 + FLT_EPSILON,
                  Below = 1 - FLT_EPSILON / 2;
  GIVES(Above, "add.rp.f32 d,a,b", 1.f, Tiny);
  GIVES(Below, "sub.rz.f32 d,a,b", 1.f, Tiny);
  GIVES(-0.f, "sub.rm.f32 d,a,b", 1.f, 1.f);
  GIVES(0.f, "add.rm.f32 d,a,b", 0.f, 0.f);
  GIVES(FLT_MAX, "mul.rz.f32 d,a,b", FLT_MAX, 2.f);
  GIVES(-FLT_TRUE_MIN, "mul.rm.f32 d,a,b", Tiny, -Tiny);
  GIVES(Below, "fma.rm.f32 d,a,b,c", Tiny, -Tiny, 1.f);
  GIVES(0x1.555554p-2f, "div.rz.f32 d,a,b", 1.f, 3.f);
  GIVES(0x1.6a09e8p0f, "sqrt.rp.f32 d,a", 2.f);
  GIVES(1 + DBL_EPSILON, "add.rp.f64 D,A,B", 1., 1e-300);
  GIVES(-DBL_MAX, "sub.rz.f64 D,A,B", -DBL_MAX, DBL_MAX);
  GIVES(DBL_MAX, "mul.rm.f64 D,A,B", DBL_MAX, 2.);
  GIVES(1 - DBL_EPSILON / 2, "fma.rz.f64 D,A,B,C", 1e-300, -1e-300, 1.);
  GIVES(0x1.5555555555556p-2, "rcp.rp.f64 D,A", 3.);
  GIVES(0x1.6a09e667f3bccp0, "sqrt.rz.f64 D,A", 2.);
  // Fused, this would keep the product's last bits.
  GIVES(0.f, "mul.rn.f32 a,a,a; sub.rn.f32 d,a,b", Above, 1 + 2 * FLT_EPSILON);
  GIVES(-0.f, "mul.ftz.f32 d,a,b", FLT_MIN, -.5f);
  GIVES(0.f, "add.sat.f32 d,a,b", NAN, 1.f);
  GIVES(1.f, "add.sat.f32 d,a,0f3F800000", 1.f);
  GIVES(2.f, "min.f32 d,a,b", NAN, 2.f);
  GIVES(-0.f, "min.f32 d,a,b", 0.f, -0.f);
  GIVES(-2.f, "copysign.f32 d,a,b", -1.f, 2.f);
  GIVES(0.f, "div.approx.f32 d,a,b", FLT_MAX, FLT_MAX);
  GIVES(3., "mul.f64 D,A,1.5", 2.);

  GIVES(0x7c004000, "add.f16x2 d,a,b", 0x7bff3c00, 0x7bff3c00);
}

__global__ void conversions() {
  GIVES(-2, "cvt.s32.s8 d,a", 0x1fe);
  GIVES(-1, "cvt.s8.s32 d,a", 0xff);
  GIVES(0, "cvt.sat.u8.s32 d,a", -5);
  GIVES(INT_MAX, "cvt.sat.s32.u64 d,A", ~0ULL);
  GIVES(2, "cvt.rni.s32.f32 d,a", 2.5f);
  GIVES(-3, "cvt.rmi.s32.f64 d,A", -2.5);
  GIVES(0, "cvt.rzi.u32.f32 d,a", -7.f);
  GIVES(INT_MAX, "cvt.rzi.s32.f32 d,a", 1e20f);
  GIVES(0, "cvt.rzi.s32.f32 d,a", NAN);
  GIVES(INT_MIN, "cvt.rzi.s32.f64 d,A", double(NAN));
  GIVES(LLONG_MIN, "cvt.rzi.s64.f32 D,a", NAN);
  GIVES(0x1.fffffep63f, "cvt.rz.f32.u64 d,A", ~0ULL);
  GIVES(0x1.0000000000001p62, "cvt.rp.f64.s64 D,A", (1LL << 62) + 1);
  GIVES(0x7bff, "cvt.rz.f16.s32 hd,a", 100000);
  GIVES(-0.f, "cvt.rpi.f32.f32 d,a", -.5f);
  GIVES(FLT_TRUE_MIN, "cvt.rp.f32.f64 d,A", 1e-300);
  // By way of a float, this would be a tie.
  GIVES(0x3c01, "cvt.rn.f16.f64 hd,A", 1 + 0x1p-11 + 0x1p-40);
  GIVES(0x3456ff00, "cvt.pack.sat.u8.s32.b32 d,a,b,c", 300, -1, 0x12343456);
}

__global__ void newerForms() {
#if __CUDA_ARCH__ >= 800
  GIVES(1, "max.NaN.f32 a,a,b; testp.notanumber.f32 p,a", NAN, 2.f);
  GIVES(0, "fma.rn.relu.f16 hd,ha,hb,hc", 0xbc00, 0x4000, 0x3c00);
  // The product is a tie, which the smallest of addends must break.
  GIVES(0x3fc5, "fma.rn.bf16 hd,ha,hb,hc", 0x3fc0, 0x3f83, 0x0080);
  GIVES(0x3f82, "cvt.rn.bf16.f32 hd,a", 0x3f818000);
  GIVES(0x7fff, "cvt.rn.bf16.f32 hd,a", 0x7f800001);
  GIVES(0x3c000000, "cvt.rn.relu.f16x2.f32 d,a,b", 1.f, -1.f);
  GIVES(0xfbff, "cvt.rn.satfinite.f16.f32 hd,a", -INFINITY);
  GIVES(0x3f802000, "cvt.rna.tf32.f32 d,a", 0x3f801000);
#endif
#if __CUDA_ARCH__ >= 900
  GIVES(0x30000, "add.u16x2 d,a,b", 0x1ffff, 0x20001);
  GIVES(0x20000, "max.s16x2.relu d,a,b", 0x1ffff, 0x2fff0);
  GIVES(0x3f81, "cvt.rn.bf16.f64 hd,A", 1 + 0x1p-8 + 0x1p-40);
  GIVES(0x7e81, "cvt.rn.satfinite.e4m3x2.f32 hd,a,b", 1e9f, -0x1.1p-9f);
  GIVES(0x3c3e, "cvt.rn.satfinite.e5m2x2.f32 hd,a,b", 1.125f, 1.375f);
  GIVES(0x5f009800, "cvt.rn.f16x2.e4m3x2 d,ha", 0x7e81);
#endif
}

int main() {
  return checkAnswers(
      {integers, bits, comparisons, floats, conversions, newerForms});
}
