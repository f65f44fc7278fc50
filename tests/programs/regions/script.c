/* Makes the calls that its standard input lists, one a line, so that a test can state a case:
 *
 *   b NAME, e NAME    begin and end by name       B NAME, E NAME    by handle
 *   g NAME GROUP      register                    s MS              sleep
 *   p TEXT            print                       w FILE            wait for a file
 *   k SIGNAL          raise                       x STATUS          exit
 *   h NAME, H NAME    begin and end a phase       i NUMBER NAME     begin an iteration
 *   v VALUE NAME      event                       V VALUE NAME      context event
 *   n NAME            snapshot                    z 1, z 0          pause and resume
 *   d GROUP, D GROUP  disable and enable          l COUNT NAME      that many empty calls
 *   r NAME, R NAME    print a region's values, or an event's
 *
 * In a name, %XX stands for a byte. All names pass through one reused buffer. */
#include <perigee.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void unescape(char *text)
{
    char *out = text;
    for (; *text; text++) {
        if (*text == '%') {
            *out++ = (char)strtol((char[]){text[1], text[2], 0}, NULL, 16);
            text += 2;
        } else {
            *out++ = *text;
        }
    }
    *out = '\0';
}

static void print_region(const char *name)
{
    perigee_region_values_t values;
    int is_found = perigee_read_region(name, &values);
    printf("%d %ld %ld %.9f %.9f\n", is_found, (long)values.calls, (long)values.child_calls,
           values.inclusive_s, values.exclusive_s);
}

static void print_event(const char *name)
{
    perigee_event_values_t values;
    int is_found = perigee_read_event(name, &values);
    printf("%d %ld %g %g %g %g\n", is_found, (long)values.count, values.min, values.max,
           values.mean, values.stddev);
}

/* The verbs that take a number and a name. */
static void obey_with_value(char verb, char *argument)
{
    char *name;
    double value = strtod(argument, &name);
    name += *name == ' ';
    if (verb == 'i')
        perigee_phase_begin_iteration(name, (int64_t)value);
    else if (verb == 'v')
        perigee_event(name, value);
    else if (verb == 'V')
        perigee_context_event(name, value);
    for (long call = 0; verb == 'l' && call < (long)value; call++) {
        PERIGEE_SCOPE(name);
    }
}

static void obey(char verb, char *argument)
{
    int number = (int)strtol(argument, NULL, 10);
    switch (verb) {
    case 'i':
    case 'l':
    case 'v':
    case 'V':
        obey_with_value(verb, argument);
        break;
    case 'h':
        perigee_phase_begin(argument);
        break;
    case 'H':
        perigee_phase_end(argument);
        break;
    case 'n':
        perigee_snapshot(argument);
        break;
    case 'z':
        if (number)
            perigee_pause();
        else
            perigee_resume();
        break;
    case 'd':
        perigee_group_disable(argument);
        break;
    case 'D':
        perigee_group_enable(argument);
        break;
    case 'r':
        print_region(argument);
        break;
    case 'R':
        print_event(argument);
        break;
    case 'b':
        perigee_begin(argument);
        break;
    case 'e':
        perigee_end(argument);
        break;
    case 'B':
        perigee_enter(perigee_region(argument, NULL));
        break;
    case 'E':
        perigee_leave(perigee_region(argument, NULL));
        break;
    case 'g': {
        const char *name = strsep(&argument, " ");
        perigee_region(name, argument);
        break;
    }
    case 's':
        usleep((useconds_t)number * 1000);
        break;
    case 'p':
        puts(argument);
        fflush(stdout);
        break;
    case 'w':
        while (access(argument, F_OK))
            usleep(2000);
        break;
    case 'k':
        raise(number);
        break;
    default:
        exit(number);
    }
}

int main(void)
{
    static char line[1 << 18];
    while (fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = '\0';
        unescape(line + 2);
        obey(line[0], line + 2);
    }
    return EXIT_SUCCESS;
}
