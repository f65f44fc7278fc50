/* Makes the calls that its standard input lists, one a line, so that a test can state a case:
 *
 *   begin NAME, end NAME                  enter NAME, leave NAME: the same, by handle
 *   register NAME GROUP                   calls COUNT NAME: that many empty ones
 *   begin_phase NAME, end_phase NAME      iteration NUMBER NAME: begins one
 *   event VALUE NAME                      context_event VALUE NAME
 *   snapshot NAME                         pause, resume
 *   disable GROUP, enable GROUP           print_region NAME, print_event NAME
 *   print TEXT                            sleep MILLISECONDS
 *   await FILE                            raise SIGNAL, exit STATUS
 *
 * In a name, %XX stands for a byte. All names pass through one reused buffer. */
#include <perigee.h>

#include <err.h>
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

static void make_calls(long count, const char *name)
{
    for (long call = 0; call < count; call++) {
        PERIGEE_SCOPE(name);
    }
}

static void register_region(char *name_and_group)
{
    const char *name = strsep(&name_and_group, " ");
    perigee_region(name, name_and_group);
}

static void print_now(const char *text)
{
    puts(text);
    fflush(stdout);
}

static void await(const char *file)
{
    while (access(file, F_OK))
        usleep(2000);
}

static void obey(const char *verb, char *text)
{
    char *name; /* after the number, for the verbs that take both */
    const double number = strtod(text, &name);
    name += *name == ' ';
#define IS(word) (strcmp(verb, word) == 0)
    if (IS("begin"))
        perigee_begin(text);
    else if (IS("end"))
        perigee_end(text);
    else if (IS("enter"))
        perigee_enter(perigee_region(text, NULL));
    else if (IS("leave"))
        perigee_leave(perigee_region(text, NULL));
    else if (IS("register"))
        register_region(text);
    else if (IS("calls"))
        make_calls((long)number, name);
    else if (IS("begin_phase"))
        perigee_phase_begin(text);
    else if (IS("end_phase"))
        perigee_phase_end(text);
    else if (IS("iteration"))
        perigee_phase_begin_iteration(name, (int64_t)number);
    else if (IS("event"))
        perigee_event(name, number);
    else if (IS("context_event"))
        perigee_context_event(name, number);
    else if (IS("snapshot"))
        perigee_snapshot(text);
    else if (IS("pause"))
        perigee_pause();
    else if (IS("resume"))
        perigee_resume();
    else if (IS("disable"))
        perigee_group_disable(text);
    else if (IS("enable"))
        perigee_group_enable(text);
    else if (IS("print_region"))
        print_region(text);
    else if (IS("print_event"))
        print_event(text);
    else if (IS("print"))
        print_now(text);
    else if (IS("sleep"))
        usleep((useconds_t)number * 1000);
    else if (IS("await"))
        await(text);
    else if (IS("raise"))
        raise((int)number);
    else if (IS("exit"))
        exit((int)number);
    else
        errx(EXIT_FAILURE, "'%s' is no verb", verb);
}

int main(void)
{
    static char line[1 << 18];
    while (fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = '\0';
        char *text = line + strcspn(line, " ");
        if (*text)
            *text++ = '\0';
        unescape(text);
        obey(line, text);
    }
    return EXIT_SUCCESS;
}
