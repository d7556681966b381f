attributes(global) subroutine step(f)
  use state
  implicit none
  type(field) :: f
  real :: w
  ! The caller, in another file, does not know that the kernel takes `weights`.
  w = weighted(threadIdx%x) + size(weights) - 3
  f%values(threadIdx%x) = GAIN * (w + squares(threadIdx%x))
end subroutine
