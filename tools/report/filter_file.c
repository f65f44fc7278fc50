#include "report/filter_file.h"

#include "support/filter.h"
#include "support/units.h"

/* In a run of little but short calls, the estimate may exceed the time. */
static struct figure overhead_text(const struct suggestion *suggestion, double saving)
{
    double cost = EXCESS(suggestion->cost, saving);
    return share_text(cost, GREATER(suggestion->time - saving, cost));
}

char *prediction_text(const struct suggestion *suggestion)
{
    struct buffer text = {0};
    buffer_printf(&text, "Measuring cost an estimated %s of the time",
                  overhead_text(suggestion, 0).text);
    if (suggestion->chosen_count)
        buffer_printf(&text, "; without %s it would cost %s",
                      plural_text((int64_t)suggestion->chosen_count, "region").text,
                      overhead_text(suggestion, suggestion->saving).text);
    buffer_printf(&text, ", which is %s %g%%.", meets_share(suggestion) ? "within" : "still over",
                  100 * suggestion->share);
    if (!meets_share(suggestion))
        buffer_add(&text, " The rest is in calls that are never suggested, such as MPI's.");
    return buffer_take(&text);
}

void print_filter_file(FILE *out, const struct suggestion *suggestion)
{
    AUTO_FREE char *prediction = prediction_text(suggestion);
    fprintf(out,
            "# %s\n# For perigee run --filter FILE, or perigee cc --instrument --filter FILE.\n"
            "BEGIN_EXCLUDE_LIST\n",
            prediction);
    FOR_EACH (candidate, suggestion->candidates) {
        if (!candidate->is_chosen && !candidate->was_left_out)
            continue;
        AUTO_FREE char *name = text_printable(candidate->name, ESCAPE_LINE_BREAKS);
        AUTO_FREE char *line = filter_line_for(candidate->pattern);
        if (candidate->was_left_out)
            fprintf(out, "# %s: left out of this run already\n", name);
        else
            fprintf(out, "# %s: %s calls of %s, which cost %s to measure\n", name,
                    count_text(candidate->calls).text,
                    seconds_text(candidate->time / GREATER(candidate->timed_calls, 1)).text,
                    seconds_text(candidate->cost).text);
        fprintf(out, "%s\n", line);
    }
    fputs("END_EXCLUDE_LIST\n", out);
}
