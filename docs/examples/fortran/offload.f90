! An offloaded region reads past the end of a column, and so inside the array.
module grid
  implicit none
  real, allocatable :: a(:, :)
  integer :: n1, n2
end module

program offload
  use grid
  implicit none
  real :: r

  n1 = 5000
  n2 = 1
  allocate (a(5000, 2500))
  a = 1

  ! With -fopenacc or with -fopenmp.
  !$acc parallel copyin(a) copyout(r)
  !$omp target map(to: a) map(from: r)
  r = a(n1 + 1, n2)
  !$omp end target
  !$acc end parallel
  print *, r
end program
