// Runs a line of PTX on given bits, and compares results with known answers.

#ifndef CUDASAN_TEST_FORMS_H
#define CUDASAN_TEST_FORMS_H

#include "../../Inputs/Cases.h"

#include <cstdint>

/// A function of three inputs that runs \p Text. It finds them in A, B and C,
/// their low 32 bits in a, b and c, their low 16 in ha, hb and hc, and the
/// lowest bit of C in r. It writes one of D, d and hd, or p and q, which become
/// bits 0 and 1 of the result.
#define PTX_FORM(Text)                                                         \
  [] __device__(uint64_t A, uint64_t B, uint64_t C) {                          \
    uint64_t Result;                                                           \
    asm volatile(                                                              \
        "{ .reg .b64 A, B, C, D; .reg .b32 a, b, c, d;"                        \
        ".reg .b16 ha, hb, hc, hd; .reg .pred p, q, r;"                        \
        "mov.b64 A, %1; cvt.u32.u64 a, A; cvt.u16.u64 ha, A;"                  \
        "mov.b64 B, %2; cvt.u32.u64 b, B; cvt.u16.u64 hb, B;"                  \
        "mov.b64 C, %3; cvt.u32.u64 c, C; cvt.u16.u64 hc, C;"                  \
        "and.b32 d, c, 1; setp.ne.b32 r, d, 0; mov.pred p, 0; mov.pred q, 0;"  \
        "mov.b64 D, 0; mov.b32 d, 0; mov.b16 hd, 0;" Text ";"                  \
        "cvt.u64.u32 A, d; cvt.u64.u16 B, hd; or.b64 A, A, B;"                 \
        "@p or.b64 A, A, 1; @q or.b64 A, A, 2; or.b64 %0, A, D; }"             \
        : "=l"(Result)                                                         \
        : "l"(A), "l"(B), "l"(C));                                             \
    return Result;                                                             \
  }

template <class T> __host__ __device__ uint64_t bitsOf(T Value) {
  uint64_t Bits = 0;
  __builtin_memcpy(&Bits, &Value, sizeof Value);
  return Bits;
}

template <class T> __host__ __device__ T fromBits(uint64_t Bits) {
  T Value;
  __builtin_memcpy(static_cast<void *>(&Value), &Bits, sizeof Value);
  return Value;
}

static __device__ volatile uint64_t HiddenZero;
static __device__ int WrongAnswers;

/// The same value, which no compiler can compute with in advance.
template <class T> __device__ T hidden(T Value) {
  return fromBits<T>(bitsOf(Value) | HiddenZero);
}

inline __device__ __noinline__ void expectBits(uint64_t Found, uint64_t Wanted,
                                               int Line) {
  if (Found == Wanted)
    return;
  printf("%s:%d: gave %#lx, not %#lx\n", __BASE_FILE__, Line, Found, Wanted);
  ++WrongAnswers;
}

template <class F, class A = int, class B = int, class C = int>
__device__ uint64_t applyForm(F Form, A First = 0, B Second = 0, C Third = 0) {
  return Form(hidden(bitsOf(First)), hidden(bitsOf(Second)),
              hidden(bitsOf(Third)));
}

/// In device code: both have the same bits.
#define SAME(Wanted, ...)                                                      \
  expectBits(bitsOf(__VA_ARGS__), bitsOf(Wanted), __LINE__)
#define GIVES(Wanted, Text, ...)                                               \
  SAME(Wanted, applyForm(PTX_FORM(Text), __VA_ARGS__))

/// Runs each kernel in one thread.
inline int checkAnswers(std::initializer_list<void (*)()> Kernels) {
  for (auto *Kernel : Kernels)
    Kernel<<<1, 1>>>();
  waitForKernels();
  int Wrong;
  EXPECT_OK(cudaMemcpyFromSymbol(&Wrong, WrongAnswers, sizeof Wrong));
  EXPECT(Wrong == 0);
  return 0;
}

#endif
