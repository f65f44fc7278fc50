/* A malloc and its free under libperigee-memory, against the C library's own pair. */
#include "timing.h"

#include <perigee.h>

void *__libc_malloc(size_t size); /* NOLINT */
void __libc_free(void *pointer);  /* NOLINT */

static void *volatile blocks[BLOCK];

static inline long in_batches(void *(*take)(size_t), void (*give)(void *), int batch)
{
    for (int done = 0; done < BLOCK; done += batch) {
        for (int i = 0; i < batch; i++)
            blocks[i] = take(64);
        for (int i = 0; i < batch; i++)
            give(blocks[i]);
    }
    return BLOCK;
}

static long one_measured(void)
{
    return in_batches(malloc, free, 1);
}

static long one_bare(void)
{
    return in_batches(__libc_malloc, __libc_free, 1);
}

static long many_measured(void)
{
    return in_batches(malloc, free, BLOCK);
}

static long many_bare(void)
{
    return in_batches(__libc_malloc, __libc_free, BLOCK);
}

int main(void)
{
    perigee_begin("allocate");
    compare("malloc-free", one_measured, one_bare);
    compare("malloc-free-20000-held", many_measured, many_bare);
    perigee_end("allocate");
    return 0;
}
