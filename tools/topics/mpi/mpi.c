#include "topics/mpi/mpi.h"

#include "analysis/tables.h"
#include "topics/region_rows.h"

/* ---- JSON ---- */

enum {
    MATRIX_MOST_ROWS = 256
};

static json_t *sites_json(const struct site_sums *sums, uint64_t lacks)
{
    json_t *list = json_array();
    FOR_EACH (site, sums->sites)
        json_array_append_new(
            list,
            json_pack("{so so so so sI so sI so so so}", "name", json_text(site->name), "function",
                      json_text(site->function), "file", json_text(*site->file ? site->file : NULL),
                      "line", site->line ? json_integer(site->line) : json_null(), "ranks",
                      (json_int_t)site->time.spread.ranks, "calls",
                      whole_json(unless_lacking(lacks, LACKS_CALLS, (double)site->calls)),
                      "untimed_calls", whole_number((double)site->untimed), "time_s",
                      spread_json(&site->time.spread), "bytes_sent",
                      whole_json(unless_lacking(lacks, LACKS_SENT, (double)site->sent)),
                      "bytes_received",
                      whole_json(unless_lacking(lacks, LACKS_RECEIVED, (double)site->received))));
    return list;
}

static json_t *sizes_json(const struct traffic *traffic)
{
    json_t *list = json_array();
    for (uint64_t size_class = 0; size_class < SIZE_CLASSES; size_class++) {
        const struct size_sum *sum = &traffic->sizes[size_class];
        if (sum->messages > 0)
            json_array_append_new(list, json_pack("{sI sI sI sf}", "from_bytes",
                                                  (json_int_t)size_class_least(size_class),
                                                  "messages", whole_number(sum->messages), "bytes",
                                                  whole_number(sum->bytes), "time_s", sum->time));
    }
    return list;
}

static json_t *matrix_json(const struct traffic *traffic, int64_t ranks)
{
    int64_t bin = GREATER((ranks + MATRIX_MOST_ROWS - 1) / MATRIX_MOST_ROWS, 1);
    int64_t rows = (ranks + bin - 1) / bin;
    AUTO_FREE struct size_sum *grid = allocate((size_t)(rows * rows + 1), sizeof *grid);
    size_t placed = 0;
    FOR_EACH (pair, traffic->pairs) {
        if (pair->peer < 0 || pair->peer >= ranks || pair->rank < 0 || pair->rank >= ranks)
            continue;
        struct size_sum *cell = &grid[pair->rank / bin * rows + pair->peer / bin];
        cell->messages += (double)pair->messages;
        cell->bytes += (double)pair->bytes;
        placed++;
    }
    json_t *cells = json_array();
    double placed_bytes = 0;
    for (int64_t i = 0; i < rows * rows; i++) {
        json_int_t from = i / rows * bin, to = i % rows * bin;
        placed_bytes += grid[i].bytes;
        if (grid[i].messages > 0)
            json_array_append_new(cells,
                                  json_pack("[IIII]", from, to, whole_number(grid[i].messages),
                                            whole_number(grid[i].bytes)));
    }
    return json_pack("{sI so sI sI}", "ranks_per_bin", (json_int_t)bin, "cells", cells,
                     "pairs_left_out", (json_int_t)(traffic->pair_count - placed), "bytes_left_out",
                     whole_number(fmax(traffic->pair_bytes - placed_bytes, 0)));
}

static json_t *traffic_json(const struct overview *overview)
{
    if (!overview->summary.has_mpi)
        return json_null();
    const struct traffic *traffic = traffic_of(overview);
    const uint64_t lacks = overview->summary.lacks;
    bool has_messages = selection_has_messages(&overview->request.selection);
    return json_pack(
        "{so so so}", "sites", sites_json(&traffic->sites, lacks), "sizes",
        has_messages && !(lacks & LACKS_DETAILS) ? sizes_json(traffic) : json_null(), "matrix",
        has_messages && !(lacks & LACKS_PEERS) ? matrix_json(traffic, overview->run->ranks)
                                               : json_null());
}

/* ---- The exported tables ---- */

static void write_sites(const struct export *export, const struct profile *profile,
                        const struct member *member)
{
    struct site_sums sums = {0};
    site_sums_add(&sums, &export->run->sites, profile);
    site_sums_finish(&sums);
    FOR_EACH (site, sums.sites)
        EXPORT_ROW(export, COUNT_CELL(member->rank), TEXT_CELL(site->name),
                   TEXT_CELL(site->function), *site->file ? TEXT_CELL(site->file) : NO_CELL,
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

static void write_peers(const struct export *export, const struct profile *profile,
                        bool wants_sends)
{
    ARRAY(struct profile_peer) peers = {0};
    FOR_EACH (peer, profile->peers)
        if (wants_sends ? peer->sends : peer->receives)
            *ARRAY_ADD(peers) = *peer;
    ARRAY_SORT(peers, compare_peers);
    FOR_EACH (peer, peers) {
        AUTO_FREE char *label = peer_text(peer->peer);
        EXPORT_ROW(export, COUNT_CELL(profile->process.rank),
                   peer->peer >= 0 ? COUNT_CELL(peer->peer) : TEXT_CELL(label),
                   COUNT_CELL(wants_sends ? peer->sends : peer->receives),
                   COUNT_CELL(wants_sends ? peer->sent : peer->received));
    }
    ARRAY_FREE(peers);
}

static void write_messages(const struct export *export, const struct profile *profile,
                           const struct member *member)
{
    (void)member;
    write_peers(export, profile, true);
}

static void write_receives(const struct export *export, const struct profile *profile,
                           const struct member *member)
{
    (void)member;
    write_peers(export, profile, false);
}

static void write_sizes(const struct export *export, const struct profile *profile,
                        const struct member *member)
{
    FOR_EACH (size, profile->sizes)
        EXPORT_ROW(
            export, COUNT_CELL(member->rank), TEXT_CELL(profile->regions.items[size->region].name),
            COUNT_CELL(size_class_least(size->size_class)),
            COUNT_CELL(size_class_greatest(size->size_class)), COUNT_CELL(size->messages),
            COUNT_CELL(size->bytes), SECONDS_CELL(profile_seconds(&profile->process, size->ticks)));
}

const struct topic mpi_topic = {
    .name = "mpi",
    .state_size = sizeof(struct traffic),
    .add = traffic_add,
    .finish = traffic_finish,
    .release = traffic_free,
    .checks = CHECKS({check_communication, STAGE_SYMPTOM,
                      "small_messages collectives polling point_to_point mpi_io other_mpi"}),
    .tables = EXPORT_TABLES({"sites",
                             "rank,name,function,file,line,calls,time_s,bytes_sent,bytes_received",
                             .write_rank = write_sites},
                            {"messages", "rank,peer,messages,bytes", .write_rank = write_messages},
                            {"receives", "rank,peer,messages,bytes", .write_rank = write_receives},
                            {"sizes", "rank,name,least_bytes,greatest_bytes,messages,bytes,time_s",
                             .write_rank = write_sizes}),
    .print = print_mpi,
    .json = JSON_MEMBERS({"mpi", .value = traffic_json}),
};
