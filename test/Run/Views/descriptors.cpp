// A view takes the shape of any Fortran array that fits its type, and names
// what is wrong with one that does not. GCC and Clang each have their own
// ISO_Fortran_binding.h.
//
// REQUIRES: gfortran
// RUN: gfortran -g -c %S/Inputs/descriptors.f90 -o %t.o
// RUN: %clangxx_sanitized %s %t.o %fortran_libraries -o %t
// RUN: g++ -std=c++11 -O2 -Wall -Wextra -Werror -I%prefix/include %s %t.o %fortran_libraries -o %t.gcc
// RUN: %run --silent %t
// RUN: %run --silent %t.gcc
// RUN: %run --exit=1 %t subscript 2>&1 | FileCheck %s
// RUN: %run --exit=134 %t.gcc rank 2>&1 | grep "view 'a': the Fortran array has rank 1, not 2"
// RUN: %run --exit=134 %t.gcc size 2>&1 | grep "has elements of 8 bytes, not 4"
// RUN: %run --exit=134 %t.gcc absent 2>&1 | grep "is not present"
// RUN: %run --exit=134 %t.gcc unallocated 2>&1 | grep "is not allocated or associated"
// RUN: %run --exit=134 %t.gcc stride 2>&1 | grep "has a stride of 8 bytes in dimension 1"

#include <cudasan/cudasan.h>

#include <ISO_Fortran_binding.h>
#include <cassert>

extern "C" void anyArray(const CFI_cdesc_t *Array, const int *Lower,
                         const int *Extents, const int *Corners) {
  const cudasan::view<const int, 2> A(Array, "a");
  const int LastRow = Lower[0] + Extents[0] - 1;
  const int LastColumn = Lower[1] + Extents[1] - 1;
  if (Extents[1]) {
    // CHECK: #0 anyArray {{.*}}descriptors.cpp:[[@LINE+3]]
    // CHECK-NEXT: #1 {{.*}}descriptors.f90:43
    // CHECK: subscript 1 of 'a' is 4, outside 0:3
    assert(A(LastRow, Lower[1]) == Corners[1]);
    assert(A(LastRow, LastColumn) == Corners[2]);
    assert(A(Lower[0], Lower[1]) == Corners[0]);
  }
  for (int D = 0; D < 2; ++D)
    assert(A.lower(D) == Lower[D] && A.extent(D) == Extents[D]);
}

extern "C" void allocatableArray(const CFI_cdesc_t *Array, const int *Lower,
                                 const int *Extents, const int *Corners) {
  anyArray(Array, Lower, Extents, Corners);
}

extern "C" void adjacentRows(const CFI_cdesc_t *Array) {
  const auto A =
      cudasan::view<int, 2, cudasan::column_major>(Array).with_lower_bounds(1,
                                                                            1);
  A(1, 1) = -1;
  A(3, 3) = -2;
}
