#include "compare/output.h"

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
    return change->verdict == VERDICT_UNCLEAR && change->mean[NEXT] > change->mean[BASE];
}

char *gate_text(const struct comparison *comparison)
{
    double limit = 100 * comparison->request->limit;
    if (isnan(limit))
        return NULL;
    int64_t failing = 0;
    bool has_doubts = may_be_slower(&comparison->whole);
    FOR_EACH (change, comparison->regions) {
        failing += change->fails;
        has_doubts |= change->part == PART_WORK && may_be_slower(change);
    }
    const char *scale = comparison->knows_noise ? "" : " of the run's time";
    if (!comparison->fails)
        return text_format("Passed: nothing that counts is %sslower by more than %g%%%s.%s",
                           comparison->knows_noise ? "clearly " : "", limit, scale,
                           has_doubts ? " The runs are too few or too noisy to rule it out." : "");
    bool whole = comparison->whole.fails;
    return text_format("Failed: %s%s%s got slower by more than %g%%%s.",
                       whole ? "the whole run" : "", whole && failing ? " and " : "",
                       failing ? plural_text(failing, "region").text : "", limit, scale);
}
