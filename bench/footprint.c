/* A program with one region, which prints its resident memory in KiB if given the file for that.
 * Built with and without PERIGEE_DISABLE, it shows what Perigee adds to a serial program. */
#include <perigee.h>

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    PERIGEE_SCOPE("main");
    char line[256];
    long kibibytes;
    FILE *memory = argc > 1 ? fopen(argv[1], "r") : NULL;
    while (memory && fgets(line, sizeof line, memory))
        if (sscanf(line, "Rss: %ld", &kibibytes) == 1)
            printf("%ld\n", kibibytes);
    return EXIT_SUCCESS;
}
