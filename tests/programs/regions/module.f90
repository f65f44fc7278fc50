! Every call of the Fortran module.
program every_call
    use perigee
    use iso_fortran_env, only: int64
    implicit none
    character(40) :: padded = 'solve'
    integer(perigee_region_t) :: sweep
    type(perigee_region_values_t) :: region
    type(perigee_event_values_t) :: event
    integer(int64) :: inclusive, exclusive
    integer :: i

    sweep = perigee_region('sweep', 'inner')
    call perigee_phase_begin('run')
    do i = 1, 3
        call perigee_begin(padded)
        call perigee_enter(sweep)
        call perigee_context_event('residual', real(i))
        call perigee_leave(perigee_region('sweep'))
        call perigee_end('solve')
        call perigee_event('items', 2 * i)
    end do
    padded = 'solver'
    call perigee_begin(padded)
    call perigee_end(padded)
    call perigee_phase_begin('step', 7)
    call perigee_phase_end('step')
    call perigee_phase_begin_iteration('step', 5000000000_int64)
    call perigee_phase_end('step')
    call perigee_phase_end('run')
    call perigee_event('items', 8d0)
    call perigee_snapshot('done  ')
    call perigee_event('tiny', transfer(3, 1.0))

    call perigee_group_disable('inner')
    call perigee_enter(sweep)
    call perigee_leave(sweep)
    call perigee_group_enable('inner')
    call perigee_pause()
    call perigee_enter(sweep)
    call perigee_leave(sweep)
    call perigee_resume()
    call perigee_enter(sweep)
    call perigee_leave(sweep)

    call perigee_metadata('mesh', 'fine   ')
    call perigee_metadata('cells', 64)
    call perigee_metadata('dt', 0.25d0)
    call perigee_metadata('restart', .true.)
    if (perigee_read_region('solve', region) /= 1) error stop
    if (perigee_read_event('items', event) /= 1) error stop
    if (perigee_read_counter('solve', 'none', inclusive, exclusive) /= 0) error stop
    print *, region%calls, region%child_calls, event%count, int(event%mean)
    stop 0  ! which reports any floating-point flag
end program
