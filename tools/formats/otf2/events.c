/* A playback's steps as OTF2 records. */
#include "formats/otf2/writer.h"

#ifdef OTF2_SONAME

#include "trace/waits.h"

/* For each location that it is writing, the library holds a descriptor and up to 4.25 MB. So a
 * large run is written in several playbacks. */
#define LOCATIONS_AT_ONCE 256

/* The library refuses a time that goes back, even by a rounding. */
static void move_pen(struct pen *pen, int64_t ns)
{
    pen->location->ns = GREATER(pen->location->ns, ns);
    pen->time = (OTF2_TimeStamp)pen->location->ns;
}

/* ---- Regions ---- */

static void write_metrics(const struct pen *pen, const struct step *step)
{
    struct reading readings[IMAGE_MOST_COUNTERS];
    for (size_t i = 0, count = readings_at(pen->writer->traces, step, readings); i < count; i++)
        otf2.OTF2_EvtWriter_Metric(pen->events, NULL, pen->time, readings[i].counter, 1,
                                   &(OTF2_Type){OTF2_TYPE_UINT64},
                                   &(OTF2_MetricValue){.unsigned_int = readings[i].total});
}

static void add_count(const struct pen *pen, enum attribute attribute, uint64_t count)
{
    if (count)
        otf2.OTF2_AttributeList_AddUint64(pen->writer->attributes, attribute, count);
}

static void enter(const struct pen *pen, uint32_t number)
{
    const struct traced_path *path = &pen->writer->traces->paths.items[number];
    const struct otf2_site *site = &pen->writer->sites[path->site];
    OTF2_AttributeList *attributes = pen->writer->attributes;
    if (site->source != OTF2_UNDEFINED_SOURCE_CODE_LOCATION)
        otf2.OTF2_AttributeList_AddSourceCodeLocationRef(attributes, ATTRIBUTE_SOURCE,
                                                         site->source);
    if (site->caller != OTF2_UNDEFINED_STRING)
        otf2.OTF2_AttributeList_AddStringRef(attributes, ATTRIBUTE_CALLER, site->caller);
    otf2.OTF2_EvtWriter_Enter(pen->events, attributes, pen->time, path->region);
}

static void leave(const struct pen *pen, uint32_t path)
{
    otf2.OTF2_EvtWriter_Leave(pen->events, pen->writer->attributes, pen->time,
                              pen->writer->traces->paths.items[path].region);
}

static void write_polls(struct pen *pen, const struct step *step)
{
    struct poll_visit visits[TRACE_MOST_POLLS];
    for (size_t i = 0, count = poll_visits(pen->writer->traces, step, visits); i < count; i++) {
        move_pen(pen, visits[i].ns);
        add_count(pen, ATTRIBUTE_CALLS, visits[i].calls);
        enter(pen, visits[i].path);
        move_pen(pen, visits[i].end_ns);
        leave(pen, visits[i].path);
    }
}

/* ---- MPI calls ---- */

static OTF2_CommRef communicator_of(const struct pen *pen, const struct trace_operation *operation)
{
    return pen->writer->communicators[pen->process->communicators[operation->communicator]];
}

/* Of a call for which OTF2 has no kind of MPI collective. */
#define NO_COLLECTIVE OTF2_UNDEFINED_UINT8

static OTF2_CollectiveOp collective_at(const struct pen *pen,
                                       const struct trace_operation *operation, uint32_t path)
{
#define SAME(name) [COLLECTIVE_##name] = OTF2_COLLECTIVE_OP_##name
    static const OTF2_CollectiveOp kinds[COLLECTIVE_COUNT] = {[COLLECTIVE_OTHER] =
                                                                  OTF2_COLLECTIVE_OP_CREATE_HANDLE,
                                                              SAME(BARRIER),
                                                              SAME(BCAST),
                                                              SAME(SCATTER),
                                                              SAME(SCATTERV),
                                                              SAME(GATHER),
                                                              SAME(GATHERV),
                                                              SAME(ALLGATHER),
                                                              SAME(ALLGATHERV),
                                                              SAME(ALLTOALL),
                                                              SAME(ALLTOALLV),
                                                              SAME(ALLTOALLW),
                                                              SAME(REDUCE),
                                                              SAME(ALLREDUCE),
                                                              SAME(REDUCE_SCATTER),
                                                              SAME(REDUCE_SCATTER_BLOCK),
                                                              SAME(SCAN),
                                                              SAME(EXSCAN)};
#undef SAME
    const enum purpose purpose = own_communicator(pen->process, operation)->purpose;
    const enum collective collective =
        collective_of(pen->writer->traces, pen->process, operation, path);
    const enum pattern pattern = form_of_collective(collective).pattern;
    bool has_none = purpose == PURPOSE_WINDOW || purpose == PURPOSE_FILE ||
                    pattern == PATTERN_NONE || pattern == PATTERN_NEIGHBORS;
    return has_none ? NO_COLLECTIVE : kinds[collective];
}

/* Whether OTF2 can express a send, a receive or a collective that was called at this path. */
static bool has_record(const struct pen *pen, const struct trace_operation *operation,
                       uint32_t path)
{
    if (operation->kind > OPERATION_COLLECTIVE || operation->kind == OPERATION_PROBE ||
        communicator_of(pen, operation) == OTF2_UNDEFINED_COMM)
        return false;
    if (operation->kind == OPERATION_COLLECTIVE)
        return collective_at(pen, operation, path) != NO_COLLECTIVE;
    return operation->kind == OPERATION_POST || peer_in_world(pen->process, operation) >= 0;
}

static uint32_t root_of(const struct pen *pen, const struct trace_operation *collective,
                        uint32_t path)
{
    enum pattern pattern =
        form_of_collective(collective_of(pen->writer->traces, pen->process, collective, path))
            .pattern;
    if (collective->peer >= 0)
        return (uint32_t)collective->peer;
    if (pattern != PATTERN_FROM_ROOT && pattern != PATTERN_TO_ROOT)
        return OTF2_COLLECTIVE_ROOT_NONE;
    return is_root_of(pen->process, collective) ? OTF2_COLLECTIVE_ROOT_SELF
                                                : OTF2_COLLECTIVE_ROOT_THIS_GROUP;
}

static void begin_operation(const struct pen *pen, const struct trace_operation *operation)
{
    uint64_t request = operation->request;
    uint32_t peer = (uint32_t)operation->peer, tag = (uint32_t)operation->tag;
    if (operation->kind == OPERATION_SEND && request)
        otf2.OTF2_EvtWriter_MpiIsend(pen->events, NULL, pen->time, peer,
                                     communicator_of(pen, operation), tag, operation->sent,
                                     request);
    else if (operation->kind == OPERATION_SEND)
        otf2.OTF2_EvtWriter_MpiSend(pen->events, NULL, pen->time, peer,
                                    communicator_of(pen, operation), tag, operation->sent);
    else if (operation->kind == OPERATION_POST)
        otf2.OTF2_EvtWriter_MpiIrecvRequest(pen->events, NULL, pen->time, request);
    else if (operation->kind == OPERATION_COLLECTIVE && request)
        otf2.OTF2_EvtWriter_NonBlockingCollectiveRequest(pen->events, NULL, pen->time, request);
    else if (operation->kind == OPERATION_COLLECTIVE)
        otf2.OTF2_EvtWriter_MpiCollectiveBegin(pen->events, NULL, pen->time);
}

static void end_operation(const struct pen *pen, const struct trace_operation *operation,
                          const struct link *link, uint32_t path)
{
    uint32_t peer = (uint32_t)operation->peer, tag = (uint32_t)operation->tag;
    OTF2_CommRef communicator = communicator_of(pen, operation);
    if (operation->kind == OPERATION_RECEIVE && link->begun)
        otf2.OTF2_EvtWriter_MpiIrecv(pen->events, NULL, pen->time, peer, communicator, tag,
                                     link->bytes, operation->request);
    else if (operation->kind == OPERATION_RECEIVE)
        otf2.OTF2_EvtWriter_MpiRecv(pen->events, NULL, pen->time, peer, communicator, tag,
                                    operation->received);
    else if (operation->kind == OPERATION_COLLECTIVE && !operation->request)
        otf2.OTF2_EvtWriter_MpiCollectiveEnd(
            pen->events, NULL, pen->time, collective_at(pen, operation, path), communicator,
            root_of(pen, operation, path), operation->sent, operation->received);
}

/* For OTF2, a send whose request is let go is complete. Other forgotten requests stay open. */
static void end_request(const struct pen *pen, enum operation_kind ending, const struct link *link)
{
    const struct trace_operation *begun = link->begun;
    if (ending == OPERATION_CANCEL)
        otf2.OTF2_EvtWriter_MpiRequestCancelled(pen->events, NULL, pen->time, begun->request);
    else if (begun->kind == OPERATION_SEND)
        otf2.OTF2_EvtWriter_MpiIsendComplete(pen->events, NULL, pen->time, begun->request);
    else if (begun->kind == OPERATION_COLLECTIVE && ending == OPERATION_COMPLETE)
        otf2.OTF2_EvtWriter_NonBlockingCollectiveComplete(
            pen->events, NULL, pen->time, collective_at(pen, begun, link->begun_path),
            communicator_of(pen, begun), root_of(pen, begun, link->begun_path), begun->sent,
            begun->received, begun->request);
}

static void add_wait(const struct pen *pen, const struct step *step)
{
    const struct wait wait = wait_of(step);
    if (!wait.cause)
        return;
    add_count(pen, ATTRIBUTE_WAITED, (uint64_t)(wait.to_ns - wait.from_ns));
    otf2.OTF2_AttributeList_AddUint64(
        pen->writer->attributes, ATTRIBUTE_LATE_RANK,
        (uint64_t)process_at(pen->writer->traces, wait.cause->location)->rank);
}

static void end_call(const struct pen *pen, const struct step *step)
{
    uint64_t sent = 0, received = 0;
    for (size_t i = 0; i < step->event->operations.count; i++) {
        const struct trace_operation *operation = &step->event->operations.items[i];
        const struct link *link = &step->links[i];
        if (has_record(pen, operation, step->path)) {
            end_operation(pen, operation, link, step->path);
        } else if (operation->kind >= OPERATION_COMPLETE) {
            if (link->begun && has_record(pen, link->begun, link->begun_path))
                end_request(pen, operation->kind, link);
        } else if (operation->kind != OPERATION_POST && operation->kind != OPERATION_PROBE) {
            sent += operation->sent;
            received += operation->received;
            pen->writer->foreign_operations +=
                operation->kind != OPERATION_TRANSFER &&
                communicator_of(pen, operation) == OTF2_UNDEFINED_COMM;
        }
    }
    otf2_write_window_records(pen, step);
    write_metrics(pen, step);
    add_wait(pen, step);
    add_count(pen, ATTRIBUTE_SENT, sent);
    add_count(pen, ATTRIBUTE_RECEIVED, received);
    leave(pen, step->path);
}

/* ---- Steps ---- */

static void write_switch(const struct pen *pen, OTF2_MeasurementMode mode)
{
    otf2.OTF2_EvtWriter_MeasurementOnOff(pen->events, NULL, pen->time, mode);
}

static void write_step(struct step *step, void *context)
{
    struct otf2_writer *writer = context;
    struct otf2_location *location = &writer->locations[step->location];
    if (!location->events)
        return;
    struct pen pen = {writer, process_at(writer->traces, step->location), location,
                      location->events, 0};
    move_pen(&pen, step->kind == STEP_CALL_ENDS ? step->end_ns : step->ns);
    switch (step->kind) {
    case STEP_ON:
    case STEP_OFF:
        write_switch(&pen, step->kind == STEP_ON ? OTF2_MEASUREMENT_ON : OTF2_MEASUREMENT_OFF);
        break;
    case STEP_ENTER:
        write_metrics(&pen, step);
        enter(&pen, step->path);
        break;
    case STEP_LEAVE:
        write_metrics(&pen, step);
        leave(&pen, step->path);
        break;
    case STEP_CALL_BEGINS:
        write_metrics(&pen, step);
        enter(&pen, step->path);
        FOR_EACH (operation, step->event->operations)
            if (has_record(&pen, operation, step->path))
                begin_operation(&pen, operation);
        otf2_write_window_records(&pen, step);
        break;
    case STEP_CALL_ENDS:
        end_call(&pen, step);
        break;
    case STEP_POLLS:
        write_polls(&pen, step);
        break;
    case STEP_FLUSH:
        otf2.OTF2_EvtWriter_BufferFlush(pen.events, NULL, pen.time,
                                        (OTF2_TimeStamp)GREATER(step->end_ns, location->ns));
        move_pen(&pen, step->end_ns);
        break;
    }
}

static void write_locations(struct otf2_writer *writer, uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i < end; i++)
        writer->locations[i].events =
            otf2.OTF2_Archive_GetEvtWriter(writer->archive, location_reference(writer->traces, i));
    play(writer->traces, write_step, writer);
    for (uint32_t i = first; i < end; i++) {
        struct otf2_location *location = &writer->locations[i];
        otf2.OTF2_EvtWriter_GetNumberOfEvents(location->events, &location->event_count);
        otf2.OTF2_Archive_CloseEvtWriter(writer->archive, location->events);
        location->events = NULL;
        writer->end_ns = GREATER(writer->end_ns, location->ns);
    }
}

void otf2_write_events(struct otf2_writer *writer)
{
    const struct traced_run *traces = writer->traces;
    const uint32_t count = (uint32_t)traces->locations.count;
    OTF2_Archive *archive = writer->archive;
    otf2.OTF2_Archive_OpenEvtFiles(archive);
    for (uint32_t first = 0; first < count; first += LOCATIONS_AT_ONCE)
        write_locations(writer, first, LESSER(first + LOCATIONS_AT_ONCE, count));
    for (int64_t rank = 0; rank < traces->ranks; rank++)
        if (!process_with_events(traces, rank))
            otf2.OTF2_Archive_CloseEvtWriter(
                archive, otf2.OTF2_Archive_GetEvtWriter(archive, (OTF2_LocationRef)rank));
    otf2.OTF2_Archive_CloseEvtFiles(archive);
}

#endif
