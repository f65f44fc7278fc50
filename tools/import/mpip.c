/* mpiP's report: a header of "@ key : value" lines, then tables under "@--- title ---". */
#include "import/fields.h"
#include "import/importer.h"
#include "support/index.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

struct site {
    char *function, *file;
    uint64_t line;
};

struct report {
    struct import *import;
    struct line_reader lines;
    struct error *error;
    const struct section *section; /* NULL in one that is not read */
    ARRAY(struct site) sites;
    struct index site_ids;
    uint64_t ranks;
    double start; /* 0 if it is unknown */
    bool has_mpi_time, has_calls, has_ended;
};

struct section {
    const char *title, *first_heading, *columns;
    bool (*read_row)(struct report *report, char *row); /* false if it lacks those columns */
};

static bool is_sum_over_ranks(char *row)
{
    return *fields_rest(row) == '*';
}

static bool read_task(struct report *report, char *row)
{
    uint64_t rank;
    double whole_s, mpi_s;
    if (is_sum_over_ranks(row))
        return true;
    if (!field_count(&row, &rank) || rank != report->ranks || !field_number(&row, &whole_s) ||
        !field_number(&row, &mpi_s))
        return false;
    report->ranks++;
    report->has_mpi_time |= mpi_s > 0;
    import_seconds(report->import, import_root(report->import, (int64_t)rank, 0), whole_s,
                   INCLUSIVE);
    if (report->start > 0)
        import_start_time(report->import, (int64_t)rank, report->start);
    return true;
}

/* A site that mpiP could not resolve has an address in place of its file and line. */
static bool read_site(struct report *report, char *row)
{
    uint64_t id, level, line = 0;
    if (!field_count(&row, &id) || !field_count(&row, &level))
        return false;
    if (level > 0)
        return true;
    const char *place = field_word(&row);
    bool has_line = field_count(&row, &line);
    char *function = fields_rest(row), *call = function + strlen(function);
    while (call > function && !strchr(" \t", call[-1]))
        call--;
    *call = '\0';
    function = text_trim(function);

    struct site *site = INDEXED(report->sites, report->site_ids, id);
    if (!*function || site->function || line > INT32_MAX)
        return false;
    site->function =
        bounded_name(!has_line && text_equal(function, "[unknown]") ? place : function);
    site->file = has_line ? bounded_name(place) : NULL;
    site->line = line;
    return true;
}

/* What the tables of times and of sizes have in common. */
struct statistics {
    bool is_sum;
    size_t node;
    uint64_t calls;
    double max, mean, min;
    double next; /* a share of the time, or the sum of the sizes */
};

static bool read_statistics(struct report *report, char *row, struct statistics *read)
{
    AUTO_FREE char *name = text_format("MPI_%s", field_word(&row));
    uint64_t id, rank;
    if (!field_count(&row, &id))
        return false;
    read->is_sum = is_sum_over_ranks(row);
    if (read->is_sum)
        return true;
    if (!field_count(&row, &rank) || !field_count(&row, &read->calls) ||
        !field_number(&row, &read->max) || !field_number(&row, &read->mean) ||
        !field_number(&row, &read->min) || !field_number(&row, &read->next))
        return false;
    if (rank >= report->ranks)
        return lines_fail(&report->lines, report->error,
                          "rank %" PRIu64 " is not in the table of MPI time", rank);

    /* With -k 0 there is no table of sites. */
    struct import_region region = {.name = name, .kind = REGION_KIND_MPI};
    if (report->sites.count) {
        size_t number = index_find(&report->site_ids, &id, sizeof id);
        if (number == INDEX_ABSENT)
            return lines_fail(&report->lines, report->error,
                              "site %" PRIu64 " is not in the table of call sites", id);
        const struct site *site = &report->sites.items[number];
        region.function = site->function;
        region.file = site->file;
        region.line = (int64_t)site->line;
    }
    read->node =
        import_child(report->import, import_root(report->import, (int64_t)rank, 0), &region);
    return true;
}

static bool read_times(struct report *report, char *row)
{
    struct statistics ms = {0};
    if (!read_statistics(report, row, &ms))
        return false;
    if (ms.is_sum)
        return true;
    report->has_calls = true;
    import_calls(report->import, ms.node, (double)ms.calls);
    import_seconds(report->import, ms.node, (double)ms.calls * ms.mean / 1e3, INCLUSIVE);
    import_extremes(report->import, ms.node, ms.min / 1e3, ms.max / 1e3);
    return true;
}

static bool read_sizes(struct report *report, char *row)
{
    struct statistics bytes = {0};
    if (!read_statistics(report, row, &bytes))
        return false;
    if (!bytes.is_sum)
        import_sent(report->import, bytes.node, bytes.next);
    return true;
}

static const struct section sections[] = {
    {"MPI Time (seconds)", "Task", "the next task, its AppTime and its MPITime", read_task},
    {"Callsites:", "ID", "a new site's ID, level, place, function and call", read_site},
    {"Callsite Time statistics (all,", "Name", "name, site, rank, count, max, mean, min and App%",
     read_times},
    {"Callsite Message Sent statistics (all,", "Name",
     "name, site, rank, count, max, mean, min and sum", read_sizes},
};

static bool open_section(struct report *report, const char *line)
{
    const char *title = line + strspn(line, "@- \t");
    report->section = NULL;
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (text_starts_with(title, sections[i].title))
            report->section = &sections[i];
    report->has_ended = text_starts_with(title, "End of Report");
    return !text_starts_with(title, "Task Time Statistics") ||
           lines_fail(&report->lines, report->error,
                      "a concise report has no counts and no times by rank; "
                      "run mpiP without -c, or with -v");
}

static void read_start(struct report *report, const char *value)
{
    struct tm start = {0};
    if (!strptime(value, "%Y %m %d %H:%M:%S", &start))
        return;
    report->start = (double)timegm(&start);
    import_note(report->import, "mpiP names no time zone, so its start time is taken as UTC");
}

static void read_header(struct report *report, char *line)
{
    char *colon = strchr(line, ':');
    if (!colon)
        return;
    *colon = '\0';
    const char *key = text_trim(line + 1);
    char *value = text_trim(colon + 1);
    struct import *import = report->import;
    uint64_t rank;
    if (text_equal(key, "Command")) {
        import_term(import, ALL_RANKS, "run.command", value);
        import_term(import, ALL_RANKS, "application.name", base_name(field_word(&value)));
    } else if (text_equal(key, "Version")) {
        import_term(import, ALL_RANKS, "data.tool.version", value);
    } else if (text_equal(key, "Start time")) {
        read_start(report, value);
    } else if (text_equal(key, "MPI Task Assignment")) {
        if (field_count(&value, &rank) && *value)
            import_host(import, (int64_t)rank, fields_rest(value));
    } else if (text_equal(key, "Timer Used")) {
        import_term(import, ALL_RANKS, "mpip.timer", value);
    } else if (text_equal(key, "MPIP env var") && !text_equal(value, "[null]")) {
        import_term(import, ALL_RANKS, "mpip.options", value);
    }
}

static bool read_line(struct report *report, char *line)
{
    if (report->has_ended && *line == '@')
        return lines_fail(&report->lines, report->error,
                          "a second report follows the first; import each from its own file");
    if (text_starts_with(line, "@-"))
        return open_section(report, line);
    if (*line == '@') {
        read_header(report, line);
        return true;
    }
    const struct section *section = report->section;
    if (!section || text_starts_with(line, "--") || text_starts_with(line, section->first_heading))
        return true;
    *report->error->text = '\0';
    if (section->read_row(report, line))
        return true;
    return !*report->error->text &&
           lines_fail(&report->lines, report->error, "expected %s", section->columns);
}

static bool read_report(struct report *report)
{
    for (char *line; (line = lines_next(&report->lines));)
        if (!read_line(report, fields_rest(line)))
            return false;
    if (!report->has_ended)
        return lines_fail(&report->lines, report->error, "truncated: \"End of Report\" is missing");
    if (report->ranks == 0)
        return lines_fail(&report->lines, report->error, "the report has no table of MPI time");
    if (report->has_mpi_time && !report->has_calls)
        return lines_fail(&report->lines, report->error,
                          "the report has no call-site statistics; run mpiP without -d");
    import_note(report->import, "mpiP prints times to three digits, and sizes to four");
    return true;
}

static bool read_mpip(const struct import_file *file, struct import *import, struct error *error)
{
    struct report report = {.import = import, .lines.rest = file->bytes.bytes, .error = error};
    bool is_read = read_report(&report);
    FOR_EACH (site, report.sites) {
        free(site->function);
        free(site->file);
    }
    ARRAY_FREE(report.sites);
    index_free(&report.site_ids);
    lines_free(&report.lines);
    return is_read;
}

static bool is_mpip(const struct import_file *file)
{
    const char *text = file->bytes.bytes;
    return text_starts_with(text + strspn(text, " \t\n"), "@ mpiP");
}

const struct importer mpip_importer = {
    .name = "mpip",
    .title = "mpiP",
    .recognises = is_mpip,
    .read = read_mpip,
};
