#include "run/record.h"

#include "run/inputs.h"
#include "run/roster.h"
#include "support/index.h"
#include "support/launch.h"
#include "support/system.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_PIDS = 16384,
    MOST_MESSAGES = 100
};

/* Terms that many processes have alike. Each set is read and merged once, however many have it. */
struct term_set {
    terms_t terms;
    rank_set_t ranks;
};

/* One value of one key, with everyone who has it. */
struct variant {
    struct term term;
    rank_list_t ranks;
};

struct host {
    struct record_node node;
    size_t term_set; /* plus one; 0 until a process has described it */
};

struct assembly {
    const char *run;
    ARRAY(struct term_set) sets;
    ARRAY(struct variant) variants;
    ARRAY(struct host) hosts;
    struct index set_index, variant_index, host_index;
    fates_t fates;
    struct run_inputs inputs;
    strings_t warnings, metrics;
    int64_t ranks, lagging_ranks, start_ns, end_ns, most_threads, all_threads;
};

struct assembly *assembly_start(const char *run)
{
    struct assembly *assembly = allocate(1, sizeof *assembly);
    assembly->run = run;
    assembly->start_ns = INT64_MAX;
    strings_add(&assembly->metrics, "time");
    return assembly;
}

/* ---- Taking in processes ---- */

static struct variant *variant_of(struct assembly *assembly, const struct term *term)
{
    AUTO_FREE char *identity =
        text_format("%s\n%d%d%s", term->key, term->origin, term->type, term->value);
    struct variant *variant =
        INDEXED_BY_TEXT(assembly->variants, assembly->variant_index, identity);
    if (!variant->term.key)
        variant->term = (struct term){
            text_copy(term->key), text_copy(term->value), term->type, term->origin, {0}};
    return variant;
}

/* The set that an image holds, or that a profile names; its number plus one, or 0 for none. */
static size_t find_set(struct assembly *assembly, const terms_t *held, const char *name,
                       int64_t ranks)
{
    if (!held->count && !(name && *name))
        return 0;
    struct buffer text = tables_to_text(&term_file_layout, &(struct term_file){*held});
    size_t known = assembly->sets.count;
    struct term_set *set =
        INDEXED_BY_TEXT(assembly->sets, assembly->set_index, held->count ? text.bytes : name);
    free(text.bytes);
    if (assembly->sets.count > known) {
        FOR_EACH (term, *held)
            terms_add_copy(&set->terms, term);
        AUTO_FREE char *path = held->count ? NULL : term_set_path(assembly->run, name, ranks);
        struct error error;
        if (path && !term_file_read(path, &set->terms, &error))
            strings_add_once(&assembly->warnings, error.text);
        terms_settle(&set->terms);
    }
    return (size_t)(set - assembly->sets.items) + 1;
}

static void add_rank(struct assembly *assembly, const struct profile *profile, struct host *host)
{
    const struct profile_process *process = &profile->process;
    const uint32_t rank = (uint32_t)process->rank;
    rank_set_add(&host->node.ranks, rank);
    size_t set = find_set(assembly, &profile->job_terms, process->job_terms, process->ranks);
    if (set)
        rank_set_add(&assembly->sets.items[set - 1].ranks, rank);

    terms_t own = {0};
    if (process->ranks <= MOST_PIDS)
        terms_add_integer(&own, RANK_LIST ".pid", process->pid);
    terms_add(&own, "data.clock", clock_names[process->clock]);
    FOR_EACH (term, profile->terms)
        terms_add_copy(&own, term);
    terms_settle(&own);
    FOR_EACH (term, own)
        *ARRAY_ADD(variant_of(assembly, term)->ranks) = rank;
    terms_free(&own);

    FOR_EACH (count, profile->counts)
        if (profile->nodes.items[count->node].parent < 0)
            strings_add_once(&assembly->metrics, profile->counters.items[count->counter].name);
    assembly->ranks = GREATER(assembly->ranks, GREATER(process->ranks, process->rank + 1));
    assembly->start_ns = LESSER(assembly->start_ns, process->start_ns);
    assembly->end_ns = GREATER(assembly->end_ns, process->start_ns + (int64_t)process->ns);
    assembly->most_threads = GREATER(assembly->most_threads, (int64_t)profile->threads.count);
    assembly->all_threads += (int64_t)profile->threads.count;
}

void assembly_add(struct assembly *assembly, const struct profile *profile, bool is_extra,
                  enum liveness liveness)
{
    const struct profile_process *process = &profile->process;
    AUTO_FREE char *name = safe_file_name(process->host);
    struct host *host = INDEXED_BY_TEXT(assembly->hosts, assembly->host_index, name);
    if (!host->node.name)
        host->node.name = text_copy(name);
    if (!host->term_set)
        host->term_set =
            find_set(assembly, &profile->node_terms, process->node_terms, process->ranks);

    FOR_EACH (warning, profile->warnings)
        if (assembly->warnings.count < MOST_MESSAGES)
            strings_add_once(&assembly->warnings, warning->text);
    run_inputs_add(&assembly->inputs, profile);
    if (!is_extra) {
        add_rank(assembly, profile, host);
        *ARRAY_ADD(assembly->fates) = fate_of(process, liveness);
        assembly->lagging_ranks += has_lost_calls(process, liveness);
    }
}

/* ---- From variants to terms ---- */

static void spread_sets(struct assembly *assembly)
{
    FOR_EACH (set, assembly->sets)
        FOR_EACH (term, set->terms)
            rank_list_add_set(&variant_of(assembly, term)->ranks, &set->ranks);
    FOR_EACH (host, assembly->hosts) {
        if (!host->term_set || !assembly->sets.items)
            continue;
        FOR_EACH (term, assembly->sets.items[host->term_set - 1].terms)
            rank_list_add_set(&variant_of(assembly, term)->ranks, &host->node.ranks);
    }
}

/* By key; then the highest origin first; then the earliest seen, which is a process's own. */
static int compare_variants(const void *left, const void *right)
{
    const struct variant *a = *(struct variant *const *)left, *b = *(struct variant *const *)right;
    int order = strcmp(a->term.key, b->term.key);
    if (!order)
        order = ORDER_OF(b->term.origin, a->term.origin);
    return order ? order : ORDER_OF(a, b);
}

/* Gives each rank one value of a key. If all have one, the most usual becomes the common value.
 * `marks` holds, for each rank, the last key that gave it a value. */
static void add_key(struct record *record, struct variant *const *variants, size_t count,
                    size_t rank_count, const char **marks)
{
    const char *key = variants[0]->term.key;
    size_t covered = 0, usual = 0, usual_size = 0;
    for (size_t i = 0; i < count; i++) {
        rank_list_t ranks = {0};
        FOR_EACH (rank, variants[i]->ranks) {
            if (marks[*rank] != key)
                *ARRAY_ADD(ranks) = *rank;
            marks[*rank] = key;
        }
        if (ranks.count > usual_size) {
            usual = record->terms.count;
            usual_size = ranks.count;
        }
        covered += ranks.count;
        if (ranks.count)
            terms_add_copy(&record->terms, &variants[i]->term)->ranks = rank_set_from_list(&ranks);
    }
    if (covered == rank_count && (usual_size == rank_count || 2 * usual_size > rank_count))
        ARRAY_FREE(record->terms.items[usual].ranks);
}

static void add_variants(struct assembly *assembly, struct record *record)
{
    spread_sets(assembly);
    ARRAY(struct variant *) sorted = {0};
    FOR_EACH (variant, assembly->variants)
        *ARRAY_ADD(sorted) = variant;
    ARRAY_SORT(sorted, compare_variants);

    AUTO_FREE const char **marks = allocate((size_t)assembly->ranks, sizeof *marks);
    for (size_t i = 0, count; i < sorted.count; i += count) {
        for (count = 1; i + count < sorted.count; count++)
            if (!text_equal(sorted.items[i + count]->term.key, sorted.items[i]->term.key))
                break;
        add_key(record, &sorted.items[i], count, assembly->fates.count, marks);
    }
    ARRAY_FREE(sorted);
}

/* ---- Terms of the run as a whole ---- */

static char *run_uuid(const struct assembly *assembly, const struct record *record)
{
    AUTO_FREE char *path = launch_path(assembly->run);
    AUTO_FREE char *launch = file_text("%s", path);
    AUTO_FREE char *seed = text_format("%s %" PRId64, launch ? launch : record->nodes.items[0].name,
                                       assembly->start_ns);
    uint64_t high = hash_text(seed), low = hash_text(seed + 1);
    /* Version 8, for a UUID that is derived from something: recovery finds the same one again. */
    return text_format("%08x-%04x-8%03x-%04x-%012" PRIx64, (unsigned)(high >> 32),
                       (unsigned)(high >> 16 & 0xffff), (unsigned)(high & 0xfff),
                       (unsigned)(low >> 50 | 0x8000), low & 0xffffffffffff);
}

static void add_size(const struct assembly *assembly, const struct record *record, terms_t *terms)
{
    size_t most_ranks = 0;
    int64_t processors = 0, count;
    bool knows_all = true;
    FOR_EACH (host, assembly->hosts) {
        if (!host->node.ranks.count)
            continue;
        most_ranks = GREATER(most_ranks, rank_set_size(&host->node.ranks));
        knows_all = knows_all && host->term_set &&
                    parse_signed(terms_value(&assembly->sets.items[host->term_set - 1].terms,
                                             "system.processors_per_node"),
                                 &count) &&
                    !__builtin_add_overflow(processors, count, &processors);
    }
    terms_add_integer(terms, "run.processes", assembly->ranks);
    terms_add_integer(terms, "run.processes_per_node", (int64_t)most_ranks);
    terms_add_integer(terms, "run.threads_per_process", assembly->most_threads);
    terms_add_integer(terms, "run.concurrency", assembly->all_threads);
    if (knows_all)
        terms_add_integer(terms, "system.total_processors", processors);
    terms_add(terms, "system.machine", record->nodes.items[0].name);
}

static void add_ending(const struct assembly *assembly, terms_t *terms)
{
    struct outcome outcome = outcome_of(&assembly->fates);
    const struct fate *first = outcome.first;
    terms_add(terms, "run.job_completion_status", job_status_names[outcome.status]);
    terms_take(terms, "run.start", utc_text(assembly->start_ns));
    if (outcome.status != JOB_RUNNING) {
        int64_t elapsed_us = (assembly->end_ns - assembly->start_ns) / 1000;
        terms_take(terms, "run.end", utc_text(assembly->end_ns));
        terms_take(
            terms, "run.elapsed_s",
            text_format("%" PRId64 ".%06" PRId64, elapsed_us / 1000000, elapsed_us % 1000000));
    }
    if (outcome.status == JOB_COMPLETED)
        terms_add_integer(terms, "run.exit_code", 0);

    size_t messages = 0;
    if (first) {
        AUTO_FREE char *fate = fate_text(first);
        AUTO_FREE char *message = text_format("rank %" PRId64 " %s", first->rank, fate);
        terms_add_item(terms, "run.error_messages[]", messages++, message);
        terms_add_integer(terms, "run.first_to_end", first->rank);
        if (first->ending != ENDING_NONE)
            terms_add_integer(terms,
                              first->ending == ENDING_SIGNAL ? "run.signal" : "run.exit_code",
                              first->code);
    }
    FOR_EACH (warning, assembly->warnings)
        terms_add_item(terms, "run.error_messages[]", messages++, *warning);
}

/* These are defaults: a process or the user may have given any of them. */
static void add_run_terms(const struct assembly *assembly, struct record *record)
{
    terms_t terms = {0};
    AUTO_FREE char *location = realpath(assembly->run, NULL);
    terms_take(&terms, "run.id", run_uuid(assembly, record));
    terms_add(&terms, "run.name", location ? base_name(location) : NULL);
    terms_add(&terms, "data.location", location);
    terms_add_list(&terms, "data.metrics[]", &assembly->metrics);
    if (assembly->lagging_ranks)
        terms_add_integer(&terms, "data.lagging_ranks", assembly->lagging_ranks);
    add_size(assembly, record, &terms);
    add_ending(assembly, &terms);
    FOR_EACH (term, terms)
        if (!terms_value(&record->terms, term->key))
            terms_add_copy(&record->terms, term);
    terms_free(&terms);
}

void overlay_added_terms(const char *run, enum origin origin, struct record *record)
{
    AUTO_FREE char *path = added_terms_path(run, origin);
    terms_t added = {0};
    struct error ignored;
    term_file_read(path, &added, &ignored);
    record_overlay(record, &added);
    terms_free(&added);
}

static void assembly_free(struct assembly *assembly)
{
    FOR_EACH (set, assembly->sets) {
        terms_free(&set->terms);
        ARRAY_FREE(set->ranks);
    }
    FOR_EACH (variant, assembly->variants) {
        term_free(&variant->term);
        ARRAY_FREE(variant->ranks);
    }
    FOR_EACH (host, assembly->hosts) {
        free(host->node.name);
        ARRAY_FREE(host->node.ranks);
    }
    ARRAY_FREE(assembly->sets);
    ARRAY_FREE(assembly->variants);
    ARRAY_FREE(assembly->hosts);
    ARRAY_FREE(assembly->fates);
    run_inputs_free(&assembly->inputs);
    index_free(&assembly->set_index);
    index_free(&assembly->variant_index);
    index_free(&assembly->host_index);
    strings_free(&assembly->warnings);
    strings_free(&assembly->metrics);
    free(assembly);
}

struct record assembly_finish(struct assembly *assembly)
{
    struct record record = {0};
    FOR_EACH (host, assembly->hosts)
        if (host->node.ranks.count)
            *ARRAY_ADD(record.nodes) =
                (struct record_node){text_copy(host->node.name), rank_set_copy(&host->node.ranks)};
    if (record.nodes.count) {
        add_variants(assembly, &record);
        add_run_terms(assembly, &record);
        record.is_complete = outcome_of(&assembly->fates).status != JOB_RUNNING;
    }
    overlay_added_terms(assembly->run, FROM_COMMAND, &record);
    overlay_added_terms(assembly->run, FROM_USER, &record);
    run_inputs_list(&assembly->inputs, &record);
    assembly_free(assembly);
    return record;
}

struct record run_assemble(const char *run)
{
    struct roster roster = roster_load(run);
    struct assembly *assembly = assembly_start(run);
    FOR_EACH (member, roster.members) {
        struct profile profile;
        struct error ignored;
        if (member_read(run, member, &profile, &ignored))
            assembly_add(assembly, &profile, member->is_extra, member->state.liveness);
        profile_free(&profile);
    }
    roster_free(&roster);
    return assembly_finish(assembly);
}
