! The stencil of stencil.cuf, for gfortran's -fopenacc or -fopenmp.
! SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

module regions
  use timer, only: side
  implicit none
  real, allocatable :: old(:, :), new(:, :)
contains
  subroutine apply(a, b, n, m)
    integer, value :: n, m
    real :: a(0:n + 1, 0:m + 1), b(n, m)
    integer :: i, j
    !$acc parallel loop gang present(a, b)
    !$omp target teams distribute parallel do
    do j = 1, m
      !$acc loop vector
      !$omp simd
      do i = 1, n
        b(i, j) = a(i - 1, j) + a(i + 1, j) + a(i, j - 1) + a(i, j + 1) - 4 * a(i, j)
      end do
    end do
  end subroutine

  subroutine step()
    call apply(old, new, side, side)
  end subroutine

  ! A region has ended when the host goes on.
  subroutine finish()
  end subroutine

  subroutine collect(values)
    real :: values(side, side)
    !$acc update self(new)
    !$omp target update from(new)
    values = new
  end subroutine
end module

program offload
  use regions
  use timer
  implicit none

  allocate (old(0:side + 1, 0:side + 1), new(side, side))
  old(:, :) = initial_values()
  !$acc data copyin(old) create(new)
  !$omp target data map(to: old) map(alloc: new)
#ifdef _OPENACC
  call measure('openacc', step, finish, collect)
#else
  call measure('openmp', step, finish, collect)
#endif
  !$omp end target data
  !$acc end data
end program
