// Macros that correct Clang's own CUDA headers where they differ from nvcc.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// cudasan-nvcc passes this file with -imacros, which Clang reads before those
// headers, and only when it compiles for the device.

#pragma clang system_header

// --use_fast_math replaces these too, but -fgpu-approx-transcendentals covers
// only sinf, cosf, sincosf, logf and log2f.
#ifdef __CUDASAN_FAST_MATH__
#define __nv_exp10f __nv_fast_exp10f
#define __nv_expf __nv_fast_expf
#define __nv_log10f __nv_fast_log10f
#define __nv_powf __nv_fast_powf
#define __nv_tanf __nv_fast_tanf
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
#define __nv_tanhf __nv_fast_tanhf
#endif
#endif

// Clang's builtins behind atomicMin_block, atomicMax_system and their kin
// compare unsigned values as signed ones.
#define __CUDASAN_UNSIGNED_ATOMIC(Instruction, Constraint, Address, Value)     \
  ({                                                                           \
    __typeof__(Value) __old;                                                   \
    asm volatile("atom." Instruction " %0, [%1], %2;"                          \
                 : "=" Constraint(__old)                                       \
                 : "l"(Address), Constraint(Value)                             \
                 : "memory");                                                  \
    __old;                                                                     \
  })
// clang-format off
#define __nvvm_atom_cta_max_gen_ui(A, V) __CUDASAN_UNSIGNED_ATOMIC("cta.max.u32", "r", A, V)
#define __nvvm_atom_cta_min_gen_ui(A, V) __CUDASAN_UNSIGNED_ATOMIC("cta.min.u32", "r", A, V)
#define __nvvm_atom_sys_max_gen_ui(A, V) __CUDASAN_UNSIGNED_ATOMIC("sys.max.u32", "r", A, V)
#define __nvvm_atom_sys_min_gen_ui(A, V) __CUDASAN_UNSIGNED_ATOMIC("sys.min.u32", "r", A, V)
#define __nvvm_atom_cta_max_gen_ull(A, V) __CUDASAN_UNSIGNED_ATOMIC("cta.max.u64", "l", A, V)
#define __nvvm_atom_cta_min_gen_ull(A, V) __CUDASAN_UNSIGNED_ATOMIC("cta.min.u64", "l", A, V)
#define __nvvm_atom_sys_max_gen_ull(A, V) __CUDASAN_UNSIGNED_ATOMIC("sys.max.u64", "l", A, V)
#define __nvvm_atom_sys_min_gen_ull(A, V) __CUDASAN_UNSIGNED_ATOMIC("sys.min.u64", "l", A, V)
// clang-format on
