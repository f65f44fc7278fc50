#include "render/json_report.h"

#include "render/json_details.h"
#include "render/json_views.h"
#include "render/mining_views.h"

static json_t *integer_term(struct run *run, const char *key)
{
    int64_t value;
    return parse_signed(run_term(run, key), &value) ? json_integer(value) : json_null();
}

json_t *spread_json(const struct spread *spread)
{
    if (!spread->ranks)
        return json_null();
    return json_pack("{sf sf sf sI sI}", "mean", spread_mean(spread), "min", spread->min, "max",
                     spread->max, "min_rank", (json_int_t)spread->min_rank, "max_rank",
                     (json_int_t)spread->max_rank);
}

json_t *totals_json(const struct summary *summary, json_t *object,
                    const struct region_totals *totals)
{
    json_t *counters = json_object();
    for (size_t c = 0; c < summary->counters.count; c++) {
        const struct counter_sum *sum =
            c < totals->counters.count ? &totals->counters.items[c] : NULL;
        AUTO_FREE char *name = text_printable(summary->counters.items[c].name, KEEP_LINE_BREAKS);
        json_object_set_new(
            counters, name,
            sum && sum->is_measured
                ? json_pack("{sf sf}", "inclusive", sum->inclusive, "exclusive", sum->exclusive)
                : json_null());
    }
    return json_joined(object, json_pack("{sI so so so so so so sI}", "ranks",
                                         (json_int_t)totals->calls.spread.ranks, "calls",
                                         whole_json(totals->calls.spread.sum), "inclusive_s",
                                         spread_json(&totals->inclusive.spread), "exclusive_s",
                                         spread_json(&totals->exclusive.spread), "bytes_sent",
                                         whole_json(totals->sent), "bytes_received",
                                         whole_json(totals->received), "counters", counters,
                                         "untimed_calls", whole_number(totals->untimed)));
}

json_t *region_json(const struct summary *summary, size_t number,
                    const struct region_totals *totals)
{
    const struct flat_region *region = &summary->flat.items[number];
    json_t *names = json_pack("{so so sI}", "name", json_text(region->name), "group",
                              json_text(region->group), "region", (json_int_t)number);
    return totals_json(summary, names, totals);
}

json_t *flat_json(const struct summary *summary, const bool *wanted)
{
    json_t *regions = json_array();
    for (size_t i = 0; i < summary->flat.count; i++) {
        if (!is_wanted(wanted, i)) {
            json_array_append_new(regions, json_null());
            continue;
        }
        const struct flat_region *region = &summary->flat.items[i];
        json_t *facts = json_pack("{sb sb sb so}", "mpi", region->is_mpi, "phase", region->is_phase,
                                  "partly_omitted", region->lacks_calls, "too_short",
                                  region->measuring_cost > 0 ? json_boolean(is_too_short(region))
                                                             : json_null());
        json_array_append_new(regions,
                              json_joined(region_json(summary, i, &region->totals), facts));
    }
    return regions;
}

/* A list with parents by position, since a deep tree would overflow the stack of many parsers. */
json_t *tree_json(const struct summary *summary, const bool *wanted)
{
    json_t *tree = json_array();
    AUTO_FREE size_t *places = allocate(summary->tree.count + 1, sizeof *places);
    for (size_t i = ROOT_COUNT; i < summary->tree.count; i++) {
        if (!is_wanted(wanted, i))
            continue;
        const struct tree_node *node = &summary->tree.items[i];
        json_t *item = region_json(summary, node->region, &node->totals);
        bool is_top = node->parent < ROOT_COUNT;
        json_object_set_new(item, "parent",
                            is_top ? json_null() : json_integer((json_int_t)places[node->parent]));
        if (is_top)
            json_object_set_new(item, "threads",
                                json_string(node->parent == FIRST_THREADS ? "first" : "other"));
        if (node->folded)
            json_object_set_new(item, "folded_paths", json_integer((json_int_t)node->folded));
        places[i] = json_array_size(tree);
        json_array_append_new(tree, item);
    }
    return tree;
}

static json_t *counters_json(const struct summary *summary)
{
    json_t *counters = json_array();
    FOR_EACH (counter, summary->counters)
        json_array_append_new(
            counters, json_pack("{so so sb sI sI}", "name", json_text(counter->name), "total",
                                json_measure(counter->threads ? counter->total : NAN), "estimated",
                                counter->is_estimated, "ranks", (json_int_t)counter->ranks,
                                "threads", (json_int_t)counter->threads));
    return counters;
}

static json_t *ranks_json(const struct census *census)
{
    json_t *ranks = json_array();
    FOR_EACH (rank, census->ranks) {
        AUTO_FREE char *ending = fate_text(&rank->fate);
        bool has_status = !(rank->lacks & LACKS_STATUS);
        bool is_age_unknown = rank->is_copy && rank->age_s == 0;
        json_array_append_new(
            ranks,
            json_pack("{sI so ss? ss? sf so so so so so}", "rank", (json_int_t)rank->fate.rank,
                      "host", json_text(rank->lacks & LACKS_HOST ? NULL : rank->host), "status",
                      has_status ? job_status_names[rank->fate.status] : NULL, "ending",
                      has_status ? ending : NULL, "elapsed_s", rank->elapsed_s, "age_s",
                      json_measure(is_age_unknown ? NAN : rank->age_s), "in_regions",
                      json_text(*rank->regions ? rank->regions : NULL), "in_mpi_call",
                      json_text(rank->call), "peer",
                      rank->peer >= 0 ? json_integer(rank->peer) : json_null(), "open_s",
                      json_measure(rank->call || *rank->regions ? rank->open_s : NAN)));
    }
    return ranks;
}

static json_t *time_json(const struct summary *summary)
{
    bool has_mpi = knows_mpi_time(summary);
    return json_pack("{so so so so so so}", "whole_s", spread_json(&summary->whole),
                     "outside_mpi_s", has_mpi ? spread_json(&summary->outside_mpi) : json_null(),
                     "in_mpi_s", has_mpi ? spread_json(&summary->in_mpi) : json_null(),
                     "starting_and_ending_mpi_s",
                     has_mpi ? spread_json(&summary->starting_and_ending) : json_null(), "paused_s",
                     spread_json(&summary->paused), "in_no_region_s",
                     spread_json(&summary->in_no_region.spread));
}

static json_t *messages_json(struct run *run)
{
    json_t *messages = json_array();
    const char *message;
    for (size_t i = 0; (message = terms_item(&run_record(run)->terms, "run.error_messages[]", i));
         i++)
        json_array_append_new(messages, json_text(message));
    FOR_EACH (problem, run->problems)
        json_array_append_new(messages, json_text(*problem));
    return messages;
}

static json_t *lacks_json(const struct summary *summary)
{
    json_t *list = json_array();
    for (const struct lack_name *name = lack_names; name->lack; name++)
        if (summary->lacks & name->lack)
            json_array_append_new(list, json_string(name->key));
    return list;
}

json_t *outline_json(const struct overview *overview)
{
    struct run *run = overview->run;
    const struct summary *summary = &overview->summary;
    json_t *report = json_object();
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"version", json_integer(1)},
        {"application", json_text(run_term(run, "application.name"))},
        {"command", json_text(run_term(run, "run.command"))},
        {"status", json_text(run_term(run, "run.job_completion_status"))},
        {"exit_code", integer_term(run, "run.exit_code")},
        {"signal", integer_term(run, "run.signal")},
        {"first_to_end", integer_term(run, "run.first_to_end")},
        {"processes", json_integer(run->ranks)},
        {"partial", json_boolean(run_is_partial(run))},
        {"extra_processes", json_integer((json_int_t)overview->census.extras.count)},
        {"messages", messages_json(run)},
        {"time", time_json(summary)},
        {"counters", counters_json(summary)},
        {"regions", json_null()},
        {"tree", json_null()},
        {"ranks", ranks_json(&overview->census)},
        {"selection", selection_json(overview)},
        {"omitted", omitted_json(summary)},
        {"overhead", overhead_json(&overview->overhead)},
        {"callers", json_null()},
        {"groups", groups_json(overview)},
        {"phases", phases_json(overview)},
        {"events", events_json(&overview->events)},
        {"snapshots", snapshots_json(overview)},
        {"timeline", timeline_json(overview)},
        {"sections", sections_json(overview)},
        {"mpi", traffic_json(overview)},
        {"by_rank", by_rank_json(overview)},
        {"record", record_json(run)},
        {"mining", mining_json(overview)},
        {"lacks", lacks_json(summary)},
    };
    bool is_whole = true;
    for (size_t i = 0; i < COUNT_OF(members); i++)
        is_whole &= json_object_set_new(report, members[i].key, members[i].value) == 0;
    if (!is_whole)
        out_of_memory();
    return json_joined(report, audit_json(overview));
}

bool print_json_report(FILE *out, const struct overview *overview, struct error *error)
{
    (void)error;
    json_t *report = outline_json(overview);
    json_object_set_new(report, "regions", flat_json(&overview->summary, NULL));
    json_object_set_new(report, "tree", tree_json(&overview->summary, NULL));
    json_object_set_new(report, "callers", callers_json(overview, NULL));
    json_dumpf(report, out, JSON_STYLE | JSON_INDENT(1));
    fputc('\n', out);
    json_decref(report);
    return true;
}
