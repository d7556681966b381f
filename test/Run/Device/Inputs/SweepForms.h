// The instructions and functions that sweep.cu runs.

#ifndef CUDASAN_TEST_SWEEPFORMS_H
#define CUDASAN_TEST_SWEEPFORMS_H

#include "Forms.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

enum Match { Exact, Approximate };
/// What a form takes or gives. Count is an integer and two small ones. The
/// 16-bit floats come in pairs.
enum Kind { Int, Count, F16, BF16, F32, F64, Kinds };

template <class T> constexpr Kind KindOf = Int;
template <> inline constexpr Kind KindOf<float> = F32;
template <> inline constexpr Kind KindOf<double> = F64;
template <> inline constexpr Kind KindOf<__half> = F16;
template <> inline constexpr Kind KindOf<__half2> = F16;
template <> inline constexpr Kind KindOf<__nv_bfloat16> = BF16;
template <> inline constexpr Kind KindOf<__nv_bfloat162> = BF16;

// The lists are easier to check as tables than as clang-format lays them out.
// clang-format off

#define PTX(In, Out, Text) Visit(Exact, Text, In, Out, PTX_FORM(Text));
#define INT(Text) PTX(Int, Int, Text)
#define COUNT(Text) Visit(Exact, "small:" Text, Count, Int, PTX_FORM(Text));
#define FLOAT(As, Text) PTX(As, As, Text)
#define ROUGH(As, Text) Visit(Approximate, Text, As, As, PTX_FORM(Text));

/// An expression in X, Y and Z, which are of type In.
#define CALL(How, In, Out, ...)                                                \
  Visit(How, #In ":" #__VA_ARGS__, KindOf<In>, KindOf<Out>,                    \
        [] __device__(uint64_t A, uint64_t B, uint64_t C) {                    \
          [[maybe_unused]] In X = fromBits<In>(A), Y = fromBits<In>(B),        \
                              Z = fromBits<In>(C);                             \
          return bitsOf<Out>(__VA_ARGS__);                                     \
        });
#define EXACT(T, ...) CALL(Exact, T, T, __VA_ARGS__)
#define BOTH(How, ...) CALL(How, float, float, __VA_ARGS__) CALL(How, double, double, __VA_ARGS__)
#define MATHS(...) BOTH(Approximate, __VA_ARGS__)

#define SIGNS(As, Before, After) As(Before "s" After) As(Before "u" After)
#define MODES(In, Out, Before, After)                                          \
  PTX(In, Out, Before ".rn" After) PTX(In, Out, Before ".rz" After)            \
  PTX(In, Out, Before ".rm" After) PTX(In, Out, Before ".rp" After)

template <class V> __host__ __device__ void visitIntegers(V &Visit) {
#define WIDTHS(Name) SIGNS(INT, Name ".", "16 hd,ha,hb")                       \
  SIGNS(INT, Name ".", "32 d,a,b") SIGNS(INT, Name ".", "64 D,A,B")
  WIDTHS("add") WIDTHS("sub") WIDTHS("mul.lo") WIDTHS("mul.hi")
  WIDTHS("min") WIDTHS("max")
  // The result of division by zero is not defined.
#define NONZERO "or.b16 hb,hb,2; or.b32 b,b,2; or.b64 B,B,2; "
  WIDTHS(NONZERO "div") WIDTHS(NONZERO "rem")
  INT("add.sat.s32 d,a,b") INT("sub.sat.s32 d,a,b") INT("abs.s32 d,a")
  INT("neg.s64 D,A") INT("mad.hi.sat.s32 d,a,b,c")
  INT("mad24.hi.sat.s32 d,a,b,c") INT("min.relu.s32 d,a,b")
  INT("max.s16x2.relu d,a,b") SIGNS(INT, "add.", "16x2 d,a,b")
  SIGNS(INT, "min.", "16x2 d,a,b") SIGNS(INT, "mul.wide.", "16 d,ha,hb")
  SIGNS(INT, "mad.wide.", "32 D,a,b,C") SIGNS(INT, "mad.hi.", "64 D,A,B,C")
  SIGNS(INT, "mul24.lo.", "32 d,a,b") SIGNS(INT, "mad24.hi.", "32 d,a,b,c")
  SIGNS(INT, "sad.", "32 d,a,b,c") SIGNS(INT, "sad.", "64 D,A,B,C")
  SIGNS(INT, "dp4a.s32.", "32 d,a,b,c") SIGNS(INT, "dp4a.u32.", "32 d,a,b,c")
  SIGNS(INT, "dp2a.lo.s32.", "32 d,a,b,c") SIGNS(INT, "dp2a.hi.u32.", "32 d,a,b,c")
  INT("add.cc.u32 a,a,b; addc.cc.u32 a,a,c; addc.u32 d,a,b")
  INT("sub.cc.u64 A,A,B; subc.cc.u64 A,A,C; subc.u64 D,A,B")
  INT("sub.cc.u32 a,a,b; addc.u32 d,c,0") INT("add.cc.u32 a,a,b; subc.u32 d,c,0")
  SIGNS(INT, "mad.lo.cc.u32 d,a,b,c; madc.hi.cc.", "32 d,a,b,d; addc.u32 d,d,0")

#define VIDEO(Name) SIGNS(INT, Name ".s32.s32.", "32 d,a,b,c")                 \
  SIGNS(INT, Name ".", "32.u32.s32.sat d,a,b,c")                               \
  INT(Name ".u32.u32.u32.add d,a,b,c") INT(Name ".s32.s32.s32.add d,a,b,c")
  VIDEO("vadd2") VIDEO("vsub2") VIDEO("vavrg2") VIDEO("vabsdiff2") VIDEO("vmin2")
  VIDEO("vadd4") VIDEO("vsub4") VIDEO("vavrg4") VIDEO("vabsdiff4") VIDEO("vmax4")
  SIGNS(INT, "vset2.s32.", "32.lt d,a,b,c") SIGNS(INT, "vset4.u32.", "32.ge.add d,a,b,c")
  INT("vadd.s32.s32.s32.sat d,a,b") INT("vadd.u32.u32.u32 d,a,b") INT("vabsdiff.s32.s32.s32.add d,a,b,c")
  INT("vmin.s32.s32.u32 d,a,b") INT("vset.s32.u32.gt d,a,b")
  COUNT("vshl.u32.u32.u32.clamp.add d,a,b,c") COUNT("vshr.s32.s32.u32.wrap d,a,b")
}

template <class V> __host__ __device__ void visitBits(V &Visit) {
  INT("and.b64 D,A,B") INT("or.b32 d,a,b") INT("xor.b16 hd,ha,hb")
  INT("not.b32 d,a") INT("cnot.b32 d,a") INT("lop3.b32 d,a,b,c,0xd2")
  INT("popc.b32 d,a") INT("popc.b64 d,A") INT("clz.b32 d,a") INT("clz.b64 d,A")
  INT("brev.b32 d,a") INT("brev.b64 D,A") INT("shl.b32 d,a,b") INT("shr.s64 D,A,b")
  SIGNS(INT, "bfind.", "32 d,a") SIGNS(INT, "bfind.shiftamt.", "64 d,A")
  COUNT("shl.b16 hd,ha,b") COUNT("shl.b32 d,a,b") COUNT("shl.b64 D,A,b")
  SIGNS(COUNT, "shr.", "16 hd,ha,b") SIGNS(COUNT, "shr.", "32 d,a,b")
  SIGNS(COUNT, "shr.", "64 D,A,b") SIGNS(INT, "bfe.", "32 d,a,b,c")
  SIGNS(COUNT, "bfe.", "32 d,a,b,c") SIGNS(COUNT, "bfe.", "64 D,A,b,c")
  COUNT("not.b32 d,a; bfi.b32 d,a,d,b,c") COUNT("not.b64 D,A; bfi.b64 D,A,D,b,c")
#define LIMITS(Before, After) COUNT(Before ".clamp" After) COUNT(Before ".wrap" After)
  LIMITS("shf.l", ".b32 d,a,c,b") LIMITS("shf.r", ".b32 d,c,a,b")
  LIMITS("bmsk", ".b32 d,b,c") LIMITS("szext", ".s32 d,a,b") LIMITS("szext", ".u32 d,a,b")
  COUNT("and.b32 b,b,31; shr.u32 c,c,2; sub.s32 c,c,8; fns.b32 d,a,b,c")
  INT("prmt.b32 d,a,b,c") INT("prmt.b32.f4e d,a,b,c") INT("prmt.b32.b4e d,a,b,c")
  INT("prmt.b32.rc8 d,a,b,c") INT("prmt.b32.ecl d,a,b,c")
  INT("prmt.b32.ecr d,a,b,c") INT("prmt.b32.rc16 d,a,b,c")
  INT("mov.b64 D,{ha,hb,hc,ha}") INT("mov.b64 {_,d},A")
}

template <class V> __host__ __device__ void visitComparisons(V &Visit) {
#define ORDERED(How) SIGNS(INT, "setp." How ".", "32 p|q,a,b") COMPARE(How) COMPARE(How "u")
#define COMPARE(How) PTX(F32, Int, "setp." How ".f32 p|q,a,b")                 \
  PTX(F16, Int, "set." How ".f16x2.f16x2 d,a,b")
  ORDERED("eq") ORDERED("ne") ORDERED("lt") ORDERED("le") ORDERED("gt")
  ORDERED("ge") COMPARE("num") COMPARE("nan")
  INT("setp.lo.or.u64 p|q,A,B,!r") INT("set.hs.xor.u32.u16 d,ha,hb,r") INT("set.hs.s32.u32 d,a,b")
  INT("selp.b64 D,A,B,r") INT("slct.b32.s32 d,a,b,c")
  PTX(F32, Int, "slct.ftz.b32.f32 d,a,b,c") PTX(F32, Int, "set.lt.ftz.s32.f32 d,a,b")
  PTX(F64, Int, "setp.le.and.f64 p|q,A,B,r") PTX(F16, Int, "setp.lt.ftz.f16x2 p|q,a,b")
  PTX(BF16, Int, "set.gt.u32.bf16x2 d,a,b") PTX(BF16, Int, "set.leu.bf16x2.bf16x2 d,a,b")
#define TEST(Class) PTX(F32, Int, "testp." Class ".f32 p,a") PTX(F64, Int, "testp." Class ".f64 p,A")
  TEST("finite") TEST("infinite") TEST("number") TEST("notanumber")
  TEST("normal") TEST("subnormal")
}

template <class V> __host__ __device__ void visitFloats(V &Visit) {
#define ROUNDED(Name, Narrow, Wide) MODES(F32, F32, Name, ".f32 " Narrow)      \
  MODES(F32, F32, Name, ".ftz.f32 " Narrow) MODES(F64, F64, Name, ".f64 " Wide)
  ROUNDED("add", "d,a,b", "D,A,B") ROUNDED("sub", "d,a,b", "D,A,B")
  ROUNDED("mul", "d,a,b", "D,A,B") ROUNDED("div", "d,a,b", "D,A,B")
  ROUNDED("fma", "d,a,b,c", "D,A,B,C") ROUNDED("rcp", "d,a", "D,A")
  ROUNDED("sqrt", "d,a", "D,A") MODES(F32, F32, "mad", ".sat.f32 d,a,b,c")
  FLOAT(F32, "add.sat.f32 d,a,b") FLOAT(F32, "mul.rn.f32 a,a,b; add.rn.f32 d,a,c")
  FLOAT(F32, "abs.ftz.f32 d,a") FLOAT(F64, "neg.f64 D,A")
  FLOAT(F32, "copysign.f32 d,a,b") FLOAT(F64, "copysign.f64 D,A,B")
#define EXTREME(Name) FLOAT(F32, Name ".f32 d,a,b") FLOAT(F64, Name ".f64 D,A,B") \
  FLOAT(F32, Name ".ftz.NaN.f32 d,a,b") FLOAT(F32, Name ".xorsign.abs.f32 d,a,b") \
  NARROW(Name, ",b") NARROW(Name ".NaN", ",b")
#define NARROW(Name, More) FLOAT(F16, Name ".f16x2 d,a" More) FLOAT(BF16, Name ".bf16x2 d,a" More)
  EXTREME("min") EXTREME("max") NARROW("add", ",b") NARROW("sub", ",b")
  NARROW("mul", ",b") NARROW("fma.rn", ",b,c") NARROW("fma.rn.relu", ",b,c")
  NARROW("neg", "") NARROW("abs", "") FLOAT(F16, "add.ftz.f16 hd,ha,hb")
  FLOAT(F16, "mul.sat.f16 hd,ha,hb") FLOAT(F16, "fma.rn.ftz.sat.f16x2 d,a,b,c")

#define APPROX(Name) ROUGH(F32, Name ".approx.f32 d,a")
  APPROX("rcp") APPROX("sqrt") APPROX("rsqrt") APPROX("sin") APPROX("cos")
  APPROX("lg2") APPROX("ex2") APPROX("tanh")
  ROUGH(F32, "div.approx.f32 d,a,b") ROUGH(F32, "div.full.ftz.f32 d,a,b")
  ROUGH(F64, "rsqrt.approx.f64 D,A") ROUGH(F64, "rcp.approx.ftz.f64 D,A")
  ROUGH(F64, "rsqrt.approx.ftz.f64 D,A") ROUGH(F16, "ex2.approx.f16x2 d,a")
  ROUGH(F16, "tanh.approx.f16 hd,ha") ROUGH(BF16, "ex2.approx.ftz.bf16 hd,ha")
  ROUGH(BF16, "tanh.approx.bf16x2 d,a")
}

template <class V> __host__ __device__ void visitConversions(V &Visit) {
#define WHOLE(To, Register) MODES(F32, Int, "cvt", "i." To ".f32 " Register ",a") \
  MODES(F64, Int, "cvt", "i." To ".f64 " Register ",A")                        \
  PTX(F16, Int, "cvt.rni." To ".f16 " Register ",ha")                          \
  PTX(BF16, Int, "cvt.rzi." To ".bf16 " Register ",ha")
  WHOLE("s16", "hd") WHOLE("u16", "hd") WHOLE("s32", "d") WHOLE("u32", "d")
  WHOLE("s64", "D") WHOLE("u64", "D") PTX(F32, Int, "cvt.rpi.ftz.s32.f32 d,a")
  PTX(F32, Int, "cvt.rni.sat.u8.f32 d,a") PTX(F16, Int, "cvt.rzi.s8.f16 d,ha")
#define FROM(In, Type, Register) MODES(In, F16, "cvt", ".f16." Type " hd," Register) \
  MODES(In, BF16, "cvt", ".bf16." Type " hd," Register)
#define FROM_INT(Type, Register) FROM(Int, Type, Register)                     \
  MODES(Int, F32, "cvt", ".f32." Type " d," Register)                          \
  MODES(Int, F64, "cvt", ".f64." Type " D," Register)
  FROM_INT("s16", "ha") FROM_INT("s32", "a") FROM_INT("u32", "a")
  FROM_INT("s64", "A") FROM_INT("u64", "A") FROM(F32, "f32", "a") FROM(F64, "f64", "A")
  MODES(F64, F32, "cvt", ".f32.f64 d,A") MODES(F64, F32, "cvt", ".ftz.f32.f64 d,A")
  MODES(F32, F32, "cvt", "i.f32.f32 d,a") MODES(F32, F32, "cvt", "i.ftz.f32.f32 d,a")
  MODES(F64, F64, "cvt", "i.f64.f64 D,A") MODES(F16, F16, "cvt", "i.f16.f16 hd,ha")
  MODES(BF16, BF16, "cvt", "i.bf16.bf16 hd,ha") FLOAT(F32, "cvt.sat.f32.f32 d,a")
  PTX(F32, F64, "cvt.ftz.f64.f32 D,a") PTX(F16, F32, "cvt.f32.f16 d,ha")
  PTX(BF16, F64, "cvt.f64.bf16 D,ha") PTX(BF16, F16, "cvt.rn.f16.bf16 hd,ha")
#define PAIRS(How) PTX(F32, F16, "cvt." How ".f16x2.f32 d,a,b") PTX(F32, BF16, "cvt." How ".bf16x2.f32 d,a,b")
  PAIRS("rn") PAIRS("rz") PAIRS("rn.relu") PAIRS("rn.satfinite")
  FLOAT(F32, "cvt.rna.tf32.f32 d,a") FLOAT(F32, "cvt.rn.tf32.f32 d,a")
  FLOAT(F32, "cvt.rz.relu.tf32.f32 d,a")
#define BYTES(Type) PTX(F32, Int, "cvt.rn.satfinite." Type ".f32 hd,a,b")      \
  PTX(F16, Int, "cvt.rn.satfinite.relu." Type ".f16x2 hd,a") PTX(Int, F16, "cvt.rn.f16x2." Type " d,ha")
  BYTES("e4m3x2") BYTES("e5m2x2")
  SIGNS(INT, "cvt.", "8.u32 d,a") SIGNS(INT, "cvt.u64.", "16 D,ha")
  SIGNS(INT, "cvt.sat.", "8.s32 d,a") SIGNS(INT, "cvt.sat.", "32.u64 d,A")
  INT("cvt.sat.u64.s32 D,a") INT("cvt.sat.s64.u64 D,A")
  SIGNS(INT, "cvt.pack.sat.", "16.s32 d,a,b") SIGNS(INT, "cvt.pack.sat.", "8.s32.b32 d,a,b,c")
}

template <class V> __host__ __device__ void visitFunctions(V &Visit) {
  EXACT(int, __mulhi(X, Y)) EXACT(int, __mul24(X, Y)) EXACT(int, __sad(X, Y, Z))
  EXACT(int, __hadd(X, Y)) EXACT(int, __rhadd(X, Y)) EXACT(int, __ffs(X))
  EXACT(int, __clz(X)) EXACT(int, __brev(X)) EXACT(int, __byte_perm(X, Y, Z))
  EXACT(int, __funnelshift_rc(X, Y, Z & 63)) EXACT(int, __vabsss2(X))
  EXACT(int, __vavgs4(X, Y)) EXACT(int, __vcmpgeu2(X, Y)) EXACT(int, __vsadu4(X, Y))
  EXACT(int, __vsubss2(X, Y)) EXACT(int64_t, __mul64hi(X, Y))
  EXACT(int64_t, __popcll(X)) CALL(Exact, int64_t, float, __ll2float_rd(X))
  CALL(Exact, double, int, __double2int_ru(X)) CALL(Exact, float, int64_t, llrintf(X))
  EXACT(float, __fmaf_rz(X, Y, Z)) EXACT(float, __fsub_ru(X, Y))
  EXACT(float, __fsqrt_rn(X)) EXACT(float, __frsqrt_rn(X)) EXACT(float, __saturatef(X))
  EXACT(double, __dmul_rd(X, Y)) EXACT(double, __drcp_ru(X)) EXACT(double, sqrt(X))
  BOTH(Exact, X / Y) BOTH(Exact, fma(X, Y, Z)) BOTH(Exact, floor(X))
  BOTH(Exact, round(X)) BOTH(Exact, rint(X)) BOTH(Exact, fmin(X, Y))
  BOTH(Exact, fdim(X, Y)) BOTH(Exact, fmod(X, Y)) BOTH(Exact, remainder(X, Y))
  BOTH(Exact, logb(X)) BOTH(Exact, nextafter(X, Y))

  MATHS(exp(X)) MATHS(exp2(-X)) MATHS(expm1(X)) MATHS(log(X)) MATHS(log2(X))
  MATHS(log10(X)) MATHS(log1p(X)) MATHS(pow(X, Y)) MATHS(cbrt(X)) MATHS(sqrt(X))
  MATHS(hypot(X, Y)) MATHS(sin(X)) MATHS(cos(X * 0x1p40f)) MATHS(tan(X))
  MATHS(asin(X / 4)) MATHS(acos(X / 4)) MATHS(atan2(-X, Y)) MATHS(sinh(X))
  MATHS(cosh(X)) MATHS(tanh(X)) MATHS(asinh(X)) MATHS(atanh(X / 4))
  MATHS(erf(X)) MATHS(erfc(X)) MATHS(lgamma(X + 3)) MATHS(tgamma(X))
#define FAST(...) CALL(Approximate, float, float, __VA_ARGS__)
  FAST(__expf(X)) FAST(__logf(X)) FAST(__sinf(X)) FAST(__powf(X, Y))
  FAST(__fdividef(X, Y)) FAST(rsqrtf(X)) FAST(erfinvf(X / 4)) FAST(normcdff(X))
  FAST(sinpif(X)) FAST(j0f(X))

#define HALVES(T, Pair) EXACT(T, __hadd(X, Y)) EXACT(T, __hmul_sat(X, Y))      \
  EXACT(T, __hfma(X, Y, Z)) EXACT(T, __hmax_nan(X, Y)) EXACT(T, hrint(X))      \
  EXACT(Pair, __hsub2_sat(X, Y)) EXACT(Pair, __hfma2_relu(X, Y, Z))            \
  EXACT(Pair, __hmin2(X, Y)) EXACT(Pair, __hgeu2(X, Y)) EXACT(Pair, h2ceil(X)) \
  EXACT(Pair, __hcmadd(X, Y, Z)) EXACT(Pair, __lowhigh2highlow(X))              \
  CALL(Exact, T, int, int(X)) CALL(Exact, T, int, __hisinf(X))                 \
  CALL(Exact, double, T, T(X)) CALL(Exact, int64_t, T, T(X))                   \
  CALL(Approximate, T, T, X / Y) CALL(Approximate, T, T, hsqrt(X))             \
  CALL(Approximate, T, T, hexp(X)) CALL(Approximate, T, T, hlog(X))            \
  CALL(Approximate, T, T, hsin(X)) CALL(Approximate, Pair, Pair, h2rcp(X))     \
  CALL(Approximate, Pair, Pair, h2exp10(X)) CALL(Approximate, Pair, Pair, h2cos(X))
  HALVES(__half, __half2) HALVES(__nv_bfloat16, __nv_bfloat162)
}

// clang-format on

template <class V> __host__ __device__ void visitForms(V &Visit) {
  visitIntegers(Visit);
  visitBits(Visit);
  visitComparisons(Visit);
  visitFloats(Visit);
  visitConversions(Visit);
  visitFunctions(Visit);
}

#endif
