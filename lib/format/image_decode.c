/* Turns a live image into a profile: the order of the work, and what belongs to no thread. */
#include "format/image_decoder.h"

uint64_t scale(uint64_t value, uint64_t numerator, uint64_t denominator)
{
    __uint128_t scaled = denominator ? (__uint128_t)value * numerator / denominator : 0;
    return (uint64_t)LESSER(scaled, INT64_MAX);
}

/* The last moment known is the last stamp, a later call, or the present. */
static void find_last_moment(struct decoder *decoder, int64_t now_ns)
{
    const struct image_stamp *start = &decoder->header->start;
    struct profile_process *process = &decoder->profile->process;
    uint64_t now = since((uint64_t)start->monotonic_ns, (uint64_t)now_ns);
    uint64_t ticks = GREATER(process->ticks, scale(now, process->ticks, process->ns));
    FOR_EACH (thread, decoder->threads.list) {
        FOR_EACH (node, thread->nodes) {
            uint64_t shortest =
                (*node)->ticks >= 0 && (*node)->min != UINT64_MAX ? (*node)->min : 0;
            ticks = GREATER(
                ticks, since(start->tick, (*node)->entered + shortest + thread->record->setup));
        }
    }
    process->ns = scale(ticks, process->ns, process->ticks);
    process->ticks = ticks;
    decoder->last_tick = start->tick + ticks;
    process->paused = open_sum_at(decoder->header->paused, decoder->last_tick);
    if (process->mpi >= MPI_STATE_RUNNING)
        process->paused_outside =
            decoder->header->paused_by_mpi_from +
            (process->mpi_to ? since(decoder->header->paused_by_mpi_to, process->paused) : 0);
}

static void add_terms(struct profile *profile, const struct image_text *batch)
{
    terms_t *terms = batch->detail == IMAGE_JOB_TERMS    ? &profile->job_terms
                     : batch->detail == IMAGE_NODE_TERMS ? &profile->node_terms
                                                         : &profile->terms;
    const char *cursor = batch->text;
    for (const char *key; *(key = next_string(&batch->record, &cursor));) {
        struct term term = {.key = (char *)key + 1,
                            .value = (char *)next_string(&batch->record, &cursor),
                            .origin = *key == '0' + FROM_USER ? FROM_USER : FROM_PROCESS};
        terms_add_copy(terms, &term);
    }
}

static void add_texts(struct decoder *decoder)
{
    struct profile *profile = decoder->profile;
    FOR_EACH (state, decoder->texts) {
        const struct image_text *text = state->record;
        const char *cursor = text->text, *first = next_string(&text->record, &cursor);
        if (text->record.type == IMAGE_TERMS)
            add_terms(profile, text);
        else if (text->record.type == IMAGE_WARNING)
            *ARRAY_ADD(profile->warnings) = (struct profile_warning){text_copy(first)};
        else if (text->record.type == IMAGE_COUNTER && text->number == profile->counters.count)
            *ARRAY_ADD(profile->counters) =
                (struct profile_counter){text_copy(first), text->detail};
    }
    if (decoder->header->is_cut_short)
        ARRAY_ADD(profile->warnings)->text =
            text_copy("a live image could not grow, and lacks the call paths that came later");
}

static void add_user_terms(struct decoder *decoder)
{
    ARRAY(const struct image_user_term *) terms = {0};
    struct index keys = {0};
    FOR_EACH_RECORD (record, decoder->shared, IMAGE_USER_TERM, image_user_term) {
        if (!record->revision)
            continue;
        const char *cursor = record->text;
        const struct image_user_term **latest =
            INDEXED_BY_TEXT(terms, keys, next_string(&record->record, &cursor));
        if (!*latest || (*latest)->revision < record->revision)
            *latest = record;
    }
    FOR_EACH (slot, terms) {
        const struct image_user_term *record = *slot;
        const char *cursor = record->text;
        struct term term = {.type = (enum term_type)(record->type % TYPE_COUNT),
                            .origin = FROM_USER};
        term.key = (char *)next_string(&record->record, &cursor);
        term.value = (char *)next_string(&record->record, &cursor);
        terms_add_copy(&decoder->profile->terms, &term);
    }
    ARRAY_FREE(terms);
    index_free(&keys);
}

static void add_omitted_regions(struct decoder *decoder)
{
    FOR_EACH (state, decoder->texts)
        if (state->record->record.type == IMAGE_REGION && state->record->detail >> 8)
            decoder_row(decoder, IMAGE_REGION, state->record->number);
}

static void add_addresses(struct decoder *decoder)
{
    FOR_EACH_RECORD (code, decoder->shared, IMAGE_CODE, image_code) {
        int64_t row = decoder_known_row(decoder, IMAGE_REGION, code->region);
        int64_t module = row < 0 ? -1 : decoder_row(decoder, IMAGE_MODULE, code->module);
        if (module >= 0) {
            decoder->profile->regions.items[row].module = (uint64_t)module;
            decoder->profile->regions.items[row].address = code->address;
        }
    }
}

bool image_decode(const void *image, size_t size, int64_t now_ns, struct profile *profile,
                  struct error *error)
{
    *profile = (struct profile){0};
    if (!image_header_check(image, size, error))
        return false;
    image_describe(image, &profile->process);

    struct decoder decoder = {.header = image, .profile = profile};
    bool is_good = decoder_sort_records(&decoder, error);
    if (is_good) {
        add_texts(&decoder);
        add_user_terms(&decoder);
        find_last_moment(&decoder, now_ns);
        decode_threads(&decoder);
        decode_traffic(&decoder);
        decode_snapshots(&decoder);
        for (const struct profile_part *const *part = profile_parts; *part; part++)
            (*part)->decode(&decoder);
        add_omitted_regions(&decoder);
        add_addresses(&decoder);
        is_good = profile_check(profile, error) || fail(error, "corrupt: %s", error->text);
    }
    decoder_free(&decoder);
    return is_good;
}
