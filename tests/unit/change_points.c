/* How often the dashboard's rule is right, in seeded histories. docs/dashboard.md quotes these. */
#include "unit.h"

#include "numerics/change_points.h"

#include <math.h>

enum {
    TRIALS = 2000,
    REVISIONS = 30,
    PLANTED_AT = 17
};

/* The histories, with 2% noise and one spike of 50%, in which just what was planted is marked. */
static int judged_rightly(double planted)
{
    unsigned short seed[3] = {1, 2, 3};
    int right = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double values[REVISIONS];
        for (size_t i = 0; i < REVISIONS; i++) {
            double radius = sqrt(-2 * log(1 - erand48(seed)));
            values[i] = (1 + 0.02 * radius * cos(2 * M_PI * erand48(seed))) *
                        (i < PLANTED_AT ? 1 : 1 + planted);
        }
        values[trial % REVISIONS] *= 1.5;
        steps_t steps = steps_in(values, REVISIONS, 0.03);
        right +=
            planted == 0 ? steps.count == 0 : steps.count == 1 && steps.items->at == PLANTED_AT;
        ARRAY_FREE(steps);
    }
    return right;
}

TEST(noise_and_spikes_are_not_marked)
{
    assert_in_range(judged_rightly(0), TRIALS * 99 / 100, TRIALS);
}

TEST(a_step_is_marked_where_it_began)
{
    assert_in_range(judged_rightly(0.1), TRIALS * 90 / 100, TRIALS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_and_spikes_are_not_marked),
        cmocka_unit_test(a_step_is_marked_where_it_began),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
