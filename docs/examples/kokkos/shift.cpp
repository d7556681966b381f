// A parallel_for whose last iteration writes one element past its View.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <Kokkos_Core.hpp>

int main(int argc, char **argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const int n = 1024;
  const Kokkos::View<double *> y("y", n);
  Kokkos::parallel_for("shift", n, KOKKOS_LAMBDA(int i) { y(i + 1) = i; });
  Kokkos::fence();
}
