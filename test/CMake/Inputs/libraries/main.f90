! A Fortran program with no CUDA of its own.
! SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
program main
  interface
    subroutine launch() bind(c)
    end subroutine
  end interface
  call launch()
end program
