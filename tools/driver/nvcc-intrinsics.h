// The device intrinsics that nvcc has and Clang lacks.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#pragma clang system_header

// With no line of their own, these are reported at their callers'.
#define __CUDASAN_INTRINSIC                                                    \
  inline __device__ __attribute__((always_inline, nodebug))

namespace __cudasan {

template <unsigned Size> struct Bytes {};

/// Only a type that is aligned to its size can move in one instruction.
template <class T, class Result>
using IfOneAccess =
    typename std::enable_if<sizeof(T) == alignof(T) && sizeof(T) <= 16 &&
                                __is_trivially_copyable(T),
                            Result>::type;

template <class To, class From>
__CUDASAN_INTRINSIC To bitCast(const From &Value) {
  return __builtin_bit_cast(To, Value);
}

typedef unsigned long long Pair __attribute__((ext_vector_type(2)));

} // namespace __cudasan

#define __CUDASAN_LOAD_OF(Hint, Word, Register, Type, Constraint)              \
  __CUDASAN_INTRINSIC Word load_##Hint(const void *Address,                    \
                                       Bytes<sizeof(Word)>) {                  \
    Register Value;                                                            \
    asm volatile("ld.global." #Hint Type " %0, [%1];"                          \
                 : "=" Constraint(Value)                                       \
                 : "l"(Address)                                                \
                 : "memory");                                                  \
    return Value;                                                              \
  }
#define __CUDASAN_LOAD(Hint)                                                   \
  namespace __cudasan {                                                        \
  __CUDASAN_LOAD_OF(Hint, unsigned char, unsigned, ".u8", "r")                 \
  __CUDASAN_LOAD_OF(Hint, unsigned short, unsigned short, ".u16", "h")         \
  __CUDASAN_LOAD_OF(Hint, unsigned, unsigned, ".u32", "r")                     \
  __CUDASAN_LOAD_OF(Hint, unsigned long, unsigned long, ".u64", "l")           \
  __CUDASAN_INTRINSIC Pair load_##Hint(const void *Address, Bytes<16>) {       \
    unsigned long long Low, High;                                              \
    asm volatile("ld.global." #Hint ".v2.u64 {%0, %1}, [%2];"                  \
                 : "=l"(Low), "=l"(High)                                       \
                 : "l"(Address)                                                \
                 : "memory");                                                  \
    return Pair{Low, High};                                                    \
  }                                                                            \
  }                                                                            \
  template <class T>                                                           \
  __CUDASAN_INTRINSIC __cudasan::IfOneAccess<T, T> __ld##Hint(                 \
      const T *Address) {                                                      \
    return __cudasan::bitCast<T>(                                              \
        __cudasan::load_##Hint(Address, __cudasan::Bytes<sizeof(T)>()));       \
  }

#define __CUDASAN_STORE_OF(Hint, Word, Register, Type, Constraint)             \
  template <class T>                                                           \
  __CUDASAN_INTRINSIC void store_##Hint(T *Address, T Value,                   \
                                        Bytes<sizeof(Word)>) {                 \
    const Register Bits = bitCast<Word>(Value);                                \
    asm volatile("st.global." #Hint Type " [%0], %1;"                          \
                 :                                                             \
                 : "l"(Address), Constraint(Bits)                              \
                 : "memory");                                                  \
  }
#define __CUDASAN_STORE(Hint)                                                  \
  namespace __cudasan {                                                        \
  __CUDASAN_STORE_OF(Hint, unsigned char, unsigned, ".u8", "r")                \
  __CUDASAN_STORE_OF(Hint, unsigned short, unsigned short, ".u16", "h")        \
  __CUDASAN_STORE_OF(Hint, unsigned, unsigned, ".u32", "r")                    \
  __CUDASAN_STORE_OF(Hint, unsigned long, unsigned long, ".u64", "l")          \
  template <class T>                                                           \
  __CUDASAN_INTRINSIC void store_##Hint(T *Address, T Value, Bytes<16>) {      \
    const Pair Bits = bitCast<Pair>(Value);                                    \
    asm volatile("st.global." #Hint ".v2.u64 [%0], {%1, %2};"                  \
                 :                                                             \
                 : "l"(Address), "l"(Bits.x), "l"(Bits.y)                      \
                 : "memory");                                                  \
  }                                                                            \
  }                                                                            \
  template <class T>                                                           \
  __CUDASAN_INTRINSIC void __st##Hint(T *Address,                              \
                                      __cudasan::IfOneAccess<T, T> Value) {    \
    __cudasan::store_##Hint(Address, Value, __cudasan::Bytes<sizeof(T)>());    \
  }

// Clang has cg, cs, cv and wt, but not for long.
__CUDASAN_LOAD(ca)
__CUDASAN_LOAD(cg)
__CUDASAN_LOAD(cs)
__CUDASAN_LOAD(cv)
__CUDASAN_LOAD(lu)
__CUDASAN_STORE(cg)
__CUDASAN_STORE(cs)
__CUDASAN_STORE(wb)
__CUDASAN_STORE(wt)

// The toolkit's __isGridConstant calls this.
extern "C" __CUDASAN_INTRINSIC unsigned
__nv_isGridConstant_impl(const void *Address) {
  unsigned Result;
  asm("{ .reg .pred p; isspacep.param p, %1; selp.u32 %0, 1, 0, p; }"
      : "=r"(Result)
      : "l"(Address));
  return Result;
}

#undef __CUDASAN_LOAD_OF
#undef __CUDASAN_LOAD
#undef __CUDASAN_STORE_OF
#undef __CUDASAN_STORE
