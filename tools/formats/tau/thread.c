#include "formats/tau/thread.h"

#include "formats/tau/model.h"

#include <string.h>

bool tau_source_set(struct tau_source *source, int64_t node, int64_t context, int64_t thread)
{
    const int64_t numbers[] = {node, context, thread};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i] < 0 || numbers[i] >= RANK_LIMIT)
            return false;
    source->rank = node;
    source->thread = context * RANK_LIMIT + thread;
    return true;
}

bool tau_is_time(const char *metric)
{
    return strcasestr(metric, "TIME");
}

bool tau_parse_numbers(const char *text, double *numbers, size_t count, struct error *error)
{
    strings_t words = text_split(text, " \t");
    bool is_good = words.count == count ||
                   fail(error, "expected %zu numbers, but found %zu", count, words.count);
    for (size_t i = 0; is_good && i < count; i++) {
        char *end;
        numbers[i] = strtod(words.items[i], &end);
        is_good = !*end || fail(error, "'%.40s' is not a number", words.items[i]);
    }
    strings_free(&words);
    return is_good;
}

bool tau_check_finite(const double *numbers, size_t count, struct error *error)
{
    for (size_t i = 0; i < count; i++)
        if (!isfinite(numbers[i]))
            return fail(error, "a timer's value is %g", numbers[i]);
    return true;
}

/* ---- Metadata ---- */

#define CAVEAT "custom.Perigee: "

/* These repeat another, or describe the files that were imported rather than the run. */
static bool is_redundant(const char *key)
{
    static const char *const keys[] = {"custom.Hostname",
                                       "custom.Node Name",
                                       "custom.MPI Processor Name",
                                       "custom.Starting Timestamp",
                                       "custom.Ending Timestamp",
                                       "custom.Timestamp",
                                       "custom.Local Time",
                                       "custom.tid",
                                       "run.id",
                                       "run.name",
                                       "data.location",
                                       "data.clock",
                                       NULL};
    return word_number(key, keys) >= 0 || text_starts_with(key, "data.metrics[") ||
           text_starts_with(key, CAVEAT);
}

static void take_caveat(struct tau_source *source, const char *subject, const char *value)
{
    if (text_equal(subject, "this rank"))
        source->is_absent = true;
    else if (text_equal(subject, "message sizes"))
        source->has_only_mean_sizes = true;
    else if (text_equal(value, "estimated"))
        import_estimated(source->import, subject);
    else
        strings_add(&source->unmeasured, subject);
}

static void take_terms(const struct tau_source *source, const terms_t *terms)
{
    static const char *const host_keys[] = {"custom.Hostname", "custom.Node Name",
                                            "custom.MPI Processor Name"};
    /* TAU may leave out of the other ranks' files what rank 0 has too. */
    const int64_t whose = source->rank == 0 ? ALL_RANKS : source->rank;
    for (size_t i = 0; i < COUNT_OF(host_keys); i++)
        import_host(source->import, whose, terms_value(terms, host_keys[i]));
    uint64_t start_us;
    bool has_start = parse_unsigned(terms_value(terms, "custom.Starting Timestamp"), &start_us);
    if (has_start)
        import_start_time(source->import, source->rank, (double)start_us / 1e6);
    FOR_EACH (term, *terms) {
        if (is_redundant(term->key) || (has_start && text_equal(term->key, "run.start")))
            continue;
        import_term(source->import, text_starts_with(term->key, RANK_LIST) ? source->rank : whose,
                    term->key, term->value);
    }
}

bool tau_take_metadata(struct tau_source *source, xmlNode *metadata, bool is_for_record,
                       struct error *error)
{
    terms_t terms = {0};
    bool is_read = import_tau_metadata(metadata, &terms, error);
    FOR_EACH (term, terms)
        if (text_starts_with(term->key, CAVEAT))
            take_caveat(source, term->key + strlen(CAVEAT), term->value);
    if (is_read && is_for_record && source->thread == 0 && !source->is_absent)
        take_terms(source, &terms);
    terms_free(&terms);
    return is_read;
}

/* ---- Events ---- */

bool tau_take_event(const struct tau_source *source, const char *name, const double *numbers,
                    bool is_end)
{
    const double count = numbers[TAU_COUNT], mean = numbers[TAU_MEAN];
    if (!(count >= 0 && count < 0x1p62))
        return false;
    AUTO_FREE char *trimmed = text_trim(text_copy(name));
    bool is_total = text_equal(trimmed, TAU_SENT_EVENT) || text_equal(trimmed, TAU_RECEIVED_EVENT);
    int64_t peer;
    if (source->is_absent || (is_total && source->has_only_mean_sizes))
        return true;
    if (text_starts_with(trimmed, TAU_MATRIX_EVENT) &&
        parse_signed(trimmed + strlen(TAU_MATRIX_EVENT), &peer) && peer >= 0) {
        if (is_end && count > 0)
            import_messages(source->import, source->rank, peer, count, count * mean);
        return true;
    }
    const struct moments values = {(uint64_t)count, numbers[TAU_MIN], numbers[TAU_MAX], mean,
                                   fmax(numbers[TAU_SQUARES] - count * mean * mean, 0)};
    import_event(source->import, import_root(source->import, source->rank, source->thread), trimmed,
                 &values);
    return true;
}
