#include "analysis/summary.h"

#include "model/paths.h"

#include <math.h>

static size_t flat_number(struct summary *summary, const struct profile_region *region)
{
    bool is_mpi = region->kind == REGION_KIND_MPI;
    AUTO_FREE char *key = text_format("%d%s", is_mpi, region->name);
    struct flat_region *flat = INDEXED_BY_TEXT(summary->flat, summary->flat_index, key);
    if (!flat->name)
        *flat = (struct flat_region){
            .name = text_copy(region->name), .group = text_copy(region->group), .is_mpi = is_mpi};
    summary->has_mpi |= is_mpi;
    return (size_t)(flat - summary->flat.items);
}

static size_t tree_number(struct summary *summary, size_t parent, size_t region)
{
    size_t key[] = {parent, region};
    struct tree_node *node = INDEXED(summary->tree, summary->tree_index, key);
    node->parent = parent;
    node->region = region;
    return (size_t)(node - summary->tree.items);
}

/* What add_path() needs to know of the rank that is being added. */
struct rank {
    const struct profile_process *process;
    const struct call_paths *paths;
    const size_t *counter_numbers;
};

static void add_path(struct region_totals *totals, const struct rank *rank,
                     const struct call_path *path, bool counts_inclusive)
{
    const struct profile_process *process = rank->process;
    double inclusive = counts_inclusive ? profile_seconds(process, path->node.ticks) : 0;
    tally_add(&totals->calls, (double)path->node.calls, process->rank);
    tally_add(&totals->inclusive, inclusive, process->rank);
    tally_add(&totals->exclusive, profile_seconds(process, path->exclusive), process->rank);
    totals->sent += (double)path->node.sent;
    totals->received += (double)path->node.received;
    totals->is_flagged |= path->node.unended != 0;

    const struct path_count *counts = counts_of(rank->paths, path);
    for (size_t c = 0; c < rank->paths->counter_count; c++) {
        while (totals->counters.count <= rank->counter_numbers[c])
            ARRAY_ADD(totals->counters);
        struct counter_sum *sum = &totals->counters.items[rank->counter_numbers[c]];
        sum->inclusive += counts_inclusive ? (double)counts[c].inclusive : 0;
        sum->exclusive += (double)counts[c].exclusive;
        sum->is_measured |= counts[c].is_measured;
    }
}

static size_t *add_counters(struct summary *summary, const struct profile *profile)
{
    size_t *numbers = allocate(profile->counters.count, sizeof *numbers);
    for (size_t c = 0; c < profile->counters.count; c++) {
        const struct profile_counter *own = &profile->counters.items[c];
        struct summary_counter *counter =
            INDEXED_BY_TEXT(summary->counters, summary->counter_index, own->name);
        numbers[c] = (size_t)(counter - summary->counters.items);
        if (!counter->name)
            counter->name = text_copy(own->name);
        counter->is_estimated |= own->estimated != 0;
        int64_t threads_before = counter->threads;
        FOR_EACH (count, profile->counts) {
            if (count->counter == c && profile->nodes.items[count->node].parent < 0) {
                counter->threads++;
                counter->total += (double)count->value;
            }
        }
        counter->ranks += counter->threads > threads_before;
    }
    return numbers;
}

static void add_times(struct summary *summary, const struct profile *profile)
{
    const struct profile_process *process = &profile->process;
    AUTO_FREE struct thread_time *times = thread_times(profile);
    for (size_t thread = 0; thread < profile->threads.count; thread++)
        summary->thread_time += profile_seconds(process, times[thread].whole);
    summary->threads += (int64_t)profile->threads.count;

    double whole = profile_seconds(process, times->whole);
    double edges = profile_seconds(process, times->starting_and_ending);
    double in_mpi = profile_seconds(process, times->in_mpi) - edges;
    double paused = profile_seconds(process, process->paused);
    spread_add(&summary->whole, whole, process->rank);
    spread_add(&summary->starting_and_ending, edges, process->rank);
    spread_add(&summary->in_mpi, in_mpi, process->rank);
    spread_add(&summary->paused, paused, process->rank);
    spread_add(&summary->outside_mpi, fmax(whole - edges - in_mpi - paused, 0), process->rank);

    uint64_t end = process->mpi_to ? process->mpi_to : process->ticks;
    if (process->mpi >= MPI_STATE_RUNNING && end > process->mpi_from) {
        double window = fmax(profile_seconds(process, end - process->mpi_from) - paused, 0);
        spread_add(&summary->window, window, process->rank);
        spread_add(&summary->useful, fmax(window - in_mpi, 0), process->rank);
    }
}

void summary_add(struct summary *summary, const struct profile *profile)
{
    for (size_t root = 0; root < ROOT_COUNT; root++)
        tree_number(summary, SIZE_MAX, root);
    add_times(summary, profile);
    AUTO_FREE size_t *counter_numbers = add_counters(summary, profile);
    AUTO_FREE size_t *flat_numbers = allocate(profile->regions.count, sizeof *flat_numbers);
    for (size_t i = 0; i < profile->regions.count; i++)
        if (profile->regions.items[i].kind != REGION_KIND_THREAD)
            flat_numbers[i] = flat_number(summary, &profile->regions.items[i]);

    struct call_paths paths = paths_of(profile);
    const struct rank rank = {&profile->process, &paths, counter_numbers};
    AUTO_FREE size_t *tree_numbers = allocate(paths.paths.count, sizeof *tree_numbers);
    for (size_t i = 0; i < paths.paths.count; i++) {
        const struct call_path *path = &paths.paths.items[i];
        if (path->node.parent < 0) {
            tree_numbers[i] = path->node.thread ? OTHER_THREADS : FIRST_THREADS;
        } else {
            size_t region = flat_numbers[path->node.region];
            tree_numbers[i] = tree_number(summary, tree_numbers[path->node.parent], region);
            add_path(&summary->flat.items[region].totals, &rank, path, path->is_outermost);
        }
        add_path(&summary->tree.items[tree_numbers[i]].totals, &rank, path, true);
    }
    paths_free(&paths);
}

static void flush(struct region_totals *totals)
{
    tally_flush(&totals->calls);
    tally_flush(&totals->inclusive);
    tally_flush(&totals->exclusive);
}

void summary_finish(struct summary *summary)
{
    FOR_EACH (node, summary->tree)
        flush(&node->totals);
    FOR_EACH (region, summary->flat)
        flush(&region->totals);
}

void summary_free(struct summary *summary)
{
    FOR_EACH (node, summary->tree)
        ARRAY_FREE(node->totals.counters);
    FOR_EACH (region, summary->flat) {
        free(region->name);
        free(region->group);
        ARRAY_FREE(region->totals.counters);
    }
    FOR_EACH (counter, summary->counters)
        free(counter->name);
    ARRAY_FREE(summary->tree);
    ARRAY_FREE(summary->flat);
    ARRAY_FREE(summary->counters);
    index_free(&summary->tree_index);
    index_free(&summary->flat_index);
    index_free(&summary->counter_index);
}

struct efficiency efficiency_of(const struct summary *summary)
{
    const struct spread *useful = &summary->useful;
    if (useful->ranks == 0 || useful->max <= 0)
        return (struct efficiency){NAN, NAN, NAN};
    return (struct efficiency){.parallel = spread_mean(useful) / summary->window.max,
                               .load_balance = spread_mean(useful) / useful->max,
                               .communication = useful->max / summary->window.max};
}
