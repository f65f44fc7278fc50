/* The timeline: how the process changes over time, as the helper sees it in the call trees.
 *
 * It costs the program's threads nothing. When its intervals are used up, each pair becomes one, so
 * its size is the same for a minute and for a month. */
#include "parts/timeline.h"
#include "measure/helper.h"
#include "measure/own_thread.h"
#include "measure/probe.h"
#include "measure/proc.h"
#include "measure/throttle.h"
#include "support/settings.h"

#include <string.h>

/* A long interval is built up from shorter looks, so that a kill loses little of it. */
#define LONGEST_BETWEEN_LOOKS_NS (2 * NS_PER_SECOND)
/* A look at a huge tree is slow; the helper rests this many times as long. */
#define REST_FACTOR 200

/* A region's totals on the first thread. */
struct lane {
    struct lane *next;
    uint32_t region;
    int64_t ticks; /* exclusive */
    uint64_t calls, ticks_before, calls_before;
};

/* Nothing here comes from malloc, which the program may have replaced by one that has no lock. */
static struct {
    int64_t interval_ns, next_look_ns, interval_end_ns;
    struct map lanes_by_region;
    struct lane *lanes;
    struct image_interval before; /* the totals at the last look */
    uint64_t resident_kib;
    struct image_timeline *latest, *spare;
} timeline;

/* ---- One look ---- */

struct look {
    struct image_interval totals;
    uint64_t setup;
};

static struct lane *lane_of(uint32_t region)
{
    static struct lane discarded;
    struct lane *lane = map_find(&timeline.lanes_by_region, region, 0);
    if (lane)
        return lane;
    lane = perigee_core_allocate(sizeof *lane);
    if (!lane || !perigee_core_map_add(&timeline.lanes_by_region, region, 0, lane))
        return &discarded;
    *lane = (struct lane){.next = timeline.lanes, .region = region};
    return timeline.lanes = lane;
}

static void look_at_record(uint32_t thread, const struct image_record *record, void *context)
{
    struct look *look = context;
    if (record->type == IMAGE_THREAD && thread == 0)
        look->setup = LOAD(((const struct image_thread *)record)->setup);
    const struct node *node = (const void *)record;
    if (record->type != IMAGE_NODE || !node->parent)
        return;
    uint32_t region = node->stored.region;
    bool is_mpi = region >= REGION_OTHER_MPI && region < REGION_FIRST_USER;
    look->totals.sent += is_mpi ? LOAD(node->stored.sent) : 0;
    look->totals.received += is_mpi ? LOAD(node->stored.received) : 0;
    if (thread != 0)
        return;
    uint64_t calls = LOAD(node->stored.calls);
    uint64_t ticks = open_sum_at(LOAD(node->stored.ticks), look->totals.end_tick - look->setup);
    lane_of(region)->calls += calls;
    lane_of(region)->ticks += (int64_t)ticks;
    lane_of(timed_ancestor(node)->stored.region)->ticks -= (int64_t)ticks;
    look->totals.mpi_calls += is_mpi ? calls : 0;
    look->totals.mpi_ticks += is_mpi ? ticks : 0;
}

static void read_resident_size(void)
{
    timeline.resident_kib = proc_resident_kib();
}

/* Keeps the longest few. */
static void add_region(struct image_interval *interval, struct image_interval_region more)
{
    struct image_interval_region *regions = interval->regions;
    size_t at = 0;
    while (at + 1 < IMAGE_INTERVAL_REGIONS && regions[at].region != more.region)
        at++;
    if (regions[at].region == more.region) {
        more.calls += regions[at].calls;
        more.ticks += regions[at].ticks;
    } else if (more.ticks <= regions[at].ticks) {
        return;
    }
    for (; at > 0 && regions[at - 1].ticks < more.ticks; at--)
        regions[at] = regions[at - 1];
    regions[at] = more;
}

/* What `total` has gained. A tree is not read at one instant, so a total may seem to fall. */
static uint64_t gain(uint64_t total, uint64_t *before)
{
    uint64_t gained = EXCESS(total, *before);
    *before += gained;
    return gained;
}

static struct image_interval since_last_look(uint64_t tick)
{
    struct look look = {.totals.end_tick = tick};
    arena_visit(look_at_record, &look);
    timeline.resident_kib = 0;
    run_with_own_descriptors(read_resident_size);
    struct image_interval *before = &timeline.before;
    struct image_interval interval = {
        .end_tick = tick,
        .mpi_ticks = gain(look.totals.mpi_ticks, &before->mpi_ticks),
        .mpi_calls = gain(look.totals.mpi_calls, &before->mpi_calls),
        .sent = gain(look.totals.sent, &before->sent),
        .received = gain(look.totals.received, &before->received),
        .resident_kib = timeline.resident_kib,
    };
    for (struct lane *lane = timeline.lanes; lane; lane = lane->next) {
        add_region(&interval, (struct image_interval_region){
                                  lane->region, gain(lane->calls, &lane->calls_before),
                                  gain((uint64_t)GREATER(lane->ticks, 0), &lane->ticks_before)});
        lane->ticks = 0;
        lane->calls = 0;
    }
    return interval;
}

/* ---- The intervals ---- */

static void extend(struct image_interval *interval, const struct image_interval *later)
{
    interval->end_tick = later->end_tick;
    interval->mpi_ticks += later->mpi_ticks;
    interval->mpi_calls += later->mpi_calls;
    interval->sent += later->sent;
    interval->received += later->received;
    interval->resident_kib = later->resident_kib;
    for (size_t r = 0; r < IMAGE_INTERVAL_REGIONS && later->regions[r].ticks; r++)
        add_region(interval, later->regions[r]);
}

static void thin(struct image_timeline *record)
{
    record->count /= 2;
    for (size_t i = 0; i < record->count; i++) {
        record->intervals[i] = record->intervals[2 * i];
        extend(&record->intervals[i], &record->intervals[2 * i + 1]);
    }
    timeline.interval_ns *= 2;
}

/* The spare record, with the latest intervals in it, and marked as being written. */
static struct image_timeline *start_revision(void)
{
    struct image_timeline *record = timeline.spare;
    if (!record) {
        struct cursor *cursor = arena_lock_shared();
        record = record_create(cursor, IMAGE_TIMELINE, sizeof *record, FROM_RESERVE);
        if (record)
            record_publish(cursor, record);
        arena_unlock_shared();
    }
    if (record && timeline.latest) {
        STORE(record->revision, 0);
        IN_ORDER_FOR_ALL();
        record->count = timeline.latest->count;
        memcpy(record->intervals, timeline.latest->intervals,
               record->count * sizeof *record->intervals);
    }
    return record;
}

static void look(uint64_t tick, int64_t now_ns)
{
    struct image_timeline *record = start_revision();
    if (!record)
        return;
    struct image_interval interval = since_last_look(tick);
    if (record->count && now_ns < timeline.interval_end_ns) {
        extend(&record->intervals[record->count - 1], &interval);
    } else {
        if (record->count == IMAGE_MOST_INTERVALS)
            thin(record);
        record->intervals[record->count++] = interval;
        int64_t began_ns = now_ns - LESSER(timeline.interval_ns, LONGEST_BETWEEN_LOOKS_NS);
        timeline.interval_end_ns = began_ns + timeline.interval_ns + HEARTBEAT_NS / 2;
    }
    STORE_RELEASE(record->revision, timeline.latest ? timeline.latest->revision + 1 : 1);
    timeline.spare = timeline.latest;
    timeline.latest = record;
}

/* ---- The probe ---- */

static enum probe_state start(const struct probe_context *context)
{
    (void)context;
    timeline.interval_ns = HEARTBEAT_NS;
    return setting_is_on(SETTING_TIMELINE) && helper_is_wanted() ? PROBE_RUNNING : PROBE_OFF;
}

static void advance(uint64_t beat)
{
    (void)beat;
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC), worked_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (now_ns + HEARTBEAT_NS / 2 < timeline.next_look_ns)
        return;
    look(clock_ticks(), now_ns);
    worked_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - worked_ns;
    timeline.next_look_ns = now_ns + GREATER(LESSER(timeline.interval_ns, LONGEST_BETWEEN_LOOKS_NS),
                                             REST_FACTOR * worked_ns);
}

/* Only the helper may look: see run_with_own_descriptors. */
static void extend_to_end(void)
{
    if (timeline.latest && helper_is_running())
        look(image_header->end.tick, clock_ns(CLOCK_MONOTONIC));
}

const struct probe timeline_probe = {
    .stage = STARTS_WITH_RANK,
    .start = start,
    .beat = advance,
    .finish = extend_to_end,
};
