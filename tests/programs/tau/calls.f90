program calls
  implicit none
  integer, save :: timer(2) = 0, grouped(2) = 0, own(2) = 0, phase(2) = 0, step(2) = 0
  integer, save :: plain(2) = 0, placed(2) = 0
  integer :: i
  character(len=5) :: name

  call TAU_PROFILE_INIT()
  call TAU_PROFILE_SET_NODE(0)
  call TAU_REGISTER_THREAD()
  do i = 1, 3
    write (name, '(a, i1)') 'own ', i
    call TAU_PROFILE_TIMER(timer, name)
    call TAU_PROFILE_START(timer)
    call TAU_START('  con&   tinued ')
    call TAU_STOP('continued ')
    call TAU_START('named')
    call TAU_STOP('named')
    call TAU_STATIC_TIMER_START('cut' // char(0) // 'off')
    call TAU_STATIC_TIMER_STOP('cut')
    call TAU_PROFILE_STOP(timer)
    call TAU_START(name)
    call TAU_STOP(name)
    call TAU_PROFILE_TIMER(grouped, 'IO>write')
    if (i == 1) call TAU_DISABLE_GROUP_NAME('IO')
    if (i == 2) call TAU_DISABLE_INSTRUMENTATION()
    call TAU_PROFILE_START(grouped)
    call TAU_PROFILE_STOP(grouped)
    call TAU_ENABLE_GROUP_NAME('IO')
    call TAU_ENABLE_INSTRUMENTATION()
  end do

  do i = 7, 8
    call TAU_PHASE_CREATE_STATIC(phase, 'static')
    call TAU_PHASE_START(phase)
    call TAU_PROFILE_TIMER_DYNAMIC(own, merge('odd', 'eve', i == 7))
    call TAU_PROFILE_START(own)
    call TAU_PROFILE_STOP(own)
    call TAU_PHASE_CREATE_DYNAMIC(own, merge('ODD', 'EVE', i == 7))
    call TAU_PHASE_START(own)
    call TAU_PHASE_STOP(own)
    call TAU_PROFILE_DYNAMIC_ITER(i, step, 'step')
    call TAU_PROFILE_START(step)
    call TAU_PROFILE_STOP(step)
    call TAU_PHASE_DYNAMIC_ITER(-i, step, 'back')
    call TAU_PHASE_START(step)
    call TAU_PHASE_STOP(step)
    call TAU_DYNAMIC_TIMER_START(i, 'timer')
    call TAU_DYNAMIC_TIMER_STOP(i, 'timer')
    call TAU_DYNAMIC_PHASE_START(i, 'phase')
    call TAU_DYNAMIC_PHASE_STOP(i, 'phase')
    call TAU_PHASE_STOP(phase)
  end do

  call TAU_STATIC_PHASE_START('last')
  call TAU_REGISTER_EVENT(plain, 'plain')
  call TAU_REGISTER_CONTEXT_EVENT(placed, 'placed')
  call TAU_EVENT(plain, 2.5d0)
  call TAU_CONTEXT_EVENT(placed, 4d0)
  call TAU_PROFILE_PARAM_1L('size', 50)
  call TAU_TRACK_MEMORY_HERE()
  call TAU_METADATA('mesh', 'fine')
  call TAU_PROFILE_SNAPSHOT('plain')
  call TAU_PROFILE_SNAPSHOT_1L('step', 5)
  call TAU_DB_DUMP()
  call TAU_STATIC_PHASE_STOP('last')
end program
