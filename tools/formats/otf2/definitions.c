/* An archive's global definitions. Those of each kind are numbered from 0 without a gap, and each
 * comes before its first use. */
#include "formats/otf2/writer.h"

#ifdef OTF2_SONAME

#include "support/system.h"

#include <inttypes.h>
#include <string.h>

/* A record must fit in a chunk, even if each of its bytes is escaped. */
#define LONGEST_STRING (OTF2_CHUNK_SIZE_MIN / 8)

OTF2_StringRef otf2_string(struct otf2_writer *writer, const char *raw)
{
    size_t known = writer->strings.keys.count, number = index_add_text(&writer->strings, raw);
    if (number == known) {
        AUTO_FREE char *cut = text_copy_bytes(raw, strnlen(raw, LONGEST_STRING));
        AUTO_FREE char *text = text_printable(cut, ESCAPE_LINE_BREAKS);
        otf2.OTF2_GlobalDefWriter_WriteString(writer->definitions, (OTF2_StringRef)number, text);
    }
    return (OTF2_StringRef)number;
}

static OTF2_StringRef numbered(struct otf2_writer *writer, const char *noun, uint64_t number)
{
    AUTO_FREE char *text = text_format("%s %" PRIu64, noun, number);
    return otf2_string(writer, text);
}

/* ---- Call sites, attributes and counters ---- */

static void define_sites(struct otf2_writer *writer)
{
    OTF2_SourceCodeLocationRef count = 0;
    FOR_EACH (site, writer->traces->sites) {
        struct otf2_site *own = &writer->sites[site - writer->traces->sites.items];
        own->caller = *site->function ? otf2_string(writer, site->function) : OTF2_UNDEFINED_STRING;
        own->source = *site->file ? count++ : OTF2_UNDEFINED_SOURCE_CODE_LOCATION;
        if (*site->file)
            otf2.OTF2_GlobalDefWriter_WriteSourceCodeLocation(writer->definitions, own->source,
                                                              otf2_string(writer, site->file),
                                                              (uint32_t)site->line);
    }
}

static void define_attributes(struct otf2_writer *writer)
{
    static const struct {
        const char *name, *meaning;
        OTF2_Type type;
    } attributes[] = {
        [ATTRIBUTE_SOURCE] = {"SOURCE_CODE_LOCATION", "Where the call is",
                              OTF2_TYPE_SOURCE_CODE_LOCATION},
        [ATTRIBUTE_CALLER] = {"caller", "The function that made the call", OTF2_TYPE_STRING},
        [ATTRIBUTE_CALLS] = {"calls", "The polls that this visit stands for", OTF2_TYPE_UINT64},
        [ATTRIBUTE_SENT] = {"bytes sent", "Those that no other record has", OTF2_TYPE_UINT64},
        [ATTRIBUTE_RECEIVED] = {"bytes received", "Those that no other record has",
                                OTF2_TYPE_UINT64},
        [ATTRIBUTE_WAITED] = {"waited", "Nanoseconds of waiting for another rank",
                              OTF2_TYPE_UINT64},
        [ATTRIBUTE_LATE_RANK] = {"late rank", "The rank that was waited for", OTF2_TYPE_UINT64},
    };
    for (uint32_t i = 0; i < COUNT_OF(attributes); i++) {
        OTF2_StringRef name = otf2_string(writer, attributes[i].name);
        otf2.OTF2_GlobalDefWriter_WriteAttribute(writer->definitions, i, name,
                                                 otf2_string(writer, attributes[i].meaning),
                                                 attributes[i].type);
    }
}

/* Each counter is a class of its own, since ranks need not have the same ones. */
static void define_metrics(struct otf2_writer *writer)
{
    const strings_t *counters = &writer->traces->counters;
    OTF2_StringRef nothing = otf2_string(writer, ""), unit = otf2_string(writer, "#");
    for (uint32_t i = 0; i < counters->count; i++) {
        otf2.OTF2_GlobalDefWriter_WriteMetricMember(
            writer->definitions, i, otf2_string(writer, counters->items[i]), nothing,
            OTF2_METRIC_TYPE_PAPI, OTF2_METRIC_ACCUMULATED_START, OTF2_TYPE_UINT64,
            OTF2_BASE_DECIMAL, 0, unit);
        otf2.OTF2_GlobalDefWriter_WriteMetricClass(writer->definitions, i, 1, &i,
                                                   OTF2_METRIC_SYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
    }
}

/* ---- Communicators ---- */

static bool is_within_job(const struct trace_group *group, int64_t ranks)
{
    if (group->size > ranks)
        return false;
    FOR_EACH (run, group->runs) {
        int64_t first = member_of_group(group, run->before);
        int64_t last = member_of_group(group, run->before + run->count - 1);
        if (LESSER(first, last) < 0 || GREATER(first, last) >= ranks)
            return false;
    }
    return true;
}

/* Windows, files and persistent collectives are on the communicator that they were made from. */
static void number_communicators(struct otf2_writer *writer)
{
    const struct traced_run *traces = writer->traces;
    OTF2_CommRef count = 0;
    OTF2_RmaWinRef windows = 0;
    for (size_t i = 0; i < traces->communicators.count; i++) {
        const struct traced_communicator *each = &traces->communicators.items[i];
        if (each->purpose != PURPOSE_COMMUNICATOR)
            writer->communicators[i] = writer->communicators[each->parent];
        else if (is_within_job(each->group, traces->ranks) &&
                 (!each->remote || is_within_job(each->remote, traces->ranks)))
            writer->communicators[i] = count++;
        else
            writer->communicators[i] = OTF2_UNDEFINED_COMM;
        bool is_window =
            each->purpose == PURPOSE_WINDOW && writer->communicators[i] != OTF2_UNDEFINED_COMM;
        writer->windows[i] = is_window ? windows++ : OTF2_UNDEFINED_RMA_WIN;
    }
}

/* Group 0 is the one that gives each rank its location. */
OTF2_GroupRef otf2_group(struct otf2_writer *writer, const uint64_t *members, size_t count)
{
    return (OTF2_GroupRef)index_add(&writer->groups, members, count * sizeof *members) + 1;
}

/* The caller frees them. */
static uint64_t *members_of(const struct trace_group *group)
{
    uint64_t *members = allocate((size_t)group->size + 1, sizeof *members);
    for (int64_t i = 0; i < group->size; i++)
        members[i] = (uint64_t)member_of_group(group, i);
    return members;
}

static OTF2_GroupRef number_of_group(struct otf2_writer *writer, const struct trace_group *group)
{
    AUTO_FREE uint64_t *members = members_of(group);
    return otf2_group(writer, members, (size_t)group->size);
}

static void write_group(struct otf2_writer *writer, OTF2_GroupRef number, OTF2_GroupType type,
                        const uint64_t *members, size_t count)
{
    otf2.OTF2_GlobalDefWriter_WriteGroup(writer->definitions, number, otf2_string(writer, ""), type,
                                         OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, (uint32_t)count,
                                         members);
}

static bool is_defined(const struct otf2_writer *writer, size_t communicator)
{
    return writer->traces->communicators.items[communicator].purpose == PURPOSE_COMMUNICATOR &&
           writer->communicators[communicator] != OTF2_UNDEFINED_COMM;
}

static void define_groups(struct otf2_writer *writer)
{
    const struct traced_run *traces = writer->traces;
    for (size_t i = 0; i < traces->communicators.count; i++) {
        const struct traced_communicator *communicator = &traces->communicators.items[i];
        if (is_defined(writer, i))
            number_of_group(writer, communicator->group);
        if (is_defined(writer, i) && communicator->remote)
            number_of_group(writer, communicator->remote);
    }
    struct trace_members all = {.stride = 1, .count = traces->ranks};
    AUTO_FREE uint64_t *members =
        members_of(&(struct trace_group){.runs = {&all, 1, 1}, .size = traces->ranks});
    write_group(writer, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, members, (size_t)traces->ranks);
    const struct index *groups = &writer->groups;
    FOR_EACH (key, groups->keys) {
        if (key->length) /* no group is larger than the job */
            memcpy(members, groups->bytes.bytes + key->offset, key->length);
        write_group(writer, (OTF2_GroupRef)(key - groups->keys.items) + 1,
                    OTF2_GROUP_TYPE_COMM_GROUP, members, key->length / sizeof *members);
    }
}

static void define_communicators(struct otf2_writer *writer)
{
    const struct traced_run *traces = writer->traces;
    bool has_world = false;
    for (size_t i = 0; i < traces->communicators.count; i++) {
        const struct traced_communicator *communicator = &traces->communicators.items[i];
        OTF2_CommRef number = writer->communicators[i];
        if (!is_defined(writer, i))
            continue;
        /* A trace defines a communicator before those that are made from it. */
        bool is_world = !has_world && communicator->group->size == traces->ranks;
        has_world |= is_world;
        OTF2_StringRef name = is_world ? otf2_string(writer, "MPI_COMM_WORLD")
                                       : numbered(writer, "communicator", number);
        OTF2_GroupRef group = number_of_group(writer, communicator->group);
        if (communicator->remote)
            otf2.OTF2_GlobalDefWriter_WriteInterComm(writer->definitions, number, name, group,
                                                     number_of_group(writer, communicator->remote),
                                                     OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
        else
            otf2.OTF2_GlobalDefWriter_WriteComm(writer->definitions, number, name, group,
                                                OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    }
}

static void define_windows(struct otf2_writer *writer)
{
    for (size_t i = 0; i < writer->traces->communicators.count; i++)
        if (writer->windows[i] != OTF2_UNDEFINED_RMA_WIN)
            otf2.OTF2_GlobalDefWriter_WriteRmaWin(writer->definitions, writer->windows[i],
                                                  numbered(writer, "window", writer->windows[i]),
                                                  writer->communicators[i],
                                                  OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS);
}

/* ---- The machine ---- */

/* Node 0 is the machine, and the hosts follow. */
static void define_system_tree(struct otf2_writer *writer)
{
    const char *machine = run_term(writer->run, "system.machine");
    const strings_t *hosts = &writer->traces->hosts;
    for (uint32_t i = 0; i <= hosts->count; i++) {
        OTF2_StringRef name = otf2_string(writer, i ? hosts->items[i - 1] : machine ? machine : "");
        otf2.OTF2_GlobalDefWriter_WriteSystemTreeNode(writer->definitions, i, name,
                                                      otf2_string(writer, i ? "node" : "machine"),
                                                      i ? 0 : OTF2_UNDEFINED_SYSTEM_TREE_NODE);
        otf2.OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(
            writer->definitions, i,
            i ? OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY : OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
    }
}

static void define_rank(struct otf2_writer *writer, uint32_t rank)
{
    const struct traced_run *traces = writer->traces;
    const struct traced_process *process = process_with_events(traces, rank);
    otf2.OTF2_GlobalDefWriter_WriteLocationGroup(
        writer->definitions, rank, numbered(writer, "rank", rank), OTF2_LOCATION_GROUP_TYPE_PROCESS,
        process ? process->host + 1 : 0, OTF2_UNDEFINED_LOCATION_GROUP);
    if (!process)
        otf2.OTF2_GlobalDefWriter_WriteLocation(writer->definitions, rank,
                                                otf2_string(writer, "not traced"),
                                                OTF2_LOCATION_TYPE_CPU_THREAD, 0, rank);
    for (uint32_t i = 0; process && i < process->location_count; i++) {
        uint32_t location = process->first_location + i;
        otf2.OTF2_GlobalDefWriter_WriteLocation(
            writer->definitions, location_reference(traces, location),
            numbered(writer, "thread", traces->locations.items[location].thread),
            OTF2_LOCATION_TYPE_CPU_THREAD, writer->locations[location].event_count, rank);
    }
}

/* ---- All ---- */

void otf2_define_program(struct otf2_writer *writer)
{
    otf2_string(writer, "");
    otf2.OTF2_GlobalDefWriter_WriteParadigm(writer->definitions, OTF2_PARADIGM_MPI,
                                            otf2_string(writer, "MPI"),
                                            OTF2_PARADIGM_CLASS_PROCESS);
    otf2_define_regions(writer);
    define_sites(writer);
    define_attributes(writer);
    define_metrics(writer);
    number_communicators(writer);
}

void otf2_define_job(struct otf2_writer *writer)
{
    const struct traced_run *traces = writer->traces;
    otf2.OTF2_GlobalDefWriter_WriteClockProperties(writer->definitions, NS_PER_SECOND, 0,
                                                   (uint64_t)writer->end_ns,
                                                   (uint64_t)traces->start_wall_ns);
    define_system_tree(writer);
    for (uint32_t rank = 0; rank < traces->ranks; rank++)
        define_rank(writer, rank);
    define_groups(writer);
    define_communicators(writer);
    define_windows(writer);
}

#endif
