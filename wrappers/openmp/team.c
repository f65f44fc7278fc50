#include "openmp/team.h"

#include "measure/late_ends.h"
#include "measure/wrapping.h"
#include "openmp/pool.h"

enum {
    MOST_ARRIVALS = 1024
};

/* Where a worker leaves its calls for the master to finish. Each has a cache line. */
struct arrival {
    struct late_end region, wait;
    uint64_t since;
} __attribute__((aligned(64)));

/* A thread's part in its innermost region. */
struct part {
    struct team *team; /* NULL outside any */
    uint32_t region;
    bool is_master;
    enum wait wait;
    struct arrival *arrival;   /* a worker's, once it has arrived */
    uint64_t task_start;       /* of the task that it runs from there */
    uint32_t unmeasured_depth; /* of the regions that it has begun since */
};

struct team {
    struct pooled pooled;
    uint32_t region;
    uint32_t arrival_count;
    const void *return_address;
    struct part outer; /* the master's */
    struct arrival arrivals[MOST_ARRIVALS];
};

static struct pooled *teams;
static uint32_t wait_regions[WAIT_COUNT];
static THREAD_LOCAL struct part part;
static THREAD_LOCAL struct team *last_team;

/* NULL unless the caller is in a region that is being measured. */
static struct thread *member(void)
{
    return part.team ? perigee_core_observer() : NULL;
}

static uint32_t wait_region(struct thread *thread, enum wait wait)
{
    uint32_t region = LOAD_ACQUIRE(wait_regions[wait]);
    if (UNLIKELY(!region)) {
        region = perigee_core_region(thread, REGION_KIND_OPENMP_WAIT, wait_name(wait), WAIT_GROUP);
        STORE_RELEASE(wait_regions[wait], region);
    }
    return region;
}

/* ---- Regions ---- */

struct team *team_begin(uintptr_t code)
{
    struct thread *thread = perigee_core_observer();
    if (UNLIKELY(!thread)) {
        perigee_core_autostart();
        thread = perigee_core_observer();
    }
    struct team *team = !thread ? NULL
                        : last_team && pool_try(&last_team->pooled)
                            ? last_team
                            : pool_take(&teams, sizeof *team);
    if (!team) {
        part.unmeasured_depth++;
        return NULL;
    }
    last_team = team;
    team->region = perigee_core_code_region(thread, REGION_KIND_OPENMP, REGION_GROUP, code);
    team->arrival_count = 0;
    team->outer = part;
    part = (struct part){.team = team, .region = team->region, .is_master = true};
    perigee_core_begin(thread, part.region);
    wait_begin(WAIT_START);
    return team;
}

void team_join(struct team *team)
{
    if (part.unmeasured_depth || (part.is_master && part.team == team)) {
        wait_end();
        return;
    }
    struct thread *thread = team ? perigee_core_observer() : NULL;
    part = (struct part){.team = thread ? team : NULL, .region = thread ? team->region : 0};
    if (thread)
        perigee_core_begin(thread, part.region);
}

void team_arrive(void)
{
    struct thread *thread = part.wait == WAIT_END || part.unmeasured_depth ? NULL : member();
    if (!thread)
        return;
    wait_begin(WAIT_END);
    if (part.is_master)
        return;
    uint32_t number = __atomic_fetch_add(&part.team->arrival_count, 1, __ATOMIC_RELAXED);
    struct arrival spare, *arrival = number < MOST_ARRIVALS ? &part.team->arrivals[number] : &spare;
    perigee_core_end_for_now(thread, wait_region(thread, WAIT_END), &arrival->wait);
    perigee_core_end_for_now(thread, part.region, &arrival->region);
    arrival->since = perigee_core_ticks();
    if (number < MOST_ARRIVALS)
        part.arrival = arrival;
    else
        part.team = NULL;
}

static void finish_arrivals(const struct team *team)
{
    uint32_t count = LESSER(LOAD(team->arrival_count), MOST_ARRIVALS);
    uint64_t now = count ? perigee_core_ticks() : 0;
    for (const struct arrival *arrival = team->arrivals; arrival < team->arrivals + count;
         arrival++) {
        /* The region first, so that a reader never sees it shorter than the wait in it. */
        perigee_core_lengthen(&arrival->region, EXCESS(now, arrival->since));
        perigee_core_lengthen(&arrival->wait, EXCESS(now, arrival->since));
    }
}

void team_end(void)
{
    if (part.unmeasured_depth) {
        part.unmeasured_depth--;
        return;
    }
    struct team *team = part.team;
    if (!team || !part.is_master)
        return;
    struct thread *thread = member();
    if (thread) {
        finish_arrivals(team);
        if (part.wait)
            perigee_core_end(thread, wait_region(thread, part.wait));
        perigee_core_end(thread, part.region);
    }
    part = team->outer;
    pool_return(&team->pooled);
}

bool is_in_team(void)
{
    return part.team != NULL;
}

bool is_starting_team(void)
{
    return part.wait == WAIT_START;
}

const void **team_return_address(struct team *team)
{
    return &team->return_address;
}

/* ---- Waits ---- */

void wait_begin(enum wait wait)
{
    struct thread *thread = part.wait ? NULL : member();
    if (!thread)
        return;
    part.wait = wait;
    perigee_core_begin(thread, wait_region(thread, wait));
}

void wait_end(void)
{
    struct thread *thread = part.wait == WAIT_NONE || part.wait == WAIT_END ? NULL : member();
    if (!thread)
        return;
    perigee_core_end(thread, wait_region(thread, part.wait));
    part.wait = WAIT_NONE;
}

void wait_was(enum wait wait, uint64_t since)
{
    struct thread *thread = part.wait ? NULL : member();
    if (!thread)
        return;
    uint64_t now = perigee_core_ticks();
    uint32_t region = wait_region(thread, wait);
    struct late_end end;
    perigee_core_begin(thread, region);
    perigee_core_end_for_now(thread, region, &end);
    perigee_core_lengthen(&end, EXCESS(now, since));
}

/* ---- Tasks ---- */

enum wait task_begin(void)
{
    enum wait interrupted = part.wait;
    struct thread *thread = interrupted ? member() : NULL;
    if (!thread)
        return WAIT_NONE;
    part.wait = WAIT_NONE;
    if (interrupted == WAIT_END && part.arrival) {
        part.task_start = perigee_core_ticks();
        perigee_core_resume(thread, part.region);
    } else {
        perigee_core_end(thread, wait_region(thread, interrupted));
    }
    return interrupted;
}

void task_end(enum wait interrupted)
{
    struct thread *thread = interrupted ? member() : NULL;
    if (!thread)
        return;
    part.wait = interrupted;
    if (interrupted == WAIT_END && part.arrival) {
        perigee_core_end(thread, part.region);
        uint64_t now = perigee_core_ticks(), worked = EXCESS(now, part.task_start);
        part.arrival->since += worked;
        part.arrival->region.length += worked;
    } else {
        perigee_core_resume(thread, wait_region(thread, interrupted));
    }
}
