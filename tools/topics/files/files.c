/* The section on files, and the exported table. */
#include "topics/files/files.h"

#include "support/files.h"

enum {
    MOST_SHOWN = 2000
};

/* A share of a run's time under which its files stay off the first screen. */
#define WORTH_THE_BRIEF 0.01

// clang-format off
#define SUM_COLUMNS                                                                       \
    {"time", UNIT_SECONDS}, {"read", UNIT_BYTES}, {"written", UNIT_BYTES},                \
    {"reads", UNIT_COUNT}, {"writes", UNIT_COUNT}, {"metadata", UNIT_COUNT}
// clang-format on

static void add_row(struct section_table *table, const char *name, const struct io_sum *sum)
{
    add_text_cell(table, name);
    ADD_NUMBERS(table, sum->time, sum->bytes[FILE_READ], sum->bytes[FILE_WRITE],
                sum->accesses[FILE_READ], sum->accesses[FILE_WRITE], sum->metadata_calls);
}

static void describe_files(const struct files *files, const struct overview *overview,
                           struct section *section)
{
    static const struct section_column columns[] = {
        {"file", UNIT_TEXT}, SUM_COLUMNS, {"ranks", UNIT_COUNT}};
    const char *directory = run_term(overview->run, "run.directory");
    struct section_table *table =
        SECTION_TABLE(section, "file", columns, "Files: sums over ranks and threads");
    double time = 0;
    FOR_EACH (file, files->files.rows) {
        time += file->time;
        if (file - files->files.rows.items >= MOST_SHOWN)
            continue;
        add_row(table, path_from(directory, file->name), file);
        ADD_NUMBERS(table, file->ranks);
    }
    table->is_in_brief =
        time >= WORTH_THE_BRIEF * overview->summary.whole.max * (double)files->ranks.count;
    add_section_note(section, "Reads, writes and bytes are those that reached the kernel, past any "
                              "buffer. Metadata counts calls such as open, close and stat.");
    FOR_EACH (file, files->files.rows)
        if (text_equal(file->name, OTHER_FILES))
            add_section_note(section, "%s is all the files past the limit on names.", OTHER_FILES);
    if (files->files.rows.count > MOST_SHOWN)
        add_section_note(section, "Of %zu files, these took longest; export --table files has all.",
                         files->files.rows.count);
    if (overview->request.selection.snapshot)
        add_section_note(section,
                         "A snapshot has no figures for files: these are to the end of the "
                         "run, for the calls that had been seen by then.");
}

static void describe_regions(const struct files *files, struct section *section)
{
    static const struct section_column columns[] = {{"region", UNIT_TEXT}, SUM_COLUMNS};
    const struct io_sum *first = files->regions.rows.items;
    if (files->regions.rows.count == 1 && text_equal(first->name, OUTSIDE_REGIONS))
        return;
    struct section_table *table =
        SECTION_TABLE(section, "region", columns, "File I/O by the region that made the call");
    FOR_EACH (region, files->regions.rows)
        add_row(table, region->name, region);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct io_rank *a = *(struct io_rank *const *)left, *b = *(struct io_rank *const *)right;
    return a->all.time != b->all.time ? ORDER_OF(b->all.time, a->all.time)
                                      : ORDER_OF(a->rank, b->rank);
}

static void describe_ranks(const struct files *files, struct section *section)
{
    static const struct section_column columns[] = {{"rank", UNIT_TEXT}, SUM_COLUMNS};
    if (files->ranks.count < 2)
        return;
    ARRAY(const struct io_rank *) sorted = {0};
    FOR_EACH (rank, files->ranks)
        *ARRAY_ADD(sorted) = rank;
    ARRAY_SORT(sorted, compare_ranks);
    struct section_table *table = SECTION_TABLE(section, "rank", columns, "File I/O by rank");
    FOR_EACH (rank, sorted) {
        AUTO_FREE char *label = text_format("%d", (int)(*rank)->rank);
        add_row(table, label, &(*rank)->all);
    }
    ARRAY_FREE(sorted);
}

static void describe_sizes(const struct files *files, struct section *section)
{
    static const struct section_column columns[] = {
        {"size", UNIT_TEXT}, {"reads", UNIT_COUNT}, {"writes", UNIT_COUNT}};
#define X(name, label) label,
    static const char *const labels[] = {ACCESS_CLASSES(X)};
#undef X
    struct section_table *table = NULL;
    for (size_t i = 0; i < ACCESS_CLASS_COUNT; i++) {
        if (files->accesses[i][FILE_READ] + files->accesses[i][FILE_WRITE] == 0)
            continue;
        table =
            table ? table : SECTION_TABLE(section, "size", columns, "Sizes of reads and writes");
        add_text_cell(table, labels[i]);
        add_number_cells(table, files->accesses[i], 2);
    }
}

static void describe_mpi_io(const struct files *files, struct section *section)
{
    static const struct section_column columns[] = {
        {"function", UNIT_TEXT}, {"time", UNIT_SECONDS}, {"read", UNIT_BYTES},
        {"written", UNIT_BYTES}, {"calls", UNIT_COUNT},  {"ranks", UNIT_COUNT}};
    struct section_table *table =
        SECTION_TABLE(section, "function", columns, "MPI-IO: sums over ranks and threads");
    FOR_EACH (sum, files->mpi_functions.rows) {
        add_text_cell(table, sum->name);
        ADD_NUMBERS(table, sum->time, sum->bytes[FILE_READ], sum->bytes[FILE_WRITE], sum->calls[0],
                    sum->ranks);
    }
    if (files->is_measured)
        add_section_note(section,
                         "MPI-IO is in no other table here, nor is what it does underneath.");
}

/* The setting does not tell, since it does nothing without the library. */
static bool had_wrapper(struct run *run)
{
    FOR_EACH (term, run_record(run)->terms)
        if (text_starts_with(term->key, "run.library[") &&
            text_starts_with(base_name(term->value), "libperigee-io.so"))
            return true;
    return false;
}

static void describe(const void *state, const struct overview *overview, struct section *section)
{
    const struct files *files = state;
    if (files->files.rows.count) {
        describe_files(files, overview, section);
        describe_regions(files, section);
        describe_ranks(files, section);
        describe_sizes(files, section);
    } else if (files->is_measured || had_wrapper(overview->run)) {
        add_section_note(section, "No POSIX or stdio call on a file was seen.");
    } else {
        add_section_note(section, "Not measured: POSIX and stdio calls need perigee run --io, or a "
                                  "preload of libperigee-io.so.");
    }
    if (files->mpi_functions.rows.count)
        describe_mpi_io(files, section);
}

static void export_rank(const struct export *export, const struct profile *profile,
                        const struct member *member)
{
    AUTO_FREE struct io_sum *sums = allocate(profile->files.count, sizeof *sums);
    FOR_EACH (use, profile->file_uses) {
        sums[use->file].name = profile->files.items[use->file].path;
        io_sum_add(&sums[use->file], profile, use);
    }
    for (const struct io_sum *sum = sums; sum < sums + profile->files.count; sum++) {
        if (!sum->name)
            continue;
        const struct cell cells[] = {COUNT_CELL(member->rank),
                                     TEXT_CELL(sum->name),
                                     COUNT_CELL(sum->opens),
                                     COUNT_CELL(sum->accesses[FILE_READ]),
                                     COUNT_CELL(sum->accesses[FILE_WRITE]),
                                     COUNT_CELL(sum->bytes[FILE_READ]),
                                     COUNT_CELL(sum->bytes[FILE_WRITE]),
                                     SECONDS_CELL(sum->time),
                                     COUNT_CELL(sum->calls[FILE_READ]),
                                     COUNT_CELL(sum->calls[FILE_WRITE]),
                                     COUNT_CELL(sum->calls[FILE_SEEK]),
                                     COUNT_CELL(sum->calls[FILE_SYNC]),
                                     COUNT_CELL(sum->metadata_calls),
                                     COUNT_CELL(sum->failures),
                                     COUNT_CELL(sum->small_writes),
                                     SECONDS_CELL(sum->metadata_time)};
        sink_row(export->sink, cells);
    }
}

static void declare_figures(const void *state, const struct overview *overview,
                            struct figures *figures)
{
    const struct files *files = state;
    const double none = files->is_measured || had_wrapper(overview->run) ? 0 : NAN;
    double read = none, written = none, longest = none;
    FOR_EACH (rank, files->ranks) {
        read += rank->all.bytes[FILE_READ];
        written += rank->all.bytes[FILE_WRITE];
        longest = rank->all.time > longest ? rank->all.time : longest;
    }
    add_figure(figures, "file_read_bytes", IN_BYTES, read, LESS_IS_BETTER);
    add_figure(figures, "file_written_bytes", IN_BYTES, written, LESS_IS_BETTER);
    add_figure(figures, "file_io_s", IN_SECONDS, longest, LESS_IS_BETTER);
}

const struct topic files_topic = {
    .name = "files",
    .title = "Files",
    .state_size = sizeof(struct files),
    .add = files_add,
    .finish = files_finish,
    .checks = CHECKS({files_judge, STAGE_CAUSE, "small_writes metadata_storm lone_writer"}),
    .figures = declare_figures,
    .describe = describe,
    .release = files_release,
    .tables =
        EXPORT_TABLES({"files",
                       "rank,path,opens,reads,writes,bytes_read,bytes_written,time_s,read_calls,"
                       "write_calls,seeks,syncs,metadata_calls,failures,small_writes,metadata_s",
                       .write_rank = export_rank}),
};
