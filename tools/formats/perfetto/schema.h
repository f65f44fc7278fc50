/* The part of Perfetto's perfetto_trace.proto that the export uses. */
#pragma once

/* The numbers of fields, by message. SLICE_ is a TrackEvent, and ARGUMENT_ a DebugAnnotation. */
enum field {
    TRACE_PACKET = 1,

    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_TRACK = 60,

    INTERNED_CATEGORY = 1,
    INTERNED_NAME = 2,
    INTERNED_ARGUMENT_NAME = 3,
    INTERNED_ARGUMENT_TEXT = 29,
    ENTRY_ID = 1,
    ENTRY_TEXT = 2,

    TRACK_ID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8,
    PROCESS_PID = 1,
    PROCESS_NAME = 6,
    THREAD_PID = 1,
    THREAD_TID = 2,
    THREAD_NAME = 5,

    SLICE_CATEGORY = 3,
    SLICE_ARGUMENT = 4,
    SLICE_TYPE = 9,
    SLICE_NAME = 10,
    SLICE_TRACK = 11,
    SLICE_COUNTER_VALUE = 30,
    SLICE_FLOW = 47,
    SLICE_LAST_OF_FLOW = 48,

    ARGUMENT_NAME = 1,
    ARGUMENT_NUMBER = 3,
    ARGUMENT_MEMBER = 11,
    ARGUMENT_ELEMENT = 12,
    ARGUMENT_TEXT = 17,
};

enum event_type {
    TYPE_BEGIN = 1,
    TYPE_END = 2,
    TYPE_COUNTER = 4,
};

enum sequence_flag {
    STARTS_INTERNING = 1,
    NEEDS_INTERNED = 2,
};
