/* The recorder, from its memory up to its trace. It records itself, into the working directory. */
#include "../unit.h"

#include "format/trace_events.h"
#include "measure/process.h"
#include "measure/thread.h"
#include "probes/trace/output.h"
#include "run/directory.h"

#include <fenv.h>
#include <math.h>
#include <perigee.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* Ahead of the library's own constructor. */
__attribute__((constructor(101))) static void choose_settings(void)
{
    setenv("PERIGEE_OUTPUT", "recorder-run", true);
    setenv("PERIGEE_TRACE", "on", true);
}

static struct profile profile_so_far(void)
{
    struct buffer image = arena_snapshot();
    struct profile profile;
    struct error error;
    if (!image_decode(image.bytes, image.length, 0, &profile, &error))
        assert_string_equal(error.text, "");
    free(image.bytes);
    return profile;
}

/* ---- The clock, and what it times ---- */

enum {
    NAP_NS = 20 * NS_PER_MS
};

static void nap(void)
{
    struct timespec left = timespec_from_ns(NAP_NS);
    while (nanosleep(&left, &left))
        continue;
}

TEST(the_processors_counter_is_the_clock_where_the_kernel_trusts_it)
{
#ifdef __aarch64__
    const enum clock_kind counter = CLOCK_KIND_CNTVCT;
#else
    const enum clock_kind counter = CLOCK_KIND_TSC;
#endif
    assert_int_equal(chosen_clock, cycle_counter_is_trusted() ? counter : CLOCK_KIND_MONOTONIC);
}

/* However busy the machine is, a region lasts as long as its naps, and no longer than the test. */
TEST(regions_are_timed_in_seconds)
{
    const perigee_region_t napping = perigee_region("napping", NULL);
    const int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    perigee_begin("around");
    for (int i = 0; i < 3; i++) {
        perigee_enter(napping);
        nap();
        perigee_leave(napping);
    }
    nap();
    perigee_end("around");
    const double most_ns = 1.01 * (double)(clock_ns(CLOCK_MONOTONIC) - start_ns);
    const double least_ns = 0.99 * NAP_NS;

    perigee_region_values_t outer = {0}, inner = {0};
    assert_true(perigee_read_region("around", &outer) && perigee_read_region("napping", &inner));
    assert_true(outer.calls == 1 && outer.child_calls == 3 && inner.calls == 3);
    assert_in_range(1e9 * outer.inclusive_s, 4 * least_ns, most_ns);
    assert_in_range(1e9 * outer.exclusive_s, least_ns, most_ns - 3 * least_ns);
    assert_in_range(1e9 * inner.inclusive_s, 3 * least_ns, most_ns - least_ns);
}

static double mean_when_rounding(int mode, const char *name)
{
    fesetround(mode);
    feclearexcept(FE_ALL_EXCEPT);
    for (int i = 0; i < 100; i++)
        perigee_event(name, i * i);
    const int mode_after = fegetround(), raised = fetestexcept(FE_ALL_EXCEPT);
    fesetround(FE_TONEAREST);
    assert_int_equal(mode_after, mode);
    assert_int_equal(raised, 0);
    perigee_event_values_t values;
    assert_true(perigee_read_event(name, &values) && values.count == 100);
    return values.mean;
}

TEST(events_neither_heed_nor_change_the_programs_arithmetic)
{
    const double mean = mean_when_rounding(FE_UPWARD, "up");
    assert_true(fabs(mean - 99 * 199 / 6.0) < 1e-9);
    assert_true(mean == mean_when_rounding(FE_DOWNWARD, "down"));
}

/* ---- The map ---- */

enum {
    KEYS = 20000
};

struct growing_map {
    struct map map;
    char values[KEYS];
    size_t added, wrong;
};

static void *check_while_it_grows(void *argument)
{
    struct growing_map *growing = argument;
    for (size_t added = 0, turn = 0; added < KEYS; turn++) {
        added = LOAD_ACQUIRE(growing->added);
        size_t key = turn % KEYS;
        const void *found = map_find(&growing->map, key % 7, key << 32);
        growing->wrong += found != &growing->values[key] && (found || key < added);
    }
    return NULL;
}

TEST(a_map_can_be_read_while_it_grows)
{
    static struct growing_map growing;
    pthread_t reader;
    pthread_create(&reader, NULL, check_while_it_grows, &growing);
    for (size_t key = 0; key < KEYS; key++) {
        perigee_core_map_add(&growing.map, key % 7, key << 32, &growing.values[key]);
        STORE_RELEASE(growing.added, key + 1);
    }
    pthread_join(reader, NULL);
    assert_int_equal(growing.wrong, 0);
    for (size_t key = 0; key < KEYS; key++) {
        assert_ptr_equal(map_find(&growing.map, key % 7, key << 32), &growing.values[key]);
        assert_null(map_find(&growing.map, key % 7 + 1, key << 32));
    }
    perigee_core_map_clear(&growing.map);
    assert_null(map_find(&growing.map, 0, 0));
}

TEST(private_memory_is_zeroed_and_aligned)
{
    for (size_t size = 1; size < 300000; size = size * 3 / 2 + 1) {
        uint8_t *bytes = perigee_core_allocate(size);
        assert_int_equal((uintptr_t)bytes % 64, 0);
        assert_true(bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
        memset(bytes, 0xff, size);
    }
}

/* ---- The arena ---- */

enum {
    UNKNOWN_TYPE = 1000,
    RECORDS = 300
};

/* Some are larger than a block, and together they fill several chunks. */
static size_t filling_of(size_t number)
{
    return number % 50 == 49 ? 70001 : number;
}

static void check_record(uint32_t thread, const struct image_record *record, void *context)
{
    if (record->type != UNKNOWN_TYPE)
        return;
    size_t number = (*(size_t *)context)++;
    assert_int_equal(thread, 0);
    assert_int_equal((uintptr_t)record % 8, 0);
    assert_int_equal(record->size, (sizeof *record + filling_of(number) + 7) / 8 * 8);
    for (size_t i = 0; i < filling_of(number); i++)
        assert_int_equal(((const uint8_t *)(record + 1))[i], number % 256);
}

TEST(records_are_seen_whole_and_in_order_once_published)
{
    struct cursor *cursor = &thread_attach()->cursor;
    for (size_t number = 0; number < RECORDS; number++) {
        struct image_record *record =
            record_create(cursor, (enum image_record_type)UNKNOWN_TYPE,
                          sizeof *record + filling_of(number), WITHIN_LIMIT);
        memset(record + 1, (int)number, filling_of(number));
        size_t seen = 0;
        if (number == RECORDS - 1) {
            arena_visit(check_record, &seen);
            assert_int_equal(seen, number);
        }
        record_publish(cursor, record);
    }
    size_t seen = 0;
    arena_visit(check_record, &seen);
    assert_int_equal(seen, RECORDS);
}

/* ---- Call trees, and their traces ---- */

enum {
    WALKERS = 3,
    NAMES = 4,
    DEPTH = 3,
    STEPS = 30000,
    LEAVE = 0
};

/* A path is the number whose decimal digits are its regions' names. */
static struct walk {
    uint64_t seed;
    uint32_t thread;
    unsigned steps[STEPS]; /* the path that each enters, or LEAVE */
    uint64_t calls[1000];
} walks[WALKERS];

static void *take_walk(void *argument)
{
    static const char *const names[NAMES + 1] = {"", "1", "2", "3", "4"};
    struct walk *walk = argument;
    walk->thread = thread_attach()->cursor.thread;
    for (unsigned step = 0, path = 0, depth = 0; step < STEPS; step++) {
        uint64_t random = next_random(&walk->seed);
        if (depth == DEPTH || depth == STEPS - step || (depth && random >> 63)) {
            perigee_end(names[path % 10]);
            path /= 10, depth--;
        } else {
            path = 10 * path + 1 + random % NAMES, depth++;
            perigee_begin(names[path % 10]);
            walk->steps[step] = path;
            walk->calls[path]++;
        }
    }
    return NULL;
}

static int take_walks(void **state __attribute__((unused)))
{
    pthread_t threads[WALKERS];
    for (size_t i = 0; i < WALKERS; i++) {
        walks[i].seed = i;
        pthread_create(&threads[i], NULL, take_walk, &walks[i]);
    }
    for (size_t i = 0; i < WALKERS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}

static unsigned path_of(const struct profile *profile, const struct profile_node *node)
{
    unsigned path = 0;
    for (unsigned unit = 1; node->parent >= 0; node = &profile->nodes.items[node->parent]) {
        path += unit * (unsigned)(*profile->regions.items[node->region].name - '0');
        unit *= 10;
    }
    return path;
}

static bool is_of(const struct walk *walk, const struct profile *profile,
                  const struct profile_node *node)
{
    return node->parent >= 0 && profile->threads.items[node->thread].number == walk->thread;
}

TEST(each_thread_has_a_node_for_each_of_its_paths)
{
    struct profile profile = profile_so_far();
    for (const struct walk *walk = walks; walk < walks + WALKERS; walk++) {
        size_t nodes = 0;
        FOR_EACH (node, profile.nodes) {
            if (!is_of(walk, &profile, node))
                continue;
            nodes++;
            assert_int_equal(node->calls, walk->calls[path_of(&profile, node)]);
            assert_in_range(node->ticks, node->calls * node->min, node->calls * node->max);
            assert_int_equal(node->open + node->unended, 0);
        }
        assert_int_equal(nodes, NAMES + NAMES * NAMES + NAMES * NAMES * NAMES);
    }
    profile_free(&profile);
}

static void check_events(const struct walk *walk, const struct profile *profile,
                         struct event_reader *reader)
{
    unsigned paths[COUNT_OF(walk->calls)] = {0};
    FOR_EACH (node, profile->nodes)
        if (is_of(walk, profile, node))
            paths[node->number] = path_of(profile, node);
    size_t step = 0;
    for (const struct trace_event *event = &reader->event; events_next(reader);) {
        if (event->kind != EVENT_ENTER && event->kind != EVENT_LEAVE)
            continue;
        assert_true(step < STEPS && event->node < COUNT_OF(paths) && !event->is_partial);
        assert_int_equal(event->kind == EVENT_ENTER ? paths[event->node] : LEAVE,
                         walk->steps[step++]);
    }
    assert_int_equal(step, STEPS);
}

TEST(the_trace_gives_back_every_step)
{
    struct setup setup;
    setup_begin(&setup, NULL);
    output_catch_up(TRACE_UNENDED);
    setup_end(&setup);

    struct profile profile = profile_so_far();
    AUTO_FREE char *path = trace_path(process_run(), profile.process.trace);
    struct trace_file file;
    struct error error;
    assert_true(trace_file_open(path, &file, &error));
    size_t checked = 0;
    FOR_EACH (thread, file.threads) {
        for (const struct walk *walk = walks; walk < walks + WALKERS; walk++) {
            if (walk->thread != thread->number)
                continue;
            struct event_reader reader;
            events_start(&reader, &file, thread);
            check_events(walk, &profile, &reader);
            events_finish(&reader);
            checked++;
        }
    }
    assert_int_equal(checked, WALKERS);
    assert_null(file.damage);
    trace_file_close(&file);
    profile_free(&profile);
}

/* ---- The bytes of a trace ---- */

/* Of any length, as often short as long. */
static uint64_t random_number(uint64_t *seed)
{
    uint64_t bits = next_random(seed);
    return bits % 5 ? next_random(seed) >> bits % 64 : 0;
}

static uint64_t take_number(const uint8_t **at, const uint8_t *end)
{
    uint64_t number;
    assert_true(get_number(at, end, &number));
    return number;
}

TEST(numbers_come_back_in_either_form)
{
    uint8_t bytes[2 * LONGEST_NUMBER];
    assert_ptr_equal(put_number(bytes, 624485), bytes + 3);
    assert_memory_equal(bytes, "\xe5\x8e\x26", 3);
    assert_true(fold_sign(-1) == 1 && fold_sign(1) == 2 && fold_sign(INT64_MIN) == UINT64_MAX);
    for (uint64_t seed = 1, i = 0; i < 10000; i++) {
        uint64_t number = random_number(&seed);
        const uint8_t *at = bytes, *end = put_timed_number(put_number(bytes, number), number);
        assert_int_equal(take_number(&at, end), number);
        assert_int_equal(take_number(&at, end), number);
        assert_ptr_equal(at, end);
        assert_int_equal(unfold_sign(fold_sign((int64_t)~number)), ~number);
    }
}

TEST(operations_come_back)
{
    for (uint64_t seed = 2, last_put = 0, last_got = 0, i = 0; i < 10000; i++) {
        const struct trace_operation put = {.kind = i % OPERATION_KIND_COUNT,
                                            .communicator = (uint32_t)random_number(&seed),
                                            .peer = (int32_t)random_number(&seed),
                                            .tag = (int32_t)random_number(&seed),
                                            .request = random_number(&seed) / 4,
                                            .sent = random_number(&seed),
                                            .received = random_number(&seed),
                                            .omitted = random_number(&seed)};
        uint8_t bytes[(2 + FIELD_COUNT) * LONGEST_NUMBER];
        const uint8_t *at = bytes, *end = put_operation(bytes, &put, &last_put);
        uint64_t kind = (take_number(&at, end) >> TAG_BITS) - RECORD_FIRST_OPERATION;
        uint64_t present = take_number(&at, end), fields[FIELD_COUNT];
        for (size_t field = 0; field < FIELD_COUNT; field++)
            fields[field] = present >> field & 1 ? take_number(&at, end) : 0;
        assert_ptr_equal(at, end);
        const struct trace_operation got = operation_from(kind, fields, &last_got);
        assert_memory_equal(&got, &put, sizeof put);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_processors_counter_is_the_clock_where_the_kernel_trusts_it),
        cmocka_unit_test(regions_are_timed_in_seconds),
        cmocka_unit_test(events_neither_heed_nor_change_the_programs_arithmetic),
        cmocka_unit_test(a_map_can_be_read_while_it_grows),
        cmocka_unit_test(private_memory_is_zeroed_and_aligned),
        cmocka_unit_test(records_are_seen_whole_and_in_order_once_published),
        cmocka_unit_test(each_thread_has_a_node_for_each_of_its_paths),
        cmocka_unit_test(the_trace_gives_back_every_step),
        cmocka_unit_test(numbers_come_back_in_either_form),
        cmocka_unit_test(operations_come_back),
    };
    return cmocka_run_group_tests(tests, take_walks, NULL);
}
