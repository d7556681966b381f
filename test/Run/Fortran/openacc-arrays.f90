! libgomp would pack the arrays of one OpenACC construct into one allocation.
! Under `cudasan run` each has its own, and the clauses mean what they did.
!
! REQUIRES: gfortran-offload, cpu
! RUN: rm -rf %t.d && mkdir %t.d
! RUN: %cudasan_gfortran -fsanitize-cuda-device=cpu -fopenacc -O2 -J %t.d %s -o %t
! RUN: %run --silent %cudasan_run -fsanitize=cuda %t
! RUN: %run --exit=1 %cudasan_run %t parallel 2>&1 | FileCheck %s --check-prefix=PARALLEL
! RUN: %run --exit=1 %cudasan_run %t data 2>&1 | FileCheck %s --check-prefix=DATA
! RUN: %run --exit=1 %cudasan_run %t enter 2>&1 | FileCheck %s --check-prefix=DATA
! RUN: %run --exit=1 %cudasan_run %t section 2>&1 | FileCheck %s --check-prefix=SECTION

module cases
  use openacc
  implicit none
  integer, parameter :: n = 128
  type :: pair
    real :: left(n), unmapped(n), right(n)
    real, allocatable :: extra(:)
  end type
contains
  ! The subscript is within the host's array, so gfortran's own test passes.
  subroutine halves(a, b, last)
    real :: a(n), b(n)
    integer :: last, i
    !$acc parallel loop num_gangs(2) copy(a(1:n / 2), b(1:n / 2))
    do i = 1, last
      ! PARALLEL: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
      ! PARALLEL: openacc-arrays.f90:[[@LINE+6]]
      ! PARALLEL: is 0 bytes after the 256-byte mapped array
      ! PARALLEL-NEXT: allocated by OpenACC at:
      ! PARALLEL-NEXT: #0 {{.*}}halves {{.*}}openacc-arrays.f90:[[@LINE-6]]
      ! PARALLEL: launched at:
      ! PARALLEL-NEXT: #0 {{.*}}halves {{.*}}openacc-arrays.f90:[[@LINE-8]]
      a(i) = i
      if (i == 1) b(i) = -1
    end do
  end subroutine

  subroutine assumed_size(a, b, last)
    real :: a(*), b(*)
    integer :: last, i
    !$acc parallel loop num_gangs(2) present(a(1:n), b(1:n))
    do i = 1, last
      ! DATA: ERROR: CudaSanitizer: out-of-bounds READ of size 4 in global memory
      ! DATA: is 0 bytes after the 512-byte mapped array
      if (a(i) > 0 .and. i <= n) b(i) = 2 * a(i)
    end do
  end subroutine

  ! With one of these chunks, b(1) on the device is where a's section starts.
  subroutine chunks(excess)
    real :: a(16 * n), b(16 * n)
    integer :: excess, first, i
    a = [(i, i=1, 16 * n)]
    do first = 1, 16 * n, n
      !$acc parallel loop gang num_gangs(1) copyin(a(first:first + n - 1)) copyout(b(first:first + n - 1))
      do i = first, first + n - 1 + merge(excess, 0, first == n + 1)
        ! SECTION: is 0 bytes after the 512-byte mapped array
        b(i) = a(i)
      end do
    end do
    if (any(a /= b)) error stop 'chunks'
  end subroutine

  subroutine queues(second)
    integer :: second, i
    real :: a(n), b(n), c(n)
    a = 1
    b = 0
    !$acc parallel loop async(1) num_gangs(2) num_workers(1) vector_length(32) copyin(a) copyout(b)
    do i = 1, n
      b(i) = a(i) + 1
    end do
    !$acc wait(1)
    !$acc parallel loop async(second) num_gangs(2) num_workers(1) vector_length(32) wait(1, 3) copy(b)
    do i = 1, n
      b(i) = b(i) * 3
    end do
    !$acc parallel loop num_gangs(2) wait(second) copyin(b) copyout(c)
    do i = 1, n
      c(i) = b(i)
    end do
    if (any(c /= 6) .or. acc_is_present(b)) error stop 'queues'
  end subroutine

  subroutine directions(on_device)
    logical :: on_device
    real :: kept(n), scratch(n), outer(n)
    integer :: i
    kept = 1
    scratch = 1
    outer = 1
    !$acc data copy(outer) if(on_device)
    !$acc parallel loop num_gangs(2) copyin(kept) create(scratch) copy(outer) if(on_device)
    do i = 1, n
      kept(i) = 2
      scratch(i) = 2
      outer(i) = outer(i) + 1
    end do
    if (any([kept, scratch, outer] /= merge(1, 2, on_device))) error stop 'too early'
    !$acc end data
    if (any(outer /= 2) .or. acc_is_present(outer)) error stop 'directions'
  end subroutine

  subroutine members
    type(pair) :: p
    integer :: i
    p%left = 4
    allocate (p%extra(n))
    !$acc parallel loop num_gangs(2) copy(p%left, p%right)
    do i = 1, n
      p%right(i) = p%left(i)
    end do
    !$acc data copy(p)
    !$acc parallel loop num_gangs(2) copyout(p%extra)
    do i = 1, n
      p%extra(i) = p%right(i)
    end do
    !$acc end data
    if (any(p%extra /= 4)) error stop 'members'
  end subroutine

  subroutine aliases(x, y)
    real, pointer :: x(:), y(:)
    integer :: i
    !$acc parallel loop num_gangs(2) copyin(x) copy(y)
    do i = 1, n
      y(i) = x(i) + 1
    end do
  end subroutine
end module

program main
  use cases
  implicit none
  real, target :: a(n), b(n)
  real, pointer :: x(:), y(:)
  character(16) :: bug

  call get_command_argument(1, bug)
  a = 1
  b = 0
  call halves(a, b, merge(n / 2 + 1, n / 2, bug == 'parallel'))
  if (a(n / 2) /= n / 2 .or. b(1) /= -1) error stop 'halves'
  !$acc data copyin(a) copyout(b)
  call assumed_size(a, b, merge(n + 1, n, bug == 'data'))
  !$acc end data
  if (any(b /= 2 * a)) error stop 'data'

  !$acc enter data copyin(a) create(b) async(1) wait(2)
  !$acc wait
  call assumed_size(a, b, merge(n + 1, n, bug == 'enter'))
  !$acc exit data delete(a, b)

  call chunks(merge(1, 0, bug == 'section'))
  call queues(2)
  call directions(.true.)
  call directions(.false.)
  call members
  a = 1
  x => a
  y => a
  call aliases(x, y)
  if (any(a /= 2)) error stop 'aliases'
end program
