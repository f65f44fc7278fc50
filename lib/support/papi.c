#include "support/papi.h"

#include "config.h"

int (*papi_read)(int event_set, long long *values);

#ifdef PAPI_SONAME

#include "support/loader.h"
#include "support/text.h"

#include <papi.h>
#include <pthread.h>
#include <string.h>

#define PAPI_FUNCTIONS(X)             \
    X(PAPI_library_init)              \
    X(PAPI_thread_init)               \
    X(PAPI_multiplex_init)            \
    X(PAPI_register_thread)           \
    X(PAPI_unregister_thread)         \
    X(PAPI_strerror)                  \
    X(PAPI_event_name_to_code)        \
    X(PAPI_get_event_info)            \
    X(PAPI_get_component_info)        \
    X(PAPI_create_eventset)           \
    X(PAPI_assign_eventset_component) \
    X(PAPI_set_multiplex)             \
    X(PAPI_add_event)                 \
    X(PAPI_start)                     \
    X(PAPI_read)                      \
    X(PAPI_stop)                      \
    X(PAPI_cleanup_eventset)          \
    X(PAPI_destroy_eventset)

static struct {
#define X(name) __typeof__(name) *name;
    PAPI_FUNCTIONS(X)
#undef X
} papi;

static bool succeeded(int status, struct error *error)
{
    if (status == PAPI_OK)
        return true;
    const char *reason = papi.PAPI_strerror(status);
    const char *advice = "";
    if (status == PAPI_EPERM)
        advice = " (see /proc/sys/kernel/perf_event_paranoid)";
    else if (status == PAPI_ECOUNT)
        advice = " (no file descriptor may be free; see ulimit -n)";
    return fail(error, "PAPI says \"%s\"%s", reason ? reason : "unknown error", advice);
}

bool papi_load(bool for_multiplexing, struct error *error)
{
#define X(name) {#name, &papi.name},
    const struct wanted_symbol symbols[] = {PAPI_FUNCTIONS(X)};
#undef X
    /* The copy that was found at build time need not be on the loader's path. */
    struct error ignored;
    if (!library_load(PAPI_SONAME, symbols, COUNT_OF(symbols), error) &&
        !library_load(PAPI_DIRECTORY "/" PAPI_SONAME, symbols, COUNT_OF(symbols), &ignored))
        return false;
    papi_read = papi.PAPI_read;
    int version = papi.PAPI_library_init(PAPI_VER_CURRENT);
    return succeeded(version == PAPI_VER_CURRENT ? PAPI_OK : LESSER(version, PAPI_EINVAL), error) &&
           succeeded(papi.PAPI_thread_init(pthread_self), error) &&
           (!for_multiplexing || succeeded(papi.PAPI_multiplex_init(), error));
}

/* As in skx_unc_imc0::UNC_M_CAS_COUNT, amd64_fam17h_zen2_l3::UNC_L3_MISSES or
 * rapl::RAPL_ENERGY_PKG. A disabled component has forgotten its PMUs, so only the name can tell. */
static bool looks_like_uncore(const char *name)
{
    return strcasestr(name, "unc_") || strcasestr(name, "_unc::") || strcasestr(name, "rapl::") ||
           strcasestr(name, "_l3::") || strcasestr(name, "nest_") || strstr(name, ":cpu=");
}

/* The component that an unknown event was meant for. NULL if PAPI has none such. */
static const PAPI_component_info_t *component_of(const char *name)
{
    size_t length = strstr(name, ":::") ? (size_t)(strstr(name, ":::") - name) : 0;
    if (!length) {
        name = looks_like_uncore(name) ? "perf_event_uncore" : "perf_event";
        length = strlen(name);
    }
    const PAPI_component_info_t *component;
    for (int i = 0; (component = papi.PAPI_get_component_info(i)); i++)
        if (strlen(component->name) == length && text_starts_with(name, component->name))
            break;
    return component;
}

static bool is_disabled(const PAPI_component_info_t *component)
{
#ifdef PAPI_EDELAY_INIT
    if (component && component->disabled == PAPI_EDELAY_INIT)
        return false;
#endif
    return component && component->disabled;
}

bool papi_knows_processor(struct error *error)
{
    /* The reason names PMUs when libpfm finds none of a core, or too many. */
    const PAPI_component_info_t *cpu = component_of("perf_event:::");
    return !is_disabled(cpu) || !strstr(cpu->disabled_reason, "PMU") ||
           fail(error, "PAPI does not know this processor (\"%s\")", cpu->disabled_reason);
}

static bool is_enabled(const PAPI_component_info_t *component, struct error *error)
{
    if (!is_disabled(component))
        return true;
    if (text_equal(component->name, "perf_event") && !papi_knows_processor(error))
        return fail(error, "%s, and the kernel has no such event among its generic ones",
                    error->text);
    return fail(error, "PAPI's component %s is disabled: %s", component->name,
                component->disabled_reason);
}

bool papi_find_event(const char *name, struct papi_event *event, struct error *error)
{
    if (papi.PAPI_event_name_to_code(name, &event->code) != PAPI_OK)
        return is_enabled(component_of(name), error) &&
               fail(error, "PAPI knows no such event here (see papi_avail and papi_native_avail)");
    PAPI_event_info_t info;
    if (!succeeded(papi.PAPI_get_event_info(event->code, &info), error) ||
        !is_enabled(papi.PAPI_get_component_info(info.component_index), error))
        return false;
    if (IS_PRESET(event->code) && info.count == 0)
        return fail(error, "PAPI does not define it for this processor (see papi_avail)");
    event->component = info.component_index;
    return info.data_type != PAPI_DATATYPE_FP64 || fail(error, "its values are not whole numbers");
}

bool papi_open(int component, bool *is_multiplexed, int *event_set, struct error *error)
{
    *event_set = PAPI_NULL;
    if (!succeeded(papi.PAPI_register_thread(), error) ||
        !succeeded(papi.PAPI_create_eventset(event_set), error))
        return false;
    if (!succeeded(papi.PAPI_assign_eventset_component(*event_set, component), error)) {
        papi.PAPI_destroy_eventset(event_set);
        return false;
    }
    /* Where the kernel cannot multiplex, PAPI would use a timer signal, which harms a program. */
    const PAPI_component_info_t *info = papi.PAPI_get_component_info(component);
    *is_multiplexed = *is_multiplexed && info && info->kernel_multiplex &&
                      papi.PAPI_set_multiplex(*event_set) == PAPI_OK;
    return true;
}

bool papi_add(int event_set, struct papi_event event, struct error *error)
{
    int status = papi.PAPI_add_event(event_set, event.code);
    if (status == PAPI_ENOEVNT)
        return fail(error, "this machine cannot count it (PAPI says \"%s\")",
                    papi.PAPI_strerror(status));
    if (status == PAPI_EINVAL || status == PAPI_ECNFLCT)
        return fail(error,
                    "the kernel refuses it (PAPI says \"%s\"); if it needs more counters than are "
                    "free, set PERIGEE_MULTIPLEX=on",
                    papi.PAPI_strerror(status));
    return succeeded(status, error);
}

bool papi_start(int event_set, struct error *error)
{
    return succeeded(papi.PAPI_start(event_set), error);
}

void papi_close(int event_set)
{
    papi.PAPI_stop(event_set, NULL);
    papi.PAPI_cleanup_eventset(event_set);
    papi.PAPI_destroy_eventset(&event_set);
}

void papi_forget_thread(void)
{
    papi.PAPI_unregister_thread();
}

#else

#pragma GCC diagnostic ignored "-Wunused-parameter"

bool papi_load(bool for_multiplexing, struct error *error)
{
    return fail(error, "Perigee was built without PAPI (Debian: libpapi-dev)");
}

/* The rest is never reached. */

bool papi_knows_processor(struct error *error)
{
    return false;
}

bool papi_find_event(const char *name, struct papi_event *event, struct error *error)
{
    return false;
}

bool papi_open(int component, bool *is_multiplexed, int *event_set, struct error *error)
{
    return false;
}

bool papi_add(int event_set, struct papi_event event, struct error *error)
{
    return false;
}

bool papi_start(int event_set, struct error *error)
{
    return false;
}

void papi_close(int event_set)
{
}

void papi_forget_thread(void)
{
}

#endif
