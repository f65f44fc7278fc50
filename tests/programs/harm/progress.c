/* Calls regions for a while, and keeps count in a shared file: the calls that it has begun, and
 * those that it has ended. Whenever it is killed, a profile's count must lie between the two.
 * usage: progress COUNT_FILE MICROSECONDS */
#include <perigee.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

static long microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    volatile uint64_t *counts =
        mmap(NULL, 16, PROT_READ | PROT_WRITE, MAP_SHARED, open(argv[1], O_RDWR), 0);
    long end = microseconds() + strtol(argv[2], NULL, 10);
    for (unsigned i = 0; i < 1000 || microseconds() < end; i++) {
        /* New names keep coming, so that kills fall in the growth of the image too. */
        char name[32];
        snprintf(name, sizeof name, "%u", i % 16 ? i % 16 : i % 65536);
        counts[0]++;
        perigee_begin(name);
        perigee_end(name);
        counts[1]++;
    }
    return EXIT_SUCCESS;
}
