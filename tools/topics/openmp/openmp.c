/* The section on OpenMP: its parallel regions, and its threads. */
#include "topics/openmp/openmp.h"

#include "analysis/overview.h"

static void describe_regions(const struct openmp *openmp, struct section *section)
{
    static const struct section_column columns[] = {{"", UNIT_TEXT},
                                                    {"calls", UNIT_COUNT},
                                                    {"threads", UNIT_COUNT},
                                                    {"time", UNIT_SECONDS},
                                                    {"work", UNIT_SECONDS},
                                                    {"busiest", UNIT_SECONDS},
                                                    {"barriers", UNIT_SECONDS},
                                                    {"locks", UNIT_SECONDS}};
    struct section_table *table = SECTION_TABLE(section, "region", columns,
                                                "Parallel regions, on the mean rank that ran them");
    FOR_EACH (region, openmp->regions) {
        const double ranks = region->ranks;
        add_text_cell(table, region->name);
        ADD_NUMBERS(table, region->calls / ranks, region->threads / ranks, region->time / ranks,
                    region->mean.work / ranks, region->most_work / ranks,
                    region->mean.at_barriers / ranks, region->mean.at_locks / ranks);
    }
}

static void describe_threads(const struct openmp *openmp, struct section *section)
{
    static const struct section_column columns[] = {{"", UNIT_TEXT},
                                                    {"work", UNIT_SECONDS},
                                                    {"barriers", UNIT_SECONDS},
                                                    {"locks", UNIT_SECONDS},
                                                    {"elsewhere", UNIT_SECONDS}};
    struct section_table *table =
        SECTION_TABLE(section, "thread", columns, "Threads in parallel regions, as rank.thread");
    FOR_EACH (thread, openmp->threads) {
        AUTO_FREE char *label = text_format("%d.%d", (int)thread->rank, (int)thread->thread);
        add_text_cell(table, label);
        ADD_NUMBERS(table, thread->time.work, thread->time.at_barriers, thread->time.at_locks,
                    thread->outside);
    }
}

static void describe(const void *state, const struct overview *overview, struct section *section)
{
    const struct openmp *openmp = state;
    if (!openmp->regions.count) {
        add_section_note(section,
                         "Not measured: no parallel region was seen%s. `perigee run` "
                         "measures them if the OpenMP runtime is a shared library.",
                         overview->request.selection.focus ? " in the focus" : "");
        return;
    }
    describe_regions(openmp, section);
    describe_threads(openmp, section);
    add_section_note(
        section,
        "A region's work and waits are those of its mean thread, and 'busiest' is the "
        "most work of any. Barriers include taskwait and the start; locks include critical, atomic "
        "and ordered. Elsewhere is outside regions, or in MPI.");
    if (openmp->thread_count > openmp->threads.count)
        add_section_note(section, "Of %zu threads, these waited longest.", openmp->thread_count);
    if (openmp->lacks_calls)
        add_section_note(section,
                         "Some regions or waits were left out. Such a wait counts as work.");
    if (openmp->is_estimated)
        add_section_note(section, "Some regions also ran outside the focus. Their workers' time in "
                                  "it is an estimate, from the first thread's share.");
}

static void release(void *state)
{
    struct openmp *openmp = state;
    FOR_EACH (region, openmp->regions)
        free(region->name);
    ARRAY_FREE(openmp->regions);
    ARRAY_FREE(openmp->threads);
}

const struct topic openmp_topic = {
    .name = "openmp",
    .title = "OpenMP",
    .state_size = sizeof(struct openmp),
    .add = openmp_add,
    .finish = openmp_finish,
    .checks = CHECKS({openmp_judge, STAGE_THREADS,
                      "thread_locks thread_imbalance tiny_regions outside_parallel_regions"}),
    .describe = describe,
    .release = release,
};
