#include "studies/compare/output.h"

#include "support/units.h"

char *headline_text(const struct comparison *comparison)
{
    const struct change *whole = &comparison->whole;
    const char *subject = comparison->request->focus ? "The focus" : "The run";
    double change = relative_change(whole);
    if (isnan(change))
        return text_format("%s's time was not measured.", subject);
    bool is_real = whole->verdict == VERDICT_SLOWER || whole->verdict == VERDICT_FASTER;
    return text_format("%s took %s, against %s: %.1f%% %s time%s.", subject,
                       seconds_text(whole->mean[NEXT]).text, seconds_text(whole->mean[BASE]).text,
                       100 * fabs(change), change < 0 ? "less" : "more",
                       comparison->knows_noise && !is_real ? ", which may be noise" : "");
}

char *method_text(const struct comparison *comparison)
{
    if (!comparison->knows_noise)
        return text_format("With %s, the noise is unknown: any of these changes may be chance. "
                           "Repeat the runs; five a side is good.",
                           comparison->request->runs.count == SIDES ? "one run a side"
                                                                    : "only three runs");
    return text_format("Slower and faster mean more than the noise between repeats, at the %g%% "
                       "level, allowing for %s tested.",
                       100 * SIGNIFICANCE, plural_text((int64_t)comparison->tested, "region").text);
}

static bool may_be_slower(const struct change *change)
{
    return change->excuse == EXCUSE_NOISE ||
           (change->verdict == VERDICT_UNCLEAR && worsening_of(change) > 0);
}

/* What a gate that passed could not rule out; it may be nothing. */
static const char *doubt_text(const struct comparison *comparison)
{
    bool lacked_cpu = comparison->whole.excuse == EXCUSE_LACKED_CPU;
    bool has_doubts = may_be_slower(&comparison->whole);
    FOR_EACH (change, comparison->regions) {
        lacked_cpu |= change->excuse == EXCUSE_LACKED_CPU;
        has_doubts |= change->part == PART_WORK && may_be_slower(change);
    }
    FOR_EACH (change, comparison->figures) {
        lacked_cpu |= change->excuse == EXCUSE_LACKED_CPU;
        has_doubts |= may_be_slower(change);
    }
    if (lacked_cpu)
        return " The new runs waited longer for a CPU, which can explain what is slower; repeat "
               "them on a quiet machine to be sure.";
    if (comparison->whole.excuse == EXCUSE_DRIFT)
        return " Most regions are slower alike and the records show no change of the program, so "
               "the machine has probably drifted; run the two sides by turns to be sure.";
    return has_doubts ? " The runs are too few or too noisy to rule it out." : "";
}

char *gate_text(const struct comparison *comparison)
{
    double limit = 100 * comparison->request->limit;
    if (isnan(limit))
        return NULL;
    const char *scale = comparison->knows_noise ? "" : " of the run's time";
    if (!comparison->fails)
        return text_format("Passed: nothing that counts is %s%s by more than %g%%%s.%s",
                           comparison->knows_noise ? "clearly " : "",
                           comparison->figures.count ? "worse" : "slower", limit,
                           comparison->figures.count ? "" : scale, doubt_text(comparison));
    int64_t regions = 0, figures = 0;
    FOR_EACH (change, comparison->regions)
        regions += change->fails;
    FOR_EACH (change, comparison->figures)
        figures += change->fails;
    strings_t failing = {0};
    if (comparison->whole.fails)
        strings_add(&failing, "the whole run");
    if (regions)
        strings_add(&failing, plural_text(regions, "region").text);
    if (figures)
        strings_add(&failing, plural_text(figures, "figure").text);
    AUTO_FREE char *subject = failing.count == 3 ? text_format("%s, %s and %s", failing.items[0],
                                                               failing.items[1], failing.items[2])
                                                 : strings_join(&failing, " and ");
    strings_free(&failing);
    return text_format("Failed: %s got %s by more than %g%%%s.", subject,
                       figures ? "worse" : "slower", limit, figures ? "" : scale);
}
