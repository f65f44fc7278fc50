#include "format/trace_events.h"

#include <string.h>

enum {
    DEEPEST_STACK = 1 << 21,
    MOST_OPERATIONS = 1 << 24,
};

#define NUMBER_OF(record) ((uint64_t)(record) << TAG_BITS | TAG_OTHER)

/* ---- Numbers ---- */

/* Nothing more is read. */
static bool give_up(struct event_reader *reader)
{
    if (reader->next_block)
        trace_file_note_damage(reader->file, reader->thread->blocks.items[reader->next_block - 1],
                               "makes no sense");
    reader->next_block = reader->thread->blocks.count;
    reader->at = reader->end;
    return false;
}

static NEVER_INLINE bool load_block(struct event_reader *reader)
{
    while (reader->next_block < reader->thread->blocks.count) {
        uint64_t offset = reader->thread->blocks.items[reader->next_block++];
        reader->at = reader->end = NULL;
        if (!trace_file_read(reader->file, offset, &reader->block))
            return give_up(reader);
        reader->at = (const uint8_t *)reader->block.bytes;
        reader->end = reader->at + reader->block.length;
        if (reader->block.length)
            return true;
    }
    return false;
}

ALWAYS_INLINE bool has_record(struct event_reader *reader)
{
    return LIKELY(reader->at != reader->end) || load_block(reader);
}

/* The first byte of the next record, which is all of its kind; 0 at the end. */
static uint8_t peek(struct event_reader *reader)
{
    return has_record(reader) ? *reader->at : 0;
}

ALWAYS_INLINE bool take(struct event_reader *reader, uint64_t *number)
{
    return LIKELY(get_number(&reader->at, reader->end, number)) || give_up(reader);
}

ALWAYS_INLINE bool take_node(struct event_reader *reader, uint32_t *node)
{
    uint64_t number;
    bool is_taken = take(reader, &number);
    *node = (uint32_t)number;
    return is_taken;
}

ALWAYS_INLINE void advance(struct trace_event *event, uint64_t step)
{
    event->end += LESSER(step, LATEST_TICK - event->end);
}

ALWAYS_INLINE void begin_event(struct trace_event *event, enum event_kind kind, uint64_t step,
                               bool is_partial)
{
    advance(event, step);
    event->tick = event->end;
    event->kind = kind;
    event->is_partial = is_partial;
}

/* ---- Records ---- */

static bool take_counters(struct event_reader *reader)
{
    struct trace_event *event = &reader->event;
    uint64_t count, gain;
    if (!take(reader, &count) || count > IMAGE_MOST_COUNTERS)
        return give_up(reader);
    event->counter_count = GREATER(event->counter_count, count);
    for (size_t c = 0; c < count && take(reader, &gain); c++)
        event->counts[c] += gain;
    return true;
}

static bool take_operation(struct event_reader *reader, enum operation_kind kind)
{
    uint64_t present, fields[FIELD_COUNT] = {0};
    bool is_whole = take(reader, &present);
    for (uint64_t left = present & ((1 << FIELD_COUNT) - 1); is_whole && left; left &= left - 1)
        is_whole = take(reader, &fields[__builtin_ctzll(left)]);
    struct trace_event *event = &reader->event;
    const struct trace_operation operation = operation_from(kind, fields, &reader->last_request);
    if (!is_whole || event->operations.count == MOST_OPERATIONS ||
        (has_communicator(kind) &&
         fields[FIELD_COMMUNICATOR] >= reader->file->communicators.count) ||
        (kind == OPERATION_EPOCH &&
         ((uint32_t)operation.tag >= EPOCH_STEP_COUNT || operation.request)))
        return give_up(reader);
    *ARRAY_ADD(event->operations) = operation;
    return true;
}

static void take_operations(struct event_reader *reader)
{
    for (uint8_t next; (next = peek(reader)) % (1 << TAG_BITS) == TAG_OTHER;) {
        unsigned kind = (unsigned)(next >> TAG_BITS) - RECORD_FIRST_OPERATION;
        if (kind >= OPERATION_KIND_COUNT)
            return;
        reader->at++;
        if (!take_operation(reader, (enum operation_kind)kind))
            return;
    }
}

/* The file holds all that happened up to its last mark. */
static uint64_t step_to_mark(const struct event_reader *reader)
{
    return reader->file->damage ? 0 : EXCESS(reader->file->mark.tick, reader->event.end);
}

static bool take_call(struct event_reader *reader, uint64_t step)
{
    struct trace_event *event = &reader->event;
    if (!take_node(reader, &event->node))
        return false;
    begin_event(event, EVENT_CALL, step, false);
    event->operations.count = 0;
    memcpy(event->first_counts, event->counts, event->counter_count * sizeof *event->counts);
    if (peek(reader) == NUMBER_OF(RECORD_COUNTERS)) {
        reader->at++;
        take_counters(reader);
    }
    uint64_t number;
    if (!has_record(reader) || *reader->at % (1 << TAG_BITS) != TAG_LEAVE ||
        !take(reader, &number)) {
        event->is_partial = true;
        advance(event, has_record(reader) ? 0 : step_to_mark(reader));
        return true;
    }
    advance(event, number >> TAG_BITS);
    take_operations(reader);
    return true;
}

static bool take_span(struct event_reader *reader, enum event_kind kind)
{
    uint64_t step, ticks;
    if (!take(reader, &step) || !take(reader, &ticks))
        return false;
    begin_event(&reader->event, kind, step, false);
    advance(&reader->event, ticks);
    return true;
}

static bool take_polls(struct event_reader *reader)
{
    struct trace_event *event = &reader->event;
    uint64_t count;
    if (!take_span(reader, EVENT_POLLS) || !take(reader, &count) || !count ||
        count > TRACE_MOST_POLLS)
        return give_up(reader);
    event->poll_count = count;
    uint64_t left = event->end - event->tick;
    for (struct trace_poll *poll = event->polls; poll < event->polls + count; poll++) {
        if (!take(reader, &poll->node) || !take(reader, &poll->calls) ||
            !take(reader, &poll->ticks))
            return false;
        poll->ticks = LESSER(poll->ticks, left);
        left -= poll->ticks;
    }
    event->node = (uint32_t)event->polls[0].node;
    return true;
}

static bool take_open_regions(struct event_reader *reader)
{
    for (uint32_t node; peek(reader) == NUMBER_OF(RECORD_OPEN);) {
        reader->at++;
        if (!take_node(reader, &node) || reader->open.count == DEEPEST_STACK)
            break;
        *ARRAY_ADD(reader->open) = node;
    }
    uint32_t *nodes = reader->open.items;
    for (size_t outer = 0, inner = reader->open.count; outer + 1 < inner; outer++, inner--) {
        uint32_t swapped = nodes[outer];
        nodes[outer] = nodes[inner - 1];
        nodes[inner - 1] = swapped;
    }
    return reader->is_on = true;
}

/* ---- Events ---- */

ALWAYS_INLINE bool enter(struct event_reader *reader, uint64_t step, bool is_partial)
{
    if (!take_node(reader, &reader->event.node) || reader->entered == DEEPEST_STACK)
        return give_up(reader);
    if (UNLIKELY(reader->open.count == reader->open.capacity))
        ARRAY_ADD(reader->open);
    reader->open.items[reader->entered++] = reader->event.node;
    reader->open.count = reader->entered;
    begin_event(&reader->event, EVENT_ENTER, step, is_partial);
    return true;
}

ALWAYS_INLINE bool leave(struct event_reader *reader, uint64_t step, bool is_partial)
{
    reader->open.count = --reader->entered;
    reader->event.node = reader->open.items[reader->entered];
    begin_event(&reader->event, EVENT_LEAVE, step, is_partial);
    return true;
}

static bool turn_off(struct event_reader *reader, uint64_t step)
{
    reader->is_turning_off = reader->entered > 0;
    if (reader->is_turning_off)
        return leave(reader, step, true);
    reader->is_on = false;
    begin_event(&reader->event, EVENT_OFF, step, false);
    return true;
}

/* False if the record makes no event. */
ALWAYS_INLINE bool take_event(struct event_reader *reader, uint64_t number, bool *is_again)
{
    uint64_t step = number >> TAG_BITS;
    if (UNLIKELY(!reader->is_on)) {
        if (number == NUMBER_OF(RECORD_FLUSH)) {
            take_span(reader, EVENT_FLUSH);
            return false;
        }
        if (number != NUMBER_OF(RECORD_ON) || !take(reader, &step))
            return give_up(reader);
        begin_event(&reader->event, EVENT_ON, step, false);
        return take_open_regions(reader);
    }
    switch (number % (1 << TAG_BITS)) {
    case TAG_LEAVE:
        return reader->entered ? leave(reader, step, false) : give_up(reader);
    case TAG_ENTER:
        return enter(reader, step, *is_again);
    case TAG_CALL:
        return take_call(reader, step);
    default:
        break;
    }
    switch (step) {
    case RECORD_OFF:
        return take(reader, &step) && turn_off(reader, step);
    case RECORD_AGAIN:
        *is_again = true;
        return false;
    case RECORD_FLUSH:
        return take_span(reader, EVENT_FLUSH);
    case RECORD_POLLS:
        return take_polls(reader);
    case RECORD_COUNTERS:
        take_counters(reader);
        return false;
    default:
        return give_up(reader);
    }
}

bool events_next(struct event_reader *reader)
{
    if (UNLIKELY(reader->entered < reader->open.count)) {
        reader->event.node = reader->open.items[reader->entered++];
        begin_event(&reader->event, EVENT_ENTER, 0, true);
        return true;
    }
    if (UNLIKELY(reader->is_turning_off))
        return turn_off(reader, 0);
    bool is_again = false;
    for (uint64_t number; has_record(reader) && take(reader, &number);)
        if (take_event(reader, number, &is_again))
            return true;
    return reader->is_on && turn_off(reader, step_to_mark(reader));
}

void events_start(struct event_reader *reader, struct trace_file *file,
                  const struct trace_thread *thread)
{
    *reader = (struct event_reader){.file = file, .thread = thread};
}

void events_finish(struct event_reader *reader)
{
    free(reader->block.bytes);
    ARRAY_FREE(reader->open);
    ARRAY_FREE(reader->event.operations);
    *reader = (struct event_reader){0};
}
