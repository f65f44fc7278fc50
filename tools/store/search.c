#include "store/search.h"

#include "store/schema.h"
#include "store/summaries.h"

#include <math.h>
#include <string.h>

struct condition {
    char *key, *value;
    const char *comparison; /* "=" for != */
    bool is_negated;
    int64_t item; /* in its list, or -1 for any */
    enum term_type type;
    bool is_open;    /* the dictionary knows neither its name nor its type */
    bool is_guessed; /* the key is no term, so custom.KEY stands for it */
    double number;   /* the value, or NAN */
};

typedef ARRAY(struct condition) conditions_t;

/* ---- Parsing ---- */

static bool read_key(const char *text, struct condition *condition, struct error *error)
{
    const char *list = strstr(text, "[]");
    AUTO_FREE char *item = list ? item_key(text, 0) : NULL;
    AUTO_FREE char *custom = text_format("custom.%s", text);
    struct key key;
    bool is_any_item = item && (key_parse(item, &key) || key_parse(text, &key)) && !key.name;
    condition->is_guessed = !is_any_item && !key_parse(text, &key);
    if (condition->is_guessed && !key_parse(custom, &key))
        return fail(error, "that is not a term");
    condition->key = text_copy(general_key(condition->is_guessed ? custom : text, &key));
    condition->is_open = key.name != NULL;
    condition->type = key.definition->type;
    if (!is_any_item && list_prefix_length(key.definition->pattern))
        condition->item = key.index;
    return true;
}

static bool is_start_of_time(const char *text)
{
    static const char form[] = "0000-00-00T00:00:00.000000000";
    size_t length = strlen(text);
    for (size_t i = 0; i < length; i++)
        if (i >= strlen(form) || form[i] != (text[i] >= '0' && text[i] <= '9' ? '0' : text[i]))
            return false;
    return length >= strlen("0000");
}

static bool read_value(struct condition *condition, struct error *error)
{
    char *value = condition->value;
    uint64_t size;
    if (!parse_number(value, &condition->number) || !isfinite(condition->number))
        condition->number = NAN;
    if (text_equal(condition->comparison, "~"))
        return true;
    switch (condition->type) {
    case TYPE_INTEGER:
    case TYPE_NUMBER:
        if (parse_size(value, &size))
            condition->number = (double)size;
        return !isnan(condition->number) || fail(error, "%s is a number", condition->key);
    case TYPE_TIME:
        if (text_ends_with(value, "Z"))
            value[strlen(value) - 1] = '\0';
        return is_start_of_time(value) ||
               fail(error, "%s is a time, such as 2025-03-01 or 2025-03-01T14:30", condition->key);
    default:
        return type_accepts(condition->type, value) ||
               fail(error, "%s is %s", condition->key,
                    condition->type == TYPE_BOOLEAN
                        ? "true or false"
                        : "running, completed, failed, aborted or killed");
    }
}

/* The caller frees the condition even after a failure. */
static bool read_condition(const char *text, struct condition *condition, struct error *error)
{
    static const char *const signs[] = {"!=", "<=", ">=", "=", "<", ">", "~"};
    const size_t length = strcspn(text, "!<>=~");
    const char *sign = NULL;
    for (size_t i = 0; !sign && i < COUNT_OF(signs); i++)
        sign = text_starts_with(text + length, signs[i]) ? signs[i] : NULL;
    *condition = (struct condition){.item = -1};
    if (!sign || !length)
        return fail(error,
                    "'%.200s' is not a condition: that is a term, one of = != < <= > >= ~, and a "
                    "value, in quotes for the shell",
                    text);
    condition->is_negated = text_equal(sign, "!=");
    condition->comparison = condition->is_negated ? "=" : sign;
    /* "key = value" has its blanks on both sides; in "key= value" the blank is the value's. */
    const char *value = text + length + strlen(sign);
    condition->value = text_copy(value + (text[length - 1] == ' ' ? strspn(value, " ") : 0));
    AUTO_FREE char *key = text_trim(text_copy_bytes(text, length));
    return (read_key(key, condition, error) && read_value(condition, error)) ||
           fail(error, "'%.200s': %s", text, error->text);
}

static void condition_free(struct condition *condition)
{
    free(condition->key);
    free(condition->value);
}

bool store_condition_check(const char *text, struct error *error)
{
    struct condition condition;
    bool is_good = read_condition(text, &condition, error);
    condition_free(&condition);
    return is_good;
}

/* ---- The query ---- */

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

/* Adds what a row of terms must meet. */
static void add_test(struct query *query, const struct condition *condition)
{
    const struct sql_value text = TEXT_VALUE(condition->value);
    const struct sql_value number = NUMBER_VALUE(condition->number);
    const bool may_be_number = condition->is_open && !isnan(condition->number);
    const bool is_equality = text_equal(condition->comparison, "=");
    add(query, "key = ? AND ", VALUES(TEXT_VALUE(condition->key)));
    if (condition->item >= 0)
        add(query, "item = ? AND ", VALUES(INTEGER_VALUE(condition->item)));

    if (text_equal(condition->comparison, "~")) {
        add_containing(query, condition->value);
    } else if (may_be_number && is_equality) {
        /* As text, version 1.10 is not 1.1. */
        add(query, "number = ? AND (value = ? OR type <> 'text')", VALUES(number, text));
    } else if (may_be_number || condition->type == TYPE_INTEGER || condition->type == TYPE_NUMBER) {
        add_comparison(query, "number", condition, number);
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
    add(&query, "SELECT count(*) FROM (SELECT 1 FROM terms WHERE ", NO_VALUES);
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
            buffer_add(&query.text, " AND id IN (SELECT run_id FROM terms WHERE ");
            add_test(&query, condition);
            buffer_add(&query.text, ")");
            continue;
        }
        /* Within a CASE, the test cannot lure SQLite from the run's index to one of all values. */
        buffer_add(&query.text, condition->is_negated ? " AND NOT" : " AND");
        add(&query,
            " EXISTS (SELECT 1 FROM terms WHERE run_id = runs.id AND key = ? AND CASE WHEN ",
            VALUES(TEXT_VALUE(condition->key)));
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

void search_runs(struct sql *sql, const strings_t *texts, stored_runs_t *runs)
{
    conditions_t conditions = {0};
    FOR_EACH (text, *texts) {
        struct condition *condition = ARRAY_ADD(conditions);
        struct error error;
        if (!read_condition(*text, condition, &error))
            sql_fail(sql, "%s", error.text);
        else if (condition->is_guessed &&
                 !sql_integer(sql, "SELECT 1 FROM terms WHERE key = ? LIMIT 1",
                              VALUES(TEXT_VALUE(condition->key))))
            sql_fail(sql,
                     "'%.200s': that is not a term, and no run has %s; perigee metadata "
                     "--dictionary lists the terms",
                     *text, condition->key);
    }
    if (!sql->has_failed)
        find(sql, &conditions, runs);
    FOR_EACH (condition, conditions)
        condition_free(condition);
    ARRAY_FREE(conditions);
}
