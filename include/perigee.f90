! Perigee for Fortran: "use perigee", and link with -lperigee. Each call has the contract of its
! namesake in perigee.h, and the promises at the top of that file hold. See perigee(3).
!
! The installed perigee.mod is for the compiler that Perigee was built with. With another, compile
! this file as part of your program. Trailing blanks in a name or a value are ignored.
module perigee
    use, intrinsic :: iso_c_binding, only: c_double, c_float, c_int32_t, c_int64_t
    implicit none
    private :: c_double, c_float, c_int32_t, c_int64_t

    ! The kind of a region's handle
    integer, parameter :: perigee_region_t = c_int32_t

    type, bind(c) :: perigee_region_values_t
        integer(c_int64_t) :: calls, child_calls
        real(c_double) :: inclusive_s, exclusive_s
    end type

    type, bind(c) :: perigee_event_values_t
        integer(c_int64_t) :: count
        real(c_double) :: min, max, mean, stddev
    end type

    ! ---- Regions and phases ----

    interface perigee_begin
        subroutine perigee_f_begin(name)
            character(*), intent(in) :: name
        end subroutine
    end interface

    interface perigee_end
        subroutine perigee_f_end(name)
            character(*), intent(in) :: name
        end subroutine
    end interface

    ! The handle of a region, with or without a group, for perigee_enter and perigee_leave.
    interface perigee_region
        function perigee_f_region(name) result(region)
            import
            character(*), intent(in) :: name
            integer(perigee_region_t) :: region
        end function
        function perigee_f_region_in_group(name, group) result(region)
            import
            character(*), intent(in) :: name, group
            integer(perigee_region_t) :: region
        end function
    end interface

    interface
        subroutine perigee_enter(region) bind(c)
            import
            integer(perigee_region_t), value :: region
        end subroutine
        subroutine perigee_leave(region) bind(c)
            import
            integer(perigee_region_t), value :: region
        end subroutine
    end interface

    ! With a second argument, it begins that iteration of the phase.
    interface perigee_phase_begin
        subroutine perigee_f_phase_begin(name)
            character(*), intent(in) :: name
        end subroutine
        subroutine perigee_f_iteration_4(name, iteration)
            import
            character(*), intent(in) :: name
            integer(c_int32_t), intent(in) :: iteration
        end subroutine
        subroutine perigee_f_iteration_8(name, iteration)
            import
            character(*), intent(in) :: name
            integer(c_int64_t), intent(in) :: iteration
        end subroutine
    end interface

    interface perigee_phase_begin_iteration
        procedure perigee_f_iteration_4, perigee_f_iteration_8
    end interface

    interface perigee_phase_end
        procedure perigee_f_end
    end interface

    ! ---- Events and snapshots ----

    ! The value is a real of 4 or 8 bytes, or an integer of 4.
    interface perigee_event
        subroutine perigee_f_event_8(name, value)
            import
            character(*), intent(in) :: name
            real(c_double), intent(in) :: value
        end subroutine
        subroutine perigee_f_event_4(name, value)
            import
            character(*), intent(in) :: name
            real(c_float), intent(in) :: value
        end subroutine
        subroutine perigee_f_event_integer(name, value)
            import
            character(*), intent(in) :: name
            integer(c_int32_t), intent(in) :: value
        end subroutine
    end interface

    interface perigee_context_event
        subroutine perigee_f_context_event_8(name, value)
            import
            character(*), intent(in) :: name
            real(c_double), intent(in) :: value
        end subroutine
        subroutine perigee_f_context_event_4(name, value)
            import
            character(*), intent(in) :: name
            real(c_float), intent(in) :: value
        end subroutine
        subroutine perigee_f_context_event_integer(name, value)
            import
            character(*), intent(in) :: name
            integer(c_int32_t), intent(in) :: value
        end subroutine
    end interface

    interface perigee_snapshot
        subroutine perigee_f_snapshot(name)
            character(*), intent(in) :: name
        end subroutine
    end interface

    ! ---- Switches ----

    interface
        subroutine perigee_pause() bind(c)
        end subroutine
        subroutine perigee_resume() bind(c)
        end subroutine
    end interface

    interface perigee_group_disable
        subroutine perigee_f_group_disable(group)
            character(*), intent(in) :: group
        end subroutine
    end interface

    interface perigee_group_enable
        subroutine perigee_f_group_enable(group)
            character(*), intent(in) :: group
        end subroutine
    end interface

    ! ---- Reading values: each gives 1, or 0 if there is no such thing ----

    interface perigee_read_region
        function perigee_f_read_region(name, values) result(found)
            import
            character(*), intent(in) :: name
            type(perigee_region_values_t), intent(out) :: values
            integer(c_int32_t) :: found
        end function
    end interface

    interface perigee_read_counter
        function perigee_f_read_counter(name, counter, inclusive, exclusive) result(found)
            import
            character(*), intent(in) :: name, counter
            integer(c_int64_t), intent(out) :: inclusive, exclusive
            integer(c_int32_t) :: found
        end function
    end interface

    interface perigee_read_event
        function perigee_f_read_event(name, values) result(found)
            import
            character(*), intent(in) :: name
            type(perigee_event_values_t), intent(out) :: values
            integer(c_int32_t) :: found
        end function
    end interface

    ! ---- The record ----

    ! The value's type becomes the term's: text, integer, number or boolean.
    interface perigee_metadata
        subroutine perigee_f_metadata(key, value)
            character(*), intent(in) :: key, value
        end subroutine
        subroutine perigee_f_metadata_integer_4(key, value)
            import
            character(*), intent(in) :: key
            integer(c_int32_t), intent(in) :: value
        end subroutine
        subroutine perigee_f_metadata_integer_8(key, value)
            import
            character(*), intent(in) :: key
            integer(c_int64_t), intent(in) :: value
        end subroutine
        subroutine perigee_f_metadata_number(key, value)
            import
            character(*), intent(in) :: key
            real(c_double), intent(in) :: value
        end subroutine
        subroutine perigee_f_metadata_boolean(key, value)
            character(*), intent(in) :: key
            logical, intent(in) :: value
        end subroutine
    end interface
end module
