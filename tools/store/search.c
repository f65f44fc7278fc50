#include "store/search.h"

#include "metadata/misspelling.h"
#include "store/conditions.h"
#include "store/schema.h"

#include <math.h>
#include <string.h>

typedef ARRAY(struct condition) conditions_t;

struct query {
    struct buffer text;
    sql_values_t values;
    strings_t kept; /* what the values point to */
};

static void add(struct query *query, const char *text, const struct sql_value *values, size_t count)
{
    buffer_add(&query->text, text);
    for (size_t i = 0; i < count; i++)
        *ARRAY_ADD(query->values) = values[i];
}

static void query_free(struct query *query)
{
    free(query->text.bytes);
    ARRAY_FREE(query->values);
    strings_free(&query->kept);
}

static void add_containing(struct query *query, const char *text)
{
    struct buffer pattern = {0};
    buffer_add_char(&pattern, '%');
    for (; *text; text++) {
        if (strchr("%_!", *text))
            buffer_add_char(&pattern, '!');
        buffer_add_char(&pattern, (char)(*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text));
    }
    buffer_add_char(&pattern, '%');
    *ARRAY_ADD(query->kept) = pattern.bytes;
    add(query, "lower(value) LIKE ? ESCAPE '!'", VALUES(TEXT_VALUE(pattern.bytes)));
}

static void add_comparison(struct query *query, const char *left, const struct condition *condition,
                           struct sql_value right)
{
    buffer_printf(&query->text, "%s %s ", left, condition->comparison);
    add(query, "?", &right, 1);
}

static void add_number_test(struct query *query, const struct condition *condition)
{
    buffer_add(&query->text, "(");
    add_comparison(query, "number", condition, NUMBER_VALUE(condition->number));
    FOR_EACH (value, condition->matching_quantities)
        add(query, " OR value = ?", VALUES(TEXT_VALUE(*value)));
    buffer_add(&query->text, ")");
}

static bool compares_open_numbers(const struct condition *condition)
{
    const char sign = *condition->comparison;
    return condition->is_open && !isnan(condition->number) && sign != '~' &&
           (sign != '=' || condition->has_unit);
}

static const char *table_of(const struct condition *condition)
{
    return condition->figure ? "figures" : "terms";
}

static const char *key_of(const struct condition *condition)
{
    return condition->figure ? condition->figure : condition->key;
}

/* Adds what a row of its table must meet. */
static void add_test(struct query *query, const struct condition *condition)
{
    const struct sql_value text = TEXT_VALUE(condition->value);
    const struct sql_value number = NUMBER_VALUE(condition->number);
    const bool may_be_number = condition->is_open && !isnan(condition->number);
    const bool is_equality = text_equal(condition->comparison, "=");
    add(query, "key = ? AND ", VALUES(TEXT_VALUE(key_of(condition))));
    if (condition->item >= 0)
        add(query, "item = ? AND ", VALUES(INTEGER_VALUE(condition->item)));

    if (condition->asks_for_finding) {
        buffer_add(&query->text, "1 = 1");
    } else if (condition->figure) {
        add_comparison(query, "value", condition, number);
    } else if (text_equal(condition->comparison, "~")) {
        add_containing(query, condition->value);
    } else if (compares_open_numbers(condition) || condition->type == TYPE_INTEGER ||
               condition->type == TYPE_NUMBER) {
        add_number_test(query, condition);
    } else if (may_be_number) {
        /* As text, version 1.10 is not 1.1. */
        add(query, "number = ? AND (value = ? OR type <> 'text')", VALUES(number, text));
    } else if (condition->type == TYPE_TIME) {
        /* A day stands for all its moments. */
        AUTO_FREE char *start = text_format("substr(value, 1, %zu)", strlen(condition->value));
        add_comparison(query, start, condition, text);
    } else if (is_equality) {
        add(query, INDEXED_START("value") " = " INDEXED_START("?") " AND value = ?",
            VALUES(text, text));
    } else {
        add_comparison(query, "value", condition, text);
    }
}

/* How many rows meet it, counted up to a limit. */
static int64_t breadth_of(struct sql *sql, const struct condition *condition)
{
    struct query query = {0};
    buffer_printf(&query.text, "SELECT count(*) FROM (SELECT 1 FROM %s WHERE ",
                  table_of(condition));
    add_test(&query, condition);
    add(&query, " LIMIT 1000) AS found", NO_VALUES);
    int64_t count = sql_integer(sql, query.text.bytes, query.values.items, query.values.count);
    query_free(&query);
    return count;
}

/* SQLite keeps no statistics, so the search is told where to start: from the runs that meet the
 * narrowest condition. One with ~ has to read every value, and is the last choice. */
static const struct condition *narrowest(struct sql *sql, const conditions_t *conditions)
{
    const struct condition *best = NULL;
    int64_t least = 0;
    FOR_EACH (condition, *conditions) {
        if (condition->is_negated)
            continue;
        bool is_worth_counting = conditions->count > 1 && !text_equal(condition->comparison, "~");
        int64_t breadth = is_worth_counting ? breadth_of(sql, condition) : INT64_MAX;
        if (!best || breadth < least) {
            best = condition;
            least = breadth;
        }
    }
    return best;
}

static void find(struct sql *sql, const conditions_t *conditions, stored_runs_t *runs)
{
    const struct condition *first = narrowest(sql, conditions);
    struct query query = {0};
    add(&query,
        "SELECT id, application, experiment, name, start, has_profiles, ranks, whole_s, revision, "
        "machine, status FROM runs WHERE 1 = 1",
        NO_VALUES);
    FOR_EACH (condition, *conditions) {
        if (condition == first) {
            buffer_printf(&query.text, " AND id IN (SELECT run_id FROM %s WHERE ",
                          table_of(condition));
            add_test(&query, condition);
            buffer_add(&query.text, ")");
            continue;
        }
        /* Within a CASE, the test cannot lure SQLite from the run's index to one of all values. */
        buffer_printf(&query.text, " AND%s EXISTS (SELECT 1 FROM %s",
                      condition->is_negated ? " NOT" : "", table_of(condition));
        add(&query, " WHERE run_id = runs.id AND key = ? AND CASE WHEN ",
            VALUES(TEXT_VALUE(key_of(condition))));
        add_test(&query, condition);
        buffer_add(&query.text, " THEN 1 END = 1)");
    }
    buffer_add(&query.text, " ORDER BY coalesce(start, ''), id");
    struct sql_rows rows = sql_query(sql, query.text.bytes, query.values.items, query.values.count);
    for (const struct buffer *row = NULL; next_row(&rows, &row);)
        *ARRAY_ADD(*runs) = (struct stored_run){.id = cell_integer(&row[0]),
                                                .application = text_copy(cell_text(&row[1])),
                                                .experiment = text_copy(cell_text(&row[2])),
                                                .name = text_copy(cell_text(&row[3])),
                                                .start = text_copy(cell_text(&row[4])),
                                                .has_profiles = cell_integer(&row[5]),
                                                .ranks = cell_integer(&row[6]),
                                                .whole = cell_number(&row[7]),
                                                .revision = text_copy(cell_text(&row[8])),
                                                .machine = text_copy(cell_text(&row[9])),
                                                .status = text_copy(cell_text(&row[10]))};
    sql_rows_free(&rows);
    query_free(&query);
}

/* ---- What the stored values say of a term that the dictionary does not know ---- */

/* The table of terms has no number for a value with a unit. */
#define HAS_UNIT "upper(substr(value, length(value))) IN ('K', 'M', 'G', 'T')"

static void find_matching_quantities(struct sql *sql, struct condition *condition)
{
    struct sql_rows rows =
        sql_query(sql, "SELECT DISTINCT value FROM terms WHERE key = ? AND " HAS_UNIT,
                  VALUES(TEXT_VALUE(condition->key)));
    for (const struct buffer *row = NULL; next_row(&rows, &row);) {
        const double quantity = quantity_in(condition->key, cell_text(row));
        if (!isnan(quantity) &&
            strchr(condition->comparison, "<=>"[1 + ORDER_OF(quantity, condition->number)]))
            strings_add(&condition->matching_quantities, cell_text(row));
    }
    sql_rows_free(&rows);
}

static bool has_only_numbers(struct sql *sql, const char *key)
{
    struct sql_rows rows =
        sql_query(sql, "SELECT DISTINCT value FROM terms WHERE key = ? AND number IS NULL",
                  VALUES(TEXT_VALUE(key)));
    bool are_numbers = true;
    for (const struct buffer *row = NULL; next_row(&rows, &row);)
        are_numbers &= !isnan(quantity_in(key, cell_text(row)));
    sql_rows_free(&rows);
    return are_numbers;
}

static void check_kind(struct sql *sql, const char *text, const char *kind)
{
    strings_t kinds = finding_kinds();
    AUTO_FREE char *list = strings_join(&kinds, ", ");
    if (!strings_contain(&kinds, kind))
        sql_fail(sql, "'%.200s': the kinds of finding are %s", text, list);
    strings_free(&kinds);
}

/* False if `name` is neither a figure nor "finding". */
static bool study_figure(struct sql *sql, const char *text, const char *name,
                         struct condition *condition)
{
    condition->asks_for_finding = text_equal(name, "finding");
    condition->figure =
        condition->asks_for_finding
            ? text_format(FINDING_PREFIX "%s", condition->value)
            : text_copy(name + (text_starts_with(name, "figure.") ? strlen("figure.") : 0));
    struct sql_rows rows = sql_query(sql, "SELECT unit FROM figures WHERE key = ? LIMIT 1",
                                     VALUES(TEXT_VALUE(condition->figure)));
    const bool is_used = rows.count > 0;
    AUTO_FREE char *value = text_trim(text_copy(condition->value));
    if (is_used && text_equal(cell_text(rows.cells.items), IN_BYTES))
        condition->number = quantity_in(IN_BYTES, value);
    sql_rows_free(&rows);
    if (!is_used && !text_starts_with(condition->figure, FINDING_PREFIX))
        return false;
    if (!is_used)
        check_kind(sql, text, condition->figure + strlen(FINDING_PREFIX));
    if (condition->asks_for_finding && !text_equal(condition->comparison, "="))
        sql_fail(sql, "'%.200s': a kind of finding takes = or !=", text);
    else if (!condition->asks_for_finding &&
             (isnan(condition->number) || *condition->comparison == '~'))
        sql_fail(sql, "'%.200s': %s is a number", text, condition->figure);
    return true;
}

static void study_unused_key(struct sql *sql, const char *text, struct condition *condition)
{
    if (!condition->is_guessed) {
        say("no run has the term %s", condition->key);
        return;
    }
    const char *name = condition->key + strlen("custom."), *meant = term_meant_by(name);
    if (!study_figure(sql, text, name, condition))
        sql_fail(sql, "'%.200s': that is not a term or a figure, and no run has %s; %s%s", text,
                 condition->key,
                 meant ? "there is "
                       : "perigee metadata --dictionary lists the terms, and db show the figures",
                 meant ? meant : "");
}

static void study_open_term(struct sql *sql, const char *text, struct condition *condition)
{
    if (!sql_integer(sql, "SELECT 1 FROM terms WHERE key = ? LIMIT 1",
                     VALUES(TEXT_VALUE(condition->key))))
        study_unused_key(sql, text, condition);
    else if (compares_open_numbers(condition))
        find_matching_quantities(sql, condition);
    else if (strpbrk(condition->comparison, "<>") && has_only_numbers(sql, condition->key))
        sql_fail(sql, "'%.200s': %s is a number in every run", text, condition->key);
}

void search_runs(struct sql *sql, const strings_t *texts, stored_runs_t *runs)
{
    conditions_t conditions = {0};
    FOR_EACH (text, *texts) {
        struct condition *condition = ARRAY_ADD(conditions);
        struct error error;
        if (!read_condition(*text, condition, &error))
            sql_fail(sql, "%s", error.text);
        else if (condition->is_open && !sql->has_failed)
            study_open_term(sql, *text, condition);
    }
    if (!sql->has_failed)
        find(sql, &conditions, runs);
    FOR_EACH (condition, conditions)
        condition_free(condition);
    ARRAY_FREE(conditions);
}
