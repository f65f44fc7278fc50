/* The error rates of the gate: 200 seeded trials of 100 regions, with 5 runs a side. */
#include "unit.h"

#include "compare/comparison.h"

enum {
    TRIALS = 200,
    REGIONS = 100,
    RUNS = 5
};

struct world {
    const char *name;
    bool is_skewed;     /* region k takes 1/k of the first's time */
    double own, common; /* noise: of each region, and of a whole run */
    size_t noisy_every; /* so often a region has ten times the noise; 0 for never */
    double spread; /* of the logarithms of the regions' noise; above 0, only soundness is due */
};

static double normal(uint64_t *seed)
{
    double radius = (double)((next_random(seed) >> 11) + 1) * 0x1p-53;
    double angle = (double)(next_random(seed) >> 11) * 0x1p-53;
    return sqrt(-2 * log(radius)) * cos(2 * M_PI * angle);
}

static bool is_noisy(const struct world *world, size_t region)
{
    return world->noisy_every && region % world->noisy_every == 0;
}

static struct digest run_of(const struct world *world, size_t slowed, uint64_t *seed)
{
    struct digest run = {.ranks = 1, .ranks_read = 1};
    double common = exp(world->common * normal(seed));
    for (size_t i = 0; i < REGIONS; i++) {
        double time = (world->is_skewed ? 1 / (double)(i + 1) : 1) * (i == slowed ? 1.1 : 1);
        uint64_t region_seed = i;
        double noise = world->own * exp(world->spread * normal(&region_seed));
        time *= common * exp(noise * (is_noisy(world, i) ? 10 : 1) * normal(seed));
        *ARRAY_ADD(run.regions) =
            (struct digest_region){.name = text_format("%zu", i), .of.exclusive = time};
        run.elapsed += time;
    }
    return run;
}

/* Whether the gate fails; and if a region is slowed, whether it fails for that one. */
static bool fails(const struct world *world, size_t slowed, uint64_t *seed)
{
    struct comparison_request request = {.base_count = RUNS, .limit = 0.05, .negligible = 0.001};
    for (size_t i = 0; i < RUNS + RUNS; i++)
        *ARRAY_ADD(request.runs) = run_of(world, i < RUNS ? REGIONS : slowed, seed);
    struct comparison comparison = comparison_of(&request);
    AUTO_FREE char *name = text_format("%zu", slowed);
    bool is_named = slowed == REGIONS;
    FOR_EACH (change, comparison.regions)
        is_named |= change->fails && text_equal(change->name, name);
    bool has_failed = comparison.fails && is_named;
    comparison_free(&comparison);
    FOR_EACH (run, request.runs)
        digest_free(run);
    ARRAY_FREE(request.runs);
    return has_failed;
}

TEST(the_gate_is_quiet_and_catches_one_slower_region)
{
    static const struct world worlds[] = {
        {"equal regions", false, 0.02, 0, 0, 0},
        {"skewed regions", true, 0.02, 0, 0, 0},
        {"half of the variance common", true, 0.02 * M_SQRT1_2, 0.02 * M_SQRT1_2, 0, 0},
        {"all of it common", false, 0, 0.02, 0, 0},
        {"one noisy region", false, 0.02, 0, 100, 0},
        {"ten noisy regions", false, 0.02, 0, 10, 0},
        {"each with its own noise", false, 0.04, 0, 0, 0.7},
    };
    for (size_t w = 0; w < COUNT_OF(worlds); w++) {
        uint64_t seed = w;
        int alarms = 0, caught = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            size_t slowed = next_random(&seed) % REGIONS;
            alarms += fails(&worlds[w], REGIONS, &seed);
            caught += fails(&worlds[w], slowed + is_noisy(&worlds[w], slowed), &seed);
        }
        print_message("%s: %d false alarms, %d caught\n", worlds[w].name, alarms, caught);
        assert_in_range(alarms, 0, TRIALS * 5 / 100);
        if (worlds[w].spread == 0)
            assert_in_range(caught, TRIALS * 95 / 100, TRIALS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gate_is_quiet_and_catches_one_slower_region),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
