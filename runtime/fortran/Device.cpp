// The few functions of flang's library that kernels may call.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// It is compiled to bitcode, of which each file gets what it uses.

#include <flang/ISO_Fortran_binding.h>
#include <stdint.h> // NOLINT(modernize-deprecated-headers): freestanding.

extern "C" {
void *malloc(size_t);
void free(void *);
int vprintf(const char *, void *);
void __assertfail(const char *, const char *, unsigned, const char *, size_t);
float __nv_fmodf(float, float);
double __nv_fmod(double, double);
}

namespace {

using Descriptor = CFI_cdesc_t;

template <class Value> void print(const char *Format, Value Item) {
  vprintf(Format, &Item);
}

[[noreturn]] void fail(const char *What, const char *File, int Line) {
  __assertfail(What, File ? File : "", Line, "", 1);
  __builtin_trap();
}

CFI_index_t countOf(const Descriptor &Array) {
  CFI_index_t Count = 1;
  for (int Dimension = 0; Dimension < Array.rank; ++Dimension)
    Count *= Array.dim[Dimension].extent;
  return Count;
}

/// A scalar stands for each element.
char *elementOf(const Descriptor &Array, CFI_index_t Index) {
  char *Address = static_cast<char *>(Array.base_addr);
  for (int Dimension = 0; Dimension < Array.rank; ++Dimension) {
    Address += Index % Array.dim[Dimension].extent * Array.dim[Dimension].sm;
    Index /= Array.dim[Dimension].extent;
  }
  return Address;
}

template <class Word> void copyAs(char *To, const char *From, size_t Size) {
  for (size_t At = 0; At < Size; At += sizeof(Word))
    *reinterpret_cast<Word *>(To + At) =
        *reinterpret_cast<const Word *>(From + At);
}

void copyElement(char *To, const char *From, size_t Size) {
  if ((reinterpret_cast<uintptr_t>(To) | reinterpret_cast<uintptr_t>(From) |
       Size) %
      4)
    copyAs<char>(To, From, Size);
  else
    copyAs<uint32_t>(To, From, Size);
}

/// Copies \p Array to \p Spare if it fits, and else to the heap.
char *pack(const Descriptor &Array, char *Spare, size_t Room, const char *File,
           int Line) {
  const CFI_index_t Count = countOf(Array);
  const size_t Size = Count * Array.elem_len;
  char *Packed =
      Spare && Size <= Room ? Spare : static_cast<char *>(malloc(Size + !Size));
  if (!Packed)
    fail("the device heap has room for an array temporary", File, Line);
  for (CFI_index_t Index = 0; Index < Count; ++Index)
    copyElement(Packed + Index * Array.elem_len, elementOf(Array, Index),
                Array.elem_len);
  return Packed;
}

void unpack(const Descriptor &Array, const char *Packed, size_t Stride) {
  for (CFI_index_t Index = 0, Count = countOf(Array); Index < Count; ++Index)
    copyElement(elementOf(Array, Index), Packed + Index * Stride,
                Array.elem_len);
}

template <class Real> Real modulo(Real Rest, Real Divisor) {
  return Rest != 0 && (Rest < 0) != (Divisor < 0) ? Rest + Divisor : Rest;
}

/// \p Word shuffles 32 bits, given the lanes that take part and PTX's operand
/// `c`, whose low byte is \p Limit.
template <class Value, class Shuffle>
Value shuffle(Value Own, const int *Width, int Limit, Shuffle Word) {
  int Words[sizeof(Value) / 4];
  __builtin_memcpy(Words, &Own, sizeof Own);
  for (int &Each : Words)
    Each = Word(~0U, Each, (32 - (Width ? *Width : 32)) << 8 | Limit);
  return __builtin_bit_cast(Value, Words);
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are flang's.
extern "C" {

/// flang calls this where the two sides may overlap.
void _FortranAAssign(const Descriptor &To, const Descriptor &From,
                     const char *File, int Line) {
  if (To.elem_len != From.elem_len ||
      (From.rank && countOf(To) != countOf(From)))
    fail("both sides of an assignment have one size", File, Line);
  alignas(16) char Spare[128];
  char *Packed = pack(From, Spare, sizeof Spare, File, Line);
  unpack(To, Packed, From.rank ? From.elem_len : 0);
  if (Packed != Spare)
    free(Packed);
}

void _FortranAAssignTemporary(const Descriptor &To, const Descriptor &From,
                              const char *, int) {
  for (CFI_index_t Index = 0, Count = countOf(To); Index < Count; ++Index)
    copyElement(elementOf(To, Index), elementOf(From, Index), To.elem_len);
}

bool _FortranAIsContiguous(const Descriptor &Array) {
  auto Stride = static_cast<CFI_index_t>(Array.elem_len);
  bool HasGaps = false;
  for (int Dimension = 0; Dimension < Array.rank; ++Dimension) {
    const CFI_dim_t &Each = Array.dim[Dimension];
    HasGaps |= Each.extent != 1 && Each.sm != Stride;
    Stride *= Each.extent;
  }
  return !HasGaps || !Stride;
}

/// These two surround a call that passes a section as a contiguous array.
void _FortranACopyInAssign(Descriptor &Temporary, const Descriptor &Array,
                           const char *File, int Line) {
  __builtin_memcpy(&Temporary, &Array, __builtin_offsetof(Descriptor, dim));
  Temporary.base_addr = pack(Array, nullptr, 0, File, Line);
  auto Stride = static_cast<CFI_index_t>(Array.elem_len);
  for (int Dimension = 0; Dimension < Array.rank; ++Dimension) {
    Temporary.dim[Dimension] = {1, Array.dim[Dimension].extent, Stride};
    Stride *= Array.dim[Dimension].extent;
  }
}

void _FortranACopyOutAssign(const Descriptor *Array,
                            const Descriptor &Temporary, const char *, int) {
  if (Array)
    unpack(*Array, static_cast<const char *>(Temporary.base_addr),
           Array->elem_len);
  free(Temporary.base_addr);
}

float _FortranAModReal4(float A, float P, const char *, int) {
  return __nv_fmodf(A, P);
}
double _FortranAModReal8(double A, double P, const char *, int) {
  return __nv_fmod(A, P);
}
float _FortranAModuloReal4(float A, float P, const char *, int) {
  return modulo(__nv_fmodf(A, P), P);
}
double _FortranAModuloReal8(double A, double P, const char *, int) {
  return modulo(__nv_fmod(A, P), P);
}

void _FortranAStopStatement(int Code, bool, bool) {
  print("STOP %d\n", Code);
  fail("no kernel executes a stop statement", nullptr, 0);
}

void __cudasan_cuf_printAscii(const char *Text, size_t Length) {
  print(" ", 0);
  for (size_t At = 0; At < Length; ++At)
    print("%c", int{Text[At]});
}

void _FortranAStopStatementText(const char *Text, size_t Length, bool, bool) {
  print("STOP", 0);
  __cudasan_cuf_printAscii(Text, Length);
  print("\n", 0);
  fail("no kernel executes a stop statement", nullptr, 0);
}

void _FortranAReportFatalUserError(const char *What, const char *File,
                                   int Line) {
  fail(What, File, Line);
}

void __cudasan_cuf_printDescriptor(const Descriptor &Array) {
  for (CFI_index_t Index = 0, Count = countOf(Array); Index < Count; ++Index) {
    const void *Item = elementOf(Array, Index);
    switch (Array.type) {
    case CFI_type_int32_t:
      print(" %d", *static_cast<const int32_t *>(Item));
      break;
    case CFI_type_int64_t:
      print(" %lld", *static_cast<const int64_t *>(Item));
      break;
    case CFI_type_float:
      print(" %#.7g", double{*static_cast<const float *>(Item)});
      break;
    case CFI_type_double:
      print(" %#.16g", *static_cast<const double *>(Item));
      break;
    default:
      fail("a kernel prints only arrays of integers or reals, of kind 4 or 8",
           nullptr, 0);
    }
  }
}

#define SHUFFLE(Name, Type, Mode, Lane, Limit)                                 \
  Type Name(Type Own, int Given, const int *Width) {                           \
    return shuffle(                                                            \
        Own, Width, Limit, [=](unsigned Mask, int Word, int Segment) {         \
          return __nvvm_shfl_sync_##Mode##_i32(Mask, Word, Lane, Segment);     \
        });                                                                    \
  }
#define SHUFFLES(Name, ...)                                                    \
  SHUFFLE(Name##_i4, int32_t, __VA_ARGS__)                                     \
  SHUFFLE(Name##_i8, int64_t, __VA_ARGS__)                                     \
  SHUFFLE(Name##_r4, float, __VA_ARGS__)                                       \
  SHUFFLE(Name##_r8, double, __VA_ARGS__)
// Fortran counts lanes from 1.
SHUFFLES(__cudasan_shfl, idx, Given - 1, 31)
SHUFFLES(__cudasan_shfl_up, up, Given, 0)
SHUFFLES(__cudasan_shfl_down, down, Given, 31)
SHUFFLES(__cudasan_shfl_xor, bfly, Given, 31)

} // extern "C"
// NOLINTEND(readability-identifier-naming)
