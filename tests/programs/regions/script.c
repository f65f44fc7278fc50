/* Makes the calls that its standard input lists, one a line, so that a test can state a case:
 *
 *   b NAME, e NAME    begin and end by name       B NAME, E NAME    by handle
 *   g NAME GROUP      register                    s MS              sleep
 *   p TEXT            print                       w FILE            wait for a file
 *   k SIGNAL          raise                       x STATUS          exit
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

static void obey(char verb, char *argument)
{
    int number = (int)strtol(argument, NULL, 10);
    switch (verb) {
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
