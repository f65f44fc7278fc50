#include "report/report.h"

#include "topics/region_rows.h"

static json_t *integer_term(struct run *run, const char *key)
{
    int64_t value;
    return parse_signed(run_term(run, key), &value) ? json_integer(value) : json_null();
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

static json_t *rank_set_json(const rank_set_t *ranks)
{
    AUTO_FREE char *text = ranks->count ? rank_set_text(ranks) : NULL;
    return json_text(text);
}

static json_t *selection_json(const struct overview *overview)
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

static json_t *omitted_json(const struct summary *summary)
{
    json_t *list = json_array();
    FOR_EACH (omitted, summary->omitted)
        json_array_append_new(list,
                              json_pack("{so ss sb}", "name", json_text(omitted->name), "reason",
                                        omission_names[omitted->reason], "mpi", omitted->is_mpi));
    return list;
}

static json_t *overhead_json(const struct overhead *overhead)
{
    if (!overhead->total.ranks)
        return json_null();
    return json_pack("{so so so sI sI}", "total_s", spread_json(&overhead->total), "per_call_s",
                     spread_json(&overhead->per_call), "share",
                     json_measure(overhead->total.sum / overhead->thread_time), "calls",
                     whole_number(overhead->calls), "ranks", (json_int_t)overhead->total.ranks);
}

static json_t *sections_json(const struct overview *overview)
{
    json_t *sections = json_array();
    for (enum topic_number i = 0; i < TOPIC_COUNT; i++) {
        struct section section = section_of(overview, i);
        if (topics[i]->describe)
            json_array_append_new(sections,
                                  section_json(topics[i]->name, topics[i]->title, &section));
        section_free(&section);
    }
    return sections;
}

static void add_member(json_t *report, const char *key, json_t *value)
{
    if (json_object_set_new(report, key, value))
        out_of_memory();
}

json_t *outline_json(const struct overview *overview)
{
    struct run *run = overview->run;
    const struct summary *summary = &overview->summary;
    json_t *report = json_object();
    add_member(report, "version", json_integer(1));
    add_member(report, "application", json_text(run_term(run, "application.name")));
    add_member(report, "command", json_text(run_term(run, "run.command")));
    add_member(report, "status", json_text(run_term(run, "run.job_completion_status")));
    add_member(report, "exit_code", integer_term(run, "run.exit_code"));
    add_member(report, "signal", integer_term(run, "run.signal"));
    add_member(report, "first_to_end", integer_term(run, "run.first_to_end"));
    add_member(report, "processes", json_integer(run->ranks));
    add_member(report, "partial", json_boolean(run_is_partial(run)));
    add_member(report, "extra_processes", json_integer((json_int_t)overview->census.extras.count));
    add_member(report, "messages", messages_json(run));
    add_member(report, "time", time_json(summary));
    add_member(report, "ranks", ranks_json(&overview->census));
    add_member(report, "selection", selection_json(overview));
    add_member(report, "omitted", omitted_json(summary));
    add_member(report, "overhead", overhead_json(&overview->overhead));
    add_member(report, "lacks", lacks_json(summary));
    add_member(report, "sections", sections_json(overview));
    for (size_t i = 0; i < TOPIC_COUNT; i++)
        for (const struct json_member *member = topics[i]->json; member && member->key; member++)
            if (member->value)
                add_member(report, member->key, member->value(overview));
    return json_joined(report, audit_json(overview));
}

/* ---- Writing it. As Jansson's values a row takes kilobytes, so one is made at a time. ---- */

struct indented {
    FILE *out;
    int depth;
};

/* Jansson escapes a line break in a string, so each one here begins a line of the layout. */
static int write_indented(const char *text, size_t size, void *context)
{
    const struct indented *to = context;
    for (size_t i = 0; i < size; i++) {
        putc_unlocked(text[i], to->out);
        for (int blank = 0; text[i] == '\n' && blank < to->depth; blank++)
            putc_unlocked(' ', to->out);
    }
    return 0;
}

static void print_value(FILE *out, const json_t *value, int depth)
{
    if (json_dump_callback(value, write_indented, &(struct indented){out, depth},
                           JSON_STYLE | JSON_INDENT(1) | JSON_ENCODE_ANY))
        out_of_memory();
}

static void print_rows(FILE *out, const struct overview *overview, const struct json_member *list)
{
    const size_t count = list->row_count(overview);
    fprintf(out, ",\n \"%s\": [", list->key);
    for (size_t i = 0; i < count; i++) {
        json_t *row = list->row(overview, i);
        fputs(i ? ",\n  " : "\n  ", out);
        print_value(out, row, 2);
        json_decref(row);
    }
    fputs(count ? "\n ]" : "]", out);
}

void print_json_report(FILE *out, const struct overview *overview)
{
    json_t *outline = outline_json(overview);
    const char *separator = "{";
    for (void *at = json_object_iter(outline); at; at = json_object_iter_next(outline, at)) {
        fprintf(out, "%s\n \"%s\": ", separator, json_object_iter_key(at));
        print_value(out, json_object_iter_value(at), 1);
        separator = ",";
    }
    json_decref(outline);
    for (size_t i = 0; i < TOPIC_COUNT; i++)
        for (const struct json_member *member = topics[i]->json; member && member->key; member++)
            if (member->row)
                print_rows(out, overview, member);
    fputs("\n}\n", out);
}
