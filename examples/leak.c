/* Faults of memory, for `perigee run --memory`.
 *
 *   leak          each step loses 4,000 bytes
 *   leak churn    each step spends its time in malloc and free
 *   leak none     neither; the mesh is never freed, which is no leak
 */
#include <perigee.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CELLS = 2000,
    STEPS = 500
};

/* Volatile, or the compiler would remove the allocations. */
static void *volatile mesh[CELLS];
static void *volatile halo;

static void build_mesh(void)
{
    for (int i = 0; i < CELLS; i++) {
        perigee_begin("add cell");
        mesh[i] = calloc(1, 1000);
        perigee_end("add cell");
    }
}

static void exchange(int forgets)
{
    perigee_begin("exchange");
    halo = malloc(4000);
    usleep(500);
    if (!forgets)
        free(halo);
    perigee_end("exchange");
}

static void sort_particles(void)
{
    perigee_begin("sort particles");
    for (int i = 0; i < 20; i++) {
        void *volatile bins = calloc(1, 1 << 20);
        free(bins);
    }
    perigee_end("sort particles");
}

int main(int argc, char **argv)
{
    const char *fault = argc > 1 ? argv[1] : "leak";
    build_mesh();
    for (int step = 0; step < STEPS; step++) {
        if (strcmp(fault, "churn") == 0)
            sort_particles();
        else
            exchange(strcmp(fault, "leak") == 0);
    }
    return 0;
}
