/* The MPI view: functions, call sites, message sizes, and who talks to whom. */
#include "topics/mpi/mpi.h"

#include "support/units.h"
#include "topics/region_rows.h"

#include <inttypes.h>
#include <math.h>

static double all_mpi_time(const struct summary *summary)
{
    double time = 0;
    FOR_EACH (region, summary->flat)
        time += region->is_mpi ? region->totals.inclusive.spread.sum : 0;
    return time;
}

static void print_functions(const struct terminal *terminal, const struct summary *summary,
                            size_t top)
{
    print_heading(terminal, "MPI functions: time of a rank that called it; calls and bytes of all");
    AUTO_FREE const struct flat_region **sorted = regions_by_time(summary);
    struct text_table table = {.text_columns = 1};
    table_row(&table);
    TABLE_CELLS(&table, "", "calls", "mean", "max", "of MPI", "sent", "received");
    size_t count = 0;
    unsigned marks = 0;
    double omitted = 0, whole = all_mpi_time(summary);
    for (size_t i = 0; i < summary->flat.count; i++) {
        const struct region_totals *totals = &sorted[i]->totals;
        const struct spread *time = &totals->inclusive.spread;
        if (!sorted[i]->is_mpi)
            continue;
        if (++count > top) {
            omitted += time->sum;
            continue;
        }
        start_marked_row(&table, sorted[i]->name, marks_of(sorted[i], totals), &marks);
        TABLE_CELLS(&table, count_text(totals->calls.spread.sum).text,
                    seconds_text(spread_mean(time)).text, seconds_text(time->max).text,
                    share_text(time->sum, whole).text, bytes_text(totals->sent).text,
                    bytes_text(totals->received).text);
    }
    table_print(&table, terminal);
    print_marks(terminal, marks);
    if (summary->lacks_mpi_calls)
        print_paragraph(terminal, 2, "shares of MPI are of the calls that were timed");
    print_omitted(terminal, count - LESSER(count, top), "function", omitted, whole);
}

static void print_sites(const struct terminal *terminal, const struct site_sums *sums,
                        uint64_t lacks, double whole, size_t top)
{
    print_heading(terminal, "Call sites: time of a rank that called from there; calls of all");
    struct text_table table = {.text_columns = 2, .wraps = true};
    table_row(&table);
    TABLE_CELLS(&table, "", "called from", "calls", "mean", "of MPI");
    double omitted = 0;
    unsigned marks = 0;
    for (size_t i = 0; i < sums->sites.count; i++) {
        const struct site_sum *site = &sums->sites.items[i];
        if (i >= top) {
            omitted += site->time.spread.sum;
            continue;
        }
        AUTO_FREE char *function = brief_function_name(site->function);
        AUTO_FREE char *place = site->line ? text_format("%s (%s:%" PRId64 ")", function,
                                                         base_name(site->file), site->line)
                                           : text_copy(function);
        start_marked_row(&table, site->name, site->untimed ? MARK_THROTTLED : 0, &marks);
        TABLE_CELLS(&table, place,
                    count_text(unless_lacking(lacks, LACKS_CALLS, (double)site->calls)).text,
                    seconds_text(spread_mean(&site->time.spread)).text,
                    share_text(site->time.spread.sum, whole).text);
    }
    table_print(&table, terminal);
    print_marks(terminal, marks);
    print_omitted(terminal, sums->sites.count - LESSER(sums->sites.count, top), "site", omitted,
                  whole);
}

/* A power of two, exactly. */
static char *bound_text(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; bytes >= 1024; unit++)
        bytes /= 1024;
    return text_format("%" PRIu64 " %s", bytes, units[unit]);
}

static void print_sizes(const struct terminal *terminal, const struct traffic *traffic,
                        double whole)
{
    struct text_table table = {.text_columns = 1};
    for (uint64_t size_class = 0; size_class < SIZE_CLASSES; size_class++) {
        const struct size_sum *sum = &traffic->sizes[size_class];
        if (sum->messages == 0)
            continue;
        AUTO_FREE char *least = bound_text(size_class_least(size_class));
        if (!table.rows.count) {
            table_row(&table);
            TABLE_CELLS(&table, "from", "messages", "bytes", "time", "of MPI");
        }
        table_row(&table);
        TABLE_CELLS(&table, least, count_text(sum->messages).text, bytes_text(sum->bytes).text,
                    seconds_text(sum->time).text, share_text(sum->time, whole).text);
    }
    print_heading(terminal, "Message sizes: all ranks, each send, receive and collective once");
    if (table.rows.count)
        table_print(&table, terminal);
    else
        print_paragraph(terminal, 2, "there were none");
}

static void print_pairs(const struct terminal *terminal, const struct traffic *traffic)
{
    print_heading(terminal, "Who talks to whom: point-to-point sends");
    if (traffic->pair_count == 0) {
        print_paragraph(terminal, 2, "there were none");
        return;
    }
    struct text_table table = {.text_columns = 1};
    table_row(&table);
    TABLE_CELLS(&table, "", "messages", "bytes", "of all bytes");
    double shown = 0;
    FOR_EACH (pair, traffic->pairs) {
        AUTO_FREE char *peer = peer_text(pair->peer);
        AUTO_FREE char *label = text_format("rank %" PRId64 " to %s", pair->rank, peer);
        table_row(&table);
        TABLE_CELLS(&table, label, count_text((double)pair->messages).text,
                    bytes_text((double)pair->bytes).text,
                    share_text((double)pair->bytes, traffic->pair_bytes).text);
        shown += (double)pair->bytes;
    }
    table_print(&table, terminal);
    print_omitted(terminal, traffic->pair_count - traffic->pairs.count, "pair",
                  fmax(traffic->pair_bytes - shown, 0), traffic->pair_bytes);
    const struct spread *peers = &traffic->peers_per_rank;
    print_paragraph(terminal, 2, "peers of a rank: mean %s, min %.0f, max %.0f (rank %" PRId64 ")",
                    count_text(spread_mean(peers)).text, peers->min, peers->max, peers->max_rank);
}

static bool names_a_site(const struct site_sums *sums)
{
    FOR_EACH (site, sums->sites)
        if (!text_equal(site->function, "(unknown)"))
            return true;
    return false;
}

void print_mpi(const struct terminal *terminal, const struct overview *overview, size_t top)
{
    if (!overview->summary.has_mpi)
        return;
    double whole = all_mpi_time(&overview->summary);
    print_functions(terminal, &overview->summary, top);
    const uint64_t lacks = overview->summary.lacks;
    if (!lacks || names_a_site(&traffic_of(overview)->sites))
        print_sites(terminal, &traffic_of(overview)->sites, lacks, whole, top);
    if (!selection_has_messages(&overview->request.selection)) {
        print_heading(terminal,
                      "Message sizes and peers: not measured for a snapshot or a single thread");
        return;
    }
    if (!(lacks & LACKS_DETAILS))
        print_sizes(terminal, traffic_of(overview), whole);
    if (!(lacks & LACKS_PEERS))
        print_pairs(terminal, traffic_of(overview));
}
