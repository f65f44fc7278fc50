/* gprof's printed report. Rows are known by their shape, since headings and explanations differ
 * between systems and languages, and may be left out. */
#include "formats/format.h"
#include "formats/gprof/call_graph.h"
#include "formats/input.h"
#include "support/index.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"

struct mention {
    size_t line;    /* of the first arc that promises an entry for the function, or 0 */
    bool has_entry; /* in the call graph */
};

struct report {
    struct line_reader lines;
    struct error *error;
    gprof_graph_t graph, flat;
    ARRAY(struct mention) mentions; /* beside `graph` */
    struct index indices;
    enum {
        IN_TEXT, /* or among an entry's callers, which repeat the callees of other entries */
        IN_FLAT_PROFILE,
        IN_CALLEES,
        IN_CYCLE, /* the entry of a cycle as a whole, whose members have their own */
    } state;
    size_t caller;
};

/* "name <cycle 1> [5]". The index is in round brackets if the function's entry is not printed. */
struct label {
    const char *name;
    uint64_t index;
    bool has_index, is_printed;
};

static struct label take_label(char *text)
{
    struct label label = {0};
    text = fields_rest(text);
    size_t end = strlen(text), start = end;
    while (start && !strchr(" \t", text[start - 1]))
        start--;
    size_t digits =
        start && strchr("[(", text[start]) && text[start] ? strspn(text + start + 1, DIGITS) : 0;
    if (digits && start + digits + 2 == end) {
        label.is_printed = text[start] == '[';
        text[start] = text[end - 1] = '\0';
        label.has_index = parse_unsigned(text + start + 1, &label.index);
    }
    char *cycle = strstr(text, " <cycle ");
    if (cycle)
        *cycle = '\0';
    text = text_trim(text);
    /* AIX starts the symbol of a function's code with a dot. */
    label.name = text + (strncasecmp(text, ".mpi_", 5) == 0);
    return label;
}

/* "7", "7+2" with recursive calls, or "7/9" of a total. False if the field is something else. */
static bool take_calls(char **row, double *calls)
{
    const char *field = fields_rest(*row);
    if (!isdigit((unsigned char)*field))
        return false;
    char *end;
    *calls = (double)strtoull(field, &end, 10);
    if ((*end == '+' || *end == '/') && isdigit((unsigned char)end[1])) {
        bool is_added = *end == '+';
        double second = (double)strtoull(end + 1, &end, 10);
        *calls += is_added ? second : 0;
    }
    if (*end != ' ' && *end != '\t')
        return false;
    *row = end;
    return true;
}

/* Unlike a count, a time has a decimal point. */
static bool take_time(char **row, double *time)
{
    const char *field = fields_rest(*row);
    return field[strspn(field, DIGITS)] == '.' && field_number(row, time);
}

static bool is_name(const char *name)
{
    return *name && !isdigit((unsigned char)*name);
}

static size_t function_for(struct report *report, const struct label *label)
{
    size_t number = index_add(&report->indices, &label->index, sizeof label->index);
    if (number == report->graph.count) {
        ARRAY_ADD(report->graph)->name = bounded_name(label->name);
        ARRAY_ADD(report->mentions);
    }
    return number;
}

/* "[5] 38.9 ...", whereas the index of names has "[5] name". */
static bool starts_entry(char *line)
{
    size_t digits = *line == '[' ? strspn(line + 1, DIGITS) : 0;
    return digits && line[digits + 1] == ']' &&
           isdigit((unsigned char)*fields_rest(line + digits + 2));
}

static bool read_entry(struct report *report, char *row)
{
    double percent, self_s, children_s, calls = 0;
    row = strchr(row, ']') + 1;
    bool has_times =
        take_time(&row, &percent) && take_time(&row, &self_s) && take_time(&row, &children_s);
    take_calls(&row, &calls);
    struct label label = take_label(row);
    if (!has_times || !label.has_index || !is_name(label.name))
        return lines_fail(
            &report->lines, report->error,
            "expected an entry: [index], %%time, self, children, called, name, [index]");
    if (text_starts_with(label.name, "<cycle ")) {
        report->state = IN_CYCLE;
        return true;
    }
    size_t number = function_for(report, &label);
    if (report->mentions.items[number].has_entry)
        return lines_fail(&report->lines, report->error,
                          "a second entry has the index of %s; give each report its own file",
                          report->graph.items[number].name);
    report->mentions.items[number].has_entry = true;
    report->graph.items[number].self_s = self_s;
    report->graph.items[number].calls = calls;
    report->caller = number;
    report->state = IN_CALLEES;
    return true;
}

/* An arc within a cycle has no times. */
static bool read_callee(struct report *report, char *row)
{
    double seconds, calls;
    bool is_arc =
        (!take_time(&row, &seconds) || take_time(&row, &seconds)) && take_calls(&row, &calls);
    struct label label = take_label(row);
    if (!is_arc || !label.has_index || !is_name(label.name))
        return lines_fail(&report->lines, report->error,
                          "expected a callee (self, children, called, name, [index]) or a rule");
    size_t callee = function_for(report, &label);
    struct mention *mention = &report->mentions.items[callee];
    if (label.is_printed && !mention->line)
        mention->line = report->lines.number;
    if (calls > 0)
        *ARRAY_ADD(report->graph.items[report->caller].arcs) = (struct gprof_arc){callee, calls};
    return true;
}

static bool read_flat_row(struct report *report, char *row)
{
    double ignored, self_s, calls = 0;
    if (!take_time(&row, &ignored) || !take_time(&row, &ignored) || !take_time(&row, &self_s))
        return false;
    if (take_calls(&row, &calls) && !(take_time(&row, &ignored) && take_time(&row, &ignored)))
        return false;
    struct label label = take_label(row);
    if (!is_name(label.name))
        return false;
    *ARRAY_ADD(report->flat) =
        (struct gprof_function){.name = bounded_name(label.name), .self_s = self_s, .calls = calls};
    return true;
}

static bool read_line(struct report *report, char *line)
{
    if (report->state == IN_CALLEES || report->state == IN_CYCLE) {
        if (text_starts_with(line, "---"))
            report->state = IN_TEXT;
        return report->state != IN_CALLEES || read_callee(report, line);
    }
    if (starts_entry(line))
        return read_entry(report, line);
    bool must_be_row = report->state == IN_FLAT_PROFILE && isdigit((unsigned char)*line);
    report->state = read_flat_row(report, line) ? IN_FLAT_PROFILE : IN_TEXT;
    return report->state == IN_FLAT_PROFILE || !must_be_row ||
           lines_fail(&report->lines, report->error,
                      "expected a row of the flat profile: %%time, cumulative, self, calls, name");
}

/* The flat profile alone has the profiler's own functions, and those left out of the graph. */
static void add_flat_profile(struct report *report)
{
    ARRAY(size_t) functions = {0}; /* for each name, its number in the graph plus one */
    struct index names = {0};
    for (size_t i = 0; i < report->graph.count; i++)
        *INDEXED_BY_TEXT(functions, names, report->graph.items[i].name) = i + 1;
    FOR_EACH (row, report->flat) {
        size_t known = *INDEXED_BY_TEXT(functions, names, row->name);
        if (!known) {
            *ARRAY_ADD(report->graph) = *row;
            row->name = NULL;
        } else if (!report->mentions.items[known - 1].has_entry) {
            report->graph.items[known - 1].self_s += row->self_s;
            report->graph.items[known - 1].calls += row->calls;
        }
    }
    ARRAY_FREE(functions);
    index_free(&names);
}

static bool read_report(struct report *report)
{
    for (char *line; (line = lines_next(&report->lines));)
        if (!read_line(report, fields_rest(line)))
            return false;
    if (report->state == IN_CALLEES || report->state == IN_CYCLE)
        return lines_fail(&report->lines, report->error, "truncated: the last entry has no end");
    for (size_t i = 0; i < report->mentions.count; i++) {
        const struct mention *mention = &report->mentions.items[i];
        if (mention->line && !mention->has_entry)
            return fail(report->error, "line %zu: the callee %s has no entry: truncated or damaged",
                        mention->line, report->graph.items[i].name);
    }
    add_flat_profile(report);
    return report->graph.count ||
           lines_fail(&report->lines, report->error, "the report lists no function");
}

static void graph_free(gprof_graph_t *graph)
{
    FOR_EACH (function, *graph) {
        free(function->name);
        ARRAY_FREE(function->arcs);
    }
    ARRAY_FREE(*graph);
}

static bool read_gprof(const struct import_file *file, struct import *import, struct error *error)
{
    struct report report = {.lines.rest = file->text.bytes, .error = error};
    bool is_read = read_report(&report);
    if (is_read) {
        gprof_unfold(&report.graph, import, import_root(import, (int64_t)file->position, 0));
        import_note(import, "gprof's times are estimates from samples, and are shared among "
                            "callers in proportion to their calls");
    }
    graph_free(&report.graph);
    graph_free(&report.flat);
    ARRAY_FREE(report.mentions);
    index_free(&report.indices);
    lines_free(&report.lines);
    return is_read;
}

static bool is_gprof(const struct import_file *file)
{
    enum {
        LONGEST_PREFACE = 300
    };
    struct line_reader lines = {.rest = file->text.bytes};
    bool is_found = false;
    for (char *line; !is_found && lines.number < LONGEST_PREFACE && (line = lines_next(&lines));) {
        line = fields_rest(line);
        is_found = starts_entry(line) || text_starts_with(line, "Flat profile:") ||
                   (*line == '%' && strstr(line, "cumulative"));
    }
    lines_free(&lines);
    return is_found;
}

const struct format gprof_format = {
    .name = "gprof",
    .title = "gprof",
    .takes_many_files = true,
    .is_plain_text = true,
    .recognises = is_gprof,
    .read = read_gprof,
};
