#include "store/conditions.h"

#include "store/summaries.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* 1 for K, 2 for M, and so on; 0 if the text ends in no unit. */
static int power_of_unit(const char *text)
{
    static const char units[] = "KMGT";
    const char *unit = *text ? strchr(units, toupper((unsigned char)text[strlen(text) - 1])) : NULL;
    return unit ? (int)(unit - units) + 1 : 0;
}

double quantity_in(const char *key, const char *text)
{
    const double base = text_starts_with(key, "custom.") ? 1000 : 1024;
    const int power = power_of_unit(text);
    AUTO_FREE char *digits = text_copy_bytes(text, strlen(text) - (power > 0));
    double number;
    number = parse_number(digits, &number) ? number * pow(base, power) : NAN;
    return isfinite(number) ? number : NAN;
}

static bool read_key(const char *text, struct condition *condition, struct error *error)
{
    const char *list = strstr(text, "[]");
    AUTO_FREE char *item = list ? item_key(text, 0) : NULL;
    AUTO_FREE char *custom = text_format("custom.%s", text);
    struct key key;
    bool is_any_item = item && (key_parse(item, &key) || key_parse(text, &key)) && !key.name;
    if (text_starts_with(text, "resource.rank[") && !list)
        return fail(error, "a search cannot tell one rank from another; write " RANK_LIST);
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
    AUTO_FREE char *trimmed = text_trim(text_copy(value));
    condition->number = quantity_in(condition->key, trimmed);
    condition->has_unit = !isnan(condition->number) && power_of_unit(trimmed);
    if (text_equal(condition->comparison, "~"))
        return true;
    switch (condition->type) {
    case TYPE_INTEGER:
    case TYPE_NUMBER:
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

bool read_condition(const char *text, struct condition *condition, struct error *error)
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
    if (*sign != '~' && *value && strchr("=<>~", *value))
        return fail(error,
                    "'%.200s': the signs are = != < <= > >= and ~; if the value begins with '%c', "
                    "put a blank on each side of the sign",
                    text, *value);
    condition->value = text_copy(value + (text[length - 1] == ' ' ? strspn(value, " ") : 0));
    AUTO_FREE char *key = text_trim(text_copy_bytes(text, length));
    return (read_key(key, condition, error) && read_value(condition, error)) ||
           fail(error, "'%.200s': %s", text, error->text);
}

void condition_free(struct condition *condition)
{
    free(condition->key);
    free(condition->value);
    free(condition->figure);
    strings_free(&condition->matching_quantities);
}

bool store_condition_check(const char *text, struct error *error)
{
    struct condition condition;
    bool is_good = read_condition(text, &condition, error);
    condition_free(&condition);
    return is_good;
}
