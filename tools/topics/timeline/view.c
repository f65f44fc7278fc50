/* How the run changed over time: a row for each interval, and a strip for each top region. */
#include "topics/timeline/timeline.h"

#include "document/bars.h"
#include "support/units.h"
#include "topics/region_rows.h"

#include <inttypes.h>

enum {
    BAR_WIDTH = 20,
    MOST_STRIPS = 8,
    BESIDE_A_STRIP = 36 /* the cells that a name and a share need */
};

static void add_cell(struct text_table *table, const struct terminal *terminal,
                     const struct timeline_cell *cell, bool knows_mpi, bool shows_ranks)
{
    AUTO_FREE char *bar = bar_text(terminal, cell->in_mpi / cell->rank_time, BAR_WIDTH);
    table_row(table);
    table_cell(table, seconds_text(cell->from).text);
    if (cell->rank_time == 0) {
        table_cell(table, "-");
        return;
    }
    if (knows_mpi)
        TABLE_CELLS(table, share_text(cell->in_mpi, cell->rank_time).text,
                    terminal->width >= 80 ? bar : "",
                    bytes_text(cell->sent / (cell->to - cell->from)).text);
    if (cell->resident.ranks)
        TABLE_CELLS(table, bytes_text(spread_mean(&cell->resident)).text,
                    bytes_text(cell->resident.max).text);
    else
        TABLE_CELLS(table, "-", "-");
    if (shows_ranks)
        table_cell(table, count_text((double)cell->mpi_share.ranks).text);
}

static void print_cells(const struct terminal *terminal, const struct overview *overview)
{
    const struct timeline *timeline = timeline_of(overview);
    bool knows_mpi = knows_mpi_time(&overview->summary), shows_ranks = false, has_gaps = false;
    FOR_EACH (cell, timeline->cells) {
        shows_ranks |= (size_t)cell->mpi_share.ranks < timeline->ranks.count;
        has_gaps |= !cell->resident.ranks;
    }
    struct text_table table = {0};
    table_row(&table);
    table_cell(&table, "from");
    if (knows_mpi)
        TABLE_CELLS(&table, "in MPI", "", "sent/s");
    TABLE_CELLS(&table, "resident", "max", shows_ranks ? "ranks" : NULL);
    FOR_EACH (cell, timeline->cells)
        add_cell(&table, terminal, cell, knows_mpi, shows_ranks);
    table_print(&table, terminal);
    if (knows_mpi)
        print_paragraph(terminal, 2,
                        "in MPI: of the first threads' time in the interval; sent: by all ranks");
    print_paragraph(terminal, 2, "resident: memory of the mean rank, and of the largest%s",
                    has_gaps ? "; - is not measured" : "");
}

static char *strip_text(const struct terminal *terminal, const struct timeline *timeline,
                        const struct timeline_region *region)
{
    size_t count = timeline->cells.count, room = terminal->width - BESIDE_A_STRIP;
    /* Each character has the cells that fall to it, of which there may be several. */
    size_t width = count <= room ? count * LESSER(room / count, 4) : room;
    struct buffer strip = {0};
    buffer_add_char(&strip, '|');
    for (size_t i = 0; i < width; i++) {
        double time = 0, whole = 0;
        size_t cell = i * count / width;
        do {
            time += region->exclusive[cell];
            whole += timeline->cells.items[cell].rank_time;
        } while (++cell < (i + 1) * count / width);
        buffer_add(&strip, level_text(terminal, time / whole));
    }
    buffer_add_char(&strip, '|');
    return buffer_take(&strip);
}

static void print_strips(const struct terminal *terminal, const struct overview *overview,
                         size_t most)
{
    const struct timeline *timeline = timeline_of(overview);
    const struct summary *summary = &overview->summary;
    double whole = 0, omitted = 0;
    FOR_EACH (cell, timeline->cells)
        whole += cell->rank_time;
    print_heading(terminal,
                  "Top regions over time: exclusive share of each interval, where %s is all of it",
                  level_text(terminal, 1));
    AUTO_FREE char *axis = text_format(
        "0 to %s", seconds_text(timeline->cells.items[timeline->cells.count - 1].to).text);
    struct text_table table = {.text_columns = 1};
    unsigned marks = 0;
    table_row(&table);
    TABLE_CELLS(&table, "", axis, "of run");
    for (size_t i = 0; i < timeline->regions.count; i++) {
        const struct timeline_region *region = &timeline->regions.items[i];
        if (i >= most) {
            omitted += region->total;
            continue;
        }
        size_t number = summary_find(summary, region->name, region->is_mpi);
        const struct flat_region *flat = number == NO_REGION ? NULL : &summary->flat.items[number];
        AUTO_FREE char *strip = strip_text(terminal, timeline, region);
        start_marked_row(&table, region->name, flat ? marks_of(flat, &flat->totals) : 0, &marks);
        TABLE_CELLS(&table, strip, share_text(region->total, whole).text);
    }
    table_print(&table, terminal);
    print_marks(terminal, marks);
    print_paragraph(terminal, 2,
                    "these are lower bounds: a rank keeps only the top few of each interval");
    print_omitted(terminal, timeline->regions.count - LESSER(timeline->regions.count, most),
                  "region", omitted, whole);
}

void print_timeline(const struct terminal *terminal, const struct overview *overview, size_t top)
{
    const struct timeline *timeline = timeline_of(overview);
    if (!timeline->cells.count) {
        print_heading(terminal, "Timeline: not measured");
        print_paragraph(terminal, 2, "%s",
                        overview->request.selection.thread > 0
                            ? "only a rank's first thread has one"
                            : "a run has none if it lasts under about 0.2 s, with "
                              "PERIGEE_TIMELINE=off, or without the helper thread");
        return;
    }
    print_heading(
        terminal, "Timeline: %s of %s, over %s",
        plural_text((int64_t)timeline->cells.count, "interval").text,
        seconds_text(timeline->cells.count > 1 ? timeline->step : timeline->cells.items->to).text,
        plural_text((int64_t)timeline->ranks.count, "rank").text);
    print_cells(terminal, overview);
    int64_t lacking = overview->summary.whole.ranks - (int64_t)timeline->ranks.count;
    if (lacking)
        print_paragraph(terminal, 2, "not counted: %s without a timeline",
                        plural_text(lacking, "rank").text);
    if (overview->request.selection.compensates)
        print_paragraph(terminal, 2, "the timeline follows the clock, and is not compensated");
    if (timeline->regions.count)
        print_strips(terminal, overview, top == SIZE_MAX ? top : LESSER(top, MOST_STRIPS));
}

static json_t *series_json(const double *values, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_measure(values[i]));
    return list;
}

json_t *timeline_json(const struct overview *overview)
{
    const struct timeline *timeline = timeline_of(overview);
    if (!timeline->cells.count)
        return json_null();
    json_t *intervals = json_array(), *regions = json_array();
    FOR_EACH (cell, timeline->cells)
        json_array_append_new(
            intervals,
            json_pack("{sf sf sI sf so so so so so so}", "from_s", cell->from, "to_s", cell->to,
                      "ranks", (json_int_t)cell->mpi_share.ranks, "rank_time_s", cell->rank_time,
                      "in_mpi_s", mpi_json(&overview->summary, cell->in_mpi), "mpi_share",
                      mpi_spread_json(&overview->summary, &cell->mpi_share), "mpi_calls",
                      mpi_json(&overview->summary, cell->mpi_calls), "bytes_sent",
                      mpi_json(&overview->summary, cell->sent), "bytes_received",
                      mpi_json(&overview->summary, cell->received), "resident_bytes",
                      spread_json(&cell->resident)));
    FOR_EACH (region, timeline->regions)
        json_array_append_new(
            regions,
            json_pack("{so so so so}", "name", json_text(region->name), "region",
                      position_json(summary_find(&overview->summary, region->name, region->is_mpi)),
                      "exclusive_s", series_json(region->exclusive, timeline->cells.count), "calls",
                      series_json(region->calls, timeline->cells.count)));
    return json_pack("{sI so so}", "ranks", (json_int_t)timeline->ranks.count, "intervals",
                     intervals, "regions", regions);
}
