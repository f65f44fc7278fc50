/* The tables and columns of a profile. */
#include "format/profile.h"

const char *const standing_names[] = {"extra", "started", "claimed", "mpi", NULL};
const char *const ending_names[] = {"none", "exit", "abort", "signal", NULL};
const char *const mpi_state_names[] = {"unused", "starting", "running", "finalized", NULL};
const char *const clock_names[] = {"monotonic", "tsc", "cntvct", NULL};
const char *const region_kind_names[] = {"thread", "user",        "mpi", "phase", "function",
                                         "openmp", "openmp_wait", "io",  NULL};
const char *const omission_names[] = {"", "filter", "group", NULL};

static const struct column process_columns[] = {
    COLUMN(profile_process, rank, SIGNED),
    COLUMN(profile_process, ranks, SIGNED),
    WORD_COLUMN(profile_process, standing, standing_names),
    COLUMN(profile_process, host, TEXT),
    COLUMN(profile_process, pid, SIGNED),
    COLUMN(profile_process, birth, UNSIGNED),
    COLUMN(profile_process, start_ns, SIGNED),
    WORD_COLUMN(profile_process, clock, clock_names),
    COLUMN(profile_process, ticks, UNSIGNED),
    COLUMN(profile_process, ns, UNSIGNED),
    OPTIONAL_COLUMN(profile_process, silence_ns, UNSIGNED),
    OPTIONAL_COLUMN(profile_process, lags, UNSIGNED),
    WORD_COLUMN(profile_process, ending, ending_names),
    COLUMN(profile_process, code, SIGNED),
    WORD_COLUMN(profile_process, mpi, mpi_state_names),
    COLUMN(profile_process, mpi_from, UNSIGNED),
    COLUMN(profile_process, mpi_to, UNSIGNED),
    OPTIONAL_COLUMN(profile_process, paused, UNSIGNED),
    COLUMN(profile_process, job_terms, TEXT),
    COLUMN(profile_process, node_terms, TEXT),
    OPTIONAL_COLUMN(profile_process, paused_outside, UNSIGNED),
    OPTIONAL_COLUMN(profile_process, cost_inside, UNSIGNED),
    OPTIONAL_COLUMN(profile_process, cost_outside, UNSIGNED),
    OPTIONAL_COLUMN(profile_process, cost_untimed, UNSIGNED),
    OPTIONAL_COLUMN(profile_process, mpi_delay_us, UNSIGNED),
    OPTIONAL_COLUMN(profile_process, peak_resident_kib, UNSIGNED),
    OPTIONAL_COLUMN(profile_process, lacks, UNSIGNED),
    OPTIONAL_COLUMN(profile_process, trace, UNSIGNED),
    OPTIONAL_COLUMN(profile_process, children_cpu_us, UNSIGNED),
    OPTIONAL_COLUMN(profile_process, earlier_children_cpu_us, UNSIGNED),
};

static const struct column thread_columns[] = {
    COLUMN(profile_thread, start, UNSIGNED),
    COLUMN(profile_thread, setup, UNSIGNED),
    COLUMN(profile_thread, peer, SIGNED),
    OPTIONAL_COLUMN(profile_thread, number, UNSIGNED),
};

static const struct column usage_columns[] = {
    COLUMN(profile_usage, thread, UNSIGNED),
    COLUMN(profile_usage, known, UNSIGNED),
    OPTIONAL_COLUMN(profile_usage, cpu_us, UNSIGNED),
    OPTIONAL_COLUMN(profile_usage, delay_us, UNSIGNED),
    OPTIONAL_COLUMN(profile_usage, voluntary, UNSIGNED),
    OPTIONAL_COLUMN(profile_usage, involuntary, UNSIGNED),
    OPTIONAL_COLUMN(profile_usage, migrations, UNSIGNED),
    OPTIONAL_COLUMN(profile_usage, minor_faults, UNSIGNED),
    OPTIONAL_COLUMN(profile_usage, major_faults, UNSIGNED),
};

static const struct column region_columns[] = {
    COLUMN(profile_region, name, TEXT),
    COLUMN(profile_region, group, TEXT),
    WORD_COLUMN(profile_region, kind, region_kind_names),
    OPTIONAL_WORD_COLUMN(profile_region, omission, omission_names),
    OPTIONAL_COLUMN(profile_region, series, TEXT),
    OPTIONAL_COLUMN(profile_region, first, SIGNED),
    OPTIONAL_COLUMN(profile_region, last, SIGNED),
    OPTIONAL_COLUMN(profile_region, module, UNSIGNED),
    OPTIONAL_COLUMN(profile_region, address, UNSIGNED),
};

static const struct column module_columns[] = {
    COLUMN(profile_module, path, TEXT),
    COLUMN(profile_module, identity, TEXT),
};

static const struct column node_columns[] = {
    COLUMN(profile_node, thread, UNSIGNED),
    COLUMN(profile_node, parent, SIGNED),
    COLUMN(profile_node, module, SIGNED),
    COLUMN(profile_node, region, UNSIGNED),
    COLUMN(profile_node, address, UNSIGNED),
    COLUMN(profile_node, calls, UNSIGNED),
    COLUMN(profile_node, ticks, UNSIGNED),
    COLUMN(profile_node, min, UNSIGNED),
    COLUMN(profile_node, max, UNSIGNED),
    COLUMN(profile_node, sent, UNSIGNED),
    COLUMN(profile_node, received, UNSIGNED),
    OPTIONAL_COLUMN(profile_node, open, UNSIGNED),
    OPTIONAL_COLUMN(profile_node, unended, UNSIGNED),
    OPTIONAL_COLUMN(profile_node, untimed, UNSIGNED),
    OPTIONAL_COLUMN(profile_node, outside, UNSIGNED),
    OPTIONAL_COLUMN(profile_node, stated, UNSIGNED),
    OPTIONAL_COLUMN(profile_node, number, UNSIGNED),
};

static const struct column counter_columns[] = {
    COLUMN(profile_counter, name, TEXT),
    COLUMN(profile_counter, estimated, UNSIGNED),
};

static const struct column count_columns[] = {
    COLUMN(profile_count, node, UNSIGNED),
    COLUMN(profile_count, counter, UNSIGNED),
    COLUMN(profile_count, value, UNSIGNED),
};

static const struct column peer_columns[] = {
    COLUMN(profile_peer, peer, SIGNED),       COLUMN(profile_peer, sends, UNSIGNED),
    COLUMN(profile_peer, sent, UNSIGNED),     COLUMN(profile_peer, receives, UNSIGNED),
    COLUMN(profile_peer, received, UNSIGNED),
};

static const struct column size_columns[] = {
    COLUMN(profile_size, region, UNSIGNED),   COLUMN(profile_size, size_class, UNSIGNED),
    COLUMN(profile_size, messages, UNSIGNED), COLUMN(profile_size, bytes, UNSIGNED),
    COLUMN(profile_size, ticks, UNSIGNED),
};

#define MOMENT_COLUMN(row, field, type)                                        \
    {                                                                          \
#field, offsetof(struct row, values.field), NULL, COLUMN_##type, false \
    }
#define MOMENT_COLUMNS(row)                                             \
    MOMENT_COLUMN(row, count, UNSIGNED), MOMENT_COLUMN(row, min, REAL), \
        MOMENT_COLUMN(row, max, REAL), MOMENT_COLUMN(row, mean, REAL),  \
        MOMENT_COLUMN(row, deviations, REAL)

static const struct column event_columns[] = {
    COLUMN(profile_event, thread, UNSIGNED),
    COLUMN(profile_event, name, TEXT),
    COLUMN(profile_event, node, SIGNED),
    MOMENT_COLUMNS(profile_event),
};

static const struct column snapshot_columns[] = {
    COLUMN(profile_snapshot, name, TEXT),
    COLUMN(profile_snapshot, ticks, UNSIGNED),
};

static const struct column snapshot_node_columns[] = {
    COLUMN(profile_snapshot_node, snapshot, UNSIGNED),
    COLUMN(profile_snapshot_node, node, UNSIGNED),
    COLUMN(profile_snapshot_node, calls, UNSIGNED),
    COLUMN(profile_snapshot_node, ticks, UNSIGNED),
    OPTIONAL_COLUMN(profile_snapshot_node, sent, UNSIGNED),
    OPTIONAL_COLUMN(profile_snapshot_node, received, UNSIGNED),
};

static const struct column snapshot_count_columns[] = {
    COLUMN(profile_snapshot_count, snapshot, UNSIGNED),
    COLUMN(profile_snapshot_count, node, UNSIGNED),
    COLUMN(profile_snapshot_count, counter, UNSIGNED),
    COLUMN(profile_snapshot_count, value, UNSIGNED),
};

static const struct column snapshot_event_columns[] = {
    COLUMN(profile_snapshot_event, snapshot, UNSIGNED),
    COLUMN(profile_snapshot_event, event, UNSIGNED),
    MOMENT_COLUMNS(profile_snapshot_event),
};

static const struct column interval_columns[] = {
    COLUMN(profile_interval, ms, UNSIGNED),
    OPTIONAL_COLUMN(profile_interval, mpi_ms, UNSIGNED),
    OPTIONAL_COLUMN(profile_interval, mpi_calls, UNSIGNED),
    OPTIONAL_COLUMN(profile_interval, sent, UNSIGNED),
    OPTIONAL_COLUMN(profile_interval, received, UNSIGNED),
    OPTIONAL_COLUMN(profile_interval, resident_kib, UNSIGNED),
};

static const struct column interval_region_columns[] = {
    COLUMN(profile_interval_region, interval, UNSIGNED),
    COLUMN(profile_interval_region, region, UNSIGNED),
    COLUMN(profile_interval_region, calls, UNSIGNED),
    COLUMN(profile_interval_region, ms, UNSIGNED),
};

static const struct column warning_columns[] = {
    COLUMN(profile_warning, text, TEXT),
};

static const struct column term_columns[] = {
    COLUMN(term, key, TEXT),
    COLUMN(term, value, TEXT),
    WORD_COLUMN(term, type, term_type_names),
    WORD_COLUMN(term, origin, origin_names),
};

static const struct table profile_tables[] = {
    ONE_ROW_TABLE(profile, process, profile_process, process_columns),
    TABLE(profile, threads, profile_thread, thread_columns),
    TABLE(profile, usage, profile_usage, usage_columns),
    TABLE(profile, regions, profile_region, region_columns),
    TABLE(profile, modules, profile_module, module_columns),
    TABLE(profile, counters, profile_counter, counter_columns),
    TABLE(profile, warnings, profile_warning, warning_columns),
    TABLE(profile, terms, term, term_columns),
    TABLE(profile, nodes, profile_node, node_columns),
    TABLE(profile, counts, profile_count, count_columns),
    TABLE(profile, stated_counts, profile_count, count_columns),
    TABLE(profile, peers, profile_peer, peer_columns),
    TABLE(profile, sizes, profile_size, size_columns),
    TABLE(profile, events, profile_event, event_columns),
    TABLE(profile, snapshots, profile_snapshot, snapshot_columns),
    TABLE(profile, snapshot_nodes, profile_snapshot_node, snapshot_node_columns),
    TABLE(profile, snapshot_counts, profile_snapshot_count, snapshot_count_columns),
    TABLE(profile, snapshot_events, profile_snapshot_event, snapshot_event_columns),
    TABLE(profile, intervals, profile_interval, interval_columns),
    TABLE(profile, interval_regions, profile_interval_region, interval_region_columns),
};

static const struct table term_file_tables[] = {
    TABLE(term_file, terms, term, term_columns),
};

static const struct table_list *const part_tables[] = {
#define X(part) &part##_tables,
    PROFILE_PARTS(X)
#undef X
        NULL};

const struct layout profile_layout = {"perigee-profile", PROFILE_VERSION, profile_tables,
                                      COUNT_OF(profile_tables), part_tables};
const struct layout term_file_layout = {"perigee-terms", 1, term_file_tables,
                                        COUNT_OF(term_file_tables), NULL};
