/* A tool of the user's, which says when the runtime has chosen it. */
#include <stdio.h>

static int initialize(void)
{
    return puts("the tool runs") >= 0;
}

static void finalize(void)
{
}

void *ompt_start_tool(void)
{
    static struct {
        int (*initialize)(void);
        void (*finalize)(void);
        void *data;
    } tool = {initialize, finalize, NULL};
    return &tool;
}
