// A view finds the elements that built-in arrays do, in plain C++11.
//
// DEFINE: %{flags} = -std=c++11 -Wall -Wextra -Wconversion -pedantic -Werror -I%prefix/include
// RUN: %real_clangxx %{flags} %s -o %t
// RUN: g++ %{flags} -O2 %s -o %t.gcc
// RUN: %real_clangxx %{flags} -D__CUDASAN__ -fsyntax-only %s
// RUN: not %real_clangxx %{flags} -DMISTAKES -fsyntax-only %s 2>&1 | FileCheck %s
// RUN: %run --silent %t
// RUN: %run --silent %t.gcc

#include <cudasan/cudasan.h>

#include <cassert>

using namespace cudasan;

static_assert(std::is_trivial<view<int, 2>>::value,
              "for kernels and __shared__");
static_assert(sizeof(view<int, 2>) == 72, "with and without the sanitizer");
static_assert(
    std::is_convertible<view<int, 2, row_major>, view<const int, 2>>::value,
    "");
static_assert(!std::is_convertible<view<const int, 2>, view<int, 2>>::value,
              "");
static_assert(
    !std::is_convertible<view<int, 2>, view<int, 2, row_major>>::value, "");
static_assert(!std::is_convertible<view<int, 2, column_major>,
                                   view<int, 2, row_major>>::value,
              "");

int main() {
  int Cube[2][3][4];
  int *First = &Cube[0][0][0];
  const size_t Four = 4;
  const view<int, 3> Rows(First, {2, 3U, Four});
  const view<int, 3> Columns(First, {{1, Four}, {-1, 1}, {7, 8}}, column_major,
                             "c");
  const view<int, 3, row_major> FixedRows(First, {2, {5, 7}, 4});
  const view<volatile int, 3, column_major> FixedColumns(First, {4, 3, 2}, "f");
  const view<const volatile int, 3> Converted =
      FixedColumns.with_lower_bounds(0, -9, 2);
  for (int I = 0; I < 2; ++I)
    for (unsigned J = 0; J < 3; ++J)
      for (size_t K = 0; K < 4; ++K) {
        const int *Element = &Cube[I][J][K];
        assert(&Rows(I, J, K) == Element);
        assert(&Columns(K + 1, int(J) - 1, I + 7) == Element);
        assert(&FixedRows(I, J + 5, K) == Element);
        assert(&FixedColumns(K, J, I) == Element);
        assert(&Converted(K, int(J) - 9, I + 2) == Element);
      }
  assert(Converted.data() == First && Converted.size() == 24 &&
         Converted.rank() == 3);
  assert(Columns.lower(1) == -1 && Columns.upper(1) == 1 &&
         Columns.extent(1) == 3);
  assert(Columns.byte_stride(2) == 48 && Rows.byte_stride(2) == 4);
  assert((view<int, 2>(First, {3, {5, 1}}).size() == 0 &&
          view<int, 1>().size() == 0));

#ifdef MISTAKES
  // CHECK-DAG: error: {{.*}}takes one subscript for each dimension
  Rows(1, 2);
  // CHECK-DAG: error: {{.*}}must be an integer
  Rows(1, 2, 0.5);
  // CHECK-DAG: error: {{.*}}has its layout in its type
  view<int, 1, row_major>(First, {1}, column_major);
  // CHECK-DAG: view-host.cpp:[[@LINE+1]]:{{.*}} error: no matching constructor
  view<int, 1>(First, {1, 4});
  // CHECK-DAG: view-host.cpp:[[@LINE+1]]:{{.*}} error: no matching constructor
  view<int, 2>(First, {{1, 4}});
#endif
}
