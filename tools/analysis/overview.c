#include "analysis/overview.h"

static void add_process(const struct profile *profile, const struct member *member, void *context)
{
    struct overview *overview = context;
    census_add(&overview->census, profile, member);
    if (member->is_extra)
        return;
    summary_add(&overview->summary, profile);
    if (overview->traffic.most_pairs)
        traffic_add(&overview->traffic, &overview->run->sites, profile);
}

struct overview overview_of(struct run *run, size_t most_pairs)
{
    struct overview overview = {.run = run, .traffic.most_pairs = most_pairs};
    run_visit(run, add_process, &overview);
    summary_finish(&overview.summary);
    traffic_finish(&overview.traffic);
    return overview;
}

void overview_free(struct overview *overview)
{
    census_free(&overview->census);
    summary_free(&overview->summary);
    traffic_free(&overview->traffic);
}
