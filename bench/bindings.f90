! The Fortran cases of bindings.c. Each makes so many pairs of calls.

subroutine fortran_tau_by_handle(pairs) bind(c)
  use iso_c_binding
  integer(c_int), value :: pairs
  integer, save :: timer(2) = 0
  call TAU_PROFILE_TIMER(timer, 'compute_forces')
  do i = 1, pairs
    call TAU_PROFILE_START(timer)
    call TAU_PROFILE_STOP(timer)
  end do
end subroutine

subroutine fortran_tau_by_name(pairs) bind(c)
  use iso_c_binding
  integer(c_int), value :: pairs
  do i = 1, pairs
    call TAU_START('compute_forces')
    call TAU_STOP('compute_forces')
  end do
end subroutine

subroutine module_by_handle(pairs) bind(c)
  use iso_c_binding
  use perigee
  integer(c_int), value :: pairs
  integer(c_int32_t) :: region
  region = perigee_region('compute_forces')
  do i = 1, pairs
    call perigee_enter(region)
    call perigee_leave(region)
  end do
end subroutine

subroutine module_by_name(pairs) bind(c)
  use iso_c_binding
  use perigee
  integer(c_int), value :: pairs
  do i = 1, pairs
    call perigee_begin('compute_forces')
    call perigee_end('compute_forces')
  end do
end subroutine
