/* Sums each thread's work and waits from the call trees. */
#include "topics/openmp/openmp.h"

#include "format/openmp_waits.h"

enum {
    MOST_THREAD_ROWS = 2000,
    NOWHERE = -1
};

/* What is known of a node of the whole profile. */
struct place {
    int64_t outermost, innermost; /* parallel regions around it or at it, as rows; or NOWHERE */
    bool is_in_mpi, is_outside_window;
    double calls, exclusive; /* as far as they are selected, and in the window */
};

/* Threads that follow each other. */
struct lane {
    uint64_t first_thread, start, end;
    struct team_time time;
};

typedef ARRAY(struct lane) lanes_t;

/* One lane in one region. */
struct visit {
    size_t region;
    double calls, time;
    struct team_time parts;
};

static struct place *places_of(const struct profile *profile)
{
    struct place *places = allocate(profile->nodes.count, sizeof *places);
    for (size_t i = 0; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        enum region_kind kind = profile->regions.items[node->region].kind;
        struct place *place = &places[i];
        *place = node->parent < 0 ? (struct place){.outermost = NOWHERE, .innermost = NOWHERE}
                                  : places[node->parent];
        place->is_in_mpi |= kind == REGION_KIND_MPI;
        if (kind == REGION_KIND_OPENMP && !place->is_in_mpi) {
            place->innermost = (int64_t)node->region;
            place->outermost = place->outermost == NOWHERE ? place->innermost : place->outermost;
        }
    }
    return places;
}

/* For each parallel region, the part of the first thread's time in it that lies in the focus. */
static double *parts_in_focus(const struct topic_rank *rank)
{
    const struct profile *whole = rank->whole, *view = rank->paths->profile;
    double *parts = allocate(whole->regions.count, sizeof *parts);
    AUTO_FREE double *totals = allocate(whole->regions.count, sizeof *totals);
    for (size_t i = 0; rank->selection->focus && i < whole->nodes.count; i++) {
        const struct profile_node *node = &whole->nodes.items[i];
        if (node->thread != 0)
            continue;
        totals[node->region] += (double)node->ticks;
        if (rank->view_nodes[i] >= 0)
            parts[node->region] += (double)view->nodes.items[rank->view_nodes[i]].ticks;
    }
    for (size_t i = 0; i < whole->regions.count; i++)
        parts[i] = totals[i] > 0 ? parts[i] / totals[i] : 0;
    return parts;
}

/* A worker's tree does not say what its master was in, so it follows the master's share of each
 * region. Returns whether any of that was a guess. */
static bool select_time(const struct topic_rank *rank, struct place *places)
{
    const struct profile *whole = rank->whole, *view = rank->paths->profile;
    AUTO_FREE double *parts = parts_in_focus(rank);
    bool is_estimated = false;
    for (size_t i = 0; i < whole->nodes.count; i++) {
        const struct profile_node *node = &whole->nodes.items[i];
        const int64_t row = rank->view_nodes[i];
        double part = row >= 0;
        if (row < 0 && node->thread != 0 && places[i].outermost != NOWHERE &&
            rank->selection->thread == SELECT_ALL)
            part = parts[places[i].outermost];
        is_estimated |= part > 0 && part < 0.999;
        const struct profile_node *measured = row >= 0 ? &view->nodes.items[row] : node;
        const double time = part * profile_seconds(&whole->process, measured->ticks);
        places[i].calls = part * (double)measured->calls;
        places[i].exclusive = time;
        if (node->parent >= 0 && (row < 0 || rank->view_nodes[node->parent] >= 0))
            places[node->parent].exclusive -= time;
    }
    return is_estimated;
}

/* Only time is recorded at the window's edges, so calls follow it. */
static void keep_to_window(const struct topic_rank *rank, struct place *places)
{
    const struct call_paths *paths = &rank->paths->paths;
    for (size_t i = 0; i < rank->whole->nodes.count; i++) {
        if (rank->view_nodes[i] < 0)
            continue;
        const struct call_path *path = &paths->paths.items[paths->path_of[rank->view_nodes[i]]];
        if (path->in_window == path->exclusive)
            continue;
        const double part = (double)path->in_window / (double)path->exclusive;
        places[i].exclusive *= part;
        places[i].calls = ceil(part * places[i].calls);
        places[i].is_outside_window = !path->in_window;
    }
}

/* A thread may linger a little after its successor has started. */
static bool follows(const struct lane *lane, uint64_t start, uint64_t length)
{
    return lane->end <= start + LESSER(length, lane->end - lane->start) / 10;
}

/* Gives the lane of each thread that was in a region in the window. The first thread has the first.
 */
static size_t *assign_lanes(const struct profile *profile, const struct place *places,
                            lanes_t *lanes)
{
    size_t *lane_of = allocate(profile->threads.count, sizeof *lane_of);
    uint64_t length = 0;
    *ARRAY_ADD(*lanes) = (struct lane){.end = UINT64_MAX};
    for (size_t i = 0; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        length = node->parent < 0 ? node->ticks : length;
        if (node->thread == 0 || places[i].innermost == NOWHERE || lane_of[node->thread] ||
            places[i].is_outside_window)
            continue;
        const uint64_t start = profile->threads.items[node->thread].start;
        size_t lane = 1;
        while (lane < lanes->count && !follows(&lanes->items[lane], start, length))
            lane++;
        if (lane == lanes->count)
            ARRAY_ADD(*lanes)->first_thread = node->thread;
        lanes->items[lane].start = start;
        lanes->items[lane].end = start + length;
        lane_of[node->thread] = lane;
    }
    return lane_of;
}

static struct team_time time_of(const struct profile_region *region, const struct place *place)
{
    const double time = place->is_in_mpi ? 0 : fmax(place->exclusive, 0);
    if (region->kind != REGION_KIND_OPENMP_WAIT)
        return (struct team_time){.work = time};
    for (enum wait wait = WAIT_FIRST_FOR_A_TURN; wait < WAIT_COUNT; wait++)
        if (text_equal(region->name, wait_name(wait)))
            return (struct team_time){.at_locks = time};
    return (struct team_time){.at_barriers = time};
}

static void add_time(struct team_time *sum, struct team_time time, double weight)
{
    sum->work += weight * time.work;
    sum->at_barriers += weight * time.at_barriers;
    sum->at_locks += weight * time.at_locks;
}

static int compare_visits(const void *a, const void *b)
{
    return ORDER_OF(((const struct visit *)a)->region, ((const struct visit *)b)->region);
}

/* The visits of one region, up to `end`. */
static void add_region(struct parallel_region *region, const struct visit *first,
                       const struct visit *end, size_t lane_count)
{
    double calls = 0, time = 0, work = 0, threads = (double)(end - first);
    for (const struct visit *visit = first; visit < end; visit++) {
        calls = fmax(calls, visit->calls);
        time = fmax(time, visit->time);
        work = fmax(work, visit->parts.work);
        add_time(&region->mean, visit->parts, 1 / threads);
        add_time(&region->share, visit->parts, 1 / (double)lane_count);
    }
    region->ranks++;
    region->threads += threads;
    region->calls += calls;
    region->time += time;
    region->most_work += work;
}

static size_t region_number(struct openmp *openmp, const char *name)
{
    struct parallel_region *region = INDEXED_BY_TEXT(openmp->regions, openmp->region_index, name);
    region->name = region->name ? region->name : text_copy(name);
    return (size_t)(region - openmp->regions.items);
}

static void add_regions(struct openmp *openmp, const struct profile *profile,
                        const struct place *places, lanes_t *lanes)
{
    AUTO_FREE size_t *lane_of = assign_lanes(profile, places, lanes);
    ARRAY(struct visit) visits = {0};
    struct index index = {0};
    for (size_t i = 0; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        const struct place *place = &places[i];
        if (place->innermost == NOWHERE || !(place->calls > 0 || place->exclusive > 0))
            continue;
        size_t key[] = {region_number(openmp, profile->regions.items[place->innermost].name),
                        lane_of[node->thread]};
        struct visit *visit = INDEXED(visits, index, key);
        struct team_time time = time_of(&profile->regions.items[node->region], place);
        visit->region = key[0];
        visit->calls += (int64_t)node->region == place->innermost ? place->calls : 0;
        visit->time += fmax(place->exclusive, 0);
        add_time(&visit->parts, time, 1);
        add_time(&lanes->items[key[1]].time, time, 1);
    }
    ARRAY_SORT(visits, compare_visits);
    for (size_t first = 0, end = 0; first < visits.count; first = end) {
        while (end < visits.count && visits.items[end].region == visits.items[first].region)
            end++;
        add_region(&openmp->regions.items[visits.items[first].region], visits.items + first,
                   visits.items + end, lanes->count);
    }
    ARRAY_FREE(visits);
    index_free(&index);
}

static double waits_of(const struct team_time *time)
{
    return time->at_barriers + time->at_locks;
}

static int compare_threads(const void *left, const void *right)
{
    const struct team_thread *a = left, *b = right;
    int order = ORDER_OF(waits_of(&b->time), waits_of(&a->time));
    return order                ? order
           : a->rank != b->rank ? ORDER_OF(a->rank, b->rank)
                                : ORDER_OF(a->thread, b->thread);
}

static void keep_worst_threads(struct openmp *openmp)
{
    ARRAY_SORT(openmp->threads, compare_threads);
    openmp->threads.count = LESSER(openmp->threads.count, MOST_THREAD_ROWS);
}

static void add_threads(struct openmp *openmp, const struct topic_rank *rank, const lanes_t *lanes)
{
    const int64_t number = rank->whole->process.rank, selected = rank->selection->thread;
    const struct rank_time time = rank_time_of(rank->paths->profile);
    struct thread_use *use = time.is_mpi_window ? &openmp->in_mpi_ranks : &openmp->in_others;
    const struct team_time *first = &lanes->items->time;
    const double serial = fmax(time.useful - first->work - waits_of(first), 0);
    spread_add(&use->window, time.window, number);
    openmp->rank_count++;
    openmp->serial += serial;
    openmp->serial_loss += serial * (1 - 1 / (double)lanes->count);
    FOR_EACH (lane, *lanes) {
        double useful = lane->time.work + (lane == lanes->items ? serial : 0);
        double inside = lane->time.work + waits_of(&lane->time);
        spread_add(&use->useful, fmin(useful, lane == lanes->items ? time.useful : time.window),
                   number);
        if (selected != SELECT_ALL && !(inside > 0))
            continue;
        openmp->thread_count++;
        *ARRAY_ADD(openmp->threads) = (struct team_thread){
            number, selected == SELECT_ALL ? (int64_t)lane->first_thread : selected, lane->time,
            fmax(time.window - inside, 0)};
    }
    if (openmp->threads.count > 4 * MOST_THREAD_ROWS)
        keep_worst_threads(openmp);
}

void openmp_add(void *state, const struct topic_rank *rank)
{
    struct openmp *openmp = state;
    FOR_EACH (region, rank->whole->regions)
        openmp->lacks_calls |=
            region->omission != OMISSION_NONE &&
            (text_equal(region->group, REGION_GROUP) || text_equal(region->group, WAIT_GROUP));
    AUTO_FREE struct place *places = places_of(rank->whole);
    lanes_t lanes = {0};
    openmp->is_estimated |= select_time(rank, places);
    keep_to_window(rank, places);
    add_regions(openmp, rank->whole, places, &lanes);
    add_threads(openmp, rank, &lanes);
    ARRAY_FREE(lanes);
}

static int compare_regions(const void *left, const void *right)
{
    const struct parallel_region *a = left, *b = right;
    return ORDER_OF(b->time, a->time);
}

void openmp_finish(void *state)
{
    struct openmp *openmp = state;
    index_free(&openmp->region_index);
    ARRAY_SORT(openmp->regions, compare_regions);
    keep_worst_threads(openmp);
}
