#include "measure/functions.h"

#include "measure/selection.h"
#include "support/function_symbols.h"
#include "support/modules.h"

#include <pthread.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
extern demangler __cxa_demangle __attribute__((weak));
int __cxa_atexit(void (*function)(void *), void *argument, void *library);
/* NOLINTEND(bugprone-reserved-identifier) */

enum {
    MOST_HANDLES = 64
};

/* A module that has instrumented functions. */
struct home {
    bool is_loaded;
    struct filter built_in;
    function_symbols_t symbols; /* read only if there is a filter */
};

struct map functions_by_address;
static struct map homes_by_bias;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* never held around the loader's */

/* ---- Modules ---- */

/* Another library may come to lie at the same addresses. This takes no lock, since it also runs at
 * exit, and in forked children. */
static void forget(void *argument)
{
    struct home *home = argument;
    STORE(home->is_loaded, false);
    struct map_table *table = LOAD_ACQUIRE(functions_by_address.table);
    for (size_t i = 0; table && i <= table->mask; i++) {
        struct map_slot *slot = &table->slots[i];
        struct function *function = LOAD_ACQUIRE(slot->value);
        if (function && LOAD(function->home) == home)
            STORE(function->region, REGION_NONE);
    }
}

/* dlclose runs the exit handlers that name a library's __dso_handle. That has no dynamic symbol,
 * but it is a word of data that holds its own address; any other such word is harmless. */
__attribute__((no_sanitize("address", "thread"))) static void
forget_when_unloaded(struct home *home, const struct module *module)
{
    size_t found = 0;
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        uintptr_t start = module->bias + segment->p_vaddr, end = start + segment->p_filesz;
        for (uintptr_t at = start + -start % sizeof at;
             at + sizeof at <= end && found < MOST_HANDLES; at += sizeof at)
            if (*(const uintptr_t *)at == at)
                found += __cxa_atexit(forget, home, (void *)at) == 0;
    }
}

static bool is_filtered(const struct home *home)
{
    return filter_has_names(selection_filter()) || filter_has_names(&home->built_in);
}

static struct home *home_of(const struct module *module)
{
    struct home *home = map_find(&homes_by_bias, module->bias, 0);
    if (!home && (!(home = perigee_core_allocate(sizeof *home)) ||
                  !perigee_core_map_add(&homes_by_bias, module->bias, 0, home)))
        return NULL;
    if (LOAD(home->is_loaded))
        return home;
    STORE(home->is_loaded, true);
    if (*module->path)
        forget_when_unloaded(home, module);
    filter_free(&home->built_in);
    function_symbols_free(&home->symbols);
    home->built_in = filter_of_module(module);
    if (!is_filtered(home))
        return home;
    AUTO_FREE char *file = *module->path ? module_file(module) : text_copy("/proc/thread-self/exe");
    if (file)
        home->symbols = function_symbols_read(file);
    return home;
}

/* ---- Functions ---- */

struct lesson {
    uintptr_t address;
    struct module module;
    struct region *region;
    struct home *home;
};

static void apply_filters(void *argument)
{
    struct lesson *lesson = argument;
    const struct home *home = lesson->home = home_of(&lesson->module);
    bool is_kept = true;
    if (home && is_filtered(home)) {
        strings_t names = {0};
        strings_add(&names, lesson->region->name);
        uint64_t offset = lesson->address - lesson->module.bias;
        const struct function_symbol *symbol = function_symbol_at(&home->symbols, offset),
                                     *end = home->symbols.items + home->symbols.count;
        for (; symbol && symbol < end && symbol->address == offset; symbol++)
            add_function_names(&names, symbol->name, __cxa_demangle);
        is_kept = filter_keeps_function(selection_filter(), &names) &&
                  filter_keeps_function(&home->built_in, &names);
        strings_free(&names);
    }
    STORE(lesson->region->is_excluded, !is_kept);
}

static void remember(uintptr_t address, uint32_t region, struct home *home)
{
    struct function *function = map_find(&functions_by_address, address, 0);
    if (!function && (!(function = perigee_core_allocate(sizeof *function)) ||
                      !perigee_core_map_add(&functions_by_address, address, 0, function)))
        return;
    STORE(function->home, home);
    STORE(function->region, region);
}

uint32_t function_learn(struct thread_state *thread, uintptr_t address)
{
    struct setup setup;
    setup_begin(&setup, thread);
    struct lesson lesson = {.address = address,
                            .region = region_add_code(REGION_KIND_FUNCTION, "", address + 1)};
    bool has_module = lesson.region && module_at(address, &lesson.module);
    pthread_mutex_lock(&lock);
    if (has_module)
        guard_memory(apply_filters, &lesson);
    uint32_t number = !lesson.region               ? REGION_OTHER
                      : lesson.region->is_excluded ? FUNCTION_EXCLUDED
                                                   : lesson.region->number;
    remember(address, number, lesson.home);
    pthread_mutex_unlock(&lock);
    if (number == FUNCTION_EXCLUDED)
        region_note_omission(lesson.region, OMISSION_FILTER);
    setup_end(&setup);
    return number;
}
