/* Uses each argument as the name of a region, group, phase, event, snapshot and file, and in a
 * warning. The argument "kill" kills the program. */
#include <fcntl.h>
#include <math.h>
#include <perigee.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static void use(const char *name)
{
    perigee_region_t region = perigee_region(name, name);
    for (int i = 0; i < 1000; i++) {
        perigee_enter(region);
        perigee_leave(region);
    }
    perigee_phase_begin_iteration(name, 1);
    perigee_context_event(name, 1);
    perigee_event(name, NAN);
    int file = open(name, O_RDONLY);
    if (file >= 0)
        close(file);
    perigee_phase_end(name);
    perigee_snapshot(name);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "kill") == 0)
            raise(SIGKILL);
        use(argv[i]);
    }
    return 0;
}
