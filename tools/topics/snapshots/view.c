/* The snapshots, and what happened on the way to each. */
#include "topics/snapshots/snapshots.h"

#include "topics/region_rows.h"

enum {
    REGIONS_OF_A_STAGE = 3
};

/* As --snapshot takes it. */
static void show_name(struct doc_row *row, const struct stage *stage)
{
    if (stage->is_repeated)
        show_text(row, "", "%s#%zu", stage->name, stage->occurrence);
    else
        show_text(row, "", "%s", stage->name ? stage->name : "(the end)");
}

static void fill_snapshot(struct doc_row *row, const void *context)
{
    const struct summary *summary = context;
    const struct stage *stage = row->subject;
    const double ranks = (double)stage->at.ranks;
    show_name(row, stage);
    show_number(row, "ranks", UNIT_COUNT, ranks);
    show_number(row, "taken at", UNIT_SECONDS, spread_mean(&stage->at));
    show_number(row, "since last", UNIT_SECONDS, spread_mean(&stage->elapsed));
    if (knows_mpi_time(summary))
        show_share(row, "of it in MPI", stage->in_mpi.sum, stage->elapsed.sum);
    show_number(row, "sent", UNIT_BYTES,
                unless_lacking(summary->lacks, LACKS_SENT, stage->sent) / ranks);
}

static void show_time(struct doc_row *row, const struct stage *stage, double time)
{
    show_number(row, "mean", UNIT_SECONDS, time / (double)stage->at.ranks);
    show_share(row, "of stage", time, stage->thread_time);
}

static void add_regions(struct doc_table *table, const struct summary *summary,
                        const struct stage *stage)
{
    table->adds_up = true;
    show_at_most(table, REGIONS_OF_A_STAGE);
    double outside = stage->thread_time;
    FOR_EACH (part, stage->regions) {
        const struct flat_region *region = &summary->flat.items[part->region];
        struct doc_row *row = doc_row(table);
        row->marks = marks_of(region, NULL) | (part->untimed > 0 ? MARK_THROTTLED : 0);
        put_text(row, "name", "", region->name);
        show_number(row, "calls", UNIT_COUNT, part->calls / (double)stage->at.ranks);
        show_time(row, stage, part->exclusive);
        put_count(row, "region", (double)part->region);
        put_count(row, "calls", part->calls);
        put_count(row, "untimed_calls", part->untimed);
        put_measure(row, "exclusive_s", part->exclusive);
        outside -= part->exclusive;
    }
    if (outside > 0.001 * stage->thread_time) {
        struct doc_row *row = doc_row(table);
        row->is_remainder = true;
        show_text(row, "", "(outside all regions)");
        show_time(row, stage, outside);
    }
}

static void fill_stage(struct doc_row *row, const void *context)
{
    const struct summary *summary = context;
    const struct stage *stage = row->subject;
    show_name(row, stage);
    show_number(row, "mean", UNIT_SECONDS, stage->thread_time / (double)stage->at.ranks);
    put_text(row, "name", NULL, stage->name);
    put_data(row, "occurrence", optional_json(stage->name, (json_int_t)stage->occurrence));
    put_count(row, "ranks", (double)stage->at.ranks);
    put_data(row, "at_s", spread_json(&stage->at));
    put_data(row, "elapsed_s", spread_json(&stage->elapsed));
    put_data(row, "in_mpi_s", mpi_spread_json(summary, &stage->in_mpi));
    put_measure(row, "thread_time_s", stage->thread_time);
    put_count(row, "bytes_sent", unless_lacking(summary->lacks, LACKS_SENT, stage->sent));
    put_count(row, "bytes_received",
              unless_lacking(summary->lacks, LACKS_RECEIVED, stage->received));
    add_regions(put_rows(row, "regions", "region"), summary, stage);
}

static void add_stages(struct doc_table *table, const struct overview *overview,
                       void (*fill)(struct doc_row *, const void *))
{
    table->fill = fill;
    table->context = &overview->summary;
    table->rule = CUT_MIDDLE;
    FOR_EACH (stage, stages_of(overview)->stages)
        doc_row_for(table, stage, 0);
}

void describe_snapshots(const void *state, const struct overview *overview,
                        struct document *document)
{
    if (!((const struct stages *)state)->stages.count) {
        doc_table(document, "snapshot", "Snapshots: there were none; perigee_snapshot() takes one")
            ->key = "snapshots";
        return;
    }
    add_stages(
        doc_table(document, "middle snapshot", "Snapshots: mean of the ranks that took each"),
        overview, fill_snapshot);
    doc_note(document, "--snapshot NAME shows any view as it was then");
    struct doc_table *table = doc_table(document, "middle stage",
                                        "From one snapshot to the next: exclusive time of a rank%s",
                                        threads_clause(&overview->summary));
    table->key = "snapshots";
    table->prefix = "up to ";
    table->legend = region_legend;
    add_stages(table, overview, fill_stage);
}
