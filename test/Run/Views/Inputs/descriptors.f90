! Passes each kind of array to the functions of descriptors.cpp.

program descriptors
  use, intrinsic :: iso_c_binding
  implicit none
  interface
    subroutine anyArray(a, lower, extents, corners) bind(C, name="anyArray")
      import
      type(*), optional :: a(..)
      integer(c_int) :: lower(2), extents(2), corners(3)
    end subroutine
    subroutine allocatableArray(a, lower, extents, corners) bind(C, name="allocatableArray")
      import
      integer(c_int), allocatable :: a(:, :)
      integer(c_int) :: lower(2), extents(2), corners(3)
    end subroutine
    subroutine adjacentRows(a) bind(C, name="adjacentRows")
      import
      integer(c_int) :: a(:, :)
    end subroutine
  end interface

  integer(c_int), allocatable :: a(:, :), never(:, :)
  integer(c_int) :: none(3) = 0, i, j
  real(c_double) :: wide(2, 2) = 0
  character(16) :: mistake

  allocate(a(-2:5, 3:8))
  forall (i = -2:5, j = 3:8) a(i, j) = 100 * i + j
  call get_command_argument(1, mistake)
  select case (mistake)
  case ("rank")
    call anyArray(a(:, 3), none, none, none)
  case ("size")
    call anyArray(wide, none, none, none)
  case ("absent")
    call anyArray(lower=none, extents=none, corners=none)
  case ("unallocated")
    call allocatableArray(never, none, none, none)
  case ("stride")
    call adjacentRows(a(::2, :))
  case ("subscript")
    call anyArray(a(::2, :), [0, 0], [5, 6], none)
  case default
    call allocatableArray(a, [-2, 3], [8, 6], [a(-2, 3), a(5, 3), a(5, 8)])
    call anyArray(a(-1:4:2, 8:4:-2), [0, 0], [3, 3], [a(-1, 8), a(3, 8), a(3, 4)])
    call anyArray(a(:, 6:size(none)), [0, 0], [8, 0], none)
    call adjacentRows(a(0:2, 4::2))
    if (any([a(0, 4), a(2, 8)] /= [-1, -2]) .or. count(a(0:, :) < 0) /= 2) error stop
  end select
end program
