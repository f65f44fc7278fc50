#include "trace/receive_outcomes.h"

#include "format/trace_events.h"

/* Deflate packs a thousand to one at best, and a request takes more than four bytes. */
#define MOST_REQUESTS_PER_BYTE 256

static void note_outcome(struct spill *outcomes, const struct traced_process *process,
                         const struct trace_operation *end)
{
    bool is_received = end->kind == OPERATION_RECEIVE;
    if (!end->request || (!is_received && end->kind != OPERATION_CANCEL) ||
        end->request / MOST_REQUESTS_PER_BYTE > process->file.size)
        return;
    const size_t place = process->outcomes.first + end->request;
    while (outcomes->count <= place)
        spill_add(outcomes, &(struct receive_outcome){0});
    spill_replace(outcomes, place,
                  &(struct receive_outcome){is_received ? RECEIVE_MATCHED : RECEIVE_CANCELLED,
                                            end->peer, end->tag});
}

static void read_ahead(struct spill *outcomes, struct traced_process *process)
{
    outcomes->item_size = sizeof(struct receive_outcome);
    process->outcomes.first = outcomes->count;
    FOR_EACH (thread, process->file.threads) {
        struct event_reader reader;
        events_start(&reader, &process->file, thread);
        while (events_next(&reader))
            if (reader.event.kind == EVENT_CALL)
                FOR_EACH (operation, reader.event.operations)
                    note_outcome(outcomes, process, operation);
        events_finish(&reader);
    }
    process->outcomes.count = outcomes->count - process->outcomes.first;
    process->outcomes.are_read = true;
}

struct receive_outcome receive_outcome_of(struct traced_run *traces, uint32_t number,
                                          uint64_t request)
{
    struct traced_process *process = &traces->processes.items[number];
    if (!process->outcomes.are_read)
        read_ahead(&traces->outcomes, process);
    if (request >= process->outcomes.count)
        return (struct receive_outcome){0};
    return *(const struct receive_outcome *)spill_item(&traces->outcomes,
                                                       process->outcomes.first + request);
}
