/* The snapshots, and what happened on the way to each. */
#include "topics/snapshots/snapshots.h"

#include "support/units.h"
#include "topics/region_rows.h"

enum {
    REGIONS_OF_A_STAGE = 3
};

/* As --snapshot takes it. */
static char *stage_label(const struct stage *stage)
{
    if (stage->is_repeated)
        return text_format("%s#%zu", stage->name, stage->occurrence);
    return text_copy(stage->name ? stage->name : "(the end)");
}

/* Of too many, it is the middle that is cut. */
static bool is_shown(const struct stages *stages, const struct stage *stage, size_t top)
{
    size_t position = (size_t)(stage - stages->stages.items);
    return position < top - top / 2 || stages->stages.count - position <= top / 2;
}

static void print_list(const struct terminal *terminal, const struct overview *overview, size_t top)
{
    const struct stages *stages = stages_of(overview);
    bool knows_mpi = knows_mpi_time(&overview->summary);
    struct text_table table = {.text_columns = 1};
    table_row(&table);
    TABLE_CELLS(&table, "", "ranks", "taken at", "since last", knows_mpi ? "of it in MPI" : NULL,
                "sent");
    FOR_EACH (stage, stages->stages) {
        if (!is_shown(stages, stage, top))
            continue;
        AUTO_FREE char *label = stage_label(stage);
        double ranks = (double)stage->at.ranks;
        table_row(&table);
        TABLE_CELLS(
            &table, label, count_text(ranks).text, seconds_text(spread_mean(&stage->at)).text,
            seconds_text(spread_mean(&stage->elapsed)).text,
            knows_mpi ? share_text(stage->in_mpi.sum, stage->elapsed.sum).text : NULL,
            bytes_text(unless_lacking(overview->summary.lacks, LACKS_SENT, stage->sent) / ranks)
                .text);
    }
    print_heading(terminal, "Snapshots: mean of the ranks that took each");
    table_print(&table, terminal);
    print_cut(terminal, stages->stages.count - LESSER(stages->stages.count, top),
              "middle snapshot");
    print_paragraph(terminal, 2, "--snapshot NAME shows any view as it was then");
}

static void add_stage(struct text_table *table, const struct summary *summary,
                      const struct stage *stage, size_t most, unsigned *marks)
{
    AUTO_FREE char *name = stage_label(stage);
    AUTO_FREE char *heading = text_format("up to %s", name);
    double ranks = (double)stage->at.ranks, outside = stage->thread_time, omitted = 0;
    table_row(table);
    TABLE_CELLS(table, heading, "", seconds_text(stage->thread_time / ranks).text);
    for (size_t i = 0; i < stage->regions.count; i++) {
        const struct stage_region *part = &stage->regions.items[i];
        const struct flat_region *region = &summary->flat.items[part->region];
        outside -= part->exclusive;
        if (i >= most) {
            omitted += part->exclusive;
            continue;
        }
        AUTO_FREE char *label = text_format("  %s", region->name);
        start_marked_row(table, label,
                         marks_of(region, NULL) | (part->untimed > 0 ? MARK_THROTTLED : 0), marks);
        TABLE_CELLS(table, count_text(part->calls / ranks).text,
                    seconds_text(part->exclusive / ranks).text,
                    share_text(part->exclusive, stage->thread_time).text);
    }
    if (stage->regions.count > most) {
        AUTO_FREE char *label = text_format("  %zu more (--top all)", stage->regions.count - most);
        table_row(table);
        TABLE_CELLS(table, label, "", seconds_text(omitted / ranks).text,
                    share_text(omitted, stage->thread_time).text);
    }
    if (outside > 0.001 * stage->thread_time) {
        table_row(table);
        TABLE_CELLS(table, "  (outside all regions)", "", seconds_text(outside / ranks).text,
                    share_text(outside, stage->thread_time).text);
    }
}

void print_snapshots(const struct terminal *terminal, const struct overview *overview, size_t top)
{
    const struct stages *stages = stages_of(overview);
    if (!stages->stages.count) {
        print_heading(terminal, "Snapshots: there were none; perigee_snapshot() takes one");
        return;
    }
    print_list(terminal, overview, top);
    print_heading(terminal, "From one snapshot to the next: exclusive time of a rank%s",
                  threads_clause(&overview->summary));
    struct text_table table = {.text_columns = 1};
    unsigned marks = 0;
    table_row(&table);
    TABLE_CELLS(&table, "", "calls", "mean", "of stage");
    FOR_EACH (stage, stages->stages)
        if (is_shown(stages, stage, top))
            add_stage(&table, &overview->summary, stage, top == SIZE_MAX ? top : REGIONS_OF_A_STAGE,
                      &marks);
    table_print(&table, terminal);
    print_marks(terminal, marks);
    print_cut(terminal, stages->stages.count - LESSER(stages->stages.count, top), "middle stage");
}

json_t *snapshots_json(const struct overview *overview)
{
    json_t *list = json_array();
    FOR_EACH (stage, stages_of(overview)->stages) {
        json_t *regions = json_array();
        FOR_EACH (part, stage->regions)
            json_array_append_new(
                regions, json_pack("{so so sI sI sf}", "name",
                                   json_text(overview->summary.flat.items[part->region].name),
                                   "region", position_json(part->region), "calls",
                                   whole_number(part->calls), "untimed_calls",
                                   whole_number(part->untimed), "exclusive_s", part->exclusive));
        json_array_append_new(
            list,
            json_pack("{so so sI so so so sf so so so}", "name", json_text(stage->name),
                      "occurrence", optional_json(stage->name, (json_int_t)stage->occurrence),
                      "ranks", (json_int_t)stage->at.ranks, "at_s", spread_json(&stage->at),
                      "elapsed_s", spread_json(&stage->elapsed), "in_mpi_s",
                      mpi_spread_json(&overview->summary, &stage->in_mpi), "thread_time_s",
                      stage->thread_time, "bytes_sent",
                      whole_json(unless_lacking(overview->summary.lacks, LACKS_SENT, stage->sent)),
                      "bytes_received",
                      whole_json(
                          unless_lacking(overview->summary.lacks, LACKS_RECEIVED, stage->received)),
                      "regions", regions));
    }
    return list;
}
