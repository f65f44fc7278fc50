#include "render/json_views.h"

static json_t *optional_json(bool is_there, json_int_t value)
{
    return is_there ? json_integer(value) : json_null();
}

static json_t *position_json(size_t position)
{
    return optional_json(position != SIZE_MAX, (json_int_t)position);
}

/* Null, unless all MPI calls were measured. */
static json_t *mpi_json(const struct overview *overview, double value)
{
    return json_measure(knows_mpi_time(&overview->summary) ? value : NAN);
}

static json_t *mpi_spread_json(const struct overview *overview, const struct spread *spread)
{
    return knows_mpi_time(&overview->summary) ? spread_json(spread) : json_null();
}

static json_t *rank_set_json(const rank_set_t *ranks)
{
    AUTO_FREE char *text = ranks->count ? rank_set_text(ranks) : NULL;
    return json_text(text);
}

json_t *selection_json(const struct overview *overview)
{
    const struct selection *selection = &overview->request.selection;
    size_t depth = overview->request.depth;
    return json_pack("{so so so so sb sI so so so so}", "rank",
                     optional_json(selection->rank != SELECT_ALL, selection->rank), "thread",
                     optional_json(selection->thread != SELECT_ALL, selection->thread), "snapshot",
                     json_text(selection->snapshot), "depth",
                     optional_json(depth < INT64_MAX, (json_int_t)depth), "compensated",
                     selection->compensates && overview->overhead.total.ranks, "ranks",
                     (json_int_t)overview->summary.whole.ranks, "ranks_without_snapshot",
                     rank_set_json(&overview->lacking_snapshot), "ranks_without_thread",
                     rank_set_json(&overview->lacking_thread), "focus", json_text(selection->focus),
                     "ranks_without_focus", rank_set_json(&overview->lacking_focus));
}

json_t *omitted_json(const struct summary *summary)
{
    json_t *list = json_array();
    FOR_EACH (omitted, summary->omitted)
        json_array_append_new(list,
                              json_pack("{so ss sb}", "name", json_text(omitted->name), "reason",
                                        omission_names[omitted->reason], "mpi", omitted->is_mpi));
    return list;
}

json_t *overhead_json(const struct overhead *overhead)
{
    if (!overhead->total.ranks)
        return json_null();
    return json_pack("{so so so sI sI}", "total_s", spread_json(&overhead->total), "per_call_s",
                     spread_json(&overhead->per_call), "share",
                     json_measure(overhead->total.sum / overhead->thread_time), "calls",
                     whole_number(overhead->calls), "ranks", (json_int_t)overhead->total.ranks);
}

json_t *callers_json(const struct overview *overview, const bool *wanted)
{
    json_t *list = json_array();
    FOR_EACH (edge, overview->edges)
        if (is_wanted(wanted, (size_t)(edge - overview->edges.items)))
            json_array_append_new(
                list, json_pack("{so so so sI sf sf sb}", "caller", position_json(edge->caller),
                                "callee", position_json(edge->callee), "calls",
                                whole_json(edge->calls), "untimed_calls",
                                whole_number(edge->untimed), "of_callee_s", edge->of_callee,
                                "of_caller_s", edge->of_caller, "recursive", edge->is_recursive));
    return list;
}

json_t *groups_json(const struct overview *overview)
{
    json_t *list = json_array();
    FOR_EACH (group, overview->groups.groups) {
        json_t *regions = json_array();
        FOR_EACH (region, group->regions)
            json_array_append_new(regions, position_json(*region));
        json_t *item = json_pack("{so so}", "name", json_text(group->name), "regions", regions);
        json_array_append_new(list, totals_json(&overview->summary, item, &group->totals));
    }
    return list;
}

static json_t *iterations_json(const struct overview *overview, const struct iterations *iterations)
{
    json_t *list = json_array();
    FOR_EACH (range, iterations->ranges)
        json_array_append_new(
            list, json_pack("{sI sI sf sf so sf sf sI sb}", "first", (json_int_t)range->first,
                            "last", (json_int_t)range->last, "calls", range->calls, "time_s",
                            range->time, "in_mpi_s", mpi_json(overview, range->in_mpi), "min_s",
                            range->shortest, "max_s", range->longest, "max_rank",
                            (json_int_t)range->longest_rank, "estimated", range->is_estimated));
    return list;
}

json_t *phases_json(const struct overview *overview)
{
    const struct summary *summary = &overview->summary;
    json_t *list = json_array();
    FOR_EACH (phase, overview->phases.phases) {
        json_t *regions = json_array();
        FOR_EACH (inner, phase->regions)
            json_array_append_new(regions, region_json(summary, inner->region, &inner->totals));
        json_t *inside =
            json_pack("{so so so so}", "parent", position_json(phase->parent), "in_mpi_s",
                      mpi_json(overview, phase->in_mpi), "regions", regions, "iterations",
                      iterations_json(overview, &phase->iterations));
        json_array_append_new(
            list, json_joined(region_json(summary, phase->region, &phase->totals), inside));
    }
    return list;
}

static json_t *values_json(const char *key, const char *text, const struct event_values *values)
{
    const struct moments *moments = &values->moments;
    return json_pack("{so sI so so so so sI sI sI}", key, json_text(text), "count",
                     (json_int_t)LESSER(moments->count, INT64_MAX), "min",
                     json_measure(moments->min), "max", json_measure(moments->max), "mean",
                     json_measure(moments->mean), "stddev", json_measure(moments_stddev(moments)),
                     "ranks", (json_int_t)values->ranks, "min_rank", (json_int_t)values->min_rank,
                     "max_rank", (json_int_t)values->max_rank);
}

json_t *events_json(const struct event_sums *sums)
{
    json_t *list = json_array();
    FOR_EACH (event, sums->events) {
        json_t *item = values_json("name", event->name, &event->values), *contexts = json_array();
        FOR_EACH (context, event->contexts)
            json_array_append_new(contexts, values_json("path", context->path, &context->values));
        json_object_set_new(item, "contexts", contexts);
        json_array_append_new(list, item);
    }
    return list;
}

json_t *snapshots_json(const struct overview *overview)
{
    json_t *list = json_array();
    FOR_EACH (stage, overview->stages.stages) {
        json_t *regions = json_array();
        FOR_EACH (part, stage->regions)
            json_array_append_new(
                regions, json_pack("{so so sI sI sf}", "name",
                                   json_text(overview->summary.flat.items[part->region].name),
                                   "region", position_json(part->region), "calls",
                                   whole_number(part->calls), "untimed_calls",
                                   whole_number(part->untimed), "exclusive_s", part->exclusive));
        json_array_append_new(
            list,
            json_pack("{so so sI so so so sf so so so}", "name", json_text(stage->name),
                      "occurrence", optional_json(stage->name, (json_int_t)stage->occurrence),
                      "ranks", (json_int_t)stage->at.ranks, "at_s", spread_json(&stage->at),
                      "elapsed_s", spread_json(&stage->elapsed), "in_mpi_s",
                      mpi_spread_json(overview, &stage->in_mpi), "thread_time_s",
                      stage->thread_time, "bytes_sent",
                      whole_json(unless_lacking(overview->summary.lacks, LACKS_SENT, stage->sent)),
                      "bytes_received",
                      whole_json(
                          unless_lacking(overview->summary.lacks, LACKS_RECEIVED, stage->received)),
                      "regions", regions));
    }
    return list;
}

static json_t *series_json(const double *values, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_measure(values[i]));
    return list;
}

json_t *timeline_json(const struct overview *overview)
{
    const struct timeline *timeline = &overview->timeline;
    if (!timeline->cells.count)
        return json_null();
    json_t *intervals = json_array(), *regions = json_array();
    FOR_EACH (cell, timeline->cells)
        json_array_append_new(
            intervals,
            json_pack("{sf sf sI sf so so so so so so}", "from_s", cell->from, "to_s", cell->to,
                      "ranks", (json_int_t)cell->mpi_share.ranks, "rank_time_s", cell->rank_time,
                      "in_mpi_s", mpi_json(overview, cell->in_mpi), "mpi_share",
                      mpi_spread_json(overview, &cell->mpi_share), "mpi_calls",
                      mpi_json(overview, cell->mpi_calls), "bytes_sent",
                      mpi_json(overview, cell->sent), "bytes_received",
                      mpi_json(overview, cell->received), "resident_bytes",
                      spread_json(&cell->resident)));
    FOR_EACH (region, timeline->regions)
        json_array_append_new(
            regions,
            json_pack("{so so so so}", "name", json_text(region->name), "region",
                      position_json(summary_find(&overview->summary, region->name, region->is_mpi)),
                      "exclusive_s", series_json(region->exclusive, timeline->cells.count), "calls",
                      series_json(region->calls, timeline->cells.count)));
    return json_pack("{sI so so}", "ranks", (json_int_t)timeline->ranks.count, "intervals",
                     intervals, "regions", regions);
}
