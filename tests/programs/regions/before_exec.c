/* Shares one CPU with a child for a while, and then becomes another program. */
#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

int main(int count, char **words)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    pid_t child = fork();
    while (clock() < CLOCKS_PER_SEC * 3 / 10) {
    }
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
    return count > 1 ? execvp(words[1], words + 1) : EXIT_FAILURE;
}
