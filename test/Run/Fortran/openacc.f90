! OpenACC regions on the CPU device: gfortran's tests give reports, both in the
! original kernels and in those that `cudasan run` has given the other checks.
!
! REQUIRES: gfortran-offload, cpu
! RUN: %cudasan_gfortran -fsanitize-cuda-device=cpu -fopenacc -O2 %s -o %t
! DEFINE: %{original} = %cudasan_run '-fsanitize-cuda-kernel-exclude=*'
! RUN: %run --silent %cudasan_run -fsanitize=cuda %t
! RUN: %run --exit=1 %{original} %t above 2>&1 | FileCheck %s --check-prefix=ABOVE
! RUN: %run --exit=1 %cudasan_run %t above 2>&1 | FileCheck %s --check-prefix=ABOVE
! RUN: %run --exit=1 %{original} %t below 2>&1 | FileCheck %s --check-prefix=BELOW
! RUN: %run --exit=1 %{original} %t section 2>&1 | FileCheck %s --check-prefix=SECTION
! RUN: %run --exit=1 %{original} %t shapes 2>&1 | FileCheck %s --check-prefix=SHAPES
! RUN: %run --exit=1 %cudasan_run -fsanitize=cuda %t race 2>&1 | FileCheck %s --check-prefix=RACE
!
! The report can be stored and read back, as text and as JSON.
! RUN: rm -rf %t.json && mkdir %t.json
! RUN: env CUDASAN_OPTIONS=json_path=%t.json/log %run --exit=1 %{original} %t above > %t.log 2>&1
! RUN: %run --exit=1 %report %t.log | FileCheck %s --check-prefix=ABOVE
! RUN: %run --exit=1 %report %t.json | FileCheck %s --check-prefix=ABOVE
!
! RUN: env ACC_DEVICE_TYPE=host %run %t 2>&1 | FileCheck %s --check-prefix=HOST
! HOST: WARNING: CudaSanitizer: libgomp used no GPU, so offloaded regions ran on the host

program main
  implicit none
  type :: cell
    real :: flux(0:2)
  end type
  type(cell) :: c
  real :: a(8, 4), b(8), total
  integer :: i, last, first, count, step
  character(16) :: bug

  call get_command_argument(1, bug)
  a = 1
  c%flux = 2
  total = 0
  last = merge(9, 8, bug == 'above')
  !$acc parallel loop num_gangs(2) copyin(a) reduction(+:total)
  do i = 1, last
    ! ABOVE: ERROR: CudaSanitizer: out-of-bounds subscript in an offloaded region
    ! ABOVE-NEXT: by thread (
    ! ABOVE-NEXT: #0 MAIN__$_omp_fn${{[0-9]}} {{.*}}openacc.f90:[[@LINE+4]]
    ! ABOVE: subscript 1 of 'a' is 9, above its upper bound 8
    ! ABOVE-NEXT: kernel MAIN__$_omp_fn${{[0-9]}}<<<(2,1,1), (32,1,1)>>> launched at:
    ! ABOVE-NEXT: #0 MAIN__ {{.*}}openacc.f90:[[@LINE-7]]
    total = total + sqrt(exp(a(i, 2) - 1))
  end do
  if (total /= 8) error stop

  first = merge(-1, 0, bug == 'below')
  last = merge(9, 8, bug == 'section')
  count = merge(3, 2, bug == 'shapes')
  !$acc parallel num_gangs(1) copyin(a, c) copyout(b)
  ! BELOW: subscript 1 of 'c%flux' is -1, below its lower bound 0
  b = c%flux(first)
  ! SECTION: subscript 1 of 'b' is 9, outside 1:8
  b(2:last) = 3
  ! SHAPES: Array bound mismatch for dimension 1 of array '{{[ab]}}' ({{2/3|3/2}})
  b(3:4) = a(1:count, 1)
  if (b(1) < 0) stop 2
  !$acc end parallel
  if (any(b /= [2, 3, 1, 1, 3, 3, 3, 3])) error stop

  step = merge(0, 1, bug == 'race')
  !$acc parallel loop gang num_gangs(8) copy(b)
  do i = 0, 7
    ! RACE: SUMMARY: CudaSanitizer: race {{.*}}openacc.f90:[[@LINE+1]]
    b(1 + step * i) = i
  end do
end program
