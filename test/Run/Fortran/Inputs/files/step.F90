attributes(global) subroutine step(f)
  use state
  implicit none
  type(field) :: f
  real :: w
  w = weighted(threadIdx%x)
  f%values(threadIdx%x) = GAIN * (w + squares(threadIdx%x))
end subroutine
