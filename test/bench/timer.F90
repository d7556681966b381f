! Times the Fortran stencils. It prints as Timer.h does, and takes its arguments.
! SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef SIDE
#define SIDE 8192
#endif

module timer
  use iso_fortran_env, only: int64, real64
  implicit none
  private
  public :: side, initial_values, measure
  integer, parameter :: side = SIDE

  abstract interface
    subroutine action()
    end subroutine
    subroutine download(values)
      import side
      real :: values(side, side)
    end subroutine
  end interface
contains
  ! Small integers, so that sums are exact in any order.
  function initial_values() result(values)
    real, allocatable :: values(:, :)
    integer :: i, j
    allocate (values(0:side + 1, 0:side + 1))
    do j = 0, side + 1
      do i = 0, side + 1
        values(i, j) = mod(i * i + 3 * j * j + i * j, 17)
      end do
    end do
  end function

  integer(int64) function checksum(collect)
    procedure(download) :: collect
    real, allocatable :: values(:, :)
    integer :: i, j
    allocate (values(side, side))
    call collect(values)
    checksum = 0
    do j = 1, side
      do i = 1, side
        checksum = modulo(31 * checksum + int(values(i, j)), 2147483647_int64)
      end do
    end do
  end function

  ! The time is a mean by the host's clock, since gfortran has no events.
  subroutine measure(name, launch, finish, collect)
    character(*) :: name
    procedure(action) :: launch, finish
    procedure(download) :: collect
    character(32) :: word
    integer :: launches, i
    integer(int64) :: start, done, rate

    call get_command_argument(1, word)
    if (word /= '' .and. word /= name) return
    call get_command_argument(2, word)
    launches = 20
    if (word /= '') read (word, *) launches

    call launch()
    call finish()
    call system_clock(start, rate)
    do i = 1, launches
      call launch()
    end do
    call finish()
    call system_clock(done)
    write (word, '(f16.4)') 1000 * real(done - start, real64) / rate / launches
    print '(a, 1x, a, " x", i0)', name, trim(adjustl(word)), checksum(collect)
  end subroutine
end module
