// nvcc's __nv_atomic builtins, and its atomics on 16 bytes.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Clang's own atomic builtins lose their scope or their order on the way to
// PTX. So each operation here is one relaxed instruction, with the fences
// around it that PTX's memory model prescribes for its order.

#pragma clang system_header

enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST
};
enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#define __CUDASAN_CLUSTER_SCOPE ".cluster"
#else
#define __CUDASAN_CLUSTER_SCOPE ".gpu"
#endif
#define __CUDASAN_SCOPED(Opcode, Rest, ...)                                    \
  if (Scope <= __NV_THREAD_SCOPE_BLOCK)                                        \
    asm volatile(Opcode ".cta" Rest __VA_ARGS__ : "memory");                   \
  else if (Scope == __NV_THREAD_SCOPE_CLUSTER)                                 \
    asm volatile(Opcode __CUDASAN_CLUSTER_SCOPE Rest __VA_ARGS__ : "memory");  \
  else if (Scope == __NV_THREAD_SCOPE_DEVICE)                                  \
    asm volatile(Opcode ".gpu" Rest __VA_ARGS__ : "memory");                   \
  else                                                                         \
    asm volatile(Opcode ".sys" Rest __VA_ARGS__ : "memory")

namespace __cudasan {

/// The fences before and after the one operation that is made in its lifetime.
class Fences {
public:
  __CUDASAN_INTRINSIC Fences(int Order, int Scope, bool Reads = true)
      : Scope(Scope), Acquires(Reads && Order != __NV_ATOMIC_RELAXED &&
                               Order != __NV_ATOMIC_RELEASE) {
    if (Order == __NV_ATOMIC_SEQ_CST) {
      __CUDASAN_SCOPED("fence.sc", ";", ::);
    } else if (Order >= __NV_ATOMIC_RELEASE) {
      __CUDASAN_SCOPED("fence.acq_rel", ";", ::);
    }
  }
  __CUDASAN_INTRINSIC ~Fences() {
    if (Acquires) {
      __CUDASAN_SCOPED("fence.acq_rel", ";", ::);
    }
  }

private:
  int Scope;
  bool Acquires;
};

typedef unsigned short U16;
typedef unsigned U32;
typedef unsigned long long U64;
typedef unsigned __int128 U128;

template <unsigned Size> struct Word;
template <> struct Word<1> {
  typedef unsigned char Unsigned;
};
template <> struct Word<2> {
  typedef U16 Unsigned;
};
template <> struct Word<4> {
  typedef U32 Unsigned;
  typedef int Signed;
};
template <> struct Word<8> {
  typedef U64 Unsigned;
  typedef long long Signed;
};
template <> struct Word<16> {
  typedef U128 Unsigned;
};

/// T without `volatile`. As a parameter's type, it takes no part in deduction.
template <class T> using Plain = typename std::remove_cv<T>::type;
/// The types in which an instruction takes a T: to move it, to add it, and to
/// compare it.
template <class T> using AsBits = typename Word<sizeof(T)>::Unsigned;
template <class T>
using AsSummand = typename std::conditional<std::is_floating_point<T>::value,
                                            Plain<T>, AsBits<T>>::type;
template <class T>
using AsOrdered = typename std::enable_if<
    std::is_integral<T>::value,
    typename std::conditional<std::is_signed<T>::value,
                              typename Word<sizeof(T)>::Signed,
                              AsBits<T>>::type>::type;

#define __CUDASAN_MOVES(Type, Register, Suffix, Constraint)                    \
  __CUDASAN_INTRINSIC Type atomic_load(const volatile void *Address,           \
                                       Bytes<sizeof(Type)>, int Scope) {       \
    Register Value;                                                            \
    __CUDASAN_SCOPED(                                                          \
        "ld.relaxed",                                                          \
        Suffix " %0, [%1];", : "=" Constraint(Value) : "l"(Address));          \
    return Value;                                                              \
  }                                                                            \
  __CUDASAN_INTRINSIC void atomic_store(volatile void *Address, Type Value,    \
                                        int Scope) {                           \
    __CUDASAN_SCOPED("st.relaxed", Suffix " [%0], %1;", ::"l"(Address),        \
                     Constraint(Register(Value)));                             \
  }
#define __CUDASAN_UPDATE(Name, Type, Suffix, Constraint)                         \
  __CUDASAN_INTRINSIC Type atomic_##Name(volatile void *Address, Type Value,     \
                                         int Scope) {                            \
    Type Old;                                                                    \
    __CUDASAN_SCOPED(                                                            \
        "atom.relaxed",                                                          \
        "." #Name Suffix " %0, [%1], %2;", : "=" Constraint(Old) : "l"(Address), \
        Constraint(Value));                                                      \
    return Old;                                                                  \
  }
#define __CUDASAN_SWAP(Type, Suffix, Constraint)                                  \
  __CUDASAN_INTRINSIC Type atomic_cas(volatile void *Address, Type Expected,      \
                                      Type Value, int Scope) {                    \
    Type Old;                                                                     \
    __CUDASAN_SCOPED(                                                             \
        "atom.relaxed",                                                           \
        ".cas" Suffix " %0, [%1], %2, %3;", : "=" Constraint(Old) : "l"(Address), \
        Constraint(Expected), Constraint(Value));                                 \
    return Old;                                                                   \
  }
#define __CUDASAN_WORD(Bits, Constraint, Real, RealConstraint)                 \
  __CUDASAN_MOVES(U##Bits, U##Bits, ".b" #Bits, Constraint)                    \
  __CUDASAN_SWAP(U##Bits, ".b" #Bits, Constraint)                              \
  __CUDASAN_UPDATE(exch, U##Bits, ".b" #Bits, Constraint)                      \
  __CUDASAN_UPDATE(and, U##Bits, ".b" #Bits, Constraint)                       \
  __CUDASAN_UPDATE(or, U##Bits, ".b" #Bits, Constraint)                        \
  __CUDASAN_UPDATE(xor, U##Bits, ".b" #Bits, Constraint)                       \
  __CUDASAN_UPDATE(add, U##Bits, ".u" #Bits, Constraint)                       \
  __CUDASAN_UPDATE(add, Real, ".f" #Bits, RealConstraint)                      \
  __CUDASAN_UPDATE(min, U##Bits, ".u" #Bits, Constraint)                       \
  __CUDASAN_UPDATE(max, U##Bits, ".u" #Bits, Constraint)                       \
  __CUDASAN_UPDATE(min, Word<Bits / 8>::Signed, ".s" #Bits, Constraint)        \
  __CUDASAN_UPDATE(max, Word<Bits / 8>::Signed, ".s" #Bits, Constraint)

__CUDASAN_MOVES(unsigned char, U32, ".u8", "r")
__CUDASAN_MOVES(U16, U16, ".b16", "h")
__CUDASAN_SWAP(U16, ".b16", "h")
__CUDASAN_WORD(32, "r", float, "f")
__CUDASAN_WORD(64, "l", double, "d")
__CUDASAN_MOVES(U128, U128, ".b128", "q")
__CUDASAN_SWAP(U128, ".b128", "q")
__CUDASAN_UPDATE(exch, U128, ".b128", "q")

template <class T>
using IfWide = typename std::enable_if<
    sizeof(T) == 16 && alignof(T) >= 16 && __is_trivially_copyable(T), T>::type;

} // namespace __cudasan

#define __CUDASAN_ORDER int Order, int Scope = __NV_THREAD_SCOPE_SYSTEM
#define __CUDASAN_FETCH(Name, Instruction, As, Sign)                           \
  template <class T>                                                           \
  __CUDASAN_INTRINSIC __cudasan::Plain<T> __nv_atomic_fetch_##Name(            \
      T *Address, __cudasan::Plain<T> Value, __CUDASAN_ORDER) {                \
    const __cudasan::Fences Around(Order, Scope);                              \
    return __cudasan::atomic_##Instruction(                                    \
        Address, Sign static_cast<__cudasan::As<T>>(Value), Scope);            \
  }                                                                            \
  template <class T>                                                           \
  __CUDASAN_INTRINSIC void __nv_atomic_##Name(                                 \
      T *Address, __cudasan::Plain<T> Value, __CUDASAN_ORDER) {                \
    __nv_atomic_fetch_##Name(Address, Value, Order, Scope);                    \
  }
__CUDASAN_FETCH(add, add, AsSummand, +)
__CUDASAN_FETCH(sub, add, AsSummand, -)
__CUDASAN_FETCH(and, and, AsBits, +)
__CUDASAN_FETCH(or, or, AsBits, +)
__CUDASAN_FETCH(xor, xor, AsBits, +)
__CUDASAN_FETCH(min, min, AsOrdered, +)
__CUDASAN_FETCH(max, max, AsOrdered, +)

template <class T>
__CUDASAN_INTRINSIC __cudasan::Plain<T> __nv_atomic_load_n(T *Address,
                                                           __CUDASAN_ORDER) {
  using namespace __cudasan;
  const Fences Around(Order, Scope);
  return bitCast<Plain<T>>(atomic_load(Address, Bytes<sizeof(T)>(), Scope));
}

template <class T>
__CUDASAN_INTRINSIC void
__nv_atomic_store_n(T *Address, __cudasan::Plain<T> Value, __CUDASAN_ORDER) {
  const __cudasan::Fences Around(Order, Scope, /*Reads=*/false);
  __cudasan::atomic_store(
      Address, __cudasan::bitCast<__cudasan::AsBits<T>>(Value), Scope);
}

template <class T>
__CUDASAN_INTRINSIC __cudasan::Plain<T>
__nv_atomic_exchange_n(T *Address, __cudasan::Plain<T> Value, __CUDASAN_ORDER) {
  const __cudasan::Fences Around(Order, Scope);
  return __cudasan::bitCast<__cudasan::Plain<T>>(__cudasan::atomic_exch(
      Address, __cudasan::bitCast<__cudasan::AsBits<T>>(Value), Scope));
}

/// As with nvcc, a weak exchange is strong, and \p Order also serves a failure.
template <class T, class U>
__CUDASAN_INTRINSIC bool
__nv_atomic_compare_exchange_n(T *Address, U *Expected,
                               __cudasan::Plain<T> Value, bool, int Order, int,
                               int Scope = __NV_THREAD_SCOPE_SYSTEM) {
  typedef __cudasan::AsBits<T> Bits;
  const __cudasan::Fences Around(Order, Scope);
  const Bits Wanted = __cudasan::bitCast<Bits>(*Expected);
  const Bits Found = __cudasan::atomic_cas(
      Address, Wanted, __cudasan::bitCast<Bits>(Value), Scope);
  if (Found != Wanted)
    *Expected = __cudasan::bitCast<__cudasan::Plain<U>>(Found);
  return Found == Wanted;
}

// These take values by address, in any type of the same size.
template <class T, class U>
__CUDASAN_INTRINSIC void __nv_atomic_load(T *Address, U *Result,
                                          __CUDASAN_ORDER) {
  *Result = __cudasan::bitCast<__cudasan::Plain<U>>(
      __nv_atomic_load_n(Address, Order, Scope));
}
template <class T, class U>
__CUDASAN_INTRINSIC void __nv_atomic_store(T *Address, U *Value,
                                           __CUDASAN_ORDER) {
  __nv_atomic_store_n(Address, __cudasan::bitCast<__cudasan::Plain<T>>(*Value),
                      Order, Scope);
}
template <class T, class U, class V>
__CUDASAN_INTRINSIC void __nv_atomic_exchange(T *Address, U *Value, V *Result,
                                              __CUDASAN_ORDER) {
  using namespace __cudasan;
  *Result = bitCast<Plain<V>>(
      __nv_atomic_exchange_n(Address, bitCast<Plain<T>>(*Value), Order, Scope));
}
template <class T, class U, class V>
__CUDASAN_INTRINSIC bool
__nv_atomic_compare_exchange(T *Address, U *Expected, V *Value, bool IsWeak,
                             int Order, int OnFailure,
                             int Scope = __NV_THREAD_SCOPE_SYSTEM) {
  return __nv_atomic_compare_exchange_n(
      Address, Expected, __cudasan::bitCast<__cudasan::Plain<T>>(*Value),
      IsWeak, Order, OnFailure, Scope);
}

/// nvcc makes every such fence sequentially consistent, whatever its order.
__CUDASAN_INTRINSIC void
__nv_atomic_thread_fence(int, int Scope = __NV_THREAD_SCOPE_SYSTEM) {
  __CUDASAN_SCOPED("fence.sc", ";", ::);
}

#define __CUDASAN_WIDE(Suffix, Scope)                                          \
  template <class T>                                                           \
  __CUDASAN_INTRINSIC __cudasan::IfWide<T> atomicCAS##Suffix(                  \
      T *Address, T Expected, T Value) {                                       \
    __nv_atomic_compare_exchange_n(Address, &Expected, Value, false,           \
                                   __NV_ATOMIC_RELAXED, __NV_ATOMIC_RELAXED,   \
                                   Scope);                                     \
    return Expected;                                                           \
  }                                                                            \
  template <class T>                                                           \
  __CUDASAN_INTRINSIC __cudasan::IfWide<T> atomicExch##Suffix(T *Address,      \
                                                              T Value) {       \
    return __nv_atomic_exchange_n(Address, Value, __NV_ATOMIC_RELAXED, Scope); \
  }
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
__CUDASAN_WIDE(, __NV_THREAD_SCOPE_DEVICE)
__CUDASAN_WIDE(_block, __NV_THREAD_SCOPE_BLOCK)
__CUDASAN_WIDE(_system, __NV_THREAD_SCOPE_SYSTEM)
#endif

#undef __CUDASAN_CLUSTER_SCOPE
#undef __CUDASAN_FETCH
#undef __CUDASAN_MOVES
#undef __CUDASAN_ORDER
#undef __CUDASAN_SCOPED
#undef __CUDASAN_SWAP
#undef __CUDASAN_UPDATE
#undef __CUDASAN_WIDE
#undef __CUDASAN_WORD
