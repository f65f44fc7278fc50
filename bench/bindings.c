/* The cost of an empty region through TAU's macros and from Fortran, timed as in regions.c. */
#define PROFILING_ON
#include <TAU.h>

#include "timing.h"

static long tau_by_handle(void)
{
    for (int i = 0; i < BLOCK; i++) {
        TAU_PROFILE_TIMER(timer, "compute_forces", "", TAU_USER);
        TAU_PROFILE_START(timer);
        TAU_PROFILE_STOP(timer);
    }
    return BLOCK;
}

static long tau_by_name(void)
{
    for (int i = 0; i < BLOCK; i++) {
        TAU_START("compute_forces");
        TAU_STOP("compute_forces");
    }
    return BLOCK;
}

#ifdef HAS_FORTRAN
/* In bindings.f90 */
void fortran_tau_by_handle(int pairs), fortran_tau_by_name(int pairs);
void module_by_handle(int pairs), module_by_name(int pairs);

static void (*subroutine)(int pairs);

static long call_subroutine(void)
{
    subroutine(BLOCK);
    return BLOCK;
}

#define COMPARE_FORTRAN(name) (subroutine = name, compare(#name, call_subroutine, two_clock_reads))
#endif

int main(void)
{
    compare("tau_by_handle", tau_by_handle, two_clock_reads);
    compare("tau_by_name", tau_by_name, two_clock_reads);
#ifdef HAS_FORTRAN
    COMPARE_FORTRAN(fortran_tau_by_handle);
    COMPARE_FORTRAN(fortran_tau_by_name);
    COMPARE_FORTRAN(module_by_handle);
    COMPARE_FORTRAN(module_by_name);
#endif
    return EXIT_SUCCESS;
}
