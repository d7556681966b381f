! Hands an array with its own lower bounds to the kernel in slope.cu.
! SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

program example
  use, intrinsic :: iso_c_binding
  implicit none
  interface
    integer(c_int) function cudaMallocManaged(memory, bytes, flags) &
        bind(C, name="cudaMallocManaged")
      import
      type(c_ptr) :: memory
      integer(c_size_t), value :: bytes
      integer(c_int), value :: flags
    end function
    ! Only a pointer or an allocatable dummy keeps its lower bounds.
    subroutine slope(a) bind(C)
      import
      real(c_float), pointer, intent(in) :: a(:, :)
    end subroutine
  end interface

  integer, parameter :: n = 5000
  type(c_ptr) :: memory
  real(c_float), pointer :: flat(:), a(:, :)

  if (cudaMallocManaged(memory, 3 * n * c_sizeof(0.0), 1) /= 0) error stop
  call c_f_pointer(memory, flat, [3 * n])
  a(1:n, -1:1) => flat
  a = 0
  call slope(a)
end program
