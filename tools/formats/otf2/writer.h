/* What the parts of the OTF2 export share. The library tells of every failure through a callback,
 * which does not return, so no call's result needs a check of its own. */
#pragma once

#include "formats/otf2/otf2.h"
#include "formats/trace_export.h"

#ifdef OTF2_SONAME

#include "support/index.h"
#include "system/optional_library.h"

#include <otf2/otf2.h>
#include <setjmp.h>

#define OTF2_FUNCTIONS(X)                           \
    X(OTF2_Archive_Close)                           \
    X(OTF2_Archive_CloseDefFiles)                   \
    X(OTF2_Archive_CloseDefWriter)                  \
    X(OTF2_Archive_CloseEvtFiles)                   \
    X(OTF2_Archive_CloseEvtWriter)                  \
    X(OTF2_Archive_GetDefWriter)                    \
    X(OTF2_Archive_GetEvtWriter)                    \
    X(OTF2_Archive_GetGlobalDefWriter)              \
    X(OTF2_Archive_Open)                            \
    X(OTF2_Archive_OpenDefFiles)                    \
    X(OTF2_Archive_OpenEvtFiles)                    \
    X(OTF2_Archive_SetCreator)                      \
    X(OTF2_Archive_SetFlushCallbacks)               \
    X(OTF2_Archive_SetMemoryCallbacks)              \
    X(OTF2_Archive_SetSerialCollectiveCallbacks)    \
    X(OTF2_AttributeList_AddSourceCodeLocationRef)  \
    X(OTF2_AttributeList_AddStringRef)              \
    X(OTF2_AttributeList_AddUint64)                 \
    X(OTF2_AttributeList_Delete)                    \
    X(OTF2_AttributeList_New)                       \
    X(OTF2_Error_GetDescription)                    \
    X(OTF2_Error_RegisterCallback)                  \
    X(OTF2_EvtWriter_BufferFlush)                   \
    X(OTF2_EvtWriter_Enter)                         \
    X(OTF2_EvtWriter_GetNumberOfEvents)             \
    X(OTF2_EvtWriter_Leave)                         \
    X(OTF2_EvtWriter_MeasurementOnOff)              \
    X(OTF2_EvtWriter_Metric)                        \
    X(OTF2_EvtWriter_MpiCollectiveBegin)            \
    X(OTF2_EvtWriter_MpiCollectiveEnd)              \
    X(OTF2_EvtWriter_MpiIrecv)                      \
    X(OTF2_EvtWriter_MpiIrecvRequest)               \
    X(OTF2_EvtWriter_MpiIsend)                      \
    X(OTF2_EvtWriter_MpiIsendComplete)              \
    X(OTF2_EvtWriter_MpiRecv)                       \
    X(OTF2_EvtWriter_MpiRequestCancelled)           \
    X(OTF2_EvtWriter_MpiSend)                       \
    X(OTF2_EvtWriter_NonBlockingCollectiveComplete) \
    X(OTF2_EvtWriter_NonBlockingCollectiveRequest)  \
    X(OTF2_EvtWriter_RmaCollectiveBegin)            \
    X(OTF2_EvtWriter_RmaCollectiveEnd)              \
    X(OTF2_EvtWriter_RmaGroupSync)                  \
    X(OTF2_EvtWriter_RmaReleaseLock)                \
    X(OTF2_EvtWriter_RmaRequestLock)                \
    X(OTF2_EvtWriter_RmaWinCreate)                  \
    X(OTF2_EvtWriter_RmaWinDestroy)                 \
    X(OTF2_GlobalDefWriter_WriteAttribute)          \
    X(OTF2_GlobalDefWriter_WriteClockProperties)    \
    X(OTF2_GlobalDefWriter_WriteComm)               \
    X(OTF2_GlobalDefWriter_WriteGroup)              \
    X(OTF2_GlobalDefWriter_WriteInterComm)          \
    X(OTF2_GlobalDefWriter_WriteLocation)           \
    X(OTF2_GlobalDefWriter_WriteLocationGroup)      \
    X(OTF2_GlobalDefWriter_WriteMetricClass)        \
    X(OTF2_GlobalDefWriter_WriteMetricMember)       \
    X(OTF2_GlobalDefWriter_WriteParadigm)           \
    X(OTF2_GlobalDefWriter_WriteRegion)             \
    X(OTF2_GlobalDefWriter_WriteRmaWin)             \
    X(OTF2_GlobalDefWriter_WriteSourceCodeLocation) \
    X(OTF2_GlobalDefWriter_WriteString)             \
    X(OTF2_GlobalDefWriter_WriteSystemTreeNode)     \
    X(OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain)

extern struct otf2_library {
    OTF2_FUNCTIONS(FUNCTION_POINTER)
} otf2;

enum attribute {
    ATTRIBUTE_SOURCE,
    ATTRIBUTE_CALLER,
    ATTRIBUTE_CALLS,
    ATTRIBUTE_SENT,
    ATTRIBUTE_RECEIVED,
    ATTRIBUTE_WAITED,
    ATTRIBUTE_LATE_RANK,
};

struct otf2_site {
    OTF2_SourceCodeLocationRef source; /* either may be undefined */
    OTF2_StringRef caller;
};

struct otf2_location {
    OTF2_EvtWriter *events; /* only during the playback that writes it */
    uint64_t event_count;
    int64_t ns; /* of its latest record */
};

/* Regions, and counters as metrics, keep the numbers that they have in the run. */
struct otf2_writer {
    struct run *run;
    struct traced_run *traces;
    OTF2_Archive *archive;
    OTF2_GlobalDefWriter *definitions;
    OTF2_AttributeList *attributes; /* for the next record, which empties it */
    struct index strings;
    struct index groups; /* by their members, as uint64_t; the first is group 1 */
    struct otf2_site *sites;
    OTF2_CommRef *communicators; /* undefined for one with members in another job */
    OTF2_RmaWinRef *windows;     /* by communicator, likewise; undefined too if it is no window */
    struct otf2_location *locations;
    int64_t end_ns;
    uint64_t foreign_operations; /* on such communicators */
    jmp_buf escape;
    struct error failure;
};

/* A rank's first thread has the rank's own number. */
static inline OTF2_LocationRef location_reference(const struct traced_run *traces,
                                                  uint32_t location)
{
    const struct traced_process *process = process_at(traces, location);
    return (uint64_t)(location - process->first_location) << 32 | (uint64_t)process->rank;
}

/* NULL for a rank with no traced thread. That gets an empty location, for communicators to name. */
static inline const struct traced_process *process_with_events(const struct traced_run *traces,
                                                               int64_t rank)
{
    int32_t number = traces->process_of_rank[rank];
    const struct traced_process *process = number < 0 ? NULL : &traces->processes.items[number];
    return process && process->location_count ? process : NULL;
}

/* Defines the text, made printable, unless it is defined already. */
OTF2_StringRef otf2_string(struct otf2_writer *writer, const char *raw);
/* The number of a group of world ranks, which is defined with the job. */
OTF2_GroupRef otf2_group(struct otf2_writer *writer, const uint64_t *members, size_t count);
void otf2_define_regions(struct otf2_writer *writer);

/* Where and when the next records go. */
struct pen {
    struct otf2_writer *writer;
    const struct traced_process *process;
    struct otf2_location *location;
    OTF2_EvtWriter *events;
    OTF2_TimeStamp time;
};

/* What a call does to a window: for its STEP_CALL_BEGINS, and for its STEP_CALL_ENDS. */
void otf2_write_window_records(const struct pen *pen, const struct step *step);

/* In this order: what events refer to; the events; and what depends on those. */
void otf2_define_program(struct otf2_writer *writer);
void otf2_write_events(struct otf2_writer *writer);
void otf2_define_job(struct otf2_writer *writer);

#endif
