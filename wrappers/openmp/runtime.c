#include "openmp/runtime.h"

#include "measure/wrapping.h"
#include "support/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

enum {
    MOST_CALLERS = 256
};

static const char *const entry_names[ENTRY_COUNT] = {
#define X(name, detail) #name,
    ENTRIES(X)
#undef X
#define X(name, test) #test,
        LOCK_ENTRIES(X)
#undef X
};

/* A module that has called. Looking one up takes the loader's lock, which a worker would wait for
 * in vain if its master were in a library's constructor; so each is looked up once. */
struct caller {
    struct extent extent;
    struct runtime runtime;
};

static struct runtime global; /* the one that the program started with */
static struct caller callers[MOST_CALLERS];
static uint32_t caller_count;
THREAD_LOCAL const struct runtime *last_runtime;

/* A failure must not leave a message for the program's next dlerror(). */
static void *find(void *library, const char *name)
{
    void *symbol = dlsym(library, name);
    if (!symbol)
        dlerror();
    return symbol;
}

static bool is_same_module(const void *a, const void *b)
{
    struct module first, second;
    return a && b && module_at((uintptr_t)a, &first) && module_at((uintptr_t)b, &second) &&
           first.segments == second.segments;
}

static void *reopen(const void *address, int flags)
{
    struct module module;
    void *library = module_at((uintptr_t)address, &module) && *module.path
                        ? dlopen(module.path, RTLD_LAZY | RTLD_NOLOAD | flags)
                        : NULL;
    if (!library)
        dlerror();
    return library;
}

static struct runtime runtime_in(void *library)
{
    struct runtime runtime = {0};
    for (size_t i = 0; i < ENTRY_COUNT; i++) {
        void *symbol = find(library, entry_names[i]);
        runtime.entries[i] = is_same_module(symbol, &global) ? NULL : symbol;
    }
    runtime.has_ompt =
        is_same_module(runtime.entries[ENTRY_GOMP_barrier], find(library, "__kmpc_fork_call"));
    return runtime;
}

struct load_order {
    const ElfW(Phdr) * modules[2], *first;
};

static void note_first(const struct module *module, void *context)
{
    struct load_order *load_order = context;
    if (!load_order->first &&
        (module->segments == load_order->modules[0] || module->segments == load_order->modules[1]))
        load_order->first = module->segments;
}

static bool was_loaded_before(const void *a, const void *b)
{
    struct module first, second;
    if (!a || !module_at((uintptr_t)a, &first) || !module_at((uintptr_t)b, &second))
        return false;
    struct load_order load_order = {{first.segments, second.segments}, NULL};
    modules_visit(note_first, &load_order);
    return load_order.first == first.segments;
}

/* A module is bound to the global runtime if there was one when it was loaded, else to its own. */
static struct runtime look_up(const void *caller, enum entry entry)
{
    struct runtime next = runtime_in(RTLD_NEXT), own = {0};
    void *library = was_loaded_before(next.entries[entry], caller) ? NULL : reopen(caller, 0);
    if (library) {
        own = runtime_in(library);
        dlclose(library);
    }
    return own.entries[entry] ? own : next;
}

/* An extent's `end` is stored last. */
static bool is_within(const struct extent *extent, const void *address)
{
    return (uintptr_t)address < LOAD_ACQUIRE(extent->end) &&
           (uintptr_t)address >= LOAD(extent->start);
}

/* For an extent that is found once, perhaps before this library's constructor. */
static bool is_beside(struct extent *extent, const void *inside, const void *address)
{
    if (UNLIKELY(!LOAD_ACQUIRE(extent->end))) {
        struct extent found = module_extent(inside);
        STORE(extent->start, found.start);
        STORE_RELEASE(extent->end, found.end);
    }
    return is_within(extent, address);
}

bool is_in_executable(const void *address)
{
    static struct extent extent;
    return is_beside(&extent, LOAD(extent.end) ? NULL : (void *)getauxval(AT_ENTRY), address);
}

static const struct caller *known_caller(const void *address)
{
    for (uint32_t i = 0; i < LESSER(LOAD(caller_count), MOST_CALLERS); i++)
        if (is_within(&callers[i].extent, address))
            return &callers[i];
    return NULL;
}

/* NULL if there is no room. */
static const struct caller *add_caller(const void *address, const struct runtime *runtime)
{
    uint32_t number = LOAD(caller_count) < MOST_CALLERS
                          ? __atomic_fetch_add(&caller_count, 1, __ATOMIC_RELAXED)
                          : MOST_CALLERS;
    if (number >= MOST_CALLERS)
        return NULL;
    struct extent extent = module_extent(address);
    callers[number].runtime = *runtime;
    callers[number].extent.start = extent.start;
    STORE_RELEASE(callers[number].extent.end, extent.end);
    return &callers[number];
}

/* What is left serves code that names no runtime: one that calls by dlsym, or a program whose
 * linker dropped libgomp because this library had all that it needed. */
static struct runtime any_runtime(enum entry entry)
{
    for (uint32_t i = 0; i < LESSER(LOAD(caller_count), MOST_CALLERS); i++)
        if (LOAD_ACQUIRE(callers[i].extent.end) && callers[i].runtime.entries[entry])
            return callers[i].runtime;
    void *library = dlopen("libgomp.so.1", RTLD_LAZY);
    struct runtime runtime = library ? runtime_in(library) : (struct runtime){0};
    if (runtime.entries[entry])
        return runtime;
    dprintf(STDERR_FILENO, "perigee: %s was called, but no OpenMP runtime has it\n",
            entry_names[entry]);
    _exit(127);
}

static NEVER_INLINE const struct runtime *resolve_runtime(const void *address, enum entry entry)
{
    static THREAD_LOCAL struct runtime *spare;
    const int saved_errno = errno;
    struct runtime runtime = look_up(address, entry);
    if (!runtime.entries[entry])
        runtime = last_runtime && last_runtime->entries[entry] ? *last_runtime : any_runtime(entry);
    /* The runtime must outlive this table. Its workers' tail calls return into it. */
    const void *inside = runtime.entries[entry];
    if (!known_caller(inside) && reopen(inside, RTLD_NODELETE))
        add_caller(inside, &runtime);
    const struct caller *caller = known_caller(address);
    caller = caller ? caller : add_caller(address, &runtime);
    const struct runtime *kept = caller ? &caller->runtime : NULL;
    if (!kept || !kept->entries[entry]) {
        spare = spare ? spare : allocate(1, sizeof *spare);
        *spare = runtime;
        kept = spare;
    }
    errno = saved_errno;
    return kept;
}

const struct runtime *runtime_for(const void *caller, enum entry entry)
{
    if (LIKELY(global.entries[entry]))
        return &global;
    static struct extent own;
    const bool is_tail_call = is_beside(&own, &own, caller);
    const struct caller *known = known_caller(caller);
    const struct runtime *runtime = is_tail_call ? last_runtime : known ? &known->runtime : NULL;
    return runtime && runtime->entries[entry] ? runtime : resolve_runtime(caller, entry);
}

static void find_global_runtime(void)
{
    if (find(RTLD_NEXT, entry_names[ENTRY_GOMP_barrier]))
        global = runtime_in(RTLD_NEXT);
}

__attribute__((constructor)) static void on_load(void)
{
    perigee_core_unobserved(find_global_runtime);
}
