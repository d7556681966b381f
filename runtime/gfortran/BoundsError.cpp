// What a kernel calls when one of gfortran's -fcheck=bounds tests fails.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// It is compiled to PTX, and takes the place of libgfortran's function.

#include "cudasan/ABI/Core.h"

using namespace cudasan::abi;

extern "C" {
/// See GfortranFaultsName.
__attribute__((address_space(1)))
FaultRecord *__attribute__((address_space(1))) __cudasan_gfortran_faults;
void __assertfail(const char *, const char *, unsigned, const char *, size_t);
}

static __attribute__((address_space(1))) int Claimed;

/// Returns where the next field goes.
static uint32_t append(__attribute__((address_space(1))) FaultRecord &To,
                       uint32_t At, Field Kind, const char *Text) {
  const uint32_t Limit = At + sizeof To.Text / 4;
  To.Text[At++] = static_cast<char>(Kind);
  while (*Text && At < Limit)
    To.Text[At++] = *Text++;
  To.Text[At++] = 0;
  return At;
}

/// \p Values are the variable arguments, one for each `%ld` of \p Format.
// NOLINTNEXTLINE(readability-identifier-naming): the name is gfortran's.
extern "C" void _gfortran_runtime_error_at(const char *Where,
                                           const char *Format,
                                           const int64_t *Values) {
  if (!__cudasan_gfortran_faults)
    return __assertfail(Format, Where, 0, "", 1);
  // The first thread to fail stops the kernel, once it has written the record.
  if (__atomic_exchange_n(&Claimed, 1, __ATOMIC_RELAXED))
    __nvvm_exit();
  auto &To = *__cudasan_gfortran_faults;
  int Count = 0;
  for (const char *At = Format; *At; ++At)
    if (At[0] == '%' && At[1])
      Count += *++At == 'l'; // Not for a member, as in `cell%%left`.
  To.Position = Count > 0 ? Values[0] : 0;
  To.Object.Begin = Count > 1 ? Values[1] : 0;
  To.Object.End = Count > 2 ? Values[2] : 0;
  To.TextLength = append(To, append(To, 0, Field::GfortranPlace, Where),
                         Field::GfortranMessage, Format);
#define CUDASAN_READ(Into, Register)                                           \
  (Into).X = __nvvm_read_ptx_sreg_##Register##_x();                            \
  (Into).Y = __nvvm_read_ptx_sreg_##Register##_y();                            \
  (Into).Z = __nvvm_read_ptx_sreg_##Register##_z()
  CUDASAN_READ(To.Thread, tid);
  CUDASAN_READ(To.Block, ctaid);
  CUDASAN_READ(To.BlockSize, ntid);
  CUDASAN_READ(To.GridSize, nctaid);
  __nvvm_membar_sys();
  To.Complete = 1;
  __nvvm_membar_sys();
  asm volatile("trap;");
}
