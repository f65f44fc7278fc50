#include "support/tau_settings.h"

#include "support/assignment_lines.h"
#include "support/files.h"

#include <string.h>

#define LARGEST_CONFIGURATION ((size_t)4 << 20)

struct file_variable {
    char *name, *value;
    bool was_looked_up;
};

static struct {
    bool was_read;
    ARRAY(struct file_variable) file;
    strings_t complaints;
    char *values[SETTING_COUNT];
} tau;

/* ---- Where they come from ---- */

/* NULL if there is none. */
static char *configuration_path(void)
{
    const char *named = getenv("TAU_CONF");
    const char *first = named && *named ? named : "tau.conf";
    if (file_exists(first))
        return text_copy(first);
    if (first == named)
        *ARRAY_ADD(tau.complaints) =
            text_format("TAU_CONF: %s cannot be read, and is ignored", named);
    AUTO_FREE char *program = link_target("/proc/self/exe");
    AUTO_FREE char *beside =
        program ? text_format("%.*stau.conf", (int)(base_name(program) - program), program) : NULL;
    return beside && file_exists(beside) ? text_copy(beside) : NULL;
}

static void read_assignments(const char *path, const char *text)
{
    struct assignment_reader reader = {.rest = text};
    struct error error;
    for (enum assignment_result result;
         (result = assignment_next(&reader, &error)) != ASSIGNMENTS_ENDED;)
        if (result == ASSIGNMENT_READ)
            *ARRAY_ADD(tau.file) =
                (struct file_variable){text_copy(reader.key), text_copy(reader.value), false};
        else
            *ARRAY_ADD(tau.complaints) =
                text_format("%s: line %zu is ignored: %s", path, reader.line, error.text);
    assignment_reader_free(&reader);
}

static void read_configuration(const char *path)
{
    struct buffer text = {0};
    struct error error;
    if (file_read(path, LARGEST_CONFIGURATION, &text, &error) &&
        (!text.length || !memchr(text.bytes, '\0', text.length) ||
         fail(&error, "%s is not plain text in UTF-8", path)))
        read_assignments(path, text.length ? text.bytes : "");
    else
        *ARRAY_ADD(tau.complaints) = text_format("%s; it is ignored", error.text);
    free(text.bytes);
}

/* As under TAU, the file wins over the environment. NULL if it is unset or empty. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);
    FOR_EACH (entry, tau.file) {
        if (!text_equal(entry->name, name))
            continue;
        value = entry->value;
        entry->was_looked_up = true;
    }
    return value && *value ? value : NULL;
}

/* ---- Their syntax ---- */

static bool is_true(const char *value)
{
    bool is_on = false;
    return value && parse_switch(value, &is_on) && is_on;
}

/* Any other word is left for the setting to refuse. */
static char *as_switch(const char *value)
{
    bool is_on;
    return text_copy(!parse_switch(value, &is_on) ? value : is_on ? "on" : "off");
}

/* TAU's default, the working directory, is no place for a run of its own. */
static char *as_directory(const char *value)
{
    AUTO_FREE char *here = realpath(".", NULL);
    AUTO_FREE char *there = realpath(value, NULL);
    return here && text_equal(here, there) ? NULL : text_copy(value);
}

static char *microseconds_as_ns(const char *value)
{
    double us;
    return parse_number(value, &us) && us < 1e12 ? text_format("%.0f", us * 1000)
                                                 : text_copy(value);
}

static void add_metric(strings_t *counters, const char *name)
{
    static const char native[] = "PAPI_NATIVE_";
    if (text_is_one_of(name, "CPU_TIME P_VIRTUAL_TIME"))
        strings_add(counters, "perf::TASK-CLOCK");
    else if (*name && !text_is_one_of(name, "TIME GET_TIME_OF_DAY LINUX_TIMERS P_WALL_CLOCK_TIME"))
        strings_add(counters, name + (text_starts_with(name, native) ? strlen(native) : 0));
}

static char *as_counters(const char *value)
{
    const char *separators = strpbrk(value, ",|") ? ",|" : ":";
    strings_t counters = {0};
    struct buffer name = {0};
    for (const char *at = value;; at++) {
        if (*at && !strchr(separators, *at)) {
            at += *at == '\\' && at[1];
            buffer_add_char(&name, *at);
            continue;
        }
        AUTO_FREE char *whole = buffer_take(&name);
        add_metric(&counters, text_trim(whole));
        if (!*at)
            break;
    }
    char *list = counters.count ? strings_join(&counters, ",") : NULL;
    strings_free(&counters);
    return list;
}

/* From "<k1=v1:k2=v2>". */
static char *as_terms(const char *value)
{
    struct buffer terms = {0};
    for (value += *value == '<'; *value && *value != '>'; value++) {
        if (*value == ',' || *value == '\\')
            buffer_add_char(&terms, '\\');
        buffer_add_char(&terms, *value == ':' ? ',' : *value);
    }
    return buffer_take(&terms);
}

static const struct {
    const char *variable;
    enum setting setting;
    char *(*translate)(const char *value);
} honoured[] = {
    {"PROFILEDIR", SETTING_OUTPUT, as_directory},
    {"TAU_METRICS", SETTING_COUNTERS, as_counters},
    {"TAU_METADATA", SETTING_METADATA, as_terms},
    {"TAU_SELECT_FILE", SETTING_FILTER, text_copy},
    {"TAU_DISABLE_INSTRUMENTATION", SETTING_PAUSED, as_switch},
    {"TAU_SAMPLING", SETTING_SAMPLE, as_switch},
    {"TAU_TRACE", SETTING_TRACE, as_switch},
    {"TAU_THROTTLE", SETTING_THROTTLE, as_switch},
    {"TAU_THROTTLE_NUMCALLS", SETTING_THROTTLE_CALLS, text_copy},
    {"TAU_THROTTLE_PERCALL", SETTING_THROTTLE_NS, microseconds_as_ns},
};

static bool is_set(const char *value)
{
    return value != NULL;
}

/* For a name that scripts use for other things too. */
static bool is_set_for_tracing(const char *value)
{
    return value && is_true(variable("TAU_TRACE"));
}

/* Call paths, message sizes, the message matrix and resident memory need no variable. */
static const struct {
    const char *variable;
    bool (*is_asked_for)(const char *value);
    const char *advice;
} declined[] = {
    {"TAU_COMPENSATE", is_true, "use `perigee report --compensate`"},
    {"TAU_PROFILE_PREFIX", is_set, "PROFILEDIR names the run directory"},
    {"TAU_TRACK_HEAP", is_true, "`perigee report --view timeline` shows resident memory"},
    {"TAU_VERBOSE", is_true, "`perigee metadata` shows the settings that a run had"},
    {"TRACEDIR", is_set_for_tracing,
     "traces are kept in the run directory, which PROFILEDIR names"},
};

static void read_numbered_counters(void)
{
    enum {
        MOST_METRICS = 25
    };
    struct buffer list = {0};
    for (int number = 1; number <= MOST_METRICS; number++) {
        AUTO_FREE char *name = text_format("COUNTER%d", number);
        if (variable(name))
            buffer_printf(&list, "%s,", variable(name));
    }
    /* Scripts use such names for other things too. */
    if (list.bytes && strstr(list.bytes, "PAPI_"))
        tau.values[SETTING_COUNTERS] = as_counters(list.bytes);
    free(list.bytes);
}

static void note_declined(void)
{
    for (size_t i = 0; i < COUNT_OF(declined); i++)
        if (declined[i].is_asked_for(variable(declined[i].variable)))
            *ARRAY_ADD(tau.complaints) =
                text_format("%s is ignored; %s", declined[i].variable, declined[i].advice);
    const char *format = variable("TAU_PROFILE_FORMAT"), *profile = variable("TAU_PROFILE");
    if (text_equal(format, "none") || (profile && !is_true(profile)))
        strings_add(&tau.complaints, "a profile is written although TAU's settings ask for none");
    else if (format && !text_equal(format, "profile"))
        strings_add(&tau.complaints,
                    "TAU_PROFILE_FORMAT is ignored; use `perigee export --format tau-xml`");
}

/* The environment may have any TAU_* variable from a module file, but the file is the user's. */
static void note_unknown(const char *path)
{
    static const char always_measured[] = "TAU_CALLPATH TAU_CALLPATH_DEPTH TAU_TRACK_MESSAGE "
                                          "TAU_COMM_MATRIX TAU_TRACK_MEMORY_FOOTPRINT";
    strings_t names = {0};
    FOR_EACH (entry, tau.file)
        if (!entry->was_looked_up && !text_is_one_of(entry->name, always_measured))
            strings_add_once(&names, entry->name);
    AUTO_FREE char *list = strings_join(&names, ", ");
    if (names.count)
        *ARRAY_ADD(tau.complaints) = text_format(
            "%s: ignored: %.300s; perigee(7) lists the variables that are honoured", path, list);
    strings_free(&names);
}

static void read_honoured(void)
{
    for (size_t i = 0; i < COUNT_OF(honoured); i++) {
        const char *given = variable(honoured[i].variable);
        AUTO_FREE char *value = given ? honoured[i].translate(given) : NULL;
        struct error error;
        if (value && setting_accepts(honoured[i].setting, value, &error))
            tau.values[honoured[i].setting] = text_copy(value);
        else if (value)
            *ARRAY_ADD(tau.complaints) = text_format(
                "%s: '%s' is not %s, and is ignored", honoured[i].variable, given,
                honoured[i].translate == as_switch ? "1 or 0, or on or off" : "a positive number");
    }
}

static void read_once(void)
{
    if (tau.was_read)
        return;
    tau.was_read = true;
    AUTO_FREE char *path = configuration_path();
    if (path)
        read_configuration(path);
    read_honoured();
    if (!variable("TAU_METRICS"))
        read_numbered_counters();
    note_declined();
    note_unknown(path);
    FOR_EACH (entry, tau.file) {
        free(entry->name);
        free(entry->value);
    }
    ARRAY_FREE(tau.file);
}

const char *tau_setting(enum setting setting)
{
    read_once();
    return tau.values[setting];
}

void tau_add_complaints(strings_t *complaints)
{
    read_once();
    FOR_EACH (complaint, tau.complaints)
        strings_add(complaints, *complaint);
}
