#include "analysis/tables.h"

#include "analysis/topic.h"
#include "analysis/totals.h"
#include "analysis/traffic.h"
#include "analysis/whereabouts.h"
#include "model/events.h"
#include "model/paths.h"
#include "model/snapshot.h"

struct export
{
    struct run *run;
    struct sink *sink;
    const struct topic *topic;
    strings_t counters; /* of all ranks */
    void (*write_rank)(struct export *, const struct profile *, const struct member *);
};

#define ROW(export, ...) sink_row((export)->sink, (const struct cell[]){__VA_ARGS__})

static struct cell if_measured(const struct profile *profile, enum lack lack, struct cell cell)
{
    return profile->process.lacks & lack ? NO_CELL : cell;
}

/* ---- regions ---- */

static void note_counters(const struct profile *profile, const struct member *member, void *names)
{
    FOR_EACH (counter, profile->counters)
        if (!member->is_extra)
            strings_add_once(names, counter->name);
}

typedef ARRAY(struct cell) cells_t;

static void add_counter_cells(cells_t *cells, const struct export *export,
                              const struct profile *profile, const struct call_paths *paths,
                              const struct call_path *path)
{
    const struct path_count *counts = counts_of(paths, path);
    FOR_EACH (name, export->counters) {
        const struct path_count *count = NULL;
        for (size_t c = 0; c < profile->counters.count; c++)
            if (counts[c].is_measured && text_equal(profile->counters.items[c].name, *name))
                count = &counts[c];
        *ARRAY_ADD(*cells) =
            count ? COUNT_CELL(stated_count(profile, paths, path, (size_t)(count - counts)))
                  : NO_CELL;
        *ARRAY_ADD(*cells) = count ? COUNT_CELL(count->exclusive) : NO_CELL;
    }
}

static void add_cells(cells_t *cells, const struct cell *more, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *ARRAY_ADD(*cells) = more[i];
}

#define ADD_CELLS(cells, ...)                            \
    add_cells(cells, (const struct cell[]){__VA_ARGS__}, \
              sizeof(const struct cell[]){__VA_ARGS__} / sizeof(struct cell))

/* The columns that `regions` and `snapshots` share, from `path` to the counters. */
static void add_path_cells(cells_t *cells, const struct export *export,
                           const struct profile *profile, const struct call_paths *paths,
                           const struct call_path *path, const char *names)
{
    const struct profile_node *node = &path->node;
    ADD_CELLS(cells, TEXT_CELL(names), TEXT_CELL(path->region->name),
              TEXT_CELL(path->region->group),
              if_measured(profile, LACKS_CALLS, COUNT_CELL(node->calls)),
              SECONDS_CELL(profile_seconds(&profile->process, stated_ticks(path))),
              SECONDS_CELL(profile_seconds(&profile->process, path->exclusive)),
              if_measured(profile, LACKS_SENT, COUNT_CELL(node->sent)),
              if_measured(profile, LACKS_RECEIVED, COUNT_CELL(node->received)));
    add_counter_cells(cells, export, profile, paths, path);
}

static struct cell phase_cell(const struct call_paths *paths, const struct call_path *path)
{
    for (int64_t at = path->node.parent; at >= 0; at = paths->paths.items[at].node.parent)
        if (paths->paths.items[at].region->kind == REGION_KIND_PHASE)
            return TEXT_CELL(paths->paths.items[at].region->name);
    return NO_CELL;
}

static void write_regions(struct export *export, const struct profile *profile,
                          const struct member *member)
{
    const struct profile_process *process = &profile->process;
    struct call_paths paths = paths_of(profile);
    cells_t cells = {0};
    FOR_EACH (path, paths.paths) {
        const struct profile_node *node = &path->node;
        if (node->parent < 0)
            continue;
        AUTO_FREE char *names = profile_path(profile, path->first);
        cells.count = 0;
        ADD_CELLS(&cells, COUNT_CELL(member->rank), COUNT_CELL(node->thread));
        add_path_cells(&cells, export, profile, &paths, path, names);
        ADD_CELLS(
            &cells,
            if_measured(profile, LACKS_EXTREMES, SECONDS_CELL(profile_seconds(process, node->min))),
            if_measured(profile, LACKS_EXTREMES, SECONDS_CELL(profile_seconds(process, node->max))),
            node->open ? SECONDS_CELL(profile_seconds(process, node->open)) : NO_CELL,
            if_measured(profile, LACKS_DETAILS, COUNT_CELL(node->unended)),
            phase_cell(&paths, path), COUNT_CELL(node->untimed));
        sink_row(export->sink, cells.items);
    }
    ARRAY_FREE(cells);
    paths_free(&paths);
}

/* ---- Snapshots, events and the timeline ---- */

static void write_snapshot(struct export *export, const struct profile *profile, size_t number,
                           int64_t rank)
{
    const struct profile_snapshot *snapshot = &profile->snapshots.items[number];
    struct profile view = snapshot_view(profile, number);
    struct call_paths paths = paths_of(&view);
    cells_t cells = {0};
    FOR_EACH (path, paths.paths) {
        const struct profile_node *node = &path->node;
        if (node->parent < 0 || !(node->calls || node->ticks))
            continue;
        AUTO_FREE char *names = profile_path(&view, path->first);
        cells.count = 0;
        ADD_CELLS(&cells, COUNT_CELL(rank), COUNT_CELL(node->thread), COUNT_CELL(number),
                  TEXT_CELL(snapshot->name),
                  SECONDS_CELL(profile_seconds(&profile->process, snapshot->ticks)));
        add_path_cells(&cells, export, &view, &paths, path, names);
        ADD_CELLS(&cells, phase_cell(&paths, path), COUNT_CELL(node->untimed));
        sink_row(export->sink, cells.items);
    }
    ARRAY_FREE(cells);
    paths_free(&paths);
    snapshot_view_free(&view);
}

static void write_snapshots(struct export *export, const struct profile *profile,
                            const struct member *member)
{
    for (size_t i = 0; i < profile->snapshots.count; i++)
        write_snapshot(export, profile, i, member->rank);
}

static void write_events(struct export *export, const struct profile *profile,
                         const struct member *member)
{
    event_rows_t rows = event_rows_of(profile);
    FOR_EACH (row, rows) {
        AUTO_FREE char *label = event_row_label(row);
        ROW(export, COUNT_CELL(member->rank), COUNT_CELL(row->thread), TEXT_CELL(label),
            COUNT_CELL(row->values.count), NUMBER_CELL(row->values.min),
            NUMBER_CELL(row->values.max), NUMBER_CELL(row->values.mean),
            NUMBER_CELL(moments_stddev(&row->values)));
    }
    event_rows_free(&rows);
}

static struct cell milliseconds_cell(uint64_t ms)
{
    return SECONDS_CELL((double)ms / 1e3);
}

/* When each interval starts, and then when the last ends. */
static uint64_t *interval_starts_ms(const struct profile *profile)
{
    uint64_t *starts = allocate(profile->intervals.count + 1, sizeof *starts);
    for (size_t i = 0; i < profile->intervals.count; i++)
        starts[i + 1] = starts[i] + profile->intervals.items[i].ms;
    return starts;
}

static void write_timeline(struct export *export, const struct profile *profile,
                           const struct member *member)
{
    AUTO_FREE uint64_t *starts = interval_starts_ms(profile);
    bool has_mpi = profile->process.mpi != MPI_STATE_UNUSED;
    for (size_t i = 0; i < profile->intervals.count; i++) {
        const struct profile_interval *interval = &profile->intervals.items[i];
        ROW(export, COUNT_CELL(member->rank), COUNT_CELL(i), milliseconds_cell(starts[i]),
            milliseconds_cell(starts[i + 1]),
            has_mpi ? milliseconds_cell(interval->mpi_ms) : NO_CELL,
            has_mpi ? COUNT_CELL(interval->mpi_calls) : NO_CELL,
            has_mpi ? COUNT_CELL(interval->sent) : NO_CELL,
            has_mpi ? COUNT_CELL(interval->received) : NO_CELL,
            interval->resident_kib ? COUNT_CELL(interval->resident_kib * 1024) : NO_CELL);
    }
}

static void write_timeline_regions(struct export *export, const struct profile *profile,
                                   const struct member *member)
{
    AUTO_FREE uint64_t *starts = interval_starts_ms(profile);
    FOR_EACH (row, profile->interval_regions)
        ROW(export, COUNT_CELL(member->rank), COUNT_CELL(row->interval),
            milliseconds_cell(starts[row->interval]), milliseconds_cell(starts[row->interval + 1]),
            TEXT_CELL(profile->regions.items[row->region].name), COUNT_CELL(row->calls),
            milliseconds_cell(row->ms));
}

/* ---- The other tables ---- */

static void write_sites(struct export *export, const struct profile *profile,
                        const struct member *member)
{
    struct site_sums sums = {0};
    site_sums_add(&sums, &export->run->sites, profile);
    site_sums_finish(&sums);
    FOR_EACH (site, sums.sites)
        ROW(export, COUNT_CELL(member->rank), TEXT_CELL(site->name), TEXT_CELL(site->function),
            *site->file ? TEXT_CELL(site->file) : NO_CELL,
            site->line > 0 ? COUNT_CELL(site->line) : NO_CELL,
            if_measured(profile, LACKS_CALLS, COUNT_CELL(site->calls)),
            SECONDS_CELL(site->time.spread.sum),
            if_measured(profile, LACKS_SENT, COUNT_CELL(site->sent)),
            if_measured(profile, LACKS_RECEIVED, COUNT_CELL(site->received)));
    site_sums_free(&sums);
}

static int compare_peers(const void *a, const void *b)
{
    return ORDER_OF((uint64_t)((const struct profile_peer *)a)->peer,
                    (uint64_t)((const struct profile_peer *)b)->peer);
}

static void write_peers(struct export *export, const struct profile *profile, bool wants_sends)
{
    ARRAY(struct profile_peer) peers = {0};
    FOR_EACH (peer, profile->peers)
        if (wants_sends ? peer->sends : peer->receives)
            *ARRAY_ADD(peers) = *peer;
    ARRAY_SORT(peers, compare_peers);
    FOR_EACH (peer, peers) {
        AUTO_FREE char *label = peer_text(peer->peer);
        ROW(export, COUNT_CELL(profile->process.rank),
            peer->peer >= 0 ? COUNT_CELL(peer->peer) : TEXT_CELL(label),
            COUNT_CELL(wants_sends ? peer->sends : peer->receives),
            COUNT_CELL(wants_sends ? peer->sent : peer->received));
    }
    ARRAY_FREE(peers);
}

static void write_messages(struct export *export, const struct profile *profile,
                           const struct member *member)
{
    (void)member;
    write_peers(export, profile, true);
}

static void write_receives(struct export *export, const struct profile *profile,
                           const struct member *member)
{
    (void)member;
    write_peers(export, profile, false);
}

static void write_sizes(struct export *export, const struct profile *profile,
                        const struct member *member)
{
    FOR_EACH (size, profile->sizes)
        ROW(export, COUNT_CELL(member->rank), TEXT_CELL(profile->regions.items[size->region].name),
            COUNT_CELL(size_class_least(size->size_class)),
            COUNT_CELL(size_class_greatest(size->size_class)), COUNT_CELL(size->messages),
            COUNT_CELL(size->bytes), SECONDS_CELL(profile_seconds(&profile->process, size->ticks)));
}

static void write_threads(struct export *export, const struct profile *profile,
                          const struct member *member)
{
    const struct profile_process *process = &profile->process;
    AUTO_FREE struct thread_time *times = thread_times(profile);
    struct fate fate = fate_of(process, member->state.liveness);
    for (size_t i = 0; i < profile->threads.count; i++)
        ROW(export, COUNT_CELL(member->rank), COUNT_CELL(i),
            if_measured(profile, LACKS_HOST, TEXT_CELL(process->host)),
            if_measured(profile, LACKS_STATUS, TEXT_CELL(job_status_names[fate.status])),
            if_measured(profile, LACKS_DETAILS,
                        SECONDS_CELL(profile_seconds(process, profile->threads.items[i].start))),
            SECONDS_CELL(profile_seconds(process, times[i].whole)),
            process->mpi == MPI_STATE_UNUSED
                ? NO_CELL
                : SECONDS_CELL(profile_seconds(process, times[i].in_mpi)),
            if_measured(profile, LACKS_DETAILS,
                        SECONDS_CELL(profile_seconds(process, profile->threads.items[i].setup))));
}

static void write_term(int64_t rank, const char *key, const struct term *term, void *export)
{
    ROW((struct export *)export, rank < 0 ? NO_CELL : COUNT_CELL(rank), TEXT_CELL(key),
        TEXT_CELL(term->value));
}

static const struct {
    const char *name, *columns;
    void (*write_rank)(struct export *, const struct profile *, const struct member *);
} tables[] = {
    {"regions",
     "rank,thread,path,name,group,calls,inclusive_s,exclusive_s,bytes_sent,bytes_received,*,min_s,"
     "max_s,open_s,unended,phase,untimed",
     write_regions},
    {"sites", "rank,name,function,file,line,calls,time_s,bytes_sent,bytes_received", write_sites},
    {"messages", "rank,peer,messages,bytes", write_messages},
    {"receives", "rank,peer,messages,bytes", write_receives},
    {"sizes", "rank,name,least_bytes,greatest_bytes,messages,bytes,time_s", write_sizes},
    {"threads", "rank,thread,host,status,start_s,elapsed_s,mpi_s,setup_s", write_threads},
    {"metadata", "rank,key,value", NULL},
    {"events", "rank,thread,name,count,min,max,mean,stddev", write_events},
    {"snapshots",
     "rank,thread,snapshot,snapshot_name,at_s,path,name,group,calls,inclusive_s,exclusive_s,"
     "bytes_sent,bytes_received,*,phase,untimed",
     write_snapshots},
    {"timeline",
     "rank,interval,start_s,end_s,mpi_s,mpi_calls,bytes_sent,bytes_received,resident_bytes",
     write_timeline},
    {"timeline_regions", "rank,interval,start_s,end_s,name,calls,exclusive_s",
     write_timeline_regions},
};

/* A "*" stands for two columns for each counter. */
static strings_t list_columns(struct export *export, const char *names)
{
    strings_t given = text_split(names, ","), columns = {0};
    FOR_EACH (name, given) {
        if (!text_equal(*name, "*")) {
            strings_add(&columns, *name);
            continue;
        }
        run_visit(export->run, note_counters, &export->counters);
        FOR_EACH (counter, export->counters) {
            *ARRAY_ADD(columns) = text_format("%s_inclusive", *counter);
            *ARRAY_ADD(columns) = text_format("%s_exclusive", *counter);
        }
    }
    strings_free(&given);
    return columns;
}

static void write_process(const struct profile *profile, const struct member *member, void *context)
{
    struct export *export = context;
    if (!member->is_extra)
        export->write_rank(export, profile, member);
}

static void write_topic(struct export *export, const struct profile *profile,
                        const struct member *member)
{
    (void)member;
    export->topic->export_rank(export->sink, export->run, profile);
}

static void export_table(struct run *run, const char *name, struct sink *sink)
{
    struct export export = {.run = run, .sink = sink, .write_rank = write_topic};
    const char *columns = NULL;
    for (size_t i = 0; i < TOPIC_COUNT; i++) {
        if (text_equal(topics[i]->table, name)) {
            export.topic = topics[i];
            columns = topics[i]->columns;
        }
    }
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        if (text_equal(tables[i].name, name)) {
            export.write_rank = tables[i].write_rank;
            columns = tables[i].columns;
        }
    }
    if (!columns)
        return;
    sink_table(sink, name, list_columns(&export, columns));
    if (export.write_rank)
        run_visit(run, write_process, &export);
    else
        record_visit_rows(run_record(run), write_term, &export);
    strings_free(&export.counters);
}

#define TABLE_NAMES                                                                     \
    "regions|sites|messages|receives|sizes|threads|metadata|events|snapshots|timeline|" \
    "timeline_regions|samples|files|allocations|usage"

const char *table_names(void)
{
    return TABLE_NAMES;
}

bool export_tables(struct run *run, FILE *out, bool is_json, const char *table, struct error *error)
{
    /* A record without its profiles still has one table. */
    if (!text_equal(table, "metadata")) {
        run_visit(run, NULL, NULL);
        if (!run_has_ranks(run, error))
            return false;
    }
    struct sink sink;
    if (!sink_open(&sink, out, is_json, error))
        return false;
    strings_t names = text_split(table ? table : is_json ? TABLE_NAMES : "regions", "|");
    FOR_EACH (name, names)
        export_table(run, *name, &sink);
    strings_free(&names);
    sink_close(&sink, run_is_partial(run));
    return true;
}
